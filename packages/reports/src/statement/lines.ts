// Which entries make a line of a statement, for how many points, and at what time. The index and the reader share this SQL.
import { OWED } from "@points-ledger/ledger";

/** Stands for `seq` in a line of expiry, which is all the EXPIRE entries of one time. */
const EXPIRY_SEQ = Number.MAX_SAFE_INTEGER;
/** The same for the balance brought forward. */
export const BROUGHT_FORWARD_SEQ = 0;

const IMPORTED = "coalesce((detail -> 'imported')::bigint, 0)";
const IS_IMPORTED = "(type = 'IMPORT' OR detail ? 'imported')";

/** How far back an EXPIRE entry looks for the event that brought it about. */
const MOST_EXPIRIES_IN_A_ROW = 100;

// Points that come back after their date, by a refund or a release, are lost as they come back, not in a month gone by.
// Any other EXPIRE entry follows an event from before that date, since what is overdue is written off first.
const TIME = `CASE WHEN type = 'EXPIRE' AND point < 0 THEN greatest(event_time, (
    SELECT event_time FROM points_change_record AS cause
    WHERE cause.user_id = entry.user_id AND cause.seq < entry.seq AND cause.seq >= entry.seq - ${MOST_EXPIRIES_IN_A_ROW}
      AND cause.type <> 'EXPIRE' ORDER BY cause.seq DESC LIMIT 1))
  ELSE event_time END`;

/**
 * SQL for the lines that some of a user's entries add or change: `time`, `seq`, `point`, and the points that the
 * line `had` in the index.
 *
 * An entry's line is its change of all that the user owns: balance, held and pending. So a hold, a release and a
 * maturing come to 0, and a capture to what was spent. Expired points that were given back for a late debit make the
 * line of their expiry smaller, as if the debit had come on time.
 *
 * A paid order or a line of history shows what it was worth in the older system. The opening balance less all of those
 * is one line, at the time of the user's first import.
 */
export function linesOf(user: string, whichEntries: string, whichTimes = "true"): string {
  return `SELECT time, seq, had + points AS point, had FROM (
      SELECT time, seq, sum(point)::bigint AS points FROM (
        SELECT ${TIME} AS time, CASE type WHEN 'EXPIRE' THEN ${EXPIRY_SEQ} ELSE seq END AS seq,
               CASE type WHEN 'IMPORT' THEN 0 ELSE ${OWED} END + ${IMPORTED} AS point
        FROM points_change_record AS entry WHERE user_id = ${user} AND ${whichEntries}
        UNION ALL
        SELECT (SELECT create_time FROM points_change_record WHERE user_id = ${user} AND ${IS_IMPORTED} ORDER BY seq LIMIT 1),
               ${BROUGHT_FORWARD_SEQ}, sum(point - ${IMPORTED})::bigint
        FROM points_change_record WHERE user_id = ${user} AND ${whichEntries} AND ${IS_IMPORTED} HAVING count(*) > 0
        OFFSET 0) AS entries
      WHERE point <> 0 AND ${whichTimes} GROUP BY time, seq) AS fresh,
    LATERAL (SELECT CASE WHEN fresh.seq IN (${EXPIRY_SEQ}, ${BROUGHT_FORWARD_SEQ}) THEN coalesce((
      SELECT point FROM point_statement_line AS line
      WHERE line.user_id = ${user} AND line.time = fresh.time AND line.seq = fresh.seq), 0) ELSE 0 END AS had OFFSET 0) AS indexed`;
}

/** SQL for what a row of `linesOf` adds to each total. */
export const MORE_EARNED = "greatest(point, 0) - greatest(had, 0)";
export const MORE_SPENT = "least(had, 0) - least(point, 0)";
