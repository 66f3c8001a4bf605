import { callPoints } from "@points-ledger/test-kit/call-points";
import { add } from "@points-ledger/test-kit/events";
import { PointsProcess, runPoints } from "@points-ledger/test-kit/points-process";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { mailOf, processOf, producerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test, vi } from "vitest";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** The process's clock starts a day ahead, and each SIGUSR2 sets it on by another. */
const FAST_CLOCK = `let ahead = ${DAY};
  process.on("SIGUSR2", () => { ahead += ${DAY}; console.log('{"msg":"stepped"}'); });
  globalThis.Date = class extends Date {
    constructor(...time) { super(...(time.length > 0 ? time : [new.target.now()])); }
    static now() { return super.now() + ahead; }
  };`;
const fast = { nodeArgs: ["--import", `data:text/javascript,${encodeURIComponent(FAST_CLOCK)}`] };

test("roles and commands on a clock that is ahead, and then stepped, do nothing early", async () => {
  const site = await createSite({ RETRY_DELAYS: "1h" });
  const [rabbit] = [await rabbitOf(site), await mailOf(site)];
  const roles = new PointsProcess("run", site.env, fast);
  onTestFinished(async () => void (await roles.stop("SIGKILL")));
  await roles.logged("started");
  const inMs = (ms) => new Date(Date.now() + ms).toISOString();
  await rabbit.publish({ ...add("expiring", "u", 100), expiresAt: inMs(HOUR) });
  await rabbit.publish({ ...add("delayed", "u", 10), deliverAt: inMs(HOUR) });
  await rabbit.publish({ reqId: "waiting", type: "DEDUCT", userId: "poor", point: 1 });
  await expect.poll(site.retryRows).toHaveLength(1);

  roles.child.kill("SIGUSR2");
  await roles.logged("stepped");
  // Once these two are through, the scheduler and the retry job have each looked at what is due.
  await rabbit.publish({ ...add("soon", "u"), deliverAt: inMs(500) });
  await site.db.query("INSERT INTO retry_message (content) VALUES ($1)", [
    JSON.stringify(add("stored", "u")),
  ]);
  await expect.poll(site.entryCount).toBeGreaterThanOrEqual(3);

  const { stdout } = await runPoints(["balance", "u", "--json"], site.env, fast);
  expect(JSON.parse(stdout).balance).toBe(102);
  const [waiting] = await site.retryRows();
  expect(waiting.retried_times).toBe(0);
  expect(waiting.next_retry_time - Date.now()).toBeLessThanOrEqual(HOUR);
  expect(await site.db.query("SELECT FROM points_change_record WHERE create_time > now() + '1 min'")).toEqual(
    [],
  );
});

test("a producer on a clock that is ahead stamps events, and plans their retry, by the database's", async () => {
  const site = await createSite();
  const broker = await proxyTo(site.env.AMQP_URL);
  broker.cut();
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: now + DAY, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await (await producerOf(site, { amqpUrl: broker.url })).send(add("a", "u"));
  const [row] = await site.retryRows();
  for (const time of [JSON.parse(row.content).occurredAt, row.next_retry_time])
    expect(Math.abs(new Date(time) - now)).toBeLessThan(HOUR);
});

test("while PostgreSQL's clock is a year ahead nothing expires or is applied, and on-call is told", async () => {
  const site = await createSite({ ALERT_AFTER: "1s" });
  const [rabbit, { mails }] = [await rabbitOf(site), await mailOf(site)];
  // New sessions find these before the server's own.
  await site.db.query(`CREATE TABLE skew AS SELECT interval '0' AS by;
    ${["now", "clock_timestamp"].map((name) => `CREATE FUNCTION public.${name}() RETURNS timestamptz LANGUAGE sql AS 'SELECT pg_catalog.${name}() + by FROM skew';`).join("")}
    ALTER DATABASE ${new URL(site.db.url).pathname.slice(1)} SET search_path = public, pg_catalog`);
  const roles = processOf(site, "run");
  await roles.logged("started");
  await rabbit.publish({ ...add("expiring", "u", 100), expiresAt: new Date(Date.now() + DAY).toISOString() });
  await expect.poll(site.entryCount).toBe(1);

  await site.db.query("UPDATE skew SET by = '365 days'");
  await roles.logged("clock has jumped");
  await rabbit.publish(add("meanwhile", "u", 1));
  await expect
    .poll(() => mails.map(({ subject }) => subject))
    .toContain("[points] PostgreSQL's clock has jumped");
  expect(await (await roles.get("/readyz")).text()).toContain("525,600 minutes ahead");
  const { stdout } = await callPoints(["status", "--json"], site.env);
  expect(JSON.parse(stdout)).toMatchObject({ problems: ["clock_jumped"], roles: { length: 4 } });
  expect(await site.entryCount()).toBe(1);

  await site.db.query("UPDATE skew SET by = '0'");
  await expect.poll(() => site.balance("u")).toBe(101);
  expect([await site.entryCount(), await site.retryRows()]).toEqual([2, []]);
  await expect.poll(() => mails.at(-1).subject).toContain("agree on the time again");
});
