import { checkAccount } from "./accounts.js";
import { CLOCK_SLACK_MS, type Evidence, type Loss, type ReceivedTimer } from "./evidence.js";
import type { Account, Applied, Cancelled, Expectation, Expired, Scheduled, Timer } from "./expectation.js";
import { Limits } from "./limits.js";
import type { Entry, Failure, Tables } from "./tables.js";
import { Unclaimed } from "./unclaimed.js";
import type { Problem, Verdict } from "./verdict.js";

/** The reqIds of the messages that may turn out to have no effect, and that nobody then sends again. */
export function mayBeVoid(promised: Expectation[]): string[] {
  return promised.flatMap((one) => {
    if (one.kind === "cancelled") return one.reqId;
    return one.kind === "applied" && one.versions[0]?.rival ? one.versions[0].reqId : [];
  });
}

/** Matches promises with entries, failures and timers in both directions. */
export function checkPromises({ promised, timers, losses }: Evidence, tables: Tables): Verdict {
  const ownUsers = new Set(promised.flatMap((one) => (one.kind === "account" ? one.userId : [])));
  const audit = new Audit(tables, timers, losses, ownUsers);
  for (const expectation of promised) audit.check(expectation);
  return audit.close();
}

class Audit {
  private readonly counts = {
    applied: 0,
    "set aside": 0,
    "timers received": 0,
    scheduled: 0,
    cancelled: 0,
    expired: 0,
  };
  private readonly problems: Problem[] = [];
  private withoutEffect = 0;
  private readonly limits = new Limits();
  private readonly entries: Unclaimed<Entry>;
  private readonly failures: Unclaimed<Failure>;
  private readonly timers: Unclaimed<ReceivedTimer>;
  private readonly entryOf = new Map<string, Entry>();

  constructor(
    private readonly tables: Tables,
    timers: ReceivedTimer[],
    private readonly losses: Loss[],
    ownUsers: Set<string>,
  ) {
    this.entries = new Unclaimed(tables.entries, ({ userId, type, reqId }) => {
      if (ownUsers.has(userId)) return `account of ${userId}`;
      return type === "EXPIRE" ? `expiry of ${userId}` : reqId;
    });
    this.failures = new Unclaimed(tables.failures, (row) => row.hex);
    this.timers = new Unclaimed(timers, (timer) => timer.reqId);
    for (const entry of tables.entries) this.entryOf.set(entry.reqId, entry);
  }

  check(expectation: Expectation): void {
    if (expectation.kind === "applied") this.applied(expectation);
    else if (expectation.kind === "account") this.account(expectation);
    else if (expectation.kind === "timer") this.timer(expectation);
    else if (expectation.kind === "set aside") this.setAside(expectation.bytes, expectation.reason);
    else if (expectation.kind === "scheduled") this.scheduled(expectation);
    else if (expectation.kind === "cancelled") this.cancelled(expectation);
    else if (expectation.kind === "expired") this.expired(expectation);
  }

  close(): Verdict {
    for (const entry of this.entries.rest()) this.note("unpromised", JSON.stringify(entry));
    for (const timer of this.timers.rest()) this.note("unpromised", `timer ${timer.reqId} was received`);
    for (const { id, hex, exhausted, reason, error, retries, time } of this.failures.rest()) {
      const state = `${exhausted ? "exhausted" : "unsent"} since ${new Date(time).toISOString()}, after ${retries} retries`;
      this.note("stranded", `row ${id} is ${state} (${reason}: ${error}): ${quote(Buffer.from(hex, "hex"))}`);
    }
    const reached = {
      "limits reached": this.limits.reached(),
      "budgets spent": this.limits.reached("budget"),
    };
    return {
      counts: { ...this.counts, ...reached },
      excused: this.withoutEffect,
      problems: [...this.problems, ...this.limits.problems()],
    };
  }

  private account(account: Account): void {
    const problems = checkAccount(account, this.entries.claim(`account of ${account.userId}`));
    if (problems.length === 0) this.counts.applied += account.reqIds.length;
    this.problems.push(...problems);
  }

  private applied({ type, userId, versions, notBefore = 0, limit }: Applied): void {
    const found = versions.flatMap(({ reqId }) => this.entries.claim(reqId));
    const entry = this.onlyOne(found, `the ${type} ${versions[0]?.reqId}`);
    if (!entry) return;
    this.counts.applied++;
    const winner = versions.find(
      ({ reqId, point }) =>
        reqId === entry.reqId && entry.point >= point && entry.point <= point + (limit?.asks ?? 0),
    );
    if (!winner || entry.type !== type || entry.userId !== userId || entry.time < notBefore) {
      const promised = JSON.stringify({ type, userId, versions, notBefore });
      this.note("wrong", `${JSON.stringify(entry)} was promised as ${promised}`);
      return;
    }
    if (limit) this.limits.note(limit, entry.point - winner.point);
    for (const { reqId, rival } of versions.filter((version) => version !== winner)) {
      if (rival) this.conflict(rival, reqId === winner.reqId);
      else if (found.length === 1 && this.tables.keys.get(reqId) !== "repeat")
        this.note("lost", `${reqId}, a repeat of ${winner.reqId}, left no trace`);
    }
  }

  private conflict(rival: string, sharesReqId: boolean): void {
    const bytes = Buffer.from(rival);
    const isMissing = !this.failures.has(bytes.toString("hex"));
    const { reqId, occurredAt } = JSON.parse(rival);
    if (!(isMissing && sharesReqId && this.excuses(reqId, occurredAt))) this.setAside(bytes, "conflict");
  }

  /**
   * Receipts go by reqId, so a lost message is not sent again if the ledger has its reqId from another: a rival's, or its
   * own cancel's. It would have had no effect. That passes only if the broker lost its queue while it was under way,
   * which is until its receipt: faults can hold a message up for any length of time.
   */
  private excuses(reqId: string, sentAt: number): boolean {
    const until = (this.tables.receipts.get(reqId) ?? 0) + CLOCK_SLACK_MS;
    const excused = this.losses.some(({ time }) => sentAt <= time && time <= until);
    if (excused) this.withoutEffect++;
    return excused;
  }

  private timer({ reqId, topic, body, notBefore }: Timer): void {
    const received = this.timers.claim(reqId);
    if (received.length === 0) this.note("lost", `timer ${reqId} was never received`);
    else this.counts["timers received"]++;
    for (const timer of received) {
      if (timer.time < notBefore)
        this.note("wrong", `timer ${reqId} came ${notBefore - timer.time} ms early`);
      if (timer.topic !== topic || timer.body !== body)
        this.note("wrong", `timer ${reqId} came as ${timer.topic} ${timer.body}`);
    }
  }

  private setAside(bytes: Buffer, reason: string): Failure | undefined {
    const row = this.onlyOne(this.failures.claim(bytes.toString("hex")), `the ${reason} ${quote(bytes)}`);
    if (!row) return undefined;
    this.counts["set aside"]++;
    if (!row.exhausted || row.reason !== reason)
      this.note(
        "wrong",
        `row ${row.id} should be exhausted as ${reason}, and is ${row.reason}: ${row.error}`,
      );
    return row;
  }

  private scheduled({ reqId, deliverAt }: Scheduled): void {
    const task = this.tables.tasks.get(reqId);
    if (!task) this.note("lost", `${reqId} is not scheduled`);
    else if (task.status === "pending" && task.deliverAt === deliverAt) this.counts.scheduled++;
    else this.note("wrong", `${reqId} should be pending until ${deliverAt}: ${JSON.stringify(task)}`);
  }

  /** A cancelled task accounts for no entry and no timer, so any that it did make is reported as unpromised. */
  private cancelled({ reqId, sentAt, deliverAt, cancel, otherwise }: Cancelled): void {
    if (this.tables.keys.get(cancel.reqId) !== "cancel") {
      const refusal = this.setAside(Buffer.from(cancel.message), "refused");
      if (refusal && refusal.time < deliverAt) this.note("wrong", `${cancel.reqId} was in time, and refused`);
      this.check(otherwise);
      return;
    }
    const task = this.tables.tasks.get(reqId);
    if (task?.status === "cancelled" && task.deliverAt === null && this.excuses(reqId, sentAt)) return;
    if (task?.deliverAt !== deliverAt) this.note("lost", `${reqId} never met its cancel`);
    else if (task.status === "cancelled") this.counts.cancelled++;
    else this.note("wrong", `${reqId} was cancelled, and is ${task.status}`);
  }

  private expired({ userId, notBefore, ...reqIds }: Expired): void {
    const expiries = this.entries.claim(`expiry of ${userId}`);
    const [credit, debit] = [this.entryOf.get(reqIds.credit), this.entryOf.get(reqIds.debit)];
    // Missing entries are not reported twice: their own expectations have reported them as lost.
    if (!credit || !debit) return;
    const [expiry] = expiries;
    if (!expiry) {
      this.note("lost", `the expiry of ${reqIds.credit} has no row`);
      return;
    }
    this.counts.expired++;
    // Whichever came first, the debit takes the credit's points if they were usable when it happened.
    const usableFrom = Math.floor(credit.eventTime / 1000) * 1000;
    const isFromCredit = usableFrom <= debit.eventTime && debit.eventTime < notBefore;
    const unspent = credit.point + (isFromCredit ? debit.point : 0);
    const writtenOff = -expiries.reduce((sum, { point }) => sum + point, 0);
    if (expiries.filter(({ point }) => point < 0).length > 1)
      this.note("doubled", `${reqIds.credit} expired twice`);
    else if (writtenOff !== unspent || expiry.time < notBefore)
      this.note("wrong", `${JSON.stringify(expiries)} should take ${unspent}, from ${notBefore} on`);
  }

  private onlyOne<T>(found: T[], what: string): T | undefined {
    if (found.length === 0) this.note("lost", `${what} has no row`);
    if (found.length > 1) this.note("doubled", `${what} has ${found.length} rows`);
    return found[0];
  }

  private note(kind: Problem["kind"], detail: string): void {
    this.problems.push({ kind, detail });
  }
}

function quote(bytes: Buffer): string {
  return `message ${JSON.stringify(bytes.toString("utf8", 0, 200))}`;
}
