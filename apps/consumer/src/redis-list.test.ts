import { add, times } from "@points-ledger/test-kit/events";
import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { ownServer, redisAt } from "@points-ledger/test-kit/own-servers";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { startRedis } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { QueueProgress } from "./progress.js";
import { consumeRedisList } from "./redis-list.js";
import { ReliableList } from "./reliable-list.js";

async function listSite(url) {
  const site = await createSite();
  site.env.REDIS_QUEUE_URL = url ?? site.env.REDIS_URL;
  const [redis, key] = [redisAt(site.env.REDIS_QUEUE_URL), site.env.REDIS_QUEUE_KEY];
  return {
    site,
    redis,
    key,
    list: new ReliableList(redis, redis, key),
    push: (...entries) => redis.lpush(key, entries.map(bytesOf)),
    leftInRedis: () => redis.keys(`${key}*`),
  };
}

test("entries have the same outcomes as messages, and an unreadable one blocks nothing", async () => {
  const { site, push, leftInRedis } = await listSite();
  await consumerOf(site);
  const junk = Buffer.from("00ff", "hex");
  await push(
    junk,
    add("a", "u", 5),
    add("a", "u", 5),
    add("a", "u", 6),
    ...times(1_200, (n) => add(`r${n}`, `v${n % 7}`)),
  );
  await expect.poll(leftInRedis).toEqual([]);
  expect([await site.entryCount(), await site.balance("u")]).toEqual([1_201, 5]);
  expect(await site.retryRows()).toMatchObject([
    { reason: "invalid", raw_content: junk },
    { reason: "conflict" },
  ]);
});

test("a dead consumer's claim that has gone back to the list is still on its way, and so not lost", async () => {
  const { site, key, list, push } = await listSite();
  await push(add("a", "u"));
  await list.claim(1);
  const commits = [];
  const intake = { submit: () => new Promise((commit) => commits.push(commit)) };
  const settings = { REDIS_QUEUE_KEY: key, REDIS_QUEUE_RECLAIM_AFTER: 1_000 };
  const source = await consumeRedisList(site.context, intake, site.env.REDIS_QUEUE_URL, settings);
  const progress = new QueueProgress();
  progress.see(1, await source.view());
  await expect.poll(() => commits.length).toBeGreaterThan(0);
  progress.see(2, await source.view());
  expect(progress.clearThrough).toBe(0);

  await expect
    .poll(async () => {
      for (const commit of commits) commit();
      progress.see(3, await source.view());
      return progress.clearThrough;
    })
    .toBe(3);
  await source.stop();
});

test("an entry leaves the pending list only after the commit", async () => {
  const { site, redis, push, leftInRedis } = await listSite();
  const row = await lockAccount(site, "u");
  await consumerOf(site);
  await push(add("a", "u"));
  await expect.poll(row.waiters).toHaveLength(1);
  const pending = (await leftInRedis()).find((name) => name.includes("pending"));
  expect(await redis.lrange(pending, 0, -1)).toEqual([JSON.stringify(add("a", "u"))]);
  await row.release();
  await expect.poll(leftInRedis).toEqual([]);
});

test("identical entries are two entries, and recovery is timed from the claim and keeps the order", async () => {
  const { redis, key, list, push } = await listSite();
  await push("same", "same", "third", "fourth");
  const [finished, abandoned] = [await list.claim(1), await list.claim(2)];
  await list.finish(finished);
  expect(await list.recover(60_000)).toBe(0);
  await redis.zincrby(`${key}:claims`, -60_000, abandoned.pendingKey);
  expect(await list.recover(60_000)).toBe(2);
  expect((await list.claim(9)).entries.map(String)).toEqual(["same", "third", "fourth"]);
});

test("100,000 pending entries are recovered in pages, each once, by two sweepers", async () => {
  const { redis, key, list } = await listSite((await ownServer(startRedis({ appendOnly: false }))).url);
  for (let claim = 0; claim < 200; claim++) {
    await redis.lpush(
      key,
      times(500, (n) => `${claim}-${n}`),
    );
    await list.claim(500);
  }
  const [one, other] = await Promise.all([list.recover(0), list.recover(0)]);
  expect(one + other).toBeLessThan(100_000);
  while ((await list.recover(0)) > 0);
  const entries = await redis.lrange(key, 0, -1);
  expect([entries.length, new Set(entries).size, await redis.dbsize()]).toEqual([100_000, 100_000, 1]);
});

test("a list that has filled its Redis can still be recovered and drained", async () => {
  const { site, redis, list, push, leftInRedis } = await listSite((await ownServer(startRedis())).url);
  await push(add("a", "u"), add("b", "u"));
  await list.claim(1);
  await redis.config("SET", "maxmemory", "1");
  await expect(push("more")).rejects.toThrow("OOM");
  await consumerOf(site, { REDIS_QUEUE_RECLAIM_AFTER: "1s" });
  await expect.poll(leftInRedis).toEqual([]);
  expect(await site.balance("u")).toBe(2);
});

test("Redis restarts during the blocking wait: intake resumes, and a stranded entry is credited once", async () => {
  const server = await ownServer(startRedis());
  const { site, redis, list, push, leftInRedis } = await listSite(server.url);
  await push(add("stranded", "u"));
  await list.claim(1);
  await consumerOf(site, { REDIS_QUEUE_RECLAIM_AFTER: "2s" });
  await expect.poll(() => redis.info("clients")).toContain("blocked_clients:1");
  await server.crash();
  await server.start();
  await push(add("after", "u"));
  await expect.poll(leftInRedis).toEqual([]);
  expect([await site.entryCount(), await site.balance("u")]).toEqual([2, 2]);
});

test("with writes blocked it takes 32 MiB of large entries, and leaves the rest in Redis", async () => {
  const { site, redis, key, push, leftInRedis } = await listSite();
  await site.db.query("ALTER TABLE retry_message RENAME TO away");
  await push(...times(5, (n) => Buffer.alloc(12_000_000, n + 65)));
  const consumer = await consumerOf(site);
  await expect.poll(consumer.held).toMatchObject({ count: 3, why: expect.stringContaining("retry_message") });
  expect(await redis.llen(key)).toBe(2);
  await site.db.query("ALTER TABLE away RENAME TO retry_message");
  await expect.poll(leftInRedis).toEqual([]);
  expect(await site.db.query("SELECT count(*) FROM retry_message")).toEqual([{ count: 5 }]);
});

test("a consumer keeps its claims while it is slow, and lets them go when it cannot commit at all", async () => {
  const { site, redis, key, list, push, leftInRedis } = await listSite();
  const taken = [];
  const intake = {
    isInOutage: false,
    submit: ({ bytes }) => new Promise((commit) => taken.push({ text: String(bytes), commit })),
  };
  const texts = () => taken.map(({ text }) => text);
  const settings = { REDIS_QUEUE_KEY: key, REDIS_QUEUE_RECLAIM_AFTER: 2_000 };
  await push("abandoned");
  const abandoned = await list.claim(1);
  await redis.zincrby(`${key}:claims`, 60_000, abandoned.pendingKey);
  await push("slow");
  const source = await consumeRedisList(site.context, intake, site.env.REDIS_QUEUE_URL, settings);
  await expect.poll(() => redis.zcard(`${key}:renewals`)).toBe(1);
  for (const claim of await redis.zrange(`${key}:claims`, 0, -1)) await redis.zadd(`${key}:claims`, 1, claim);
  await expect.poll(texts).toEqual(["slow", "abandoned"]);
  expect([await list.recover(60_000), (await list.measure()).oldestClaim]).toEqual([0, 1]);

  intake.isInOutage = true;
  await expect.poll(() => texts().slice(2)).toContain("slow");
  await expect
    .poll(() => {
      for (const { commit } of taken) commit();
      return leftInRedis();
    })
    .toEqual([]);
  await source.stop();
});
