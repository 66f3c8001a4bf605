import { businessKeyOf } from "@points-ledger/events";
import { decideEvent, needsOfEvent } from "./decide.js";
import { needsOfOpening, open, openingKeyOf } from "./opening.js";
import { type Deferred, type Outcome, type Posting, userOf } from "./posting.js";
import { Reaches } from "./reach.js";
import { type Circumstances, type Turn, turnOf } from "./turn.js";
import { behaviourOf, type Planning } from "./types/index.js";
import { catchUp, needsOfDeadlines } from "./withheld/deadlines.js";
import { WorkingSet } from "./working-set.js";

const NOT_YET: Deferred = { outcome: "deferred", dueFirst: [] };

/**
 * The whole of the ledger's behaviour: stored facts + postings + time → one outcome each, and the rows to write.
 * It does no I/O. Whoever drives it reads what `set.needs` asks for: once it is made, and at each pause of `plan`.
 */
export class Batch {
  readonly set: WorkingSet = new WorkingSet();
  readonly userIds: Set<string> = new Set();
  private readonly businessKeys: (string | undefined)[];
  private readonly turns: Turn[] = [];

  constructor(readonly postings: Posting[]) {
    const { set } = this;
    const { needs } = set;
    this.businessKeys = postings.map((posting) => {
      const userId = userOf(posting);
      if (userId !== undefined) this.userIds.add(userId);
      if (posting.kind !== "event")
        return posting.kind === "opening" ? openingKeyOf(posting.opening) : undefined;
      needs.ask("reqId", posting.event.reqId);
      behaviourOf(posting.event.type).names?.(posting.event, set);
      return businessKeyOf(posting.event);
    });
    for (const key of this.businessKeys) if (key) needs.ask("businessKey", key);
  }

  /** Asks for what depends on the time, or on what has been read so far. The postings' plans advance in step. */
  *plan(circumstances: Circumstances): Generator<void> {
    const { set } = this;
    const reaches = new Reaches();
    let plans: Planning[] = [];
    const start = (plan: Planning): void => {
      if (!plan.next().done) plans.push(plan);
    };
    for (const userId of this.userIds) {
      const account = set.account(userId);
      if (account.expiring > 0) set.needs.ask("overdueLots", userId);
      if (account.marks?.withheld) start(needsOfDeadlines(set, account, reaches, circumstances.now));
    }
    for (const [index, posting] of this.postings.entries()) {
      if (posting.kind === "opening") start(needsOfOpening(set, posting.opening, reaches, circumstances.now));
      if (posting.kind !== "event") continue;
      const turn = turnOf(set, posting, this.businessKeys[index], circumstances);
      this.turns[index] = turn;
      needsOfEvent(turn, reaches, start);
    }
    for (let wasLast = false; !wasLast; ) {
      reaches.ask(set.needs);
      yield;
      wasLast = plans.length === 0;
      plans = plans.filter((plan) => !plan.next().done);
    }
  }

  decide({ now }: Circumstances): (Outcome | Deferred)[] {
    const { set } = this;
    const deferredUsers = new Set<string | undefined>(set.stillExpiring);
    for (const userId of this.userIds) catchUp(set, set.account(userId), now);

    return this.postings.map((posting, index) => {
      // A user's events keep their order.
      if (deferredUsers.size > 0 && deferredUsers.has(userOf(posting))) return NOT_YET;
      if (posting.kind === "expiry") return { outcome: "applied" };
      if (posting.kind === "opening") return open(set, posting.opening, now, posting.actor);
      const outcome = decideEvent(this.turns[index] as Turn);
      if (outcome.outcome === "deferred") deferredUsers.add(userOf(posting));
      return outcome;
    });
  }
}
