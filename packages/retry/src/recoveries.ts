import { epochMs, type Sql } from "@points-ledger/postgres";
import { NUMBERING_LOCK } from "./alert-state.js";
import { BULK_PAGE } from "./housekeeping.js";
import { KEEP_SENT_MS } from "./sent.js";

/** Events that went missing and were sent again. One that went missing twice counts twice. */
export interface Recovered {
  events: number;
  /** When the last of them was found missing, as ISO 8601. Null if there are none. */
  latest: string | null;
  /** Up to 20 of them. */
  reqIds: string[];
}

const MOST_NAMED = 20;

/** Call it last in the transaction that made them due: it holds the lock that keeps alerts' numbers in order. */
export async function recordRecovery(tx: Sql, lost: (string | null)[], now: number): Promise<void> {
  if (lost.length === 0) return;
  const named = lost.filter((reqId) => reqId !== null).slice(0, MOST_NAMED);
  await Promise.all([
    tx.query("SELECT pg_advisory_xact_lock($1)", [NUMBERING_LOCK]),
    tx.query(
      `INSERT INTO retry_recovery (alert_no, events, req_ids, create_time)
       VALUES (nextval('retry_alert_no'), $1, $2, $3)`,
      [lost.length, named, new Date(now)],
    ),
  ]);
}

/** Deletes one page of those that are a week old, but none that nobody has been told of. */
export async function purgeRecoveries(tx: Sql, now: number): Promise<void> {
  await tx.query(
    `DELETE FROM retry_recovery WHERE create_time < $1 AND alert_no = ANY(ARRAY(
       SELECT alert_no FROM retry_recovery WHERE alert_no <= (SELECT max(reported_through) FROM retry_alert)
       ORDER BY alert_no LIMIT ${BULK_PAGE}))`,
    [new Date(now - KEEP_SENT_MS)],
  );
}

export function recoveredSince(db: Sql, since: number): Promise<Recovered> {
  return sumRecoveries(db, "create_time >= $1", [new Date(since)]);
}

/** Those numbered above `after`, up to and including `through`. */
export function recoveredBetween(db: Sql, after: number, through: number): Promise<Recovered> {
  return sumRecoveries(db, "alert_no > $1 AND alert_no <= $2", [after, through]);
}

async function sumRecoveries(db: Sql, condition: string, values: unknown[]): Promise<Recovered> {
  const [sum] = await db.query<{ events: number; latest: number | null; reqIds: string[] }>(
    `SELECT coalesce(sum(events), 0) AS events, ${epochMs("max(create_time)")} AS latest,
            ARRAY(SELECT unnest(req_ids) FROM retry_recovery WHERE ${condition} ORDER BY alert_no LIMIT ${MOST_NAMED}) AS "reqIds"
     FROM retry_recovery WHERE ${condition}`,
    values,
  );
  const { events = 0, latest = null, reqIds = [] } = sum ?? {};
  return {
    events,
    latest: latest === null ? null : new Date(latest).toISOString(),
    reqIds: [...new Set(reqIds)],
  };
}
