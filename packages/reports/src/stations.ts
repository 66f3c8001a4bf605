import type { Database } from "@points-ledger/postgres";
import { bound, LATEST, storedDays } from "./days.js";
import { allowScansByTime } from "./totals.js";

const CLOSED_DAYS = 30;
/** Enough to meet nearly every station that is in use, and few enough to read while somebody types. */
const MOST_OPEN_ENTRIES = 20_000;
const MOST_STATIONS = 20_000;

/** The stations at which points have been earned lately. The ledger keeps no list of them. */
export function recentStations(db: Database): Promise<string[]> {
  return db.transaction(async (tx) => {
    await allowScansByTime(tx);
    const [closed] = await storedDays(tx, `WHERE closing IS NOT NULL ${LATEST}`);
    const rows = await tx.query<{ id: string }>(
      `SELECT id FROM (
         SELECT key AS id FROM point_day_total WHERE grouped_by = 'station' AND day > $1::date - ${CLOSED_DAYS}
         UNION
         SELECT terms::json ->> 'stationId' FROM (
           SELECT type, terms FROM points_change_record WHERE create_time >= $2::timestamptz LIMIT ${MOST_OPEN_ENTRIES}
         ) AS open WHERE type = 'CHARGING'
       ) AS seen WHERE id <> '' ORDER BY id LIMIT ${MOST_STATIONS}`,
      [closed?.day ?? null, bound(closed?.endsAt)],
    );
    return rows.map(({ id }) => id);
  });
}
