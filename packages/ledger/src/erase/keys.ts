// A user's keys and tasks. The account's mark now does their job of stopping a repeat.
import { binaryArray, isAmong, type Sql } from "@points-ledger/postgres";
import { digestOf } from "./erased.js";

/** A line of imported history has the older system's reqId in its detail. */
export async function reqIdsOf(tx: Sql, userId: string): Promise<string[]> {
  const rows = await tx.query<{ reqId: string }>(
    `SELECT coalesce(CASE type WHEN 'IMPORT' THEN detail ->> 'of' END, req_id) AS "reqId"
     FROM points_change_record WHERE user_id = $1
     UNION ALL SELECT req_id FROM point_key WHERE user_id = $1
     UNION ALL SELECT req_id FROM scheduled_task WHERE user_id = $1`,
    [userId],
  );
  return rows.map(({ reqId }) => reqId);
}

/** It adds to `reqIds` those of the CANCELs of the user's events. */
export async function eraseKeysAndTasks(
  tx: Sql,
  userId: string,
  reqIds: string[],
  now: number,
): Promise<void> {
  const tasks = await tx.query<{ reqId: string; status: string }>(
    `WITH keys AS (DELETE FROM point_key WHERE user_id = $1)
     DELETE FROM scheduled_task WHERE user_id = $1 RETURNING req_id AS "reqId", status`,
    [userId],
  );
  // These name no user: a reqId that an older system applied, and one that was cancelled before its event could be read.
  const unnamed = await tx.query<{ reqId: string; status: string }>(
    `WITH keys AS (DELETE FROM point_key WHERE kind = 'imported' AND req_id IN (SELECT unnest($1::text[])))
     DELETE FROM scheduled_task WHERE type IS NULL AND req_id IN (SELECT unnest($1::text[]))
     RETURNING req_id AS "reqId", status`,
    [binaryArray("text", reqIds)],
  );
  const cancelled = tasks
    .concat(unnamed)
    .flatMap(({ reqId, status }) => (status === "cancelled" ? reqId : []));
  if (cancelled.length === 0) return;

  // A CANCEL names no user. A digest of its reqId stays, by which its copy is known and is not sent again.
  const cancels = await tx.query<{ reqId: string }>(
    `WITH cancels AS (
       DELETE FROM point_key WHERE kind = 'cancel' AND ${isAmong("terms::json ->> 'refReqId'", "$1::text[]")}
       RETURNING req_id),
     digests AS (
       INSERT INTO point_key (req_id, kind, type, terms, create_time)
       SELECT ${digestOf("req_id")}, 'erased', '', '{}', $2 FROM cancels ON CONFLICT DO NOTHING)
     SELECT req_id AS "reqId" FROM cancels`,
    [binaryArray("text", cancelled), new Date(now)],
  );
  for (const { reqId } of cancels) reqIds.push(reqId);
}

/** An event that conflicted with one of these may have been given another reqId since, and must not apply under both. */
export async function keepSpokenFor(tx: Sql, reqIds: string[], now: number): Promise<void> {
  await tx.query(
    `INSERT INTO point_key (req_id, kind, type, terms, create_time)
     SELECT unnest($1::text[]), 'erased', '', '{}', $2 ON CONFLICT DO NOTHING`,
    [binaryArray("text", reqIds), new Date(now)],
  );
}
