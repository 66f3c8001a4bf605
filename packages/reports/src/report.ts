// Closed days are read from their stored totals. Only the days since are added up from their entries.
import { OWED } from "@points-ledger/ledger";
import { type Database, epochMs, type Sql } from "@points-ledger/postgres";
import { addDays } from "@points-ledger/rules";
import { bound, type Day, earlierOf, LATEST, OpenDays, type StoredDay, storedDays } from "./days.js";
import { MOVEMENTS, type Movements, type ReportGroup, type Total } from "./figures.js";
import type { ReportQuery } from "./query.js";
import { allowScansByTime, TOTALS_BY, WRITTEN_BETWEEN } from "./totals.js";

export interface ReportRow extends Movements {
  /** The day, rule, station, category or type. Null is none. */
  key: string | null;
  /** Only by day. */
  opening?: number;
  closing?: number;
}

export interface Report extends ReportQuery, Movements {
  timeZone: string;
  /** Every one of its days is closed, so it can no longer change. */
  closed: boolean;
  opening: number;
  closing: number;
  rows: ReportRow[];
}

/** It writes nothing. */
export function reportOf(db: Database, query: ReportQuery, timeZone: string): Promise<Report> {
  return db.transaction((tx) => reportIn(tx, query, timeZone));
}

/** With its rows by day as well. Both are of one moment, so they have one total however busy the ledger is. */
export function reportWithDays(
  db: Database,
  query: ReportQuery,
  timeZone: string,
): Promise<Report & { days: ReportRow[] }> {
  return db.transaction(
    async (tx) => {
      const report = await reportIn(tx, query, timeZone);
      const byDay = query.by === "day" ? report : await reportIn(tx, { ...query, by: "day" }, timeZone);
      return { ...report, days: byDay.rows };
    },
    { oneSnapshot: true },
  );
}

async function reportIn(tx: Sql, { from, to, by }: ReportQuery, timeZone: string): Promise<Report> {
  await allowScansByTime(tx);
  const [lastClosed] = await storedDays(tx, `WHERE closing IS NOT NULL ${LATEST}`);
  const closedThrough = lastClosed?.day ?? "";
  const calendar = new OpenDays(timeZone, lastClosed, await storedAfter(tx, lastClosed));

  let opening = await closingBefore(tx, from, lastClosed);
  const totals = from <= closedThrough ? await storedTotals(tx, from, earlierOf(to, closedThrough), by) : [];
  if (to > closedThrough) {
    const start = calendar.endOf(addDays(from, -1));
    opening += await owedBetween(tx, lastClosed?.endsAt, start);
    for (const total of await liveTotals(tx, calendar, start, calendar.endOf(to), by)) totals.push(total);
  }

  const movements = sumOf(totals);
  const rows = rowsOf(totals);
  return {
    from,
    to,
    by,
    timeZone,
    closed: to <= closedThrough,
    opening,
    ...movements,
    closing: opening + netOf(movements),
    rows: by === "day" ? withRunningTotals(rows, opening) : rows,
  };
}

function storedAfter(tx: Sql, day: Day | undefined): Promise<StoredDay[]> {
  return storedDays(tx, "WHERE day > $1 ORDER BY point_day.day", [day?.day ?? "-infinity"]);
}

/** It looks no further than `lastClosed`, because the scheduler may close another day meanwhile. */
async function closingBefore(tx: Sql, from: string, lastClosed: StoredDay | undefined): Promise<number> {
  const isAmongClosed = lastClosed && from <= lastClosed.day;
  const [day] = isAmongClosed ? await storedDays(tx, `WHERE day < $1 ${LATEST}`, [from]) : [lastClosed];
  return day?.closing ?? 0;
}

function storedTotals(tx: Sql, from: string, to: string, by: ReportGroup): Promise<Total[]> {
  return tx.query(
    `SELECT ${by === "day" ? "to_char(day, 'YYYY-MM-DD')" : "key"} AS key, movement, sum(points)::bigint AS points
     FROM point_day_total WHERE grouped_by = $1 AND day BETWEEN $2 AND $3 GROUP BY 1, 2`,
    [by === "day" ? "type" : by, from, to],
  );
}

async function owedBetween(tx: Sql, start: number | undefined, end: number): Promise<number> {
  if (start === end) return 0;
  const [sum] = await tx.query<{ owed: number | null }>(
    `SELECT sum(${OWED})::bigint AS owed FROM points_change_record WHERE ${WRITTEN_BETWEEN}`,
    [bound(start), bound(end)],
  );
  return sum?.owed ?? 0;
}

async function liveTotals(
  tx: Sql,
  calendar: OpenDays,
  start: number,
  end: number,
  by: ReportGroup,
): Promise<Total[]> {
  if (by !== "day") return tx.query(TOTALS_BY[by], [bound(start), bound(end)]);
  // A period may reach far beyond the ledger at either end, and working out each of its days would be slow.
  const [{ first, last }] = (await tx.query(
    `SELECT ${epochMs("min(create_time)")} AS first, ${epochMs("max(create_time)")} AS last
     FROM points_change_record WHERE ${WRITTEN_BETWEEN}`,
    [bound(start), bound(end)],
  )) as [{ first: number | null; last: number }];
  if (first === null) return [];
  const days = calendar.between(first, last);
  return tx.query(TOTALS_BY.day, [
    bound(first),
    bound(last + 1),
    days.map(({ day }) => day),
    days.map(({ endsAt }) => new Date(endsAt)),
  ]);
}

function sumOf(totals: Total[]): Movements {
  const sum = Object.fromEntries(MOVEMENTS.map((movement) => [movement, 0])) as Movements;
  for (const { movement, points } of totals) {
    if (!(movement in sum))
      throw new Error("the period has entries of a type that this version does not know");
    sum[movement] += points;
  }
  return sum;
}

function netOf(movements: Movements): number {
  return MOVEMENTS.reduce((net, movement) => net + movements[movement], 0);
}

/** By key, with the empty one last. A row whose figures are all 0 is left out, whether or not its days are closed. */
function rowsOf(totals: Total[]): ReportRow[] {
  const byKey = new Map<string, Total[]>();
  for (const total of totals) byKey.set(total.key, [...(byKey.get(total.key) ?? []), total]);
  return [...byKey]
    .sort(([a], [b]) => (b === "" || (a !== "" && a < b) ? -1 : 1))
    .map(([key, own]) => ({ key: key || null, ...sumOf(own) }))
    .filter((row) => MOVEMENTS.some((movement) => row[movement] !== 0));
}

function withRunningTotals(days: ReportRow[], first: number): ReportRow[] {
  let owed = first;
  return days.map(({ key, ...movements }) => {
    const opening = owed;
    owed += netOf(movements);
    return { key, opening, ...movements, closing: owed };
  });
}
