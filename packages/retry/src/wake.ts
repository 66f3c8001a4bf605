import type { Sql } from "@points-ledger/postgres";
import { advance, type StoredRow } from "./advance.js";
import { MESSAGE_TIME, ROW_STATE, SENDABLE_BYTES } from "./columns.js";
import { next } from "./transitions.js";

export interface WokenRow extends StoredRow {
  bytes: Buffer;
  timestamp: number;
  actor: string | null;
}

/**
 * What these events waited for has arrived: makes their rows due with fresh tries, and returns them, locked.
 * The caller may apply them itself. The retry job sends those that it does not.
 */
export async function wakeRows(tx: Sql, reqIds: string[], now: number): Promise<WokenRow[]> {
  if (reqIds.length === 0) return [];
  const rows = await tx.query<WokenRow>(
    `SELECT ${ROW_STATE}, ${SENDABLE_BYTES} AS bytes, ${MESSAGE_TIME} AS timestamp, actor
     FROM retry_message WHERE id = ANY(ARRAY(SELECT id FROM retry_message WHERE req_id = ANY($1))) AND receipt_time IS NULL
     ORDER BY id FOR UPDATE`,
    [reqIds],
  );
  const arrived = { kind: "targetArrived", now } as const;
  await advance(tx, rows, arrived);
  return rows.filter((row) => next(row, arrived));
}

/** For woken rows whose events the caller has now applied. */
export async function closeWoken(tx: Sql, rows: WokenRow[], now: number): Promise<void> {
  await advance(tx, rows, { kind: "received", now });
}
