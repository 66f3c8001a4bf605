import type { Intake } from "@points-ledger/intake";
import {
  type Context,
  connectRedis,
  DRAIN_MS,
  describeError,
  InFlight,
  type Role,
  redisRisks,
  type SettingsOf,
  startLoop,
  UsageError,
  within,
} from "@points-ledger/runtime";
import type { QueueReader } from "./progress.js";
import { BLOCK_SECONDS, type ListClaim, ReliableList } from "./reliable-list.js";

export const REDIS_LIST_SETTINGS = [
  "REDIS_QUEUE_URL",
  "REDIS_QUEUE_KEY",
  "REDIS_QUEUE_RECLAIM_AFTER",
] as const;

const CLAIM_SIZE = 500;
const MOST_BYTES_IN_HAND = 32 * 1024 * 1024;
/** What a small entry counts as, which makes 2,000 the most in hand. */
const LEAST_ENTRY_BYTES = Math.ceil(MOST_BYTES_IN_HAND / 2_000);
/** Also the watchdog on the blocking wait. */
const REDIS_TIMEOUT_MS = BLOCK_SECONDS * 1000 + 2_000;
const LONGEST_SWEEP_PAUSE_MS = 5_000;
const NO_HASH_TAG = "this Redis is a cluster, so REDIS_QUEUE_KEY needs a hash tag, as in {points}:queue";

export async function consumeRedisList(
  { log }: Context,
  intake: Intake,
  url: string,
  { REDIS_QUEUE_KEY: key, REDIS_QUEUE_RECLAIM_AFTER: reclaimAfterMs }: SettingsOf<typeof REDIS_LIST_SETTINGS>,
): Promise<Role & QueueReader> {
  const redis = await connectRedis("REDIS_QUEUE_URL", url, REDIS_TIMEOUT_MS);
  const blocking = await connectRedis("REDIS_QUEUE_URL", url, REDIS_TIMEOUT_MS);
  const list = new ReliableList(redis, blocking, key);
  const refusal = (await list.locate()) ? await whyEvicting() : NO_HASH_TAG;
  if (refusal) {
    redis.disconnect();
    blocking.disconnect();
    throw new UsageError(`REDIS_QUEUE_URL: ${refusal}`);
  }
  const inHand = new InFlight();
  const unfinished = new Set<string>();
  let taken = 0;
  let readFailure: string | undefined;
  let possibleReturns = 0;
  let oldestSeen: number | undefined;

  async function whyEvicting(): Promise<string | undefined> {
    return (await redisRisks(redis).catch(() => undefined))?.whenFull;
  }

  // Only the claim's name outlives this, so that one entry which has to wait does not keep the others in memory.
  function submit({ pendingKey, entries }: ListClaim): void {
    taken += entries.length;
    const committed = entries.map((bytes) => {
      const result = intake.submit({ via: "queue", bytes });
      // Entry by entry, so that one user who is locked elsewhere does not count as a whole claim.
      inHand.add(result, Math.max(bytes.length, LEAST_ENTRY_BYTES));
      return result;
    });
    inHand.add(finish(pendingKey, committed));
  }

  async function finish(pendingKey: string, committed: Promise<unknown>[]): Promise<void> {
    unfinished.add(pendingKey);
    await Promise.all(committed);
    await list.finish({ pendingKey }).catch((error) => {
      log.warn(
        { error: describeError(error) },
        "committed entries are still pending; they will come again as duplicates",
      );
    });
    unfinished.delete(pendingKey);
  }

  const taking = startLoop("reading the Redis list", log, async (stopping) => {
    await inHand.below(MOST_BYTES_IN_HAND, stopping);
    if (stopping.aborted) return 0;
    try {
      const claim = await list.claim(CLAIM_SIZE);
      if (claim.entries.length > 0) submit(claim);
      else await list.waitForEntries();
      readFailure = undefined;
    } catch (error) {
      readFailure = describeError(error);
      throw error;
    }
    return 0;
  });

  const sweeping = startLoop("recovering Redis list entries", log, async () => {
    // Were a slow consumer's claims to come again, their repeats would make it slower still. One that cannot commit at
    // all lets them run out, since another may be able to.
    const recovered = await list.recover(reclaimAfterMs, intake.isInOutage ? [] : [...unfinished]);
    if (recovered > 0)
      log.warn({ recovered }, "recovered entries that a consumer had claimed and not finished");
    return recovered > 0 ? 0 : Math.min(reclaimAfterMs / 2, LONGEST_SWEEP_PAUSE_MS);
  });

  return {
    queue: `Redis ${key}`,
    async view() {
      const { length, now, oldestClaim } = await list.measure();
      // A claim that is old enough may have gone back to the list, and must not be taken for finished.
      if (oldestSeen !== undefined && now - oldestSeen >= reclaimAfterMs) possibleReturns++;
      oldestSeen = oldestClaim;
      // Redis lists every consumer's claims, even a dead one's, so one reader can speak for all.
      return {
        era: possibleReturns,
        readers: 1,
        waiting: length,
        taken,
        latest: now,
        earliestOpen: oldestClaim,
      };
    },
    async problems() {
      if (redis.status !== "ready") return ["the Redis list is unreachable"];
      if (readFailure) return [`the Redis list cannot be read: ${readFailure}`];
      // Once running, it goes on reading: a short list is the least likely to be evicted.
      const evicting = await whyEvicting();
      return evicting ? [evicting] : [];
    },
    async stop() {
      const stopped = Promise.all([taking.stop(), sweeping.stop()]);
      blocking.disconnect();
      await within(
        DRAIN_MS,
        stopped.then(() => inHand.finished()),
      );
      await Promise.allSettled([...unfinished].reverse().map((pendingKey) => list.giveBack({ pendingKey })));
      redis.disconnect();
    },
  };
}
