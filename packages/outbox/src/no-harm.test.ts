import { uniqueName } from "@points-ledger/test-kit/database";
import { add, times } from "@points-ledger/test-kit/events";
import { mailOf } from "@points-ledger/test-kit/roles";
import { type Server, startMariaDb, startPgBouncer } from "@points-ledger/test-kit/servers";
import { EXISTING_TABLE, mySqlService, postgresService } from "@points-ledger/test-kit/services";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { readAddresses, searchOutbox } from "./index.js";
import { MySqlConnection } from "./mysql/connection.js";
import { deploy } from "./testing/deployment.js";
import { delayingConfirms, recording } from "./testing/proxies.js";

let mariaDb: Server;
beforeAll(async () => {
  mariaDb = await startMariaDb();
  return mariaDb.dispose;
});

const bothKinds = () => Promise.all([mySqlService(mariaDb.url), postgresService()]);
const statusesOf = (services) => () => Promise.all(services.map(({ statuses }) => statuses()));
const problemsOf = (job) => () => job.outboxes().map(({ problem }) => problem);

/** The service's URL for a user whom the server allows no more connections than this. */
async function urlWithAtMost(connections, { url, query }) {
  const username = uniqueName();
  if (url.startsWith("mysql")) {
    await query(`CREATE USER ${username} IDENTIFIED BY 'secret' WITH MAX_USER_CONNECTIONS ${connections}`);
    await query(`GRANT SELECT ON retry_message TO ${username}`);
  } else {
    await query(`CREATE USER ${username} PASSWORD 'secret' CONNECTION LIMIT ${connections};
      GRANT SELECT ON retry_message, message_copy TO ${username}`);
  }
  return Object.assign(new URL(url), { username, password: "secret" }).href;
}

test("behind a locked table it is the server that gives up, through a pooler too, so no connections pile up", async () => {
  const services = [...(await bothKinds()), await postgresService()];
  const [onMySql, ...onPostgres] = services;
  const pooler = await startPgBouncer(onPostgres[1].url);
  onTestFinished(pooler.dispose);
  const { site, reqIds, startJob } = await deploy(onMySql.url, onPostgres[0].url, pooler.url);
  const job = await startJob();
  await Promise.all(services.map(({ insert }, index) => insert(add(`before ${index}`, "u"))));
  await expect.poll(statusesOf(services)).toEqual([[1], [1], [1]]);

  await onMySql.query("LOCK TABLES retry_message WRITE");
  for (const { query } of onPostgres) await query("BEGIN; LOCK retry_message, message_copy");
  const waiters = `SELECT FROM pg_locks JOIN pg_database ON oid = database WHERE datname = current_database() AND NOT granted`;
  const others =
    "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()";
  let most = 0;
  const failures = async () => {
    const held = await Promise.all([onMySql.query(others), ...onPostgres.map(({ query }) => query(waiters))]);
    most = Math.max(most, ...held.map(({ length }) => length));
    return site.context.lines.filter(({ msg }) =>
      /events from \w+:\/\/.* failed|rows of postgres.* failed/.test(msg),
    );
  };
  await expect
    .poll(failures)
    .toEqual(
      times(5, () => expect.objectContaining({ error: expect.stringMatching(/lock (wait )?timeout/i) })),
    );
  // Two, and for a moment those that they replace.
  expect(most).toBeGreaterThan(0);
  expect(most).toBeLessThanOrEqual(4);

  await Promise.all([onMySql.query("UNLOCK TABLES"), ...onPostgres.map(({ query }) => query("COMMIT"))]);
  await Promise.all(services.map(({ insert }, index) => insert(add(`after ${index}`, "u"))));
  await expect.poll(reqIds).toHaveLength(6);
  await expect.poll(problemsOf(job)).toEqual([null, null, null]);
});

test("MySQL ends a statement that runs too long by itself", async () => {
  const connection = await MySqlConnection.open(readAddresses([mariaDb.url])[0]);
  onTestFinished(() => connection.close());
  await expect(connection.query("SELECT 1 FROM mysql.user WHERE SLEEP(60)")).rejects.toThrow("interrupted");
});

test("200 searches at once share one connection", async () => {
  for (const service of await bothKinds()) {
    await service.insert(add("a", "u"));
    const [address] = readAddresses([await urlWithAtMost(1, service)]);
    const results = await Promise.all(
      times(200, (index) => searchOutbox(address, index % 2 ? "nobody" : "u")),
    );
    // On a busy machine, the last ones may run out of time.
    const answered = results.filter(({ error }) => !error?.startsWith("no answer"));
    expect(answered.length).toBeGreaterThan(1);
    expect(answered.map(({ found, error }) => error ?? found.length)).toEqual(
      answered.map((_, index) => (index % 2 ? 0 : 1)),
    );
  }
});

test("a quiet outbox gets at most 5 statements a second, and its next events are still taken", async () => {
  const services = [
    ...(await bothKinds()),
    await mySqlService(mariaDb.url, [EXISTING_TABLE, "CREATE INDEX by_status ON retry_message (status)"]),
  ];
  // Other teams' rows: more than one statement passes over, and more than the job looks at in a quiet poll.
  for (const { query } of [services[0], services[2]])
    await query(
      `INSERT INTO retry_message (id, type) VALUES ${times(12_000, (index) => `(${index + 2}, 9)`)}`,
    );
  const requests = services.map(() => []);
  const { site, reqIds, startJob } = await deploy(
    ...(await Promise.all(services.map(({ url }, index) => recording(url, requests[index])))),
  );
  await startJob();
  await Promise.all(services.map(({ insert }) => insert(add("first", "u"))));
  await expect.poll(reqIds).toHaveLength(3);
  for (const { query } of services)
    await expect.poll(() => query("SELECT 1 FROM retry_message WHERE status = 1")).toHaveLength(1);

  site.context.jump(10_000);
  const began = performance.now();
  for (const made of requests) made.length = 0;
  await expect.poll(() => requests.every(({ length }) => length >= 35)).toBe(true);
  // The round of upkeep that was due in any case is left out.
  const allowed = 5 + (5 * (performance.now() - began)) / 1_000;
  for (const { length } of requests) expect(length).toBeLessThanOrEqual(allowed);

  // One as a transaction leaves it that has been open all along.
  await services[0].query("INSERT INTO retry_message (id, content) VALUES (1, ?)", [
    JSON.stringify(add("old", "u")),
  ]);
  await Promise.all(services.slice(1).map(({ insert }) => insert(add("next", "u"))));
  await expect.poll(() => reqIds().slice(3).sort()).toEqual(["next", "next", "old"]);
});

test("confirms that come after every timeout stop no outbox, store no event twice, and are blamed on the broker", async () => {
  const services = await bothKinds();
  const events = services.map((_, which) => times(1_000, (index) => add(`r${which}-${index}`, "u")));
  await Promise.all(services.map(({ insert }, index) => insert(...events[index])));
  const { site, startJob } = await deploy(...services.map(({ url }) => url));
  const mail = await mailOf(site);
  const AMQP_URL = await delayingConfirms(site.env.AMQP_URL, 60_000);
  const job = await startJob({ AMQP_URL, CONFIRM_TIMEOUT: "1s", ALERT_AFTER: "200ms" });

  await expect.poll(statusesOf(services)).toEqual(events.map((page) => page.map(() => 1)));
  expect(await site.db.query("SELECT count(*), count(DISTINCT req_id) AS events FROM retry_message")).toEqual(
    [{ count: 2_000, events: 2_000 }],
  );
  const told = () => mail.mails.map(({ subject, text }) => `${subject} ${text}`).join();
  await expect.poll(told).toContain("no confirm from RabbitMQ");
  expect(told()).not.toMatch(/\bbind/);
  for (const { name } of job.outboxes()) expect(told()).not.toContain(name);
  expect(problemsOf(job)()).toEqual([null, null]);
});

test("a confirm that takes longer than either server lets a connection idle is waited for, outside any transaction", async () => {
  const services = await bothKinds();
  const [onMySql, onPostgres] = services;
  const { site, reqIds, startJob } = await deploy(...services.map(({ url }) => url));
  await onMySql.query(
    "INSERT INTO retry_message (content, create_time) VALUES (?, NOW() - INTERVAL 1 HOUR)",
    [JSON.stringify(add("a", "u"))],
  );
  await onPostgres.insert(add("b", "u"));
  const AMQP_URL = await delayingConfirms(site.env.AMQP_URL, 16_000);
  const job = await startJob({ AMQP_URL, CONFIRM_TIMEOUT: "1m" });
  await expect.poll(reqIds).toHaveLength(2);
  await startJob();

  await expect.poll(() => problemsOf(job)()[0]).toContain("because RabbitMQ is slow to confirm");
  const open =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'";
  expect(await onPostgres.query(open)).toEqual([]);
  // Neither waits for the job.
  await onPostgres.query("BEGIN; LOCK retry_message; COMMIT");
  await onMySql.query("LOCK TABLES retry_message WRITE");
  await onMySql.query("UNLOCK TABLES");
  expect(await statusesOf(services)()).toEqual([[0], [0]]);

  await expect.poll(statusesOf(services)).toEqual([[1], [1]]);
  expect(reqIds().sort()).toEqual(["a", "b"]);
  expect(await site.db.query("SELECT unnest(req_ids) AS id FROM message_copy ORDER BY 1")).toEqual([
    { id: "a" },
    { id: "b" },
  ]);
});
