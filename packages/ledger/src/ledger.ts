import type { Transaction } from "@points-ledger/postgres";
import { Calendar } from "@points-ledger/rules";
import type { PageWrites } from "./decide/account.js";
import { Batch } from "./decide/batch.js";
import type { Unread } from "./decide/needs.js";
import { type Deferred, type Outcome, type Posting, userOf } from "./decide/posting.js";
import { turnFeedOnIfOff } from "./feed/switch.js";
import { checkAtCommit } from "./store/commit-gate.js";
import { Loader } from "./store/load.js";
import { savePages } from "./store/pages.js";
import { RulesCache } from "./store/rules.js";
import { save } from "./store/save.js";

export interface Posted {
  /** One per posting. */
  outcomes: (Outcome | Deferred)[];
  /** The reqIds of events that were `waiting`, and should be posted again now. */
  woken: string[];
}

// An old refund, or a spend of very many dates, walks a long list. These bound the walk, in the list's numbers.
/** Some 10,000 steps, and 50 ms. Other users' events do not wait for more. */
const MOST_AMONG_OTHERS = 40_000;
/** Some 20 MB. Beyond that, the pages that it has passed are stored and forgotten. */
const MOST_IN_MEMORY = 800_000;

class LongWalk extends Error {
  constructor(readonly userId: string) {
    super("one account would hold up the others");
  }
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
    /** `MAX_EVENT_AGE`. An import has none. */
    private readonly maxEventAge = Infinity,
  ) {
    this.calendar = new Calendar(timeZone);
  }

  /** The outcomes are true once `tx` commits. If it loses a race for a key, run the transaction again. */
  async post(tx: Transaction, postings: Posting[]): Promise<Posted> {
    try {
      return await this.postAll(tx, postings);
    } catch (error) {
      if (!(error instanceof LongWalk)) throw error;
      // Nothing has been written, so the others can simply be decided again.
      const isApart = (posting: Posting): boolean => userOf(posting) === error.userId;
      const others = postings.filter((posting) => !isApart(posting));
      const { outcomes, woken } = await this.post(tx, others);
      const apart: Deferred = { outcome: "deferred", dueFirst: [], apart: true };
      return { outcomes: postings.map((it) => (isApart(it) ? apart : (outcomes.shift() as Outcome))), woken };
    }
  }

  private async postAll(tx: Transaction, postings: Posting[]): Promise<Posted> {
    const { calendar, maxEventAge, changesExchange } = this;
    const batch = new Batch(postings, this.rules.parsed);
    const loader = new Loader(tx, batch.set, this.rules, true);
    const { history, isFeedOn } = await loader.start(batch);
    // Read after any wait for locks, so that points which expired meanwhile cannot be spent.
    const now = this.clock();
    const outcomes = await loader.run(batch.decide({ now, ...history, calendar, maxEventAge }), (unread) =>
      boundWalks(tx, batch, unread),
    );
    if (changesExchange !== undefined && !isFeedOn) tx.withCommit(turnFeedOnIfOff(tx, changesExchange));
    tx.withCommit(save(tx, batch.set, { now, feeds: isFeedOn || changesExchange !== undefined }));
    checkAtCommit(tx, batch, history.rulesAppliedAt.length + history.corrections.length);
    return { outcomes, woken: [...batch.set.woken] };
  }
}

async function boundWalks(tx: Transaction, { set, users }: Batch, { pages = [] }: Unread): Promise<void> {
  for (const { userId, list: id } of pages) {
    const account = set.account(userId);
    const list = account.lists[id];
    if (!list || list.numbersTouched <= MOST_AMONG_OTHERS) continue;
    if (users.size > 1) throw new LongWalk(userId);
    if (list.numbersTouched <= MOST_IN_MEMORY) continue;
    const writes: PageWrites = { pages: [], removedPages: [] };
    account.saveList(list, writes);
    await savePages(tx, writes);
  }
}
