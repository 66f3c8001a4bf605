// Removes one user's messages from the failed rows, and from the records of what people did to them.
import { binaryArray, isAmong, type Sql, type Transaction } from "@points-ledger/postgres";
import { Status, statusIs } from "./status.js";

/** A row with no reqId that the ledger never saw may be for another system, and is left to be sent. */
const IS_OWN = "user_id = $1 AND (req_id IS NOT NULL OR content_hash IS NOT NULL)";

const HAS_REQ_ID = isAmong("req_id", "$2::text[]");
const NAMES_REQ_ID = isAmong("cause ->> 'reqId'", "$2::text[]");

/** The reqId of a conflict may be somebody else's. */
export async function reqIdsInRowsOf(tx: Sql, userId: string): Promise<string[]> {
  const rows = await tx.query<{ reqId: string }>(
    `SELECT req_id AS "reqId" FROM retry_message WHERE user_id = $1 AND req_id IS NOT NULL AND reason IS DISTINCT FROM 'conflict'`,
    [userId],
  );
  return rows.map(({ reqId }) => reqId);
}

/** Those of the reqIds under which somebody else's event was a conflict. */
export async function reqIdsInConflicts(tx: Sql, userId: string, reqIds: string[]): Promise<string[]> {
  const rows = await tx.query<{ reqId: string }>(
    `SELECT DISTINCT req_id AS "reqId" FROM retry_message
     WHERE content_hash IS NOT NULL AND reason = 'conflict' AND user_id <> $1 AND ${HAS_REQ_ID}`,
    [userId, binaryArray("text", reqIds)],
  );
  return rows.map(({ reqId }) => reqId);
}

/**
 * Rows that were set aside with no user's id or a wrong one: a message that cannot be read, a CANCEL that came too late,
 * or what an edit has put right. Each keeps its hash, so that its copy does not count as lost.
 */
const BLANK_OTHERS = `WITH found AS (
    SELECT id, req_id FROM retry_message
    WHERE content_hash IS NOT NULL AND user_id IS DISTINCT FROM $1 AND type IS DISTINCT FROM 'TIMER' AND (
      user_id IS NULL AND (content ~ $3 OR ${NAMES_REQ_ID})
      OR (user_id IS NULL OR ${statusIs("replaced")}) AND reason <> 'conflict' AND ${HAS_REQ_ID})
    ORDER BY id FOR UPDATE)
  UPDATE retry_message AS row
  SET status = ${Status.replaced}, content = '', raw_content = NULL, type = NULL, req_id = NULL, user_id = NULL, order_no = NULL,
      point = NULL, amount = NULL, last_error = 'the message has been erased', cause = NULL, lease = NULL, alert_no = NULL,
      message_time = NULL, receipt_time = NULL, create_time = $4, update_time = $4, next_retry_time = $4
  FROM found WHERE row.id = found.id RETURNING row.id, found.req_id AS "reqId"`;

/** Somebody else's conflict quotes the event that came first. */
const QUOTES_USER = "cause #>> '{first,userId}' = $1";
const UNQUOTED = "cause = NULL, last_error = 'it conflicted with an event that has since been erased'";

// A row that was sent may have been purged, and then only its reqId tells whose it was. A note may say anything.
const BLANK_RECORDS = `WITH blanked AS (
    UPDATE retry_action_row SET req_id = NULL, last_error = NULL, cause = NULL, update_time = NULL
    WHERE ${isAmong("row_id", "$1::bigint[]")} OR ${isAmong("replacement_id", "$1::bigint[]")}
      OR ${HAS_REQ_ID} OR ${NAMES_REQ_ID} RETURNING action_id)
  UPDATE retry_action SET note = '(erased)' WHERE note IS NOT NULL AND id IN (TABLE blanked)`;

const RECOVERED = `FROM unnest(req_ids) AS req_id WHERE ${isAmong("req_id", "$1::text[]")}`;
const BLANK_RECOVERIES = `UPDATE retry_recovery
  SET req_ids = ARRAY(SELECT unnest(req_ids) EXCEPT ALL SELECT req_id ${RECOVERED}) WHERE EXISTS (SELECT ${RECOVERED})`;

/** How a message that is not JSON, or is too large to be read, may still name the user. */
function patternOf(userId: string): string {
  const quote = String.raw`\\?["']`;
  const id = userId.replace(/[!-/:-@[-`{-~]/g, "\\$&");
  return String.raw`\muserId(${quote})?\s*[:=]\s*(${quote}${id}(${quote}|$)|${id}\s*([,}&]|$))`;
}

/** `reqIds` are all that the user is known to have had. `tx` must be allowed to update on-call's records. Returns how many rows. */
export async function eraseRowsOf(
  tx: Transaction,
  userId: string,
  reqIds: string[],
  now: number,
): Promise<number> {
  type Erased = { id: number; reqId: string | null };
  const own = await tx.query<Erased>(
    `DELETE FROM retry_message WHERE ${IS_OWN} RETURNING id, req_id AS "reqId"`,
    [userId],
  );
  const others = await tx.query<Erased>(BLANK_OTHERS, [
    userId,
    binaryArray("text", reqIds),
    patternOf(userId),
    new Date(now),
  ]);
  const rows = own.concat(others);
  const named = binaryArray("text", reqIds.concat(rows.flatMap(({ reqId }) => reqId ?? [])));
  await tx.query(BLANK_RECORDS, [
    binaryArray(
      "bigint",
      rows.map(({ id }) => id),
    ),
    named,
  ]);
  await tx.query(BLANK_RECOVERIES, [named]);
  await tx.query(`UPDATE retry_message SET ${UNQUOTED} WHERE content_hash IS NOT NULL AND ${QUOTES_USER}`, [
    userId,
  ]);
  await tx.query(`UPDATE retry_action_row SET ${UNQUOTED} WHERE ${QUOTES_USER}`, [userId]);
  // Those that have been set aside meanwhile. Others wait for this commit, so it waits for no row.
  tx.lastly(() =>
    tx.query(
      `DELETE FROM retry_message WHERE id = ANY(ARRAY(SELECT id FROM retry_message WHERE ${IS_OWN} FOR UPDATE SKIP LOCKED))`,
      [userId],
    ),
  );
  return rows.length;
}
