import { OWED } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { MOVEMENT, MOVEMENTS, type Movements } from "@points-ledger/reports";

/** So many entries are added up by one statement, which takes some milliseconds however large the account is. */
const ENTRIES_PER_STRETCH = 10_000;
/** A few megabytes. */
const MOST_REMEMBERED = 10_000;

type Sums = { movement: keyof Movements | null; points: number }[];

/**
 * Entries never change, so the sums of a full stretch hold for good. It goes by the reqId of its last entry, because
 * after a backup has been restored a `seq` may be used again.
 */
const remembered = new WeakMap<Database, Map<string, Sums>>();

/** What a user's first `entries` entries come to, by the figures of a report. */
export async function totalsOf(
  db: Database,
  userId: string,
  entries: number,
  stretch = ENTRIES_PER_STRETCH,
): Promise<Movements> {
  const known = remembered.get(db) ?? new Map<string, Sums>();
  remembered.set(db, known);
  if (known.size > MOST_REMEMBERED) known.clear();

  const sumsThrough = (from: number, to: number): Promise<Sums> =>
    db.query(
      `SELECT ${MOVEMENT} AS movement, sum(${OWED})::bigint AS points FROM points_change_record
       WHERE user_id = $1 AND seq > $2 AND seq <= $3 GROUP BY 1`,
      [userId, from, to],
    );
  const ends = await db.query<{ seq: number; reqId: string }>(
    `SELECT seq, req_id AS "reqId" FROM points_change_record
     WHERE user_id = $1 AND seq = ANY(ARRAY(SELECT generate_series($2::bigint, $3::bigint, $2::bigint)))`,
    [userId, stretch, entries],
  );
  const all = await sumsThrough(ends.length * stretch, entries);
  for (const { seq, reqId } of ends) {
    const sums = known.get(`${seq} ${reqId}`) ?? (await sumsThrough(seq - stretch, seq));
    known.set(`${seq} ${reqId}`, sums);
    all.push(...sums);
  }

  const totals = Object.fromEntries(MOVEMENTS.map((movement) => [movement, 0])) as Movements;
  for (const { movement, points } of all) if (movement) totals[movement] += points;
  return totals;
}
