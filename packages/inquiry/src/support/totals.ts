import { OWED } from "@points-ledger/ledger";
import { type Database, epochMs } from "@points-ledger/postgres";
import { MOVEMENT, MOVEMENTS, type Movements } from "@points-ledger/reports";
import type { Period } from "../history.js";

/** So many entries are added up by one statement, which takes some milliseconds however large the account is. */
const ENTRIES_PER_STRETCH = 10_000;
/** A few megabytes. */
const MOST_REMEMBERED = 10_000;

type Sums = { movement: keyof Movements | null; points: number; first: number; last: number }[];

/**
 * Entries never change, so the sums of a full stretch hold for good. It goes by the reqId of its last entry, because
 * after a backup has been restored a `seq` may be used again.
 */
const remembered = new WeakMap<Database, Map<string, Sums>>();

/** What a user's first `entries` entries come to, by the figures of a report: those of them that were written in the period. */
export async function totalsOf(
  db: Database,
  userId: string,
  entries: number,
  period: Period = {},
  stretch = ENTRIES_PER_STRETCH,
): Promise<Movements> {
  const known = remembered.get(db) ?? new Map<string, Sums>();
  remembered.set(db, known);
  if (known.size > MOST_REMEMBERED) known.clear();

  const { from = 0, until = Number.MAX_SAFE_INTEGER } = period;
  const sumsThrough = (after: number, through: number, written: Period = {}): Promise<Sums> =>
    db.query(
      `SELECT ${MOVEMENT} AS movement, sum(${OWED})::bigint AS points,
              ${epochMs("min(create_time)")} AS first, ${epochMs("max(create_time)")} AS last
       FROM points_change_record WHERE user_id = $1 AND seq > $2 AND seq <= $3
         AND (create_time < $4) IS NOT TRUE AND (create_time >= $5) IS NOT TRUE GROUP BY 1`,
      [
        userId,
        after,
        through,
        ...[written.from, written.until].map((time) => (time === undefined ? null : new Date(time))),
      ],
    );
  const ends = await db.query<{ seq: number; reqId: string }>(
    `SELECT seq, req_id AS "reqId" FROM points_change_record
     WHERE user_id = $1 AND seq = ANY(ARRAY(SELECT generate_series($2::bigint, $3::bigint, $2::bigint)))`,
    [userId, stretch, entries],
  );
  const all = await sumsThrough(ends.length * stretch, entries, period);
  for (const { seq, reqId } of ends) {
    const sums = known.get(`${seq} ${reqId}`) ?? (await sumsThrough(seq - stretch, seq));
    known.set(`${seq} ${reqId}`, sums);
    if (sums.every(({ first, last }) => first >= from && last < until)) all.push(...sums);
    else if (sums.some(({ first, last }) => last >= from && first < until))
      all.push(...(await sumsThrough(seq - stretch, seq, period)));
  }

  const totals = Object.fromEntries(MOVEMENTS.map((movement) => [movement, 0])) as Movements;
  for (const { movement, points } of all) if (movement) totals[movement] += points;
  return totals;
}
