import type pg from "pg";
import { type Contender, PRODUCT } from "../rig/contenders.js";
import { watchMemory } from "../rig/memory.js";
import { preciseNow, until } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import { creditsOf } from "../workloads/credits.js";
import { midnightOf, type Population } from "../workloads/workload.js";
import type { Sample } from "./sample.js";

const FEED = { AMQP_CHANGES_EXCHANGE: "points.changes" };
const QUEUE = "push";
const PATIENT = { patienceMs: 3_600_000 };

/** A consumer with the feed on and no scheduler, so that only the ledger's share of the cost is measured. */
export const FEEDING_PRODUCT: Contender = {
  ...PRODUCT,
  start: (rig, databaseUrl) => startRole(rig, "consumer", databaseUrl, FEED),
};

export async function checkFed(client: pg.Client, count: number): Promise<void> {
  const fed = await numberFrom(client, "SELECT sum(size) FROM point_feed_batch");
  if (fed !== count) throw new Error(`${fed} of ${count} entries wait for the feed`);
}

const UNPUBLISHED = `INSERT INTO point_feed_batch (size, user_ids, seqs, create_time)
  SELECT count(*), array_agg(user_id), array_agg(seq), now() FROM points_change_record GROUP BY user_id::bigint / 250`;

/** A year's end: everybody's points expire at one midnight. */
const expiringSoon = (users: number): Population => ({
  users,
  entriesEach: 0,
  history: creditsOf(users, 3, [midnightOf(-5)]),
});

/** One scheduler publishes a message for each user, to a durable queue that a listener empties. */
export async function publishFeed(rig: Rig, users: number, backlog: "entries" | "notices"): Promise<Sample> {
  const population = backlog === "entries" ? { users, entriesEach: 1 } : expiringSoon(users);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, population);
  if (backlog === "entries") await client.query(`${UNPUBLISHED}; ANALYZE`);
  const channel = await rig.amqp.createChannel();
  await channel.assertExchange(FEED.AMQP_CHANGES_EXCHANGE, "topic");
  await channel.assertQueue(QUEUE, { durable: true });
  await channel.bindQueue(QUEUE, FEED.AMQP_CHANGES_EXCHANGE, "#");
  const heard = new Set<string>();
  let messages = 0;
  await channel.consume(
    QUEUE,
    (message) => {
      messages++;
      heard.add(JSON.parse(String(message?.content ?? "{}")).userId);
    },
    { noAck: true },
  );

  const scheduler = await startRole(rig, "scheduler", url, FEED);
  const peakMb = watchMemory(scheduler.pid);
  const startedAt = preciseNow();
  await until("every user's message", () => heard.size === users, PATIENT);
  const seconds = (preciseNow() - startedAt) / 1000;
  const peak = peakMb();
  await scheduler.stop();
  const left = await numberFrom(client, "SELECT count(*) FROM point_feed_batch");
  if (messages !== users || left > 0)
    throw new Error(`${messages} messages for ${users} users, and ${left} batches are left`);
  await channel.deleteQueue(QUEUE);
  await channel.close();
  return { perSecond: users / seconds, seconds, peakMb: peak };
}
