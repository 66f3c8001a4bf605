import { readFileSync } from "node:fs";
import { join } from "node:path";
import { migrate, openDatabase } from "@points-ledger/postgres";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase, MIGRATIONS_DIR } from "@points-ledger/test-kit/database";
import { add, deduct } from "@points-ledger/test-kit/events";
import { ownServer } from "@points-ledger/test-kit/own-servers";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import {
  consumerOf,
  mailOf,
  processOf,
  producerOf,
  retryJobOf,
  schedulerOf,
} from "@points-ledger/test-kit/roles";
import { type RabbitServer, startPgBouncer, startRabbit } from "@points-ledger/test-kit/servers";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { connect } from "amqplib";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";

const manual = readFileSync(join(import.meta.dirname, "../docs/deploying.md"), "utf8");
const GRANTS = /```sql\n(.*?)```/s.exec(manual)[1];
const PERMISSIONS = [...manual.matchAll(/^rabbitmqctl set_permissions (\S+) +'(.*)' '(.*)' '(.*)'$/gm)];
const PASSWORD = "not-a-secret";
const DEFAULT_NAMES = {
  AMQP_EXCHANGE: "user.point.exchange",
  AMQP_QUEUE: "user.point.queue",
  AMQP_TIMER_EXCHANGE: "points.timers",
  AMQP_CHANGES_EXCHANGE: "points.changes",
};

/** Losing a write to one of these costs no event: at worst something is said, or sent, a second time. */
const MAY_BE_LOST = ["role_heartbeat"];

let broker: RabbitServer;
beforeAll(async () => {
  broker = await startRabbit();
  const users = [
    ...PERMISSIONS.map(([, ...fields]) => fields),
    ["bystander", "^$", "^$", "^$"],
    ["unconfiguring", "^$", ".*", ".*"],
  ];
  // One call, since each start of rabbitmqctl takes a second.
  const binary = (text) => `<<${JSON.stringify(text)}>>`;
  const calls = users.flatMap(([name, ...patterns]) => [
    `add_user(${[name, PASSWORD, "test"].map(binary)})`,
    `set_permissions(${[name, "/", ...patterns, "test"].map(binary)})`,
  ]);
  await broker.ctl("eval", `${calls.map((call) => `ok = rabbit_auth_backend_internal:${call}`)}.`);
  return broker.dispose;
});

const as = (url, username) => Object.assign(new URL(url), { username, password: PASSWORD }).href;

/** A database that an ordinary user owns and has migrated, with the manual's grants under names of its own. */
async function grantedDatabase() {
  const db = await createDatabase([]);
  const name = new URL(db.url).pathname.slice(1);
  const user = (kind) => `${name}_${kind}`;
  for (const kind of ["owner", "ledger", "retry", "producer", "reader"])
    await db.query(`CREATE USER ${user(kind)} PASSWORD '${PASSWORD}'`);
  await db.query(`GRANT CREATE ON SCHEMA public TO ${user("owner")}`);
  const owner = openDatabase(as(db.url, user("owner")));
  onTestFinished(() => owner.close());
  await migrate(owner, MIGRATIONS_DIR, ["retry", "ledger"]);
  await owner.query(GRANTS.replace(/points_(ledger|retry|producer|reader)\b/g, (_, kind) => user(kind)));
  return { db, name, user, urlOf: (kind) => as(db.url, user(kind)) };
}

/** Turns `synchronous_commit` off for new sessions, and notes each table that is changed by a commit left that way. */
async function watchCommits(db, name) {
  const tables = await db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  await db.query(`CREATE TABLE hasty (name text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
      INSERT INTO hasty SELECT TG_TABLE_NAME WHERE current_setting('synchronous_commit') = 'off'; RETURN NULL; END $$;
    ${tables.map(({ tablename }) => `CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE ON ${tablename} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();`).join("")}
    ALTER DATABASE ${name} SET synchronous_commit = off`);
  return () => db.query("SELECT DISTINCT name FROM hasty WHERE NOT name = ANY($1)", [MAY_BE_LOST]);
}

test("each role does its work with the manual's grants, behind a pooler, and commits it durably", async () => {
  const { db, name, urlOf } = await grantedDatabase();
  const hastyTables = await watchCommits(db, name);
  const site = await createSite({ ...DEFAULT_NAMES, AMQP_URL: broker.url }, db);
  const mail = await mailOf(site);
  const pooled = (await ownServer(startPgBouncer(urlOf("ledger")))).url;
  const start = (role, DATABASE_URL) =>
    processOf(site, role, { DATABASE_URL, AMQP_URL: as(broker.url, role) });
  const roles = [
    start("consumer", pooled),
    start("scheduler", pooled),
    start("api", pooled),
    start("retry-job", urlOf("retry")),
  ];
  await Promise.all(roles.map((role) => role.logged("started")));
  const { port } = await roles[2].logged("serving the API");
  const api = (path, body) =>
    fetch(`http://127.0.0.1:${port}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${TOKENS.operate}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const timers = await (await rabbitOf(site)).listen("points.timers", "topic", "#");
  const listener = await connect(as(broker.url, "listener"));
  onTestFinished(() => listener.close());
  const pushes = await listener.createChannel();
  await pushes.assertQueue("push.points");
  await pushes.bindQueue("push.points", "points.changes", "entry.DEDUCT");
  const log = site.context.log;
  const producer = await producerOf(site, {
    databaseUrl: urlOf("producer"),
    amqpUrl: as(broker.url, "producer"),
    logger: log,
  });
  const service = openDatabase(urlOf("producer"));
  onTestFinished(() => service.close());

  const soon = new Date(Date.now() + 500);
  for (const event of [
    add("lasting", "u", 100),
    { ...add("expiring", "v", 5), expiresAt: soon },
    { ...add("delayed", "u", 10), deliverAt: soon },
    { reqId: "earn", type: "CHARGING", userId: "w", orderNo: "C1", amount: "20.00", payMethod: "WECHAT" },
    { reqId: "refund", type: "REFUND", userId: "w", refReqId: "earn", all: true },
    { reqId: "timer", type: "TIMER", topic: "order.close", deliverAt: soon },
    add("lasting", "u", 7),
  ]) {
    expect((await producer.send(event)).status).toBe("confirmed");
  }
  await producer.sendInTransaction(service.orm, add("stored", "u", 1));
  await expect.poll(() => site.balance("u")).toBe(111);
  expect((await api("events", deduct("checkout", "u", 11))).ok).toBe(true);
  await expect
    .poll(() => db.query("SELECT FROM points_change_record WHERE type IN ('EXPIRE', 'REFUND')"))
    .toHaveLength(2);
  await expect.poll(() => [timers.length, mail.mails.length]).toEqual([1, 1]);
  await expect.poll(() => pushes.get("push.points")).toBeTruthy();
  expect(await (await api("overview")).json()).toMatchObject({ queue: { consumers: 1 } });
  await producer.close();

  const commands = await Promise.all([
    callPoints(["failures", "discard", "--all"], { DATABASE_URL: pooled }),
    callPoints(["trace", "u"], { DATABASE_URL: urlOf("reader") }),
  ]);
  expect(commands).toMatchObject([
    { code: 0, stderr: "" },
    { code: 0, stderr: "" },
  ]);
  const lines = [...site.context.lines, ...roles.flatMap((role) => role.lines)];
  expect(
    lines.filter((line) => /permission|ACCESS.REFUSED|prepared statement/.test(JSON.stringify(line))),
  ).toEqual([]);
  expect(await hastyTables()).toEqual([]);
});

test("a missing privilege in PostgreSQL is named at the start", async () => {
  const { db, user, urlOf } = await grantedDatabase();
  const site = await createSite({}, db);
  await db.query(`REVOKE UPDATE, DELETE ON scheduled_task FROM ${user("ledger")}`);
  expect(await runPoints(["consumer"], { ...site.env, DATABASE_URL: urlOf("ledger") })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/lacks UPDATE, DELETE on scheduled_task\n[^\n]*deploying.md/),
  });
  await expect(producerOf(site, { databaseUrl: urlOf("reader") })).rejects.toThrow(
    "lacks INSERT on retry_message",
  );
});

test("a wrong vhost, or a missing permission in RabbitMQ, is named at the start", async () => {
  const site = await createSite({ AMQP_URL: broker.url });
  await mailOf(site);
  const refusal = (cause) => ({ name: "UsageError", message: expect.stringMatching(cause) });
  for (const [AMQP_URL, cause] of [
    [`${broker.url}/no-such-vhost`, /AMQP_URL: RabbitMQ refused the vhost/],
    [as(broker.url, "bystander"), /AMQP_URL: the user lacks a permission .*'bystander'/],
  ]) {
    for (const roleOf of [consumerOf, schedulerOf, retryJobOf])
      await expect(roleOf(site, { AMQP_URL })).rejects.toMatchObject(refusal(cause));
    await expect(producerOf(site, { amqpUrl: AMQP_URL })).rejects.toMatchObject(refusal(cause));
  }
});

test("events flow without `configure` on a broker that asks for it even to look, as 4.2.6 and 4.3.0 do", async () => {
  const site = await createSite({ AMQP_URL: broker.url });
  await (await consumerOf(site)).stop();
  // A declare that is not passive gets the same refusal from every version.
  const methods = Object.getPrototypeOf(Object.getPrototypeOf((await rabbitOf(site)).channel));
  vi.spyOn(methods, "checkQueue").mockImplementation(methods.assertQueue);
  const looks = vi.spyOn(methods, "checkExchange").mockImplementation(function (name) {
    return this.assertExchange(name, "direct");
  });
  onTestFinished(() => void vi.restoreAllMocks());

  const AMQP_URL = as(broker.url, "unconfiguring");
  await consumerOf(site, { AMQP_URL });
  expect((await (await producerOf(site, { amqpUrl: AMQP_URL })).send(add("a", "u"))).status).toBe(
    "confirmed",
  );
  await expect.poll(site.entryCount).toBe(1);
  expect(new Set(looks.mock.settledResults.map(({ value }) => value.code))).toEqual(new Set([403]));
  // The trial at the producer's start left nothing in the queue.
  expect(await site.retryRows()).toEqual([]);
});

test("a shadow run needs no more than the manual's grants, and one that is refused leaves nothing behind", async () => {
  const { db, urlOf } = await grantedDatabase();
  const names = { ...DEFAULT_NAMES, AMQP_ROUTING_KEY: "shadowed", AMQP_URL: broker.url };
  const site = await createSite(names, db);
  await mailOf(site);
  const { channel } = await rabbitOf(site);
  await channel.assertExchange(names.AMQP_EXCHANGE, "direct");
  await channel.deleteQueue(names.AMQP_QUEUE);
  await channel.assertQueue(names.AMQP_QUEUE);
  onTestFinished(() => channel.deleteQueue(names.AMQP_QUEUE));
  const points = (words, user, kind, input?) =>
    callPoints(
      words.split(" "),
      { ...site.env, AMQP_URL: as(broker.url, user), DATABASE_URL: urlOf(kind) },
      { input },
    );

  expect(await points("shadow start", "unconfiguring", "ledger")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("lacks a permission"),
  });
  expect(await db.query("SELECT FROM point_setting")).toEqual([]);
  expect(await points("shadow start", "consumer", "ledger")).toMatchObject({ code: 0 });
  const job = processOf(site, "retry-job", {
    AMQP_URL: as(broker.url, "retry-job"),
    DATABASE_URL: urlOf("retry"),
  });
  const gift = JSON.stringify(add("gift", "u", 5));
  expect(await points("send -", "producer", "producer", gift)).toMatchObject({ code: 0 });
  await job.logged("started");
  expect(await points("shadow end", "consumer", "ledger")).toMatchObject({ code: 0 });
  await job.logged("the shadow has ended");
  expect([await site.balance("u"), await job.stop()]).toEqual([5, 0]);
});

test("the owner of the tables erases an account, and the ledger's own user cannot", async () => {
  const { db, urlOf } = await grantedDatabase();
  const site = await createSite({}, db);
  const bytes = Buffer.from(JSON.stringify({ type: "CLOSE", reqId: "a", userId: "7", note: "asked" }));
  await (await site.openIntake()).submit({ via: "queue", bytes });
  const eraseAs = (kind) => callPoints(["erase", "7"], { DATABASE_URL: urlOf(kind) });
  expect(await eraseAs("ledger")).toMatchObject({ code: 2, stderr: expect.stringContaining("the owner") });
  expect(await eraseAs("owner")).toMatchObject({ code: 0 });
  expect(await db.query("SELECT note FROM points_change_record")).toEqual([{ note: null }]);
});
