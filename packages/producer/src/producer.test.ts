import { openDatabase } from "@points-ledger/postgres";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add, times } from "@points-ledger/test-kit/events";
import { ownServer, redisAt } from "@points-ledger/test-kit/own-servers";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { producerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { startRedis } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { CopyWriter } from "./copy-writer.js";
import { InvalidEventError } from "./index.js";
import { limited } from "./limited-pool.js";

const siteWithoutLedger = async () => createSite({}, await createDatabase(["retry"]));
const withPassword = (url, password) => Object.assign(new URL(url), { password }).href;

async function cutOff(url) {
  const proxy = await proxyTo(url);
  proxy.cut();
  return proxy.url;
}

test("a send is persistent, stamped and confirmed", async () => {
  const site = await siteWithoutLedger();
  const received = await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
  const producer = await producerOf(site);
  expect(await producer.send(add("a", "u"))).toEqual({ reqId: "a", status: "confirmed" });
  expect((await producer.send(add("号".repeat(200), "u"))).status).toBe("confirmed");
  await expect.poll(() => received).toHaveLength(2);
  expect(received[0].properties).toMatchObject({ deliveryMode: 2, messageId: "a" });
  expect(JSON.parse(received[0].content)).toEqual({ ...add("a", "u"), occurredAt: expect.any(String) });
  expect(await site.retryRows()).toEqual([]);
});

test("an invalid event is rejected, and goes nowhere", async () => {
  const site = await siteWithoutLedger();
  await expect((await producerOf(site)).send(add("a", "u", -1))).rejects.toThrow(InvalidEventError);
  expect(await site.retryRows()).toEqual([]);
});

describe("a send is stored", () => {
  test("when the exchange is missing, until it is there", async () => {
    const site = await siteWithoutLedger();
    const producer = await producerOf(site, { retryLimit: 8, retryDelays: "1h,2h" });
    const before = Date.now();
    expect((await producer.send(add("a", "u", 7))).status).toBe("stored");
    const [row] = await site.retryRows();
    expect(row).toMatchObject({
      reason: "unroutable",
      status: 0,
      retried_times: 0,
      retry_limit: 8,
      req_id: "a",
      user_id: "u",
      point: 7,
    });
    expect(row.next_retry_time - 3_600_000).toSatisfy(
      (failedAt) => failedAt >= before && failedAt <= Date.now(),
    );

    await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
    expect((await producer.send(add("b", "u"))).status).toBe("confirmed");
  });

  test("when the broker nacks it", async () => {
    const site = await siteWithoutLedger();
    const { channel } = await rabbitOf(site);
    await channel.assertExchange(site.env.AMQP_EXCHANGE, "direct");
    await channel.assertQueue(site.env.AMQP_QUEUE, {
      arguments: { "x-max-length": 1, "x-overflow": "reject-publish" },
    });
    await channel.bindQueue(site.env.AMQP_QUEUE, site.env.AMQP_EXCHANGE, "user.point");
    const producer = await producerOf(site);
    expect([
      (await producer.send(add("a", "u"))).status,
      (await producer.send(add("b", "u"))).status,
    ]).toEqual(["confirmed", "stored"]);
    expect(await site.retryRows()).toMatchObject([{ req_id: "b", reason: "nacked" }]);
  });

  test("with thousands of others when the broker is down, through the caller's own pool; close waits for them", async () => {
    const site = await siteWithoutLedger();
    const pool = new pg.Pool({ connectionString: site.db.url, max: 1 });
    onTestFinished(() => pool.end());
    const producer = await producerOf(site, {
      amqpUrl: await cutOff(site.env.AMQP_URL),
      databaseUrl: undefined,
      pool,
    });
    const sends = times(5_000, (index) => producer.send(add(`r${index}`, "u")));
    await producer.close();
    const { rows } = await pool.query("SELECT reason, count(*)::int FROM retry_message GROUP BY 1");
    expect(rows).toEqual([{ reason: "broker_unreachable", count: 5_000 }]);
    expect(new Set((await Promise.all(sends)).map(({ status }) => status))).toEqual(new Set(["stored"]));
    await expect(producer.send(add("late", "u"))).rejects.toThrow("closed");
  });
});

test("it moves on to the next node", async () => {
  const site = await siteWithoutLedger();
  await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
  const producer = await producerOf(site, { amqpUrl: [await cutOff(site.env.AMQP_URL), site.env.AMQP_URL] });
  expect((await producer.send(add("a", "u"))).status).toBe("confirmed");
});

test("it rejects only when broker and database both fail", async () => {
  const site = await siteWithoutLedger();
  await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
  const databaseUrl = await cutOff(site.db.url);
  expect((await (await producerOf(site, { databaseUrl })).send(add("a", "u"))).status).toBe("confirmed");
  const stranded = await producerOf(site, { databaseUrl, amqpUrl: await cutOff(site.env.AMQP_URL) });
  await expect(stranded.send(add("b", "u"))).rejects.toThrow(/b could be neither sent .* nor stored/);
});

test("mistakes show when the producer is created", async () => {
  const site = await siteWithoutLedger();
  const { AMQP_URL, DATABASE_URL } = site.env;
  await expect(producerOf(site, { amqpUrl: withPassword(AMQP_URL, "wrong") })).rejects.toThrow(
    "RabbitMQ refused the user name or password",
  );
  await expect(producerOf(site, { databaseUrl: withPassword(DATABASE_URL, "wrong") })).rejects.toThrow(
    "PostgreSQL refused",
  );
  await expect(producerOf(site, { databaseUrl: (await createDatabase([])).url })).rejects.toThrow(
    "points migrate --producer-only",
  );
  await expect(producerOf(site, { confirmTimeoutMs: -1 })).rejects.toThrow("confirmTimeoutMs");
  await expect(producerOf(site, { routingkey: "x" })).rejects.toThrow("no option routingkey");
});

test("sendInTransaction follows a pg or drizzle transaction", async () => {
  const site = await siteWithoutLedger();
  const producer = await producerOf(site);
  const client = new pg.Client(site.db.url);
  await client.connect();
  onTestFinished(() => client.end());
  for (const end of ["COMMIT", "ROLLBACK"]) {
    await client.query("BEGIN");
    await producer.sendInTransaction(client, add(`pg ${end}`, "u"));
    await client.query(end);
  }
  await site.db.orm.transaction((tx) => producer.sendInTransaction(tx, add("drizzle COMMIT", "u")));
  const rolledBack = site.db.orm.transaction(async (tx) => {
    await producer.sendInTransaction(tx, add("drizzle ROLLBACK", "u"));
    tx.rollback();
  });
  await expect(rolledBack).rejects.toThrow("Rollback");
  expect(await site.retryRows()).toMatchObject([
    { req_id: "pg COMMIT", reason: null },
    { req_id: "drizzle COMMIT" },
  ]);
});

const copiedIds = async ({ db }) =>
  (await db.query("SELECT req_ids FROM message_copy ORDER BY id")).map((row) => row.req_ids);

describe("a confirmed send leaves a copy", () => {
  async function listeningSite() {
    const site = await siteWithoutLedger();
    const received = await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
    return { site, received };
  }

  test("byte for byte and many to a row, soon after or at close", async () => {
    const { site, received } = await listeningSite();
    const producer = await producerOf(site);
    await producer.send(add('号 "a"', "u"));
    await expect.poll(() => copiedIds(site)).toEqual([['号 "a"']]);
    const [{ messages }] = await site.db.query("SELECT messages FROM message_copy");
    await expect.poll(() => received.map(({ content }) => content)).toEqual(messages);

    const ids = times(1_500, (index) => `r${index}`);
    for (const id of ids) producer.send(add(id, "u"));
    await producer.close();
    const rows = (await copiedIds(site)).slice(1);
    expect(rows.flat().sort()).toEqual(ids.sort());
    expect(rows.length).toBeLessThan(100);
  });

  test("once the database is back, and the oldest go if they outgrow their memory", async () => {
    const site = await siteWithoutLedger();
    const proxy = await proxyTo(site.db.url);
    proxy.cut();
    const db = openDatabase(proxy.url);
    onTestFinished(() => db.close());
    const writer = new CopyWriter(db, site.context.log);
    const bytes = Buffer.alloc(1024 * 1024);
    for (let index = 0; index < 50; index++) writer.add({ bytes, reqId: `r${index}` });
    await expect
      .poll(() => site.context.lines.map(({ msg }) => msg).join())
      .toContain("saving copies failed");
    proxy.restore();
    await writer.close();
    const kept = (await copiedIds(site)).flat();
    expect(kept.length).toBeLessThanOrEqual(32);
    expect(kept).toEqual(expect.arrayContaining(["r25", "r49"]));
    expect(site.context.lines).toContainEqual(expect.objectContaining({ events: 50 - kept.length }));
  });
});

test("with no retry job, it sends the rows of its own route once they are 30 s overdue", async () => {
  const site = await siteWithoutLedger();
  const received = await (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");
  const pool = new pg.Pool({ connectionString: site.db.url });
  onTestFinished(() => pool.end());
  const [earlier, other] = [await producerOf(site), await producerOf(site, { routingKey: "other" })];
  for (const id of ["overdue", "due", "discarded"]) await earlier.sendInTransaction(pool, add(id, "u"));
  await other.sendInTransaction(pool, add("other's", "u"));
  await Promise.all([earlier.close(), other.close()]);
  await pool.query(`UPDATE retry_message SET status = CASE req_id WHEN 'discarded' THEN 3 ELSE 0 END,
    next_retry_time = now() - CASE req_id WHEN 'due' THEN interval '1s' ELSE interval '31s' END`);

  await producerOf(site, { databaseUrl: undefined, pool });
  await expect.poll(async () => (await site.retryRows()).map(({ status }) => status)).toEqual([1, 0, 3, 0]);
  await expect.poll(() => received.map(({ properties }) => properties.messageId)).toEqual(["overdue"]);
});

describe("in Redis mode", () => {
  test("it pushes, and stores while Redis is down", async () => {
    const site = await siteWithoutLedger();
    const proxy = await proxyTo(site.env.REDIS_URL);
    const producer = await producerOf(site, {
      amqpUrl: undefined,
      redisUrl: proxy.url,
      redisQueueKey: site.env.REDIS_QUEUE_KEY,
    });
    expect((await producer.send(add("a", "u"))).status).toBe("confirmed");
    expect(
      (await redisAt(site.env.REDIS_URL).lrange(site.env.REDIS_QUEUE_KEY, 0, -1)).map(JSON.parse),
    ).toMatchObject([add("a", "u")]);
    await expect.poll(() => copiedIds(site)).toEqual([["a"]]);
    proxy.cut();
    expect((await producer.send(add("b", "u"))).status).toBe("stored");
    expect(await site.retryRows()).toMatchObject([{ req_id: "b", reason: "broker_unreachable" }]);
  });

  test("it pushes again after Redis has restarted and replayed a long file", async () => {
    const site = await siteWithoutLedger();
    const server = await ownServer(startRedis());
    await redisAt(server.url).eval("for n = 1, 1000000 do redis.call('INCR', 'filler') end", 0);
    const producer = await producerOf(site, { amqpUrl: undefined, redisUrl: server.url });
    await server.crash();
    const restarted = server.start();
    await expect.poll(async () => (await producer.send(add("a", "u"))).status).toBe("confirmed");
    await restarted;
  });

  test("it refuses a Redis with no append-only file, also one that was down at the start", async () => {
    const site = await siteWithoutLedger();
    const { url } = await ownServer(startRedis({ appendOnly: false }));
    await expect(producerOf(site, { amqpUrl: undefined, redisUrl: url })).rejects.toThrow("append-only");

    const proxy = await proxyTo(url);
    proxy.cut();
    const producer = await producerOf(site, { amqpUrl: undefined, redisUrl: proxy.url });
    proxy.restore();
    await expect
      .poll(() => producer.send(add("a", "u")).then(async () => (await site.retryRows()).at(-1).last_error))
      .toContain("append-only");
    expect(await redisAt(url).dbsize()).toBe(0);
  });
});

test("behind a locked table, the server ends the statements on a host's own pool, whose settings stay as they were", async () => {
  const site = await createSite();
  const pool = new pg.Pool({ connectionString: site.db.url, max: 2 });
  onTestFinished(() => pool.end());
  const broker = await proxyTo(site.env.AMQP_URL);
  broker.cut();
  const producer = await producerOf(site, { databaseUrl: undefined, pool, amqpUrl: broker.url });
  await site.db.transaction(async (tx) => {
    await tx.query("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK retry_message");
    await expect(producer.send(add("locked out", "u"))).rejects.toThrow("statement timeout");
  });
  expect(await producer.send(add("stored", "u"))).toMatchObject({ status: "stored" });
  expect((await pool.query("SHOW statement_timeout")).rows).toEqual([{ statement_timeout: "0" }]);
});

test("a producer that is cut off before its COMMIT leaves no transaction open in the service's database", async () => {
  const site = await siteWithoutLedger();
  const pool = new pg.Pool({ connectionString: site.db.url });
  onTestFinished(() => pool.end());
  const client = await pool.connect();
  const neverCommitting = {
    query: (statement) => (statement.text === "COMMIT" ? new Promise(() => {}) : client.query(statement)),
    on: client.on.bind(client),
  };
  onTestFinished(() => client.release(true));
  limited({ connect: async () => neverCommitting }).query({ text: "LOCK retry_message" });
  const locks = () =>
    site.db.query(`SELECT FROM pg_locks JOIN pg_database ON oid = database
      WHERE datname = current_database() AND relation = 'retry_message'::regclass`);
  await expect.poll(locks).toHaveLength(1);
  await expect.poll(locks, { timeout: 15_000 }).toEqual([]);
});
