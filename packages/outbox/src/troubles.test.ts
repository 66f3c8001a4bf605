import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add } from "@points-ledger/test-kit/events";
import { mailOf, proxyTo } from "@points-ledger/test-kit/roles";
import { type Server, startMariaDb } from "@points-ledger/test-kit/servers";
import { EXISTING_TABLE, mySqlService, postgresService } from "@points-ledger/test-kit/services";
import { beforeAll, expect, test } from "vitest";
import { deploy, figure } from "./testing/deployment.js";

let mariaDb: Server;
beforeAll(async () => {
  mariaDb = await startMariaDb();
  return mariaDb.dispose;
});

const nameOf = (url) => url.replace(/\/\/.*@/, "//");
const changed = (url, parts) => Object.assign(new URL(url), parts).href;

test("outboxes that are stuck or wrong hold up no other, and each is reported without its password", async () => {
  const onMySql = (...statements) => mySqlService(mariaDb.url, statements);
  const [good, frozen, frozenPostgres, locked, readOnly] = await Promise.all([
    onMySql(EXISTING_TABLE),
    onMySql(EXISTING_TABLE),
    postgresService(),
    postgresService(),
    onMySql(
      EXISTING_TABLE,
      "CREATE USER reader IDENTIFIED BY 'reader-secret'",
      "GRANT SELECT ON retry_message TO reader",
    ),
  ]);
  const proxies = [await proxyTo(frozen.url), await proxyTo(frozenPostgres.url)];
  await readOnly.insert(add("never", "u"));
  await locked.query(
    "INSERT INTO retry_message (content, next_retry_time) VALUES ('x', now() - interval '1 hour')",
  );
  await locked.query("BEGIN; SELECT FROM retry_message FOR UPDATE");
  const { site, reqIds, startJob } = await deploy();
  const wrong = [
    [proxies[0].url, /did not answer/],
    [proxies[1].url, /Query read timeout|did not accept a connection/],
    [locked.url, /over a minute/],
    [changed(readOnly.url, { username: "reader", password: "reader-secret" }), /UPDATE command denied/],
    [changed((await onMySql()).url, { password: "wrong-secret" }), /Access denied/],
    [changed((await createDatabase([])).url, { password: "wrong-secret" }), /password authentication failed/],
    [(await onMySql()).url, /migrate --producer-only/],
    [(await createDatabase([])).url, /migrate --producer-only/],
    [(await onMySql(`${EXISTING_TABLE} ENGINE MyISAM`)).url, /MyISAM/],
    [(await onMySql(EXISTING_TABLE.replace("type int", "type int NOT NULL"))).url, /outboxType/],
    [site.db.url, /the ledger's own database/],
  ];
  const urls = [good.url, ...wrong.map(([url]) => url)];
  site.env.OUTBOX_URLS = urls.join();
  const mail = await mailOf(site);
  const job = await startJob({ ALERT_AFTER: "200ms" });

  // Links that go silent while in use, which no error announces.
  await Promise.all([frozen.insert(add("m1", "u")), frozenPostgres.insert(add("p1", "u"))]);
  await expect.poll(() => Promise.all([frozen.statuses(), frozenPostgres.statuses()])).toEqual([[1], [1]]);
  for (const proxy of proxies) proxy.freeze();
  await Promise.all([frozen.insert(add("m2", "u")), frozenPostgres.insert(add("p2", "u"))]);
  await good.insert(add("good", "u"));
  await expect.poll(() => reqIds().sort()).toEqual(["good", "m1", "p1"]);

  const expected = [[good.url, null], ...wrong].map(([url, problem]) => ({
    name: nameOf(url),
    problem: problem && expect.stringMatching(problem),
  }));
  await expect.poll(job.outboxes).toMatchObject(expected);
  job.beat();
  const told = () => mail.mails.map(({ subject, text }) => `${subject} ${text}`).join();
  for (const [url] of wrong) await expect.poll(told).toContain(nameOf(url));
  expect(told()).not.toContain(nameOf(good.url));
  expect(await Promise.all(urls.map((url) => figure(job, "up", url)))).toEqual([1, ...wrong.map(() => 0)]);
  expect(await job.readiness()).toEqual([]);

  const { stdout } = await callPoints(["status", "--json"], site.env);
  const overview = JSON.parse(stdout);
  expect(overview.problems).toContain("outbox_unreachable");
  expect(overview.outboxes).toEqual(
    expect.arrayContaining(expected.map((one) => expect.objectContaining(one))),
  );
  expect(overview.outboxes.find(({ name }) => name === nameOf(locked.url)).waiting).toBe(1);
  const shown = [told(), stdout, await job.metrics.metrics(), JSON.stringify(site.context.lines)].join();
  for (const url of urls) expect(shown).not.toContain(new URL(url).password);

  for (const proxy of proxies) {
    proxy.cut();
    proxy.restore();
  }
  await expect.poll(() => reqIds().sort()).toEqual(["good", "m1", "m2", "p1", "p2"]);
  await expect.poll(told).toContain("works again");
});

test("a killed MySQL is read again when it is back", async () => {
  const service = await mySqlService(mariaDb.url);
  const { reqIds, startJob } = await deploy(service.url);
  const job = await startJob();
  await service.insert(add("before", "u"));
  await expect.poll(service.statuses).toEqual([1]);
  await mariaDb.crash();
  await expect.poll(() => figure(job, "up", service.url)).toBe(0);
  await mariaDb.start();
  await (await service.again()).insert(add("after", "u"));
  await expect.poll(reqIds).toEqual(["before", "after"]);
  await expect.poll(() => figure(job, "up", service.url)).toBe(1);
});
