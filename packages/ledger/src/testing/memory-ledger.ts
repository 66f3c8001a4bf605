import { createDecoder } from "@points-ledger/events";
import { Batch } from "../decide/batch.js";
import type { Counts, Facts } from "../decide/facts.js";
import type { Unread } from "../decide/needs.js";
import type { Deferred, EventPosting, Outcome, Posting } from "../decide/posting.js";
import { EVER } from "../decide/tally-set.js";
import { Calendar } from "../rules/calendar.js";
import { parseRules } from "../rules/parse.js";
import { DEFAULT_RULES_SOURCE, type Rules } from "../rules/rule.js";

export const ZONE = "Asia/Shanghai";
export const DAY = 86_400_000;
/** 2027-01-15 12:00 in that zone. */
export const START = Date.UTC(2027, 0, 15, 4);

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

/** A `Batch`, with arrays for tables. It too reads only what is asked for, but then all of a user's lots. */
export class MemoryLedger {
  now = START;
  facts: Facts = {
    accounts: [],
    entries: [],
    lots: [],
    takeBacks: [],
    withheld: [],
    keys: [],
    tasks: [],
    earlyEvents: [],
    tallies: [],
    ruleTotals: [],
  };
  /** The reqIds that the last batch woke. */
  woken: string[] = [];
  /** From version 1. */
  private readonly versions: Rules[] = [];

  constructor(rulesSource = DEFAULT_RULES_SOURCE) {
    this.applyRules(rulesSource);
  }

  applyRules(source: string): void {
    if (!parsed.has(source)) parsed.set(source, parseRules(source));
    this.versions.push(parsed.get(source) as Rules);
  }

  post(postings: Posting[]): (Outcome | Deferred)[] {
    const batch = new Batch(postings);
    const { set } = batch;
    const rules = this.versions.at(-1) as Rules;
    const circumstances = { now: this.now, rules, rulesVersion: this.versions.length, calendar };
    const load = (): void => {
      const unread = set.needs.take();
      set.add(this.read(unread));
      for (const version of unread.rules ?? [])
        set.rulesByVersion.set(version, this.versions[version - 1] as Rules);
    };
    set.add({ accounts: this.facts.accounts.filter(({ userId }) => batch.userIds.has(userId)) });
    set.rulesByVersion.set(this.versions.length, rules);
    load();
    for (const _ of batch.plan(circumstances)) load();
    const outcomes = batch.decide(circumstances);

    const [before, changes] = [this.facts, set.changes()];
    const accounts = changes.accounts.map(({ userId, balance, expiring, seq, marks }) => ({
      userId,
      balance,
      expiring,
      seq,
      marks,
    }));
    const ended = new Set(changes.endedWaits.map(({ reqId }) => reqId));
    this.woken = [...set.woken];
    this.facts = {
      accounts: upsert(before.accounts, accounts, (row) => [row.userId]),
      entries: [...before.entries, ...changes.entries],
      lots: upsert(before.lots, changes.lots, (row) => [row.userId, row.seq, row.expiresAt]),
      takeBacks: upsert(before.takeBacks, changes.takeBacks, (row) => [row.userId, row.seq]),
      withheld: upsert(
        before.withheld.filter(
          (row) => !changes.endedHolds.some(({ userId, seq }) => userId === row.userId && seq === row.seq),
        ),
        changes.withheld,
        (row) => [row.userId, row.seq, row.until],
      ),
      keys: [...before.keys, ...changes.keys],
      tasks: upsert(before.tasks, changes.tasks, (row) => [row.reqId]),
      earlyEvents: upsert(
        before.earlyEvents.filter(({ reqId }) => !ended.has(reqId)),
        changes.earlyEvents,
        Object.values,
      ),
      tallies: upsert(before.tallies, changes.tallies, (row) => [row.userId, row.day]),
      ruleTotals: summed(
        [...before.ruleTotals, ...changes.ruleTotals].map(({ rule, points }) => [rule, points]),
      ).map(([rule, points]) => ({ rule, points })),
    };
    return outcomes;
  }

  private read(asked: Unread): Partial<Facts> {
    const { entries, lots, takeBacks, withheld, keys, tasks, earlyEvents, tallies } = this.facts;
    const among = <Request>(requests: Request[] | undefined, row: object | null): boolean =>
      requests?.some((request) =>
        Object.entries(request as object).every(
          ([name, value]) => (row as Record<string, unknown>)?.[name] === value,
        ),
      ) ?? false;
    const named = ({ reqId }: { reqId: string | null }): boolean =>
      asked.reqId?.includes(reqId as string) ?? false;
    const repeated = keys.filter((key) => key.kind === "repeat" && asked.repeatedBy?.includes(key.reqId));
    const reaches = [...(asked.liveLots ?? []), ...(asked.expiredLots ?? [])];
    return {
      entries: entries.filter(
        (entry) =>
          named(entry) ||
          repeated.some((key) => key.detail === entry.reqId) ||
          asked.businessKey?.includes(entry.businessKey as string) ||
          among(asked.order, entry) ||
          among(asked.latestRefund, { userId: entry.userId, seq: entry.refSeq }),
      ),
      lots: lots.filter(
        (lot) =>
          among(asked.lotsOfEntry, lot) ||
          reaches.some(({ userId }) => userId === lot.userId) ||
          (asked.overdueLots?.includes(lot.userId) && lot.remaining > 0 && lot.expiresAt <= this.now),
      ),
      takeBacks: takeBacks.filter(
        (row) => asked.takeBacks?.includes(row.userId) || among(asked.takeBack, row),
      ),
      withheld: withheld.filter(
        (row) =>
          among(asked.withheldOf, row) ||
          (row.lapsed
            ? asked.lapsedSince?.some(({ userId, from }) => userId === row.userId && row.until > from)
            : asked.withheldDue?.includes(row.userId) && row.until <= this.now),
      ),
      keys: keys.filter((key) => named(key) || among(asked.order, key)),
      tasks: tasks.filter(
        (task) =>
          named(task) ||
          among(asked.order, task.event) ||
          asked.pendingTasks?.includes(task.event?.userId as string),
      ),
      earlyEvents: earlyEvents.filter(({ awaited }) => asked.earlyEvents?.includes(awaited)),
      tallies: [
        ...tallies.filter((tally) =>
          asked.tally?.some(
            ({ userId, day, through = day }) =>
              userId === tally.userId && day <= tally.day && tally.day <= through,
          ),
        ),
        ...(asked.totals ?? []).map((userId) => {
          const sumOf = (counts: keyof Counts) =>
            summed(tallies.flatMap((tally) => (tally.userId === userId ? tally[counts] : [])));
          return { userId, day: EVER, awarded: sumOf("awarded"), standing: sumOf("standing") };
        }),
      ],
      ruleTotals: this.facts.ruleTotals.filter(({ rule }) => asked.ruleTotal?.includes(rule)),
    };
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
