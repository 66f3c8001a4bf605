import { Intake } from "@points-ledger/intake";
import { connectRedis } from "@points-ledger/runtime";
import { add, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { ownServer, redisAt } from "@points-ledger/test-kit/own-servers";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, producerOf } from "@points-ledger/test-kit/roles";
import { reservePort, startRedis } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";

const redisWith = async (...settings) => (await ownServer(startRedis({ settings }))).url;
const pusherOf = (site, redisUrl, more) =>
  producerOf(site, { amqpUrl: undefined, redisUrl, redisQueueKey: site.env.REDIS_QUEUE_KEY, ...more });

test("a Redis that may evict the list is refused at the start, and makes a running consumer unready", async () => {
  const url = await redisWith("maxmemory-policy allkeys-lru");
  const [site, redis] = [await createSite({ REDIS_QUEUE_URL: url }), redisAt(url)];
  const refusal = { name: "UsageError", message: expect.stringContaining("set maxmemory-policy noeviction") };
  await expect(pusherOf(site, url)).rejects.toMatchObject(refusal);
  await expect(consumerOf(site)).rejects.toMatchObject(refusal);

  await redis.config("SET", "maxmemory-policy", "volatile-lru");
  const consumer = await consumerOf(site);
  expect(await consumer.problems()).toEqual([]);
  await redis.config("SET", "maxmemory-policy", "allkeys-lfu");
  expect(await consumer.problems()).toEqual([expect.stringContaining("allkeys-lfu")]);
});

test.each([
  ["without the commands that came after 6.0", ['rename-command LMOVE ""', 'rename-command BLMOVE ""'], {}],
  [
    "as a user who may not run INFO",
    ["user app on >secret ~* +@all -info"],
    { username: "app", password: "secret" },
  ],
])("the list works %s", async (_, settings, login) => {
  const url = Object.assign(new URL(await redisWith(...settings)), login).href;
  const site = await createSite({ REDIS_QUEUE_URL: url });
  const [consumer, producer] = [await consumerOf(site), await pusherOf(site, url)];
  for (const count of [1, 2]) {
    await producer.send(add(`r${count}`, "u"));
    await expect.poll(site.entryCount).toBe(count);
  }
  expect([await site.retryRows(), await consumer.problems()]).toEqual([[], []]);
});

test("a list that cannot be read makes the consumer unready, and says why", async () => {
  const site = await createSite();
  await redisAt(site.env.REDIS_URL).set(site.env.REDIS_QUEUE_KEY, "not a list");
  const consumer = await consumerOf(site, { REDIS_QUEUE_URL: site.env.REDIS_URL });
  await expect.poll(consumer.problems).toEqual([expect.stringContaining("WRONGTYPE")]);
});

test.each([
  ["Redis 7", "READONLY You can't write against a read only replica. script: 6b81, on @user_script:1."],
  [
    "Redis 6",
    "ERR Error running script (call to f_45e8): @user_script:1: @user_script: 1: -READONLY You can't write against a read only replica.",
  ],
])("a demoted primary is left, when it words that as %s does", async (_, reply) => {
  const redis = await connectRedis("REDIS_URL", (await createSite()).env.REDIS_URL, 5_000);
  onTestFinished(() => redis.disconnect());
  const first = await redis.client("ID");
  await expect(redis.eval("return redis.error_reply(ARGV[1])", 0, reply)).rejects.toThrow("READONLY");
  await expect.poll(() => redis.client("ID")).toBeGreaterThan(first);
});

test("in a cluster, locks and the list work through a node that has none of their keys", async () => {
  const busPorts = [await reservePort(), await reservePort()];
  const nodes = await Promise.all(
    busPorts.map((port) =>
      ownServer(startRedis({ settings: ["cluster-enabled yes", `cluster-port ${port}`] })),
    ),
  );
  const urls = nodes.map(({ url }) => url);
  const [empty, full] = urls.map(redisAt);
  await full.config("SET", "requirepass", new URL(urls[0]).password);
  await full.call("CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
  await empty.call("CLUSTER", "MEET", nodes[1].hostForPeers(), nodes[1].port, busPorts[1]);
  for (const node of [empty, full])
    await expect.poll(() => node.cluster("INFO")).toContain("cluster_state:ok");

  const site = await createSite({ REDIS_URL: urls[0], REDIS_QUEUE_URL: urls[0] });
  const intake = await Intake.open(site.context, site.db, site.settings());
  onTestFinished(() => intake.close());
  await Promise.all(times(20, (n) => intake.submit({ via: "queue", bytes: bytesOf(add(`r${n}`, `u${n}`)) })));
  expect(await metric(site.context, "points_unlocked_batches_total")).toBe(0);
  expect(await full.info("commandstats")).toContain("cmdstat_set:calls=20,");

  await consumerOf(site);
  await (await pusherOf(site, urls[0])).send(add("pushed", "u"));
  await expect.poll(site.entryCount).toBe(21);
  expect(await site.retryRows()).toEqual([]);
  await expect(consumerOf(site, { REDIS_QUEUE_KEY: "untagged" })).rejects.toThrow("needs a hash tag");
});
