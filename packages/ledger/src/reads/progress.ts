import { epochMs, type Sql } from "@points-ledger/postgres";

/** How far the roles have got with the ledger's work. Times are epoch milliseconds. */
export interface LedgerProgress {
  /** When the earliest pending task is due. */
  taskDue: number | null;
  /** Since when the oldest entry or notice has waited for the change feed. */
  feedDue: number | null;
  /** The start of the last minute in which an event was applied. */
  activeMinute: number | null;
}

/** Undefined in a sending service's own database. */
export async function ledgerProgress(db: Sql): Promise<LedgerProgress | undefined> {
  if (!(await hasLedger(db))) return undefined;
  const [progress] = await db.query<LedgerProgress>(
    `SELECT (SELECT ${epochMs("min(deliver_at)")} FROM scheduled_task WHERE status = 'pending') AS "taskDue",
            (SELECT ${epochMs(`least((SELECT create_time FROM point_feed_batch ORDER BY id LIMIT 1),
                                     (SELECT min(unsent_since) FROM point_expiry_notice))`)}
             FROM point_feed WHERE sole) AS "feedDue",
            (SELECT ${epochMs("max(minute)")} FROM point_activity) AS "activeMinute"`,
  );
  return progress;
}

/** False in a sending service's own database. */
export async function hasLedger(db: Sql): Promise<boolean> {
  const [table] = await db.query<{ found: boolean }>(
    "SELECT to_regclass('points_change_record') IS NOT NULL AS found",
  );
  return table?.found ?? false;
}
