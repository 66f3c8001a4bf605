import { createDecoder } from "@points-ledger/events";
import { directFeedTo, Ledger, userOf } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { type Context, describeError, type HeldWork, type SettingsOf } from "@points-ledger/runtime";
import { type Committer, commit } from "./commit.js";
import { giveUpOn, type Job, type Message, type Result, usersOf, type Work, workOf } from "./job.js";
import { type IntakeMetrics, intakeMetrics } from "./metrics.js";
import type { Failure } from "./policy/failure.js";
import type { Part } from "./policy/part.js";
import { Policy } from "./policy/policy.js";
import { report, reportOutage, reportStuck } from "./report.js";
import { UserLocks } from "./user-locks.js";

export const INTAKE_SETTINGS = [
  "REDIS_URL",
  "LOCK_PREFIX",
  "RETRY_LIMIT",
  "RETRY_DELAYS",
  "TYPE_CODES",
  "TIME_ZONE",
  "AMQP_CHANGES_EXCHANGE",
  "MAX_EVENT_AGE",
] as const;

type NewJob = Pick<Job, "work" | "message" | "userId" | "reqId">;

/** The one way into the ledger: decode → batch → Redlock → one transaction → unlock and answer. */
export class Intake {
  private readonly policy: Policy<Job>;
  private alarm: NodeJS.Timeout | undefined;
  private startPlanned = false;
  private closed = false;

  private constructor(
    private readonly context: Context,
    private readonly committer: Committer,
    private readonly locks: UserLocks,
    private readonly metrics: IntakeMetrics,
  ) {
    this.policy = new Policy<Job>({
      giveUpOn,
      onAbandoned: (job) => job.resolve(undefined),
      onKeyWaitEnded: (ms) => metrics.lockWaitSeconds.observe(ms / 1000),
    });
  }

  static async open(
    context: Context,
    db: Database,
    settings: SettingsOf<typeof INTAKE_SETTINGS>,
  ): Promise<Intake> {
    const { clock, log } = context;
    const exchange = settings.AMQP_CHANGES_EXCHANGE;
    // A role starts even while PostgreSQL takes no writes. Its first commit then turns the feed on.
    if (exchange !== undefined)
      await directFeedTo(db, exchange).catch((error) =>
        log.warn({ error: describeError(error) }, "could not record AMQP_CHANGES_EXCHANGE"),
      );
    const metrics = intakeMetrics(context.metrics);
    const committer = {
      db,
      clock,
      settings,
      ledger: new Ledger(settings.TIME_ZONE, clock, exchange, settings.MAX_EVENT_AGE),
      decoder: createDecoder(settings),
    };
    return new Intake(context, committer, await UserLocks.open(settings, log, metrics), metrics);
  }

  /**
   * Resolves once the result is committed, however long PostgreSQL is away: then, and only then, acknowledge.
   * Resolves with nothing if the message's signal fired before it was decided. Never rejects.
   */
  submit(message: Message): Promise<Result | undefined> {
    return new Promise((resolve) => this.take(message, resolve));
  }

  /** The same, without the cost of a promise for each of the thousands of messages that a consumer holds. */
  take(message: Message, answer: Job["resolve"]): void {
    const work = workOf(this.committer.decoder, message);
    const posting = work.kind === "post" ? work.posting : undefined;
    this.enqueue({ work, message, userId: posting && userOf(posting), reqId: posting?.event.reqId }, answer);
  }

  /** Writes the user's overdue expiries. */
  expire(userId: string): Promise<Result | undefined> {
    const work: Work = { kind: "post", posting: { kind: "expiry", userId } };
    return new Promise((resolve) => this.enqueue({ userId, work }, resolve));
  }

  /** The unanswered work that came in one way. Expiries count as the schedule's. */
  held(via: Message["via"]): HeldWork | undefined {
    return this.policy.held((job) => (job.message?.via ?? "schedule") === via);
  }

  /** PostgreSQL took no writes at the last try. */
  get isInOutage(): boolean {
    return this.policy.outageReason !== undefined;
  }

  /** Starts no more batches. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.alarm);
    await this.locks.close();
  }

  private enqueue({ work, message, userId, reqId }: NewJob, resolve: Job["resolve"]): void {
    const since = this.context.clock();
    this.policy.add({
      work,
      message,
      userId,
      reqId,
      since,
      isPassable: false,
      isSlow: false,
      hasLostLink: false,
      result: undefined,
      resolve,
    });
    this.planStart();
  }

  /** Waits only for what has already arrived to be read, so an idle consumer adds no delay. */
  private planStart(): void {
    if (this.startPlanned) return;
    this.startPlanned = true;
    setImmediate(() => {
      this.startPlanned = false;
      if (this.closed) return;
      const now = this.context.clock();
      for (const part of this.policy.start(now)) this.run(part).then(() => this.planStart());
      clearTimeout(this.alarm);
      const wakeAt = this.policy.wakeAt(now);
      if (wakeAt !== undefined) this.alarm = setTimeout(() => this.planStart(), wakeAt - now);
    });
  }

  private async run(part: Part<Job>): Promise<void> {
    const { busy, isUnguarded, release } = await this.locks.acquire(usersOf(part.jobs));
    if (!this.policy.locked(part, busy, this.context.clock())) return;
    // Those who are locked elsewhere need their alarm set.
    if (busy.size > 0) this.planStart();

    const stopTimer = this.metrics.batchSeconds.startTimer();
    this.metrics.batchSize.observe(part.jobs.length);
    const failure = await commit(this.committer, part, isUnguarded);
    release();
    stopTimer();

    const outageBefore = this.policy.outageReason;
    if (failure) this.noteFailure(part, failure);
    else this.answer(part);
    reportOutage(this.context.log, outageBefore, this.policy.outageReason);
  }

  private answer(part: Part<Job>): void {
    report(this.context.log, this.metrics, this.committer.decoder.label, part.jobs);
    const again: Job[] = [];
    for (const job of part.jobs) {
      if (job.result) job.resolve(job.result);
      else again.push(job);
    }
    this.policy.committed(part, again, this.context.clock());
  }

  private noteFailure(part: Part<Job>, failure: Failure): void {
    const stuck = this.policy.failed(part, failure, this.context.clock());
    reportStuck(
      this.context.log,
      stuck.flatMap(({ jobs }) => jobs),
      failure.why,
    );
  }
}
