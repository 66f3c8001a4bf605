import type { Database, Sql } from "@points-ledger/postgres";
import type { DayRange, Rules } from "@points-ledger/rules";
import { Calendar } from "@points-ledger/rules";
import { DateTime } from "luxon";
import { total } from "../decide/refunds/kept.js";
import { type RulesCache, rulesCacheOf } from "../store/rules.js";
import { beginReading, censusOf, pagesOfPast } from "./past.js";
import { planOf, type Span } from "./plan.js";
import { type Comparison, Replay } from "./replay.js";

/** `before` is what the period's earns were awarded, and `after` is what the draft would have awarded them. */
export interface Simulation extends Comparison {
  events: number;
  users: number;
  /** The draft's rules in its order, and then any others that gave points. */
  rules: ({ name: string } & Comparison)[];
  /** How much of that their refunds have taken back since. Absent if none. */
  takenBack?: Comparison;
  /** How many of the events the draft would not have applied. Absent if none. */
  declined?: number;
}

export interface Progress {
  done: number;
  total: number;
}

export interface SimulationOptions {
  onProgress?(progress: Progress): void;
  signal?: AbortSignal;
}

/** Runs a draft over the earns that happened on the period's days. `db` must allow long statements. */
export function simulate(
  db: Database,
  draft: Rules,
  days: DayRange,
  zone: string,
  options: SimulationOptions = {},
): Promise<Simulation> {
  return db.transaction((tx) => replayIn(tx, rulesCacheOf(db), draft, spanOfDays(days, zone), zone, options));
}

export function spanOfDays({ from, to }: DayRange, zone: string): Span {
  return {
    start: DateTime.fromISO(from, { zone }).toMillis(),
    end: DateTime.fromISO(to, { zone }).plus({ days: 1 }).startOf("day").toMillis(),
  };
}

interface ReplayOptions extends SimulationOptions {
  onJudged?: ConstructorParameters<typeof Replay>[3];
  afterPage?(): Promise<unknown>;
}

export async function replayIn(
  tx: Sql,
  cache: RulesCache,
  draft: Rules,
  span: Span,
  zone: string,
  { onProgress, signal, onJudged, afterPage }: ReplayOptions,
): Promise<Simulation> {
  await beginReading(tx);
  const census = await censusOf(tx, span);
  const { corrections } = await cache.history(tx);
  const correctedBy = corrections.flatMap(({ start, end, version }) =>
    start < span.end && end > span.start ? version : [],
  );
  const decidedBy = (await cache.versions(tx, [...census.rulesVersions, ...correctedBy])).map(
    ([, rules]) => rules,
  );
  const plan = planOf(draft, decidedBy, span, zone);
  const replay = new Replay(draft, plan, new Calendar(zone), onJudged);
  const report = (): void => {
    signal?.throwIfAborted();
    // A few more may have been written since they were counted.
    onProgress?.({ done: replay.events, total: Math.max(census.events, replay.events) });
  };

  report();
  for await (const rows of census.events > 0 ? pagesOfPast(tx, plan, census) : []) {
    const wanted = rows.flatMap((row) =>
      row.kind === "earn" && row.refunds ? (row.detail?.rulesVersion ?? []) : [],
    );
    const versions = new Map(await cache.versions(tx, [...new Set(wanted)]));
    for (const row of rows) replay.take(row, versions);
    await afterPage?.();
    report();
  }

  const { events, declined, takenBack } = replay;
  const rules = [...replay.awarded].map(([name, points]) => ({ name, ...points }));
  return {
    events,
    users: census.users,
    before: total(rules.map(({ before }) => before)),
    after: total(rules.map(({ after }) => after)),
    rules,
    ...(takenBack.before + takenBack.after > 0 && { takenBack }),
    ...(declined > 0 && { declined }),
  };
}
