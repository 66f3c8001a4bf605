import { epochMs, type Sql } from "@points-ledger/postgres";
import { advance, type StoredRow } from "./advance.js";
import { ROW_STATE, SENDABLE_BYTES } from "./columns.js";
import { BULK_PAGE } from "./housekeeping.js";
import type { Compared, LedgerLookUp } from "./receipts.js";
import { statusIs } from "./status.js";

/** A place in the index of failed rows. */
export type FailedRowsCursor = [reason: string, status: number, id: number];

/** Their messages are in memory together, at up to 64 KiB each. */
const MOST_COMPARED = 200;
const OPEN = statusIs("pending", "exhausted");

interface FailedRow extends StoredRow {
  type: string | null;
  reqId: string;
  userId: string | null;
  orderNo: string | null;
  bytes: Buffer;
  createTime: number;
}

/**
 * Closes the failed rows, among one page, whose event reached the ledger after all: a confirm that came too late,
 * say, or a service that sent it again, as it was or mended. `next` is undefined after the last page.
 */
export async function closeApplied(
  tx: Sql,
  ledger: LedgerLookUp,
  now: number,
  after: FailedRowsCursor = ["", -1, 0],
): Promise<{ closed: number; next: FailedRowsCursor | undefined }> {
  const page = await tx.query<{ id: number; reason: string; status: number; reqId: string | null }>(
    `SELECT id, reason, status, req_id AS "reqId" FROM retry_message WHERE ${OPEN} AND (reason, status, id) > ($1, $2, $3)
     ORDER BY reason, status, id LIMIT ${BULK_PAGE}`,
    after,
  );
  const named = page.flatMap(({ id, reason, reqId }) =>
    reqId && reason !== "conflict" ? { id, reqId } : [],
  );
  const absent = await ledger.notTaken(
    tx,
    named.map(({ reqId }) => reqId),
  );
  const ids = named.filter(({ reqId }) => !absent.has(reqId)).map(({ id }) => id);
  let closed = 0;
  while (ids.length > 0) {
    const rows = await tx.query<FailedRow>(
      `SELECT ${ROW_STATE}, type, req_id AS "reqId", user_id AS "userId", order_no AS "orderNo", ${SENDABLE_BYTES} AS bytes,
              ${epochMs("create_time")} AS "createTime"
       FROM retry_message WHERE id = ANY($1) FOR UPDATE SKIP LOCKED`,
      [ids.splice(0, MOST_COMPARED)],
    );
    // By the row's own reqId: a fired timer holds only its payload, which may well be an event that the ledger has.
    const found = await ledger.compare(tx, rows);
    const same = rows.filter((_, index) => found[index]?.same);
    const mended = rows.filter((row, index) => isMendedBy(row, found[index]));
    closed += await advance(tx, same, { kind: "received", now });
    closed += await advance(tx, mended, { kind: "mended", now });
  }
  const last = page[BULK_PAGE - 1];
  return { closed, next: last && [last.reason, last.status, last.id] };
}

/** An earlier event under its reqId, or one of another type, user or order, shows a reused reqId and not a correction. */
function isMendedBy(row: FailedRow, found: Compared | undefined): boolean {
  if (!found || found.same || found.time < row.createTime) return false;
  return (["type", "userId", "orderNo"] as const).every(
    (id) => !row[id] || !found[id] || row[id] === found[id],
  );
}
