import type { Transaction } from "@points-ledger/postgres";
import { Batch } from "./decide/batch.js";
import type { Deferred, Outcome, Posting } from "./decide/posting.js";
import { turnFeedOnIfOff } from "./feed/switch.js";
import { Calendar } from "./rules/calendar.js";
import { load, lockAndLoad } from "./store/load.js";
import { RulesCache } from "./store/rules.js";
import { save } from "./store/save.js";

export interface Posted {
  /** One per posting. */
  outcomes: (Outcome | Deferred)[];
  /** The reqIds of events that were `waiting`, and should be posted again now. */
  woken: string[];
}

/** Load, decide, write. This is the only code that changes a balance, and it knows no rule. */
export class Ledger {
  private readonly calendar: Calendar;
  private readonly rules = new RulesCache();

  constructor(
    timeZone: string,
    private readonly clock: () => number,
    /** `AMQP_CHANGES_EXCHANGE`. Without it, entries go to the feed if another process has turned that on. */
    private readonly changesExchange?: string,
  ) {
    this.calendar = new Calendar(timeZone);
  }

  /** The outcomes are true once `tx` commits. If it loses a race for a key, run the transaction again. */
  async post(tx: Transaction, postings: Posting[]): Promise<Posted> {
    const batch = new Batch(postings);
    const { rules, version, isFeedOn } = await lockAndLoad(tx, batch, this.rules);
    // Read after any wait for locks, so that points which expired meanwhile cannot be spent.
    const now = this.clock();
    const circumstances = { now, calendar: this.calendar, rules, rulesVersion: version };
    for (const _ of batch.plan(circumstances)) await load(tx, batch.set, this.rules, now);
    const outcomes = batch.decide(circumstances);
    const { changesExchange } = this;
    if (changesExchange !== undefined && !isFeedOn) tx.withCommit(turnFeedOnIfOff(tx, changesExchange));
    tx.withCommit(save(tx, batch.set, { now, rules, feeds: isFeedOn || changesExchange !== undefined }));
    return { outcomes, woken: [...batch.set.woken] };
  }
}
