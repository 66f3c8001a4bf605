import { callPoints } from "@points-ledger/test-kit/call-points";
import { uniqueName } from "@points-ledger/test-kit/database";
import { add } from "@points-ledger/test-kit/events";
import { consumerOf, producerOf } from "@points-ledger/test-kit/roles";
import { type Server, startMariaDb } from "@points-ledger/test-kit/servers";
import { EXISTING_TABLE, mySqlService, postgresService } from "@points-ledger/test-kit/services";
import { createSite } from "@points-ledger/test-kit/site";
import { beforeAll, expect, test } from "vitest";
import { deploy } from "./testing/deployment.js";

let mariaDb: Server;
beforeAll(async () => {
  mariaDb = await startMariaDb();
  return mariaDb.dispose;
});

test("migrate --producer-only makes an outbox on MySQL, and leaves one that exists as it is", async () => {
  const [empty, existing, other] = await Promise.all(
    [[], [EXISTING_TABLE], ["CREATE TABLE retry_message (id int PRIMARY KEY, body text)"]].map((statements) =>
      mySqlService(mariaDb.url, statements),
    ),
  );
  const before = await existing.query("SHOW CREATE TABLE retry_message");
  const migrate = (DATABASE_URL, options = ["--producer-only"]) =>
    callPoints(["migrate", ...options], { DATABASE_URL });
  const refused = (why) => ({ code: 2, stderr: expect.stringContaining(why) });
  expect(
    await Promise.all([
      migrate(empty.url),
      migrate(`${existing.url}?outboxType=3`),
      migrate(other.url),
      migrate(empty.url, []),
      migrate(Object.assign(new URL(empty.url), { password: "wrong" }).href),
    ]),
  ).toMatchObject([
    { code: 0, stdout: "Created retry_message.\n" },
    { code: 0, stderr: expect.stringContaining("CREATE INDEX") },
    refused("no column content or status or create_time"),
    refused("add --producer-only"),
    refused("Access denied"),
  ]);
  expect(await existing.query("SHOW CREATE TABLE retry_message")).toEqual(before);

  const { reqIds, startJob } = await deploy(empty.url);
  await empty.insert(add("🔌", "u"));
  await startJob();
  await expect.poll(reqIds).toEqual(["🔌"]);
});

test("resend brings back, from every outbox that answers, what a restored ledger lacks", async () => {
  const [onMySql, onPostgres] = [await mySqlService(mariaDb.url), await postgresService()];
  const lost = await deploy(onMySql.url, onPostgres.url);
  const longAgo = (event, status) =>
    onMySql.query(
      "INSERT INTO retry_message (content, status, create_time) VALUES (?, ?, NOW() - INTERVAL 1 DAY)",
      [JSON.stringify(event), status],
    );
  await longAgo(add("paid by the old system", "u", 1), 1);
  await longAgo(add("in the backup", "u", 10), 1);
  await longAgo(add("waiting at the backup", "u", 100), 0);
  await onMySql.insert(add("mysql", "u", 1_000));
  await onPostgres.insert(add("postgres", "u", 10_000));
  const producer = await producerOf(lost.site, { databaseUrl: onPostgres.url });
  await producer.send(add("copied", "u", 100_000));
  await producer.close();
  const job = await lost.startJob();
  await expect
    .poll(() => Promise.all([onMySql.statuses(), onPostgres.statuses()]))
    .toEqual([[1, 1, 1, 1], [1]]);
  await job.stop();

  const broken = Object.assign(new URL(onMySql.url), { pathname: "nowhere" }).href;
  const restored = await createSite({
    AMQP_EXCHANGE: lost.site.env.AMQP_EXCHANGE,
    OUTBOX_URLS: [broken, onMySql.url, onPostgres.url].join(),
  });
  await consumerOf(restored);
  await (await producerOf(restored)).send(add("in the backup", "u", 10));
  await expect.poll(() => restored.balance("u")).toBe(10);

  const since = new Date(restored.context.clock() - 3_600_000).toISOString();
  const { code, stdout, stderr } = await callPoints(["resend", "--since", since, "--json"], restored.env);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/mysql:\/\/[\d.:]+\/nowhere/) });
  expect(JSON.parse(stdout)).toMatchObject({ missing: 4 });
  await expect.poll(() => restored.balance("u")).toBe(111_110);
});

/** Each service's URL for a new user who has only these privileges, on the tables that the manual names. */
async function urlsWithOnly(privileges, onMySql, onPostgres) {
  const username = uniqueName();
  await onMySql.query(`CREATE USER ${username} IDENTIFIED BY 'secret'`);
  await onMySql.query(`GRANT ${privileges} ON retry_message TO ${username}`);
  await onPostgres.query(`CREATE USER ${username} PASSWORD 'secret';
    GRANT ${privileges} ON retry_message, message_copy TO ${username}`);
  return [onMySql, onPostgres].map(
    ({ url }) => Object.assign(new URL(url), { username, password: "secret" }).href,
  );
}

test("with the manual's privileges alone, trace finds what waits in an outbox, and the job takes and purges it", async () => {
  const services = [await mySqlService(mariaDb.url), await postgresService()];
  const [onMySql, onPostgres] = services;
  const { site, reqIds, startJob } = await deploy(
    ...(await urlsWithOnly("SELECT, UPDATE, DELETE", ...services)),
  );
  await onMySql.query(
    "INSERT INTO retry_message (content, status, create_time) VALUES ('old', 1, '2020-01-01')",
  );
  await onPostgres.query(`INSERT INTO retry_message (content, status, update_time, receipt_time)
    VALUES ('old', 1, '2020-01-01', '2020-01-01')`);
  await onMySql.insert(add("🔌", 42), add("another user's", 420, 42));
  await onMySql.query("INSERT INTO retry_message (type, content) VALUES (9, ?)", [
    JSON.stringify(add("theirs", 42)),
  ]);
  await onPostgres.insert(add("inserted", "42"));
  const producer = await producerOf(site, { databaseUrl: onPostgres.url });
  await producer.sendInTransaction(
    { query: (...query) => onPostgres.query(...query).then((rows) => ({ rows })) },
    add("in a transaction", 42),
  );
  await producer.send(add("copied", 42));
  await producer.close();

  const readers = await urlsWithOnly("SELECT", ...services);
  const refusing = Object.assign(new URL(readers[0]), { password: "wrong-secret", pathname: "other" }).href;
  const traced = await callPoints(["trace", "42", "--json"], {
    ...site.env,
    OUTBOX_URLS: [...readers, refusing].join(),
  });
  const { timeline, unreadOutboxes } = JSON.parse(traced.stdout);
  expect(timeline.map(({ reqId, state, why }) => [reqId, state, /\w+(?=:\/\/)/.exec(why)[0]]).sort()).toEqual(
    [
      ["copied", "queued", "postgres"],
      ["in a transaction", "queued", "postgres"],
      ["inserted", "queued", "postgres"],
      ["🔌", "queued", "mysql"],
    ],
  );
  expect(unreadOutboxes).toEqual([
    { outbox: expect.stringMatching(/other$/), error: expect.stringContaining("Access denied") },
  ]);
  expect(traced.stdout).not.toContain("secret");

  await startJob();
  await expect
    .poll(() => reqIds().sort())
    .toEqual(["another user's", "copied", "in a transaction", "inserted", "🔌"]);
  await expect
    .poll(() => Promise.all(services.map((service) => service.statuses())))
    .toEqual([
      [1, 1, 0],
      [1, 1],
    ]);
  await expect
    .poll(() => onPostgres.query("SELECT FROM message_copy WHERE receipt_time IS NULL"))
    .toEqual([]);
  const resent = await callPoints(["resend", "--since", "2021-01-01"], {
    ...site.env,
    OUTBOX_URLS: readers.join(),
  });
  expect(resent).toMatchObject({ code: 0 });
});

test("migrate --producer-only gives up behind a lock, so that a service's inserts do not queue behind it", async () => {
  const { url, query } = await postgresService();
  await query(
    "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE point_migration (table_set text, step int)",
  );
  await query("BEGIN; LOCK point_migration IN SHARE MODE");
  const migrate = () => callPoints(["migrate", "--producer-only"], { DATABASE_URL: url });
  expect(await migrate()).toMatchObject({ code: 1, stderr: expect.stringContaining("holds a lock") });
  await query("COMMIT");
  expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringContaining("Applied") });
});
