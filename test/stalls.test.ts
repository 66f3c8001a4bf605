// Each stall must show in readiness, in the overview and in a mail, and so must its end.
import { watchQueue } from "@points-ledger/broker";
import { recordQueueRead } from "@points-ledger/health";
import { overviewOf } from "@points-ledger/inquiry";
import { openDatabase } from "@points-ledger/postgres";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase, uniqueName } from "@points-ledger/test-kit/database";
import { add, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import {
  consumerOf,
  mailOf,
  processOf,
  producerOf,
  proxyTo,
  retryJobOf,
  schedulerOf,
} from "@points-ledger/test-kit/roles";
import { startPostgresPair } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";

const SOON = { ALERT_AFTER: "200ms" };

function connect(url) {
  const db = openDatabase(url);
  onTestFinished(() => db.close());
  return db;
}

/** A consumer, a scheduler and a retry job. The consumer may have a link to PostgreSQL of its own. */
async function deploy(site, consumerDb = site.db) {
  const mail = await mailOf(site);
  const consumer = await consumerOf(await createSiteOn(site, consumerDb));
  const scheduler = await schedulerOf(site);
  const [job, rabbit] = [await retryJobOf(site, SOON), await rabbitOf(site)];
  const settings = site.settings();
  const queue = await watchQueue(settings, site.context.log, "test");
  onTestFinished(() => queue.close());
  const overview = () => overviewOf({ db: site.db, clock: site.context.clock, queue, settings }, "hour");
  const mailsOf = (words) => mail.mails.filter(({ subject }) => subject.includes(words));

  return {
    consumer,
    scheduler,
    rabbit,
    overview,
    /** Sends events, and lets ten seconds pass once the consumer holds them for this reason. */
    async sendAndWait(count, why = "") {
      await Promise.all(times(count, (n) => rabbit.publish(add(`r${n}`, `u${n}`))));
      await expect
        .poll(() => [consumer.held()?.count, consumer.held()?.why ?? ""])
        .toEqual([count, expect.stringContaining(why)]);
      site.context.jump(10_000);
      for (const role of [consumer, scheduler, job]) role.beat();
    },
    async mailed(words) {
      await expect.poll(() => mailsOf(words)).toHaveLength(1);
      return mailsOf(words)[0].text;
    },
    async recovers(entries, begun, over) {
      await expect.poll(site.entryCount).toBe(entries);
      for (const role of [consumer, scheduler, job]) role.beat();
      await expect.poll(consumer.readiness).toEqual([]);
      await expect.poll(overview).toMatchObject({ problems: [] });
      // Past the time for which a job keeps the others from calling it over.
      site.context.jump(3_000);
      await expect.poll(() => mailsOf(over)).toHaveLength(1);
      expect(mailsOf(begun)).toHaveLength(1);
    },
  };
}

async function createSiteOn(site, db) {
  if (db === site.db) return site;
  const other = await createSite(site.env, db);
  Object.assign(other.context, { clock: site.context.clock });
  return other;
}

test("a read-only database", async () => {
  const site = await createSite();
  const { consumer, overview, sendAndWait, mailed, recovers } = await deploy(site);
  const admin = connect(Object.assign(new URL(site.db.url), { pathname: "postgres" }).href);
  const name = new URL(site.db.url).pathname.slice(1);
  async function setReadOnly(on) {
    await admin.query(`ALTER DATABASE ${name} SET default_transaction_read_only = ${on}`);
    await admin.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", [name]);
  }

  await setReadOnly(true);
  await sendAndWait(3);
  await expect.poll(consumer.readiness).toEqual([expect.stringMatching(/^consumer holds 3, .*read-only/)]);
  expect(await metric(consumer, 'points_oldest_held_seconds{role="consumer"}')).toBeGreaterThanOrEqual(10);
  await expect.poll(overview).toMatchObject({ problems: ["postgres_no_writes"] });
  expect(await mailed("takes no writes")).toContain("default_transaction_read_only");

  await setReadOnly(false);
  await expect.poll(() => site.entryCount().catch(() => 0)).toBe(3);
  await recovers(3, "takes no writes", "takes writes again");
  expect(await metric(consumer, 'points_oldest_held_seconds{role="consumer"}')).toBe(0);
});

test("INSERT on the entries revoked", async () => {
  const [site, user] = [await createSite(), uniqueName()];
  await site.db.query(`CREATE ROLE ${user} LOGIN PASSWORD '${user}'; GRANT ALL ON ALL TABLES IN SCHEMA public TO ${user};
    GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO ${user}`);
  const limited = connect(Object.assign(new URL(site.db.url), { username: user, password: user }).href);
  const { consumer, overview, sendAndWait, mailed, recovers } = await deploy(site, limited);
  const denied = expect.stringContaining("permission denied for table points_change_record");

  await site.db.query(`REVOKE INSERT ON points_change_record FROM ${user}`);
  await sendAndWait(3, "permission denied");
  await expect.poll(consumer.readiness).toEqual([denied]);
  await expect.poll(overview).toMatchObject({
    problems: ["events_stalled"],
    details: { events_stalled: denied },
    roles: [
      { role: "consumer", state: "stalled", held: 3, why: denied, pid: process.pid },
      { role: "retry-job", state: "ready", held: 0 },
      { role: "scheduler", state: "ready", held: 0 },
    ],
  });
  expect(await mailed("are not being applied")).toEqual(denied);

  await site.db.query(`GRANT INSERT ON points_change_record TO ${user}`);
  await recovers(3, "are not being applied", "no longer stalled");
});

test("only the consumer's link to PostgreSQL cut, with the queue looking empty", async () => {
  const site = await createSite();
  const link = await proxyTo(site.db.url);
  const { consumer, overview, sendAndWait, mailed, recovers } = await deploy(site, connect(link.url));

  link.cut();
  await sendAndWait(50);
  expect(await consumer.readiness()).toEqual([
    "PostgreSQL is unreachable",
    expect.stringContaining("holds 50"),
  ]);
  await expect.poll(overview).toMatchObject({
    problems: ["consumer_silent"],
    queue: { messages: 0, consumers: 1 },
    roles: [{ role: "consumer", state: "silent" }, { state: "ready" }, { state: "ready" }],
  });
  expect(await mailed("leaves no heartbeat")).toContain(`pid ${process.pid}`);

  link.restore();
  await recovers(50, "leaves no heartbeat", "No consumer is silent");
});

test("an unbound queue, until a message comes through it again", async () => {
  const site = await createSite();
  const { consumer, rabbit, overview, mailed, recovers } = await deploy(site);
  const producer = await producerOf(site, { retryDelays: "1h" });
  const binding = [site.env.AMQP_QUEUE, site.env.AMQP_EXCHANGE, "user.point"];

  await rabbit.channel.unbindQueue(...binding);
  expect((await producer.send(add("returned", "u"))).status).toBe("stored");
  expect(await overview()).toMatchObject({ problems: ["sends_refused"] });
  expect(await mailed("refuses sends")).toMatch(/no queue is bound.*binds the queue again/s);
  expect(await consumer.readiness()).toEqual([]);

  await rabbit.channel.bindQueue(...binding);
  await producer.send(add("routed", "u"));
  await recovers(1, "RabbitMQ refuses sends", "no longer refuses");
});

test("roles on a standby; and on the primary, with its synchronous standby stopped", async () => {
  const pair = await startPostgresPair({ synchronous_commit: "remote_apply" });
  onTestFinished(() => pair.dispose());
  const site = await createSite({}, await createDatabase(undefined, pair.primary.url));
  const standby = connect(Object.assign(new URL(site.db.url), { port: pair.standby.port }).href);

  const misled = await createSite({}, standby);
  // As any ledger that has run before has. A new one would not subscribe until it could record that.
  await recordQueueRead(site.db, misled.env.AMQP_QUEUE);
  const idle = await deploy(misled);
  misled.context.jump(10_000);
  expect(await idle.consumer.readiness()).toEqual([
    expect.stringMatching(/^cannot write to PostgreSQL: .*read-only/),
  ]);
  expect(await idle.overview()).toMatchObject({ problems: ["postgres_no_writes"] });
  expect(await idle.mailed("takes no writes")).toContain("the server is a standby");

  const { consumer, overview, sendAndWait, mailed, recovers } = await deploy(site);
  await pair.standby.stop();
  await sendAndWait(3);
  expect(await consumer.readiness()).toContainEqual(expect.stringContaining("holds 3"));
  expect(await mailed("takes no writes")).toContain("waiting for a synchronous standby");
  expect(await overview()).toMatchObject({ problems: ["postgres_no_writes"] });

  await pair.standby.start();
  await recovers(3, "takes no writes", "takes writes again");
});

test("both servers down: a retry job that starts meanwhile tells of both, and `points status` names both", async () => {
  const site = await createSite(SOON);
  const mail = await mailOf(site);
  const [postgres, broker] = [await proxyTo(site.db.url), await proxyTo(site.env.AMQP_URL)];
  const env = { ...site.env, DATABASE_URL: postgres.url, AMQP_URL: broker.url };
  const news = () =>
    mail.mails.flatMap(({ subject }) => subject.match(/(PostgreSQL|RabbitMQ) is \w+/g) ?? []).sort();
  postgres.cut();
  broker.cut();

  processOf(site, "retry-job", env);
  const status = await callPoints(["status"], env);
  expect(status).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^PostgreSQL is unavailable: .*^RabbitMQ is unreachable/ms),
  });
  await expect.poll(news).toEqual(["PostgreSQL is unavailable", "RabbitMQ is unreachable"]);

  postgres.restore();
  broker.restore();
  await expect
    .poll(news)
    .toEqual([
      "PostgreSQL is back",
      "PostgreSQL is unavailable",
      "RabbitMQ is back",
      "RabbitMQ is unreachable",
    ]);
  for (const { url } of [postgres, broker])
    expect(JSON.stringify([mail.mails, status])).not.toContain(new URL(url).password);
});

test("events in the Redis list, with the queue empty and no consumer running", async () => {
  const site = await createSite();
  const { consumer, mailed } = await deploy(site);
  await consumer.stop();
  const { REDIS_URL: redisUrl, REDIS_QUEUE_KEY: redisQueueKey } = site.env;
  const producer = await producerOf(site, { amqpUrl: undefined, redisUrl, redisQueueKey });
  expect(await producer.send(add("waiting", "u"))).toMatchObject({ status: "confirmed" });
  await mailed("Nothing is consuming");
});

test("receipts that cannot be written, while events flow", async () => {
  const site = await createSite({ RECEIPT_WAIT: "1s" });
  const { overview, mailed } = await deploy(site);
  await site.db.query("ALTER TABLE message_copy ADD CONSTRAINT in_the_way CHECK (receipt_time IS NULL)");
  await (await producerOf(site)).send(add("sent", "u"));
  expect(await mailed("not being sent on time")).toContain("in_the_way");
  await expect.poll(overview).toMatchObject({ problems: ["role_not_ready"] });

  await site.db.query("ALTER TABLE message_copy DROP CONSTRAINT in_the_way");
  await expect.poll(overview).toMatchObject({ problems: [] });
});

test("no scheduler, with nothing due", async () => {
  const site = await createSite();
  const { scheduler, mailed } = await deploy(site);
  await expect.poll(() => callPoints(["status"], site.env)).toMatchObject({ code: 0 });
  await scheduler.stop();
  expect(await callPoints(["status"], site.env)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^No scheduler is running/),
  });
  await mailed("No scheduler is running");
});
