import type { Sql } from "@points-ledger/postgres";
import { SENDABLE_BYTES } from "./columns.js";
import { statusIs } from "./status.js";

/** A message that no index knows by its reqId, user or order. */
export interface Unlabelled {
  bytes: Buffer;
  createTime: Date;
  actor: string | null;
  /** Of a copy. A fired timer's is not in its message. */
  reqId: string | null;
  /** Its row of `retry_message`, which was inserted with only `content` and has not been tried. Null for a copy. */
  rowId: number | null;
}

/** Their bytes have to be read to be searched, so only this many of the newest are. A copy's reqId is always found. */
const MOST_SEARCHED = 200_000;
const MOST_FOUND = 2_000;

/** The ways in which JSON may hold `key` as a whole value. */
export function spellingsOf(key: string): Buffer[] {
  const asNumber = /^\d+$/.test(key)
    ? [":", " "].flatMap((before) => [...",} \r\n"].map((after) => before + key + after))
    : [];
  return [JSON.stringify(key), ...asNumber].map((text) => Buffer.from(text));
}

/** The untried rows, and the copied events with no receipt, in whose text `key` may be a value. */
export function findUnlabelled(db: Sql, key: string): Promise<Unlabelled[]> {
  const mentionsKey = `position((SELECT convert_to($1, 'UTF8')) IN bytes) > 0
    AND EXISTS (SELECT FROM unnest($2::bytea[]) AS spelling WHERE position(spelling IN bytes) > 0)`;
  return db.query(
    // In a select list, `unnest` hands its values on one by one. After FROM it would store them all first.
    `(SELECT bytes, actor, req_id AS "reqId", create_time AS "createTime", NULL::bigint AS "rowId" FROM (
        SELECT unnest(messages) AS bytes, unnest(req_ids) AS req_id, actor, create_time FROM (
          SELECT *, sum(cardinality(message_times)) OVER (ORDER BY create_time DESC) AS newer
          FROM message_copy WHERE receipt_time IS NULL) AS copy
        WHERE newer <= ${MOST_SEARCHED} OR $1 = ANY(req_ids)) AS one
      WHERE req_id = $1 OR ${mentionsKey} LIMIT ${MOST_FOUND})
     UNION ALL
     (SELECT bytes, actor, NULL, create_time, id FROM (
        SELECT id, actor, create_time, ${SENDABLE_BYTES} AS bytes FROM retry_message
        WHERE ${statusIs("pending")} AND reason IS NULL AND req_id IS NULL ORDER BY id DESC LIMIT ${MOST_SEARCHED}) AS row
      WHERE ${mentionsKey} LIMIT ${MOST_FOUND})`,
    [key, spellingsOf(key)],
  );
}
