import { businessKeyOf } from "@points-ledger/events";
import { askForDue, catchUp } from "./catch-up.js";
import { askAheadOfCorrecting, correct } from "./correct.js";
import { askAhead, decideEvent } from "./decide.js";
import { recordHistory } from "./history.js";
import type { Reading } from "./needs.js";
import { open, openingKeyOf } from "./opening.js";
import { type Deferred, type Outcome, type Posting, userOf } from "./posting.js";
import { type Circumstances, type Turn, turnOf } from "./turn.js";
import { behaviourOf } from "./types/index.js";
import { WorkingSet } from "./working-set.js";

const NOT_YET: Deferred = { outcome: "deferred", dueFirst: [] };

/** The entries that one transaction writes for the passing of time. This many take about a tenth of a second. */
const MOST_DUE = 4_000;
/** Each account may have this many, so that an ordinary one never waits behind a large one. */
const FEW_DUE = 8;

/**
 * The whole of the ledger's behaviour: stored facts + postings + time → one outcome each, and the rows to write.
 * It does no I/O. Whoever drives it reads what `set.needs` asks for: once it is made, and at each pause of `decide`.
 */
export class Batch {
  readonly set: WorkingSet;
  /** Each user, with the place of their last posting. */
  readonly users: Map<string, number> = new Map();
  private readonly businessKeys: (string | undefined)[];

  constructor(
    readonly postings: Posting[],
    rulesByVersion: WorkingSet["rulesByVersion"],
  ) {
    this.set = new WorkingSet(rulesByVersion);
    const { needs } = this.set;
    this.businessKeys = postings.map((posting, index) => {
      const userId = userOf(posting);
      if (userId !== undefined) this.users.set(userId, index);
      if (posting.kind === "correction") askAheadOfCorrecting(this.set, posting);
      if (posting.kind === "history")
        for (const reqId of [posting.line.key, posting.line.reqId]) if (reqId) needs.ask("reqId", reqId);
      if (posting.kind !== "event")
        return posting.kind === "opening" ? openingKeyOf(posting.opening) : undefined;
      needs.ask("reqId", posting.event.reqId);
      behaviourOf(posting.event.type).names?.(posting.event, needs);
      return businessKeyOf(posting.event);
    });
    for (const key of this.businessKeys) if (key) needs.ask("businessKey", key);
  }

  *decide(circumstances: Circumstances): Reading<(Outcome | Deferred)[]> {
    const { set, postings } = this;
    const { now } = circumstances;
    const accounts = [...this.users.keys()].map((userId) => set.account(userId));
    const due = accounts.filter(({ dueAt }) => dueAt <= now);
    const mostDue = Math.max(FEW_DUE, Math.floor(MOST_DUE / due.length));

    // What the rows that were read point to. Without it, `entryMeantBy` would miss the entry behind a second reqId.
    if (set.needs.hasUnread) yield;
    // One round trip for what the events are likely to need. Whatever else one needs, it pauses for.
    for (const account of due) yield* askForDue(set, account, now, mostDue);
    const turns = postings.map((posting, index) =>
      posting.kind === "event" ? turnOf(set, posting, this.businessKeys[index], circumstances) : undefined,
    );
    for (const turn of turns) if (turn) askAhead(turn);
    if (set.needs.hasUnread) yield;

    // Nothing is decided for a user until all that is due has been written, and their events keep their order.
    const deferredUsers = new Set<string | undefined>();
    for (const account of accounts) {
      if (account.dueAt > now) account.points.asOf = Math.max(account.points.asOf, now);
      else if (!(yield* catchUp(set, account, now, mostDue))) deferredUsers.add(account.userId);
    }
    const outcomes: (Outcome | Deferred)[] = [];
    for (let index = 0; index < postings.length; index++) {
      const posting = postings[index] as Posting;
      const userId = userOf(posting);
      let outcome: Outcome | Deferred;
      if (deferredUsers.size > 0 && deferredUsers.has(userId)) outcome = NOT_YET;
      else if (posting.kind === "expiry") outcome = { outcome: "applied" };
      else if (posting.kind === "opening") outcome = yield* open(set, posting.opening, now, posting.actor);
      else if (posting.kind === "history") outcome = recordHistory(set, posting.line, now, posting.actor);
      else if (posting.kind === "correction") outcome = yield* correct(set, posting, circumstances);
      else outcome = yield* decideEvent(turns[index] as Turn);
      if (outcome.outcome === "deferred") deferredUsers.add(userId);
      outcomes.push(outcome);

      if (userId === undefined || this.users.get(userId) !== index) continue;
      const account = set.account(userId);
      if (account.points.expiries.isChanged || account.withheld.isChanged) yield* account.findDueTime();
      account.close(set.pageWrites);
    }
    return outcomes;
  }
}
