// A day is closed in two steps. Its end is stored first, and from then on no entry is dated before that: see
// `insertEntries`. Once the transactions that were writing at that moment have ended, it is added up for good.

import { type Database, epochMs, type Sql } from "@points-ledger/postgres";
import { addDays } from "@points-ledger/rules";
import { bound, dayAt, daysIn, EARLIEST, earlierOf, LATEST, storedDays } from "./days.js";
import { allowScansByTime, TOTALS_BY } from "./totals.js";

/** An entry is dated a moment before it is inserted. After this long, hardly any has to be moved to the next day. */
const AFTER_MIDNIGHT_MS = 10_000;
const ENDS_LOCK = 7_046_874_101;
const TOTALS_LOCK = 7_046_874_102;

const WRITERS = `SELECT virtualtransaction AS id FROM pg_locks
  WHERE locktype = 'relation' AND mode = 'RowExclusiveLock' AND relation = 'points_change_record'::regclass
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

/** `waiting`: a transaction may still add to the day, or another scheduler is closing it. */
export type ClosingStep = "closed" | "waiting" | "idle";

export class DayCloser {
  /** Those who may yet commit an entry that is dated on or before `through`. */
  private stragglers: { through: string; writers: string[] } | undefined;

  constructor(
    private readonly db: Database,
    private readonly zone: string,
    private readonly clock: () => number,
  ) {}

  /** Closes at most one day. It never makes a writer wait. */
  async runOnce(): Promise<ClosingStep> {
    const { db } = this;
    const last = await this.storeEnds();
    const [next] = await storedDays(db, `WHERE closing IS NULL ${EARLIEST}`);
    if (!next) return "idle";

    const writers = (await db.query<{ id: string }>(WRITERS)).map(({ id }) => id);
    if (!this.stragglers || this.stragglers.through < next.day) this.stragglers = { through: last, writers };
    const { through, writers: awaited } = this.stragglers;
    if (through < next.day || awaited.some((id) => writers.includes(id))) return "waiting";
    return db.transaction((tx) => addUp(tx, next.day));
  }

  /** Stores the end of each day that is over, and gives the last of all that are stored. */
  private async storeEnds(): Promise<string> {
    const { db, zone } = this;
    const yesterday = addDays(dayAt(this.clock() - AFTER_MIDNIGHT_MS, zone), -1);
    const [last] = await storedDays(db, LATEST);
    if (last && last.day >= yesterday) return last.day;

    const first = last ? addDays(last.day, 1) : await this.firstDay(yesterday);
    const days = [...daysIn(zone, first, yesterday, last?.endsAt)];
    await db.transaction(async (tx) => {
      // Another scheduler may be storing the same days.
      await tx.query("SELECT pg_advisory_xact_lock($1)", [ENDS_LOCK]);
      await tx.query(
        `INSERT INTO point_day (day, ends_at) SELECT * FROM unnest($1::date[], $2::timestamptz[]) AS given (day, ends_at)
         WHERE day > coalesce((SELECT max(day) FROM point_day), '-infinity')`,
        [days.map(({ day }) => day), days.map(({ endsAt }) => new Date(endsAt))],
      );
    });
    return yesterday;
  }

  /** This reads every entry, once in a ledger's life. */
  private async firstDay(atLatest: string): Promise<string> {
    const [{ time }] = (await this.db.transaction(async (tx) => {
      await tx.query("SET LOCAL enable_seqscan = on");
      return tx.query(`SELECT ${epochMs("min(create_time)")} AS time FROM points_change_record`);
    })) as [{ time: number | null }];
    return time === null ? atLatest : earlierOf(dayAt(time, this.zone), atLatest);
  }
}

async function addUp(tx: Sql, name: string): Promise<ClosingStep> {
  const [lock] = await tx.query<{ ours: boolean }>("SELECT pg_try_advisory_xact_lock($1) AS ours", [
    TOTALS_LOCK,
  ]);
  const [day, before] = await storedDays(tx, "WHERE day <= $1 ORDER BY point_day.day DESC LIMIT 2", [name]);
  if (!lock?.ours || day?.closing !== null) return "waiting";

  await allowScansByTime(tx);
  for (const group of ["rule", "station", "category", "type"] as const) {
    await tx.query(
      `INSERT INTO point_day_total (day, grouped_by, key, movement, points)
       SELECT $3, $4, key, movement, points FROM (${TOTALS_BY[group]}) AS total WHERE points <> 0`,
      [bound(before?.endsAt), bound(day.endsAt), name, group],
    );
  }
  await tx.query(
    `UPDATE point_day SET closing = $2::bigint +
       (SELECT coalesce(sum(points), 0) FROM point_day_total WHERE grouped_by = 'type' AND day = $1) WHERE day = $1`,
    [name, before?.closing ?? 0],
  );
  return "closed";
}
