// What people did to accounts by hand: adjustments, freezes and closings.
import { pointsChangeRecord as entry, IS_STAFF_ENTRY } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { and, desc, eq, gte, isNull, lt, type SQL, sql } from "drizzle-orm";
import { DateTime } from "luxon";
import { withReasons } from "./history.js";
import { itemOfEntry, type TimelineItem } from "./timeline.js";

/** Both days are included. An `actor` of null stands for the entries that name nobody. */
export interface StaffFilter {
  from: string;
  to: string;
  actor?: string | null;
}

/** `before` counts from the oldest, so a page stays as it is while entries are added. */
interface Paging {
  limit: number;
  before?: number;
}

// Through drizzle a bigint arrives as text, and a float8 as a number.
const countOf = (type: string): SQL<number> => sql`(count(*) FILTER (WHERE ${entry.type} = ${type}))::float8`;
const adjusted = (isCounted: SQL): SQL<number> =>
  sql`coalesce(sum(abs(${entry.point})) FILTER (WHERE ${entry.type} = 'ADJUST' AND ${isCounted}), 0)::float8`;

const FIGURES = {
  adjustments: countOf("ADJUST"),
  given: adjusted(sql`${entry.point} > 0`),
  taken: adjusted(sql`${entry.point} < 0`),
  freezes: countOf("FREEZE"),
  unfreezes: countOf("UNFREEZE"),
  closings: countOf("CLOSE"),
};

export type StaffFigures = Record<keyof typeof FIGURES, number>;

export interface StaffDays {
  /** Of the whole period, and not just this page. */
  totals: StaffFigures;
  /** The latest day first, and within it by name. */
  days: (StaffFigures & { day: string; actor: string | null })[];
  next: number | null;
}

/** A line for each person and day. */
export async function staffDays(
  db: Database,
  filter: StaffFilter & Paging,
  zone: string,
): Promise<StaffDays> {
  const starts = dayStarts(filter, zone);
  const dayNumber = sql<number>`width_bucket(${entry.createTime}, ${`{${starts.map((start) => start.toISO())}}`}::timestamptz[])`;
  const names = Object.keys(FIGURES) as (keyof StaffFigures)[];
  const lines = db.orm
    .select({
      dayNumber: dayNumber.as("day_number"),
      actor: entry.actor,
      ...Object.fromEntries(names.map((name) => [name, FIGURES[name].as(name)])),
    })
    .from(entry)
    .where(matching(filter, starts))
    .groupBy(sql`day_number`, entry.actor);
  const totals = names.map((name) => `'${name}', sum(${name}) OVER ()`).join();
  type Row = StaffFigures & { day_number: number; actor: string | null; place: number; totals: StaffFigures };
  const { rows } = await db.orm.execute<Row & Record<string, unknown>>(sql`
    SELECT * FROM (
      SELECT *, row_number() OVER (ORDER BY day_number, actor DESC)::float8 AS place, json_build_object(${sql.raw(totals)}) AS totals
      FROM ${lines} AS lines) AS placed
    WHERE place < ${filter.before ?? Number.MAX_SAFE_INTEGER} ORDER BY place DESC LIMIT ${filter.limit}`);
  return {
    totals: rows[0]?.totals ?? (Object.fromEntries(names.map((name) => [name, 0])) as StaffFigures),
    days: rows.map(({ day_number, place: _, totals: __, ...line }) => ({
      ...line,
      day: starts[day_number - 1]?.toISODate() as string,
    })),
    next: nextAfter(rows),
  };
}

/** The entries behind those lines, newest first. */
export async function staffEntries(
  db: Database,
  filter: StaffFilter & Paging,
  zone: string,
): Promise<{ timeline: TimelineItem[]; next: number | null }> {
  const { userId, seq, createTime } = entry;
  const place = sql<number>`row_number() OVER (ORDER BY ${createTime}, ${userId}, ${seq})::float8`.as(
    "place",
  );
  const placed = db.orm
    .select({ userId, seq, place })
    .from(entry)
    .where(matching(filter, dayStarts(filter, zone)))
    .as("placed");
  const page = db.orm
    .select()
    .from(placed)
    .where(lt(placed.place, filter.before ?? Number.MAX_SAFE_INTEGER))
    .orderBy(desc(placed.place))
    .limit(filter.limit)
    .as("page");
  const rows = await db.orm
    .select({ entry, place: page.place })
    .from(page)
    .innerJoin(entry, and(eq(userId, page.userId), eq(seq, page.seq)))
    .orderBy(desc(page.place));
  const explained = await withReasons(
    db,
    rows.map((row) => row.entry),
  );
  return { timeline: explained.map(itemOfEntry), next: nextAfter(rows) };
}

/** With the start of the day after the last. */
function dayStarts({ from, to }: StaffFilter, zone: string): DateTime[] {
  const length =
    DateTime.fromISO(to, { zone: "UTC" }).diff(DateTime.fromISO(from, { zone: "UTC" }), "days").days + 2;
  return Array.from({ length }, (_, days) => DateTime.fromISO(from, { zone }).plus({ days }).startOf("day"));
}

function matching({ actor }: StaffFilter, starts: DateTime[]): SQL | undefined {
  return and(
    IS_STAFF_ENTRY,
    gte(entry.createTime, (starts[0] as DateTime).toJSDate()),
    lt(entry.createTime, (starts.at(-1) as DateTime).toJSDate()),
    actor === undefined ? undefined : actor === null ? isNull(entry.actor) : eq(entry.actor, actor),
  );
}

function nextAfter(rows: { place: number }[]): number | null {
  const last = rows.at(-1)?.place ?? 1;
  return last > 1 ? last : null;
}
