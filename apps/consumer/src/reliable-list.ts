import { randomUUID } from "node:crypto";
import { describeError, goToKeys, pause } from "@points-ledger/runtime";
import type { Redis } from "ioredis";

export const BLOCK_SECONDS = 1;
const CLAIMS_PER_SWEEP = 100;
/** A claim ends with the entry that takes it past this. */
const CLAIM_BYTES = 4 * 1024 * 1024;
/** Redis 6.0 has no way to wait for an entry without moving it. */
const LOOK_AGAIN_MS = 50;

// KEYS: the queue, the claim's own pending list, the index of claims, that of renewals.
// Times are Redis's, so pods' clocks do not matter.
// A Redis that is out of memory refuses a move as a script's first write, but not after one that frees memory.
const NOW = "local time = redis.call('TIME'); local now = time[1] * 1000 + math.floor(time[2] / 1000)";
const CLAIM = `${NOW}
  redis.call('DEL', KEYS[2])
  local entries, bytes = {}, 0
  while #entries < tonumber(ARGV[1]) and bytes < ${CLAIM_BYTES} do
    local entry = redis.call('RPOPLPUSH', KEYS[1], KEYS[2])
    if not entry then break end
    entries[#entries + 1] = entry
    bytes = bytes + #entry
  end
  if #entries > 0 then redis.call('ZADD', KEYS[3], now, KEYS[2]) end
  return entries`;
const FINISH =
  "redis.call('DEL', KEYS[2]); redis.call('ZREM', KEYS[3], KEYS[2]); redis.call('ZREM', KEYS[4], KEYS[2])";
// KEYS: the two indexes. ARGV: an age, and the claims to renew. An old claim that is renewed keeps its time, for MEASURE.
const STALE = `${NOW}
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now - ARGV[1])
  for index = 2, #ARGV do
    if redis.call('ZSCORE', KEYS[1], ARGV[index]) then redis.call('ZADD', KEYS[2], now, ARGV[index]) end
  end
  local most, stale = ${CLAIMS_PER_SWEEP} + redis.call('ZCARD', KEYS[2]), {}
  for _, claim in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[1], 'LIMIT', 0, most)) do
    if #stale < ${CLAIMS_PER_SWEEP} and not redis.call('ZSCORE', KEYS[2], claim) then stale[#stale + 1] = claim end
  end
  return stale`;
const MEASURE = `${NOW}
  return { redis.call('LLEN', KEYS[1]), now, redis.call('ZRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] }`;
// To the end that is taken from, in their old order.
const GIVE_BACK = `
  redis.call('ZREM', KEYS[3], KEYS[2])
  redis.call('ZREM', KEYS[4], KEYS[2])
  local count = redis.call('LLEN', KEYS[2])
  for index = 0, count - 1 do redis.call('RPUSH', KEYS[1], redis.call('LINDEX', KEYS[2], index)) end
  redis.call('DEL', KEYS[2])
  return count`;

export interface ListClaim {
  pendingKey: string;
  /** Oldest first. */
  entries: Buffer[];
}

/**
 * A Redis list whose entries survive their consumer. Each claim moves to a pending list of its own, so it is
 * finished or recovered by name: nothing searches for an entry, and identical entries stay distinct.
 * Every step is one script, which Redis runs alone, so sweeps from several consumers cannot overlap.
 */
export class ReliableList {
  private readonly claimsKey: string;
  private readonly renewalsKey: string;
  private canBlock = true;

  /** `blocking` is a second connection: it can do nothing else while it waits. */
  constructor(
    private readonly redis: Redis,
    private readonly blocking: Redis,
    private readonly key: string,
  ) {
    this.claimsKey = `${key}:claims`;
    this.renewalsKey = `${key}:renewals`;
  }

  /** False if this is a cluster, and it would keep the list and its claims in different slots. */
  async locate(): Promise<boolean> {
    const keys = [this.key, this.claimsKey];
    return (await Promise.all([goToKeys(this.redis, keys), goToKeys(this.blocking, keys)])).every(Boolean);
  }

  /** Moving the last entry onto itself blocks like a pop but takes nothing, so no entry moves without its time. */
  async waitForEntries(): Promise<void> {
    if (!this.canBlock) return pause(LOOK_AGAIN_MS);
    await this.blocking.blmove(this.key, this.key, "RIGHT", "RIGHT", BLOCK_SECONDS).catch((error) => {
      if (!describeError(error).startsWith("ERR unknown command")) throw error;
      this.canBlock = false;
    });
  }

  async claim(limit: number): Promise<ListClaim> {
    const pendingKey = `${this.key}:pending:${randomUUID()}`;
    return { pendingKey, entries: (await this.run(CLAIM, pendingKey, limit)) as Buffer[] };
  }

  async finish({ pendingKey }: Pick<ListClaim, "pendingKey">): Promise<void> {
    await this.run(FINISH, pendingKey);
  }

  /** Returns how many entries went back to the queue. */
  async giveBack({ pendingKey }: Pick<ListClaim, "pendingKey">): Promise<number> {
    return (await this.run(GIVE_BACK, pendingKey)) as number;
  }

  /** Renews the claims that are `inHand`, and gives back one page of those that were neither made nor renewed within `ageMs`. */
  async recover(ageMs: number, inHand: string[] = []): Promise<number> {
    const stale = await this.redis.call("EVAL", [
      STALE,
      2,
      this.claimsKey,
      this.renewalsKey,
      ageMs,
      ...inHand,
    ]);
    let recovered = 0;
    for (const pendingKey of stale as string[]) recovered += await this.giveBack({ pendingKey });
    return recovered;
  }

  /** The list's length, Redis's time, and when the oldest unfinished claim of any consumer was made. */
  async measure(): Promise<{ length: number; now: number; oldestClaim: number | undefined }> {
    const [length, now, oldest] = (await this.redis.eval(MEASURE, 2, this.key, this.claimsKey)) as [
      number,
      number,
      string?,
    ];
    return { length, now, oldestClaim: oldest === undefined ? undefined : Number(oldest) };
  }

  private run(script: string, pendingKey: string, ...args: number[]): Promise<unknown> {
    const keys = [this.key, pendingKey, this.claimsKey, this.renewalsKey];
    return this.redis.callBuffer("EVAL", script, keys.length, ...keys, ...args);
  }
}
