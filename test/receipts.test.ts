import { readClearThrough } from "@points-ledger/health";
import { trace } from "@points-ledger/inquiry";
import { openDatabase } from "@points-ledger/postgres";
import { add, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { redisAt } from "@points-ledger/test-kit/own-servers";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, producerOf, proxyTo, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";

/** A site whose queue exists and has no consumer, with a retry job that gives receipts almost at once. */
async function siteWithQueue(queueArguments = {}, env = {}) {
  const site = await createSite({ RECEIPT_WAIT: "50ms", ALERT_INTERVAL: "1ms", ...env });
  const { AMQP_EXCHANGE: exchange, AMQP_QUEUE: queue } = site.env;
  const rabbit = await rabbitOf(site);
  await rabbit.channel.assertExchange(exchange, "direct");
  await rabbit.channel.assertQueue(queue, { arguments: queueArguments });
  await rabbit.channel.bindQueue(queue, exchange, "user.point");
  const sink = await mailOf(site);
  const job = await retryJobOf(site);
  const count = async (rows) => (await site.db.query(`SELECT count(*) FROM ${rows}`))[0].count;
  return {
    site,
    rabbit,
    queue,
    sink,
    count,
    recovered: () => metric(job, "points_recovered_total"),
    unreceipted: async () =>
      (await count("message_copy WHERE receipt_time IS NULL")) +
      (await count("retry_message WHERE status IN (0, 1) AND receipt_time IS NULL")),
    async sendAll(events, options = {}) {
      const producer = await producerOf(site, options);
      const results = await Promise.all(events.map((event) => producer.send(event)));
      expect(new Set(results.map(({ status }) => status))).toEqual(new Set(["confirmed"]));
      await producer.close();
    },
    /** As a service does in its own transaction, with nothing but the content. */
    insert: (content) =>
      site.db.query("INSERT INTO retry_message (content) VALUES ($1)", [
        typeof content === "string" ? content : JSON.stringify(content, null, 1),
      ]),
    statesOf: async (key) => (await trace(site.db, key, Date.now())).timeline.map(({ state }) => state),
  };
}

test("a purge under traffic: what was confirmed or in the outbox is applied once, counted and reported", async () => {
  const { site, rabbit, queue, sink, sendAll, insert, count, recovered, unreceipted, statesOf } =
    await siteWithQueue();
  await insert(add("outbox", "7"));
  await insert("not JSON");
  await expect.poll(() => count("retry_message WHERE status = 1")).toBe(2);
  await sendAll([
    ...times(300, (n) => add(`sent-${n}`, "7")),
    { ...add("later", "v"), deliverAt: "2099-01-01" },
  ]);
  expect(await statesOf("sent-5")).toEqual(["sent"]);
  await rabbit.channel.purgeQueue(queue);

  const producer = await producerOf(site);
  let traffic = 0;
  const sending = setInterval(() => producer.send(add(`traffic-${traffic++}`, "other")), 5);
  onTestFinished(() => clearInterval(sending));
  await consumerOf(site);
  await expect.poll(() => site.balance("7")).toBe(301);
  clearInterval(sending);
  await producer.close();

  await expect.poll(unreceipted).toBe(0);
  expect([await recovered(), await site.balance("7"), await site.balance("other")]).toEqual([
    303,
    301,
    traffic,
  ]);
  expect(await count("scheduled_task")).toBe(1);
  expect(await count("retry_message WHERE status = 2 AND reason = 'invalid'")).toBe(1);
  expect(await statesOf("sent-5")).toEqual(["applied", "applied"]);
  const told = () =>
    sink.mails.map(({ subject }) => Number(/(\d+) events? went missing/.exec(subject)?.[1] ?? 0));
  await expect.poll(() => told().reduce((sum, events) => sum + events, 0)).toBe(303);
  expect(sink.mails.map(({ text }) => text).join()).toMatch(/sent again: .*outbox/i);
});

test("a length cap, and then a TTL", async () => {
  const { site, rabbit, sendAll, recovered } = await siteWithQueue({
    "x-max-length": 15,
    "x-message-ttl": 300,
  });
  await sendAll(times(20, (n) => add(`r${n}`, "u")));
  await expect.poll(rabbit.depth).toBe(0);
  await consumerOf(site);
  await expect.poll(() => site.balance("u")).toBe(20);
  expect(await recovered()).toBeGreaterThanOrEqual(20);
});

test("a backlog is not a loss, even in the hands of a consumer that is cut off from PostgreSQL", async () => {
  const { site, rabbit, sendAll, insert, count, recovered, unreceipted } = await siteWithQueue();
  const link = await proxyTo(site.db.url);
  const cutOff = openDatabase(link.url);
  onTestFinished(() => cutOff.close());
  const stuckSite = await createSite(site.env, cutOff);
  // It needs PostgreSQL to begin reading.
  await consumerOf(stuckSite);
  link.cut();
  await sendAll(times(50, (n) => add(`r${n}`, "u")));
  await insert(add("outbox", "u"));
  await expect.poll(() => count("retry_message WHERE status = 1")).toBe(1);
  await expect.poll(rabbit.depth).toBe(0);
  // This one finds the queue empty, and says so more than once.
  await consumerOf(site);
  const reports = new Set();
  await expect
    .poll(async () => {
      const [report] = await site.db.query(
        "SELECT max(report #>> '{progress,0,clearThrough}') AS clear_through FROM role_heartbeat WHERE role = 'consumer'",
      );
      return reports.add(report?.clear_through).size;
    })
    .toBeGreaterThan(4);
  expect([await recovered(), await site.entryCount()]).toEqual([0, 0]);

  link.restore();
  await expect.poll(unreceipted).toBe(0);
  expect([await recovered(), await site.balance("u"), await count("retry_message")]).toEqual([0, 51, 1]);
});

test("a Redis list that loses its entries", async () => {
  const { site, sendAll, recovered, unreceipted } = await siteWithQueue();
  const { REDIS_URL: redisUrl, REDIS_QUEUE_KEY: redisQueueKey } = site.env;
  await sendAll(
    times(30, (n) => add(`r${n}`, "u")),
    { amqpUrl: undefined, redisUrl, redisQueueKey },
  );
  await redisAt(redisUrl).ltrim(redisQueueKey, 0, 9);
  await consumerOf(site, { REDIS_QUEUE_URL: redisUrl });
  await expect.poll(unreceipted).toBe(0);
  expect([await recovered(), await site.balance("u")]).toEqual([20, 30]);
});

test("what waits in a Redis list whose consumer has stopped is not lost, for an hour", async () => {
  const site = await createSite();
  const clearThrough = () => readClearThrough(site.db, site.context.clock());
  const reader = await consumerOf(site, { REDIS_QUEUE_URL: site.env.REDIS_URL });
  await expect.poll(clearThrough).toBeGreaterThan(0);
  await reader.stop();
  const stopped = Date.now();
  await consumerOf(site);
  await expect
    .poll(() =>
      site.db.query("SELECT FROM role_heartbeat WHERE (report #> '{progress,0,clearThrough}')::bigint > $1", [
        stopped,
      ]),
    )
    .toHaveLength(1);
  expect(await clearThrough()).toBeLessThanOrEqual(stopped);
  site.context.jump(3_600_000);
  await expect.poll(clearThrough).toBeGreaterThan(stopped);
});
