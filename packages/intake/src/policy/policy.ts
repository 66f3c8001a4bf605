import { BatchSlots } from "./batch-slots.js";
import { afterFailure, byUser, type Failure, LONGEST_PAUSE_MS, pauseAfter } from "./failure.js";
import { KeyWaits } from "./key-waits.js";
import { followerOf, isAbandoned, type Lane, type Part, partOf, type Waiter } from "./part.js";
import { WaitingLine } from "./waiting-line.js";

const LOOK_AGAIN_MS = 20;
/** However many parts are stuck, they cost PostgreSQL at most one failed transaction in this long. */
const STUCK_LANE_PAUSE_MS = 50;
const TIDY_EVERY_MS = 250;
const FORGET_AFTER_MS = 60_000;
/** Stuck jobs fill a consumer's prefetch, and on-call can do nothing with them until they are set aside. */
const LONGEST_STUCK_MS = 60_000;

export interface Hooks<Job> {
  /** Turns a job into the task of setting it aside as `failed`. False if setting it aside is all that it does. */
  giveUpOn(job: Job, why: string): boolean;
  /** Nobody waits for the job any more, and it will not be started. */
  onAbandoned(job: Job): void;
  onKeyWaitEnded(ms: number): void;
}

/**
 * Decides which jobs share a transaction, when it starts, and what follows if it fails. It does no I/O and reads no
 * clock. The caller runs each part that `start` gives it, and then reports `committed` or `failed`.
 */
export class Policy<Job extends Waiter> {
  private readonly line: WaitingLine<Job>;
  private readonly slots = new BatchSlots();
  private waiting: Part<Job>[] = [];
  /** With the number of jobs that each started with. */
  private readonly running = new Map<Part<Job>, number>();
  /** While PostgreSQL takes no writes. */
  private outage: { failures: number; notBefore: number; why: string } | undefined;
  private stuckLaneNotBefore = 0;
  private tidyAt = 0;
  private readonly keyWaits: KeyWaits;
  private lastOutageAt = 0;
  /** When each account was first and last found held. It outlives its jobs, since more of them come. */
  private readonly heldAccounts = new Map<string | undefined, { since: number; seen: number }>();

  constructor(private readonly hooks: Hooks<Job>) {
    this.line = new WaitingLine(hooks.onAbandoned);
    this.keyWaits = new KeyWaits(hooks.onKeyWaitEnded);
  }

  add(job: Job): void {
    this.line.jobs.push(job);
  }

  /** The parts to run now. Call it after `add`, after each report, and at `wakeAt`. */
  start(now: number): Part<Job>[] {
    if (isDue(this.tidyAt, now)) this.tidy(now);
    // First, since it may free users whose later jobs are in line.
    this.waiting = this.waiting.flatMap((part) =>
      isDue(part.notBefore, now) ? this.withoutAbandoned(part) : part,
    );
    for (let part = this.takeDue("ordinary", now); part; part = this.takeDue("ordinary", now))
      this.line.putBack(part.jobs, "front");
    const started: Part<Job>[] = [];
    for (let part = this.next(now); part; part = this.next(now)) {
      this.running.set(part, part.jobs.length);
      if (part.lane === "ordinary") this.slots.occupy(part.jobs.length);
      started.push(part);
    }
    return started;
  }

  /** When `start` may have something new, if nothing is added or reported before then. */
  wakeAt(now: number): number | undefined {
    if (this.waiting.length === 0 && !this.outage) return undefined;
    const times = [
      this.stuckLaneNotBefore,
      this.outage?.notBefore ?? 0,
      ...this.waiting.map((part) => part.notBefore),
    ];
    return times.reduce(
      (soonest, time) => (time > now ? Math.min(soonest, time) : soonest),
      now + TIDY_EVERY_MS,
    );
  }

  /**
   * Takes the users whose Redlock keys are held elsewhere out of a part that is about to run. They stay busy while
   * they wait, so their later events cannot overtake. False if nothing is left of it, and then it needs no report.
   */
  locked(part: Part<Job>, elsewhere: Set<string>, now: number): boolean {
    if (part.lane === "ordinary") this.slots.noteBusyUsers(elsewhere.size);
    const waits = this.keyWaits.whoWaits(part.jobs, elsewhere, now);
    if (waits.size === 0) return true;
    const jobs = part.jobs.filter((job) => waits.has(job.userId));
    this.waiting.push({ ...part, jobs, notBefore: now + LOOK_AGAIN_MS });
    part.jobs = part.jobs.filter((job) => !waits.has(job.userId));
    if (part.jobs.length === 0) this.end(part);
    return part.jobs.length > 0;
  }

  /** `again` are jobs that made progress but need another transaction. They go behind other users' work. */
  committed(part: Part<Job>, again: Job[], now: number): void {
    this.end(part);
    this.outage = undefined;
    if (part.lane === "stuck") for (const job of part.jobs) this.heldAccounts.delete(job.userId);
    if (again.length === 0) {
      this.line.release(part.jobs);
      this.waiting.push(...followerOf(part));
      return;
    }
    const unanswered = new Set(again);
    this.line.release(part.jobs.filter((job) => !unanswered.has(job)));
    const slow = again.filter((job) => job.isSlow);
    this.waiting.push(...byUser(slow).map((jobs) => partOf("slow", jobs)));
    this.line.putBack([...again.filter((job) => !job.isSlow), ...part.behind.flat()], "back");
    const users = new Set(again.map((job) => job.userId));
    for (const job of this.line.jobs) if (users.has(job.userId)) job.since = now;
  }

  /** Returns the parts that are now known to be stuck, and were not before. */
  failed(part: Part<Job>, failure: Failure, now: number): Part<Job>[] {
    this.end(part);
    if (part.lane === "stuck") this.stuckLaneNotBefore = now + STUCK_LANE_PAUSE_MS;
    // No holder could finish meanwhile, so a key that was taken all that time is not a stuck one.
    if (failure.kind === "outage" || (this.outage && failure.kind === "link"))
      this.keyWaits.forgetSeenBefore(now);
    if (failure.kind === "outage") {
      const failures = (this.outage?.failures ?? 0) + 1;
      this.outage = { failures, notBefore: now + pauseAfter(failures), why: failure.why };
      this.lastOutageAt = now;
      this.waiting.push(part);
      return [];
    }
    this.outage = undefined;
    // A search waits little for locks. Among the backlog of an outage it would find rivals at every step, and no fault.
    if (failure.kind === "link" && !part.jobs.some((job) => job.hasLostLink)) {
      for (const job of part.jobs) job.hasLostLink = true;
      this.waiting.push(part);
      return [];
    }
    for (const userId of failure.kind === "accounts" ? failure.userIds : [])
      this.heldAccounts.set(userId, { since: this.heldAccounts.get(userId)?.since ?? now, seen: now });
    const parts = afterFailure(part, failure, now).flatMap((next) =>
      next.failures > 0 ? this.keepOrGiveUp(next, failure, now) : next,
    );
    this.waiting.push(...parts);
    return parts.filter((next) => next.failures === 1);
  }

  /** Why PostgreSQL takes no writes, while it takes none. */
  get outageReason(): string | undefined {
    return this.outage?.why;
  }

  /** Of the unanswered jobs that `counts`: how many there are, the oldest, and what is in the way of any. */
  held(counts: (job: Job) => boolean): { count: number; since: number; why?: string } | undefined {
    const held = { count: 0, since: Infinity, why: this.outageReason };
    for (const { jobs, behind, why } of [
      ...this.running.keys(),
      ...this.waiting,
      partOf("ordinary", this.line.jobs),
    ]) {
      for (const job of [...jobs, ...behind.flat()]) {
        if (isAbandoned(job) || !counts(job)) continue;
        held.count++;
        held.since = Math.min(held.since, job.since);
        held.why ??= why;
      }
    }
    return held.count > 0 ? held : undefined;
  }

  /** Of a stuck part, sets aside the job that PostgreSQL rejects, and those that have failed for too long while others could commit. */
  private keepOrGiveUp(part: Part<Job>, { kind, why }: Failure, now: number): Part<Job>[] {
    const [kept, givenUp]: [Job[], Job[]] = [[], []];
    for (const job of part.jobs) {
      if (kind !== "accounts") {
        // Were it set aside, its user's later jobs would go ahead of it. They do so now.
        this.line.release([job]);
        job.isPassable = true;
      }
      const since = (kind === "accounts" ? this.heldAccounts.get(job.userId)?.since : part.stuckSince) ?? now;
      // An HTTP caller has a time limit of its own, and is then told to ask again.
      const isOverdue =
        now - Math.max(since, this.lastOutageAt) >= LONGEST_STUCK_MS && job.message?.via !== "http";
      ((kind === "data" || isOverdue) && this.hooks.giveUpOn(job, why) ? givenUp : kept).push(job);
    }
    if (kept.length === 0) return [partOf("suspect", givenUp, part.behind)];
    return [{ ...part, jobs: kept }, ...(givenUp.length > 0 ? [partOf("suspect", givenUp)] : [])];
  }

  private next(now: number): Part<Job> | undefined {
    // In an outage, one part at a time finds out whether it is over.
    if (this.outage && (this.running.size > 0 || !isDue(this.outage.notBefore, now))) return undefined;
    return (
      (this.isFree("suspect") ? this.takeDue("suspect", now) : undefined) ??
      this.takeFromLine() ??
      (this.isFree("slow") ? this.takeDue("slow", now) : undefined) ??
      (this.isFree("stuck") && isDue(this.stuckLaneNotBefore, now) ? this.takeDue("stuck", now) : undefined)
    );
  }

  /** The search for a fault, the retries of what is stuck, and slow work each take one connection. */
  private isFree(lane: Lane): boolean {
    for (const part of this.running.keys()) if (part.lane === lane) return false;
    return true;
  }

  private takeDue(lane: Lane, now: number): Part<Job> | undefined {
    const index = this.waiting.findIndex((part) => part.lane === lane && isDue(part.notBefore, now));
    return index < 0 ? undefined : this.waiting.splice(index, 1)[0];
  }

  private takeFromLine(): Part<Job> | undefined {
    while (this.slots.hasRoom()) {
      const batch = this.line.takeBatch();
      if (batch.length === 0) break;
      if (this.heldAccounts.size === 0) return partOf("ordinary", batch);
      // They would make the whole batch wait for the lock again.
      const apart = batch.filter((job) => this.heldAccounts.has(job.userId));
      if (apart.length > 0) this.waiting.push(partOf("stuck", apart));
      if (apart.length < batch.length)
        return partOf(
          "ordinary",
          batch.filter((job) => !this.heldAccounts.has(job.userId)),
        );
    }
    return undefined;
  }

  private end(part: Part<Job>): void {
    if (part.lane === "ordinary") this.slots.vacate(this.running.get(part) ?? 0);
    this.running.delete(part);
  }

  /** Lets go of what nobody waits for, even while nothing can start, so that an outage costs no memory. */
  private tidy(now: number): void {
    this.tidyAt = now + TIDY_EVERY_MS;
    this.line.dropAbandoned();
    this.waiting = this.waiting.flatMap((part) => this.withoutAbandoned(part));
    for (const [userId, { seen }] of this.heldAccounts)
      if (now - seen >= FORGET_AFTER_MS) this.heldAccounts.delete(userId);
    this.keyWaits.forgetSeenBefore(now - FORGET_AFTER_MS);
  }

  private withoutAbandoned(part: Part<Job>): Part<Job>[] {
    const groups = [part.jobs, ...part.behind];
    const abandoned = groups.flat().filter(isAbandoned);
    if (abandoned.length === 0) return [part];
    this.line.release(abandoned);
    for (const job of abandoned) this.hooks.onAbandoned(job);
    const [jobs, ...behind] = groups
      .map((group) => group.filter((job) => !isAbandoned(job)))
      .filter((group) => group.length > 0);
    return jobs ? [{ ...part, jobs, behind }] : [];
  }
}

/** No pause is longer than the longest, so a time further off than that means that the clock was set back. */
function isDue(time: number, now: number): boolean {
  return time <= now || time > now + LONGEST_PAUSE_MS;
}
