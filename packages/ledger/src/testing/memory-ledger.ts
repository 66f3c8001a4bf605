import type { Left } from "@points-ledger/balance";
import { END, whatIsLeft } from "@points-ledger/balance";
import { createDecoder } from "@points-ledger/events";
import { Calendar, DEFAULT_RULES_SOURCE, parseRules, type Rules } from "@points-ledger/rules";
import { Batch } from "../decide/batch.js";
import { countedIn } from "../decide/counted.js";
import type { Facts, PageRow } from "../decide/facts.js";
import type { PagesName, Reading, Unread } from "../decide/needs.js";
import type { Deferred, EventPosting, Outcome, Posting } from "../decide/posting.js";
import { WorkingSet } from "../decide/working-set.js";
import { lookNow } from "../reads/look.js";

export const ZONE = "Asia/Shanghai";
export const DAY = 86_400_000;
/** 2027-01-15 12:00 in that zone. */
export const START = Date.UTC(2027, 0, 15, 4);

export const MAX_EVENT_AGE: number = 366 * DAY;

const decoder = createDecoder({ TYPE_CODES: { ADD: 1, DEDUCT: 2 }, TIME_ZONE: ZONE });
const calendar = new Calendar(ZONE);
const parsed = new Map<string, Rules>();

export function postingOf({
  via = "queue",
  timestamp,
  ...event
}: Partial<EventPosting> & Record<string, unknown>): EventPosting {
  const bytes = Buffer.from(JSON.stringify(event));
  return { kind: "event", event: decoder.decode(bytes), bytes, via, timestamp };
}

/** A `Batch`, with arrays for tables. It too reads only what is asked for. */
export class MemoryLedger {
  now = START;
  maxEventAge = MAX_EVENT_AGE;
  facts: Omit<Facts, "pages"> & { pages: PageRow[] } = {
    accounts: [],
    pages: [],
    entries: [],
    keys: [],
    tasks: [],
    earlyEvents: [],
    ruleTotals: [],
  };
  /** The reqIds that the last batch woke. */
  woken: string[] = [];
  /** How often a batch has paused to read. On PostgreSQL, each is a round trip. */
  pauses = 0;
  private readonly versions = new Map<number, Rules>();
  private readonly rulesAppliedAt: number[] = [];

  constructor(rulesSource = DEFAULT_RULES_SOURCE) {
    this.applyRules(rulesSource);
  }

  applyRules(source: string, time = this.now): void {
    if (!parsed.has(source)) parsed.set(source, parseRules(source));
    this.versions.set(this.rulesAppliedAt.push(time), parsed.get(source) as Rules);
  }

  post(postings: Posting[]): (Outcome | Deferred)[] {
    const { now, rulesAppliedAt, maxEventAge, facts: before } = this;
    const batch = new Batch(postings, this.versions);
    const { set } = batch;
    set.add({ accounts: before.accounts.filter(({ userId }) => batch.users.has(userId)) });
    set.add(this.read(set.needs.take()));
    const outcomes = this.run(set, batch.decide({ now, rulesAppliedAt, calendar, maxEventAge }));

    const changes = set.changes();
    const ended = new Set(changes.endedWaits.map(({ reqId }) => reqId));
    const nameOf = ({ userId, list, from }: Omit<PageRow, "page">): unknown[] => [userId, list, from];
    const removed = new Set(changes.removedPages.map((page) => nameOf(page).join()));
    this.woken = [...set.woken];
    before.entries.push(...changes.entries);
    this.facts = {
      accounts: upsert(before.accounts, [...changes.accounts, ...changes.newAccounts], (row) => [row.userId]),
      pages: upsert(
        removed.size > 0 ? before.pages.filter((page) => !removed.has(nameOf(page).join())) : before.pages,
        changes.pages,
        nameOf,
      ),
      entries: before.entries,
      keys: [...before.keys, ...changes.keys],
      tasks: upsert(before.tasks, changes.tasks, (row) => [row.reqId]),
      earlyEvents: upsert(
        before.earlyEvents.filter(({ reqId }) => !ended.has(reqId)),
        changes.earlyEvents,
        Object.values,
      ),
      ruleTotals: summed(
        [...before.ruleTotals, ...changes.ruleTotals].map(({ rule, points }) => [rule, points]),
      ).map(([rule, points]) => ({ rule, points })),
    };
    return outcomes;
  }

  /** What the account's row and pages say. */
  stored(userId: string): Left {
    const set = new WorkingSet(this.versions);
    set.add({ accounts: this.facts.accounts.filter((row) => row.userId === userId) });
    const { now } = this;
    return this.run(
      set,
      lookNow(set, userId, now, function* ({ balance, held, pending, points }) {
        return { balance, held, pending, expiries: yield* points.expiries.between([now + 1], END) };
      }),
    );
  }

  /** What the plain rule makes of the account's entries. */
  byTheRule(userId: string): Left {
    const entries = this.facts.entries.filter((entry) => entry.userId === userId);
    const { credits, debits } = countedIn(entries, this.versions, calendar);
    return whatIsLeft(credits, debits, this.now);
  }

  private run<Result>(set: WorkingSet, work: Reading<Result>): Result {
    for (let step = work.next(); ; step = work.next()) {
      if (step.done) return step.value;
      this.pauses++;
      set.add(this.read(set.needs.take()));
    }
  }

  private read(asked: Unread): Partial<Facts> {
    const { entries, keys, tasks, earlyEvents, ruleTotals } = this.facts;
    const ofOrder = (row?: { userId: string | null; orderNo?: string | null } | null): boolean =>
      asked.order?.some(({ userId, orderNo }) => userId === row?.userId && orderNo === row.orderNo) ?? false;
    const named = ({ reqId }: { reqId: string | null }): boolean =>
      asked.reqId?.includes(reqId as string) ?? false;
    const isFor = ({ reqId, businessKey, order, entry, followers }: Unread): boolean =>
      Boolean(reqId ?? businessKey ?? order ?? entry ?? followers);
    return {
      entries: (isFor(asked) ? entries : []).filter(
        (entry) =>
          named(entry) ||
          asked.businessKey?.includes(entry.businessKey as string) ||
          ofOrder(entry) ||
          asked.entry?.some(({ userId, seq }) => seq === entry.seq && userId === entry.userId) ||
          asked.followers?.some(({ userId, seq }) => seq === entry.refSeq && userId === entry.userId),
      ),
      pages: asked.pages?.flatMap((name) => this.pagesNamed(name)),
      keys: keys.filter((key) => named(key) || ofOrder(key)),
      tasks: tasks.filter(
        (task) =>
          named(task) || ofOrder(task.event) || asked.pendingTasks?.includes(task.event?.userId as string),
      ),
      earlyEvents: earlyEvents.filter(({ awaited }) => asked.earlyEvents?.includes(awaited)),
      ruleTotals: ruleTotals.filter(({ rule }) => asked.ruleTotal?.includes(rule)),
    };
  }

  private pagesNamed({ userId, list, key, more }: PagesName): PageRow[] {
    const compare = (a: readonly number[], b: readonly number[]): number =>
      a.map((value, place) => value - (b[place] as number)).find(Boolean) ?? 0;
    const pages = this.facts.pages
      .filter((page) => page.userId === userId && page.list === list)
      .sort((a, b) => compare(a.from, b.from));
    const end = pages.findLastIndex(({ from }) => compare(from, key) <= 0) + 1;
    return pages.slice(Math.max(end - 1 + Math.min(more, 0), 0), end + Math.max(more, 0));
  }
}

/** One pair for each name. */
function summed(counts: [string, number][]): [string, number][] {
  const sums = new Map<string, number>();
  for (const [name, count] of counts) sums.set(name, (sums.get(name) ?? 0) + count);
  return [...sums];
}

function upsert<Row>(rows: Row[], changed: Row[], keyOf: (row: Row) => unknown[]): Row[] {
  if (changed.length === 0) return rows;
  return [...new Map([...rows, ...changed].map((row) => [keyOf(row).join(), row])).values()];
}
