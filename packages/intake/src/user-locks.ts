import {
  connectRedis,
  describeError,
  goToKeys,
  type Log,
  Outage,
  type Settings,
} from "@points-ledger/runtime";
import type { Redis } from "ioredis";
import Redlock, { type ExecutionError, Lock, ResourceLockedError } from "redlock";
import { RELEASE, TAKE_ALL, TAKE_FREE } from "./lock-scripts.js";
import type { IntakeMetrics } from "./metrics.js";

/** Far longer than a batch. Should a batch outlive it, row locks still keep the ledger right. */
const LOCK_LIFE_MS = 5_000;
const REDIS_TIMEOUT_MS = 1_000;

export interface Held {
  /** The users who are locked elsewhere. The caller may go on with all the others. */
  busy: Set<string>;
  /** Redis is down, so other processes may be at work on any of the users. */
  isUnguarded?: true;
  /** Redis obeys in order, so the next batch need not wait for its answer. */
  release(): void;
}

const NO_LOCK: Held = { busy: new Set(), release: () => {} };

/** One Redlock over a batch's users. It keeps consumers from queueing on each other's rows; it guards nothing. */
export class UserLocks {
  private readonly all: Redlock;
  private readonly free: Redlock;
  private readonly outage: Outage;
  /** While other consumers hold some of our users, asking for all of them is a wasted round. */
  private contended = false;
  private skipRedisUntil = 0;
  private lastRelease: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly nodes: Redis[],
    private prefix: string,
    private readonly log: Log,
    private readonly metrics: IntakeMetrics,
  ) {
    // After retries of its own, redlock can hand back a lock that has already expired.
    const redlock = (script: string): Redlock =>
      new Redlock(nodes, { retryCount: 0 }, { acquireScript: () => script, releaseScript: () => RELEASE });
    this.all = redlock(TAKE_ALL);
    this.free = redlock(TAKE_FREE);
    this.outage = new Outage(log, {
      failing: "Redis is unreachable or refuses locks; carrying on under row locks",
      recovered: "Redis is back; taking locks again",
    });
  }

  static async open(
    { REDIS_URL, LOCK_PREFIX }: Pick<Settings, "REDIS_URL" | "LOCK_PREFIX">,
    log: Log,
    metrics: IntakeMetrics,
  ): Promise<UserLocks> {
    const nodes = await Promise.all(REDIS_URL.map((url) => connectRedis("REDIS_URL", url, REDIS_TIMEOUT_MS)));
    const locks = new UserLocks(nodes, LOCK_PREFIX, log, metrics);
    if (!locks.isMajority(nodes.filter((node) => node.status === "ready").length))
      locks.noteDown("no connection");
    await Promise.all(nodes.map((node) => locks.keepInOneSlot(node, LOCK_PREFIX)));
    for (const node of nodes) node.on("ready", () => locks.keepInOneSlot(node, LOCK_PREFIX));
    return locks;
  }

  async acquire(userIds: string[]): Promise<Held> {
    if (userIds.length === 0) return NO_LOCK;
    if (performance.now() >= this.skipRedisUntil) {
      try {
        const keys = userIds.map((userId) => this.prefix + userId);
        const held = (!this.contended && (await this.takeAll(keys))) || (await this.takeFree(keys, userIds));
        this.contended = held.busy.size > 0;
        this.outage.recovered();
        this.metrics.withoutRedis.set(0);
        return held;
      } catch (error) {
        this.noteDown(error);
      }
    }
    this.metrics.unlockedBatches.inc();
    return { ...NO_LOCK, isUnguarded: true };
  }

  async close(): Promise<void> {
    await this.lastRelease;
    for (const node of this.nodes) node.disconnect();
  }

  /** One script locks a whole batch, and a cluster allows that only for keys with the same hash tag. */
  private async keepInOneSlot(node: Redis, prefix: string): Promise<void> {
    if (await goToKeys(node, [`${this.prefix}a`, `${this.prefix}b`])) return;
    this.prefix = `{${prefix}}`;
    await goToKeys(node, [this.prefix]);
  }

  private async takeAll(keys: string[]): Promise<Held | undefined> {
    const lock = await this.take(this.all, keys);
    return lock && { busy: new Set(), release: () => this.release(lock) };
  }

  /** A user is ours where a majority of the nodes says so. */
  private async takeFree(keys: string[], userIds: string[]): Promise<Held> {
    const { value, attempts, expiration } = (await this.take(this.free, keys)) as Lock;
    const connected = this.nodes.filter((node) => node.status === "ready");
    const answers = await Promise.all(connected.map((node) => node.mget(keys).catch(() => [])));
    const votes = keys.map((_, index) => answers.filter((holders) => holders[index] === value).length);
    const taken = keys.filter((_, index) => votes[index]);
    const busy = new Set(userIds.filter((_, index) => !this.isMajority(votes[index] ?? 0)));
    const lock = new Lock(this.free, taken, value, attempts, expiration);
    if (busy.size < userIds.length) return { busy, release: () => this.release(lock) };
    // Keys on a minority of the nodes are no lock, but they would stand in the way of one.
    if (taken.length > 0) await lock.release().catch(() => {});
    return { ...NO_LOCK, busy };
  }

  /** Undefined if a key is taken. Throws if Redis is down: redlock has one error for both. */
  private take(redlock: Redlock, keys: string[]): Promise<Lock | undefined> {
    return redlock.acquire(keys, LOCK_LIFE_MS).catch(async (error: ExecutionError) => {
      const refusals = [...((await error.attempts[0])?.votesAgainst.values() ?? [])];
      const faults = refusals.filter((refusal) => !(refusal instanceof ResourceLockedError));
      if (this.isMajority(faults.length)) throw faults[0];
      return undefined;
    });
  }

  private release(lock: Lock): void {
    this.lastRelease = lock.release().catch((error) => {
      this.metrics.lostLocks.inc();
      this.log.warn(
        { error: describeError(error) },
        "a lock was lost before its release; row locks covered the batch",
      );
    });
  }

  /** Leaves Redis alone for a moment, so that a silent one does not cost every batch a timeout. */
  private noteDown(error: unknown): void {
    this.skipRedisUntil = performance.now() + this.outage.failed(error);
    this.metrics.withoutRedis.set(1);
  }

  private isMajority(count: number): boolean {
    return count * 2 > this.nodes.length;
  }
}
