// An erased entry keeps its place, type, points and actor, and what reports add up: its day, its rules and its category.
import { binaryArray, epochMs, type Sql } from "@points-ledger/postgres";
import { DateTime } from "luxon";
import { AWARDS } from "../older/details.js";
import { takenBy01 } from "../older/taken.js";
import { CATEGORY, OWED, TARGET } from "../reads/exported-entry.js";
import { IS_EARNING } from "../store/entries.js";

const NOT_YET_ERASED = "user_id = $1 AND (detail ? 'erased') IS NOT TRUE";

const AS_REFUND = `(SELECT entry.detail, ${OWED} AS owed, 'takenBack' AS movement) AS refund`;

// With no rules version beside its awards, an earn is never judged again.
const DETAIL = `jsonb_strip_nulls(jsonb_build_object(
  'erased', true,
  'reportCategory', ${CATEGORY},
  'awards', CASE WHEN ${IS_EARNING} THEN (SELECT jsonb_agg(award) FROM ${AWARDS}) END,
  'taken', coalesce(detail -> 'taken', CASE WHEN type = 'REFUND' AND ${OWED} < 0 THEN (
    SELECT jsonb_agg(jsonb_build_array(rule, -points))
    FROM (${takenBy01(AS_REFUND, TARGET)}) AS share (rule, movement, points)) END)))`;

function startOfDay(time: string): string {
  return `($2::timestamptz[])[width_bucket(${time}, $2::timestamptz[])]`;
}

// An invitee's key stays, or somebody else could be rewarded for them. The user's own keys have nothing left to stop.
const ERASE = `WITH erased AS (
    UPDATE points_change_record AS entry
    SET req_id = type || '-' || gen_random_uuid(), terms = '{}', order_no = NULL, note = NULL, ref_seq = NULL,
        once_key = CASE type WHEN 'INVITE' THEN once_key END, judgement = NULL, detail = ${DETAIL},
        event_time = ${startOfDay("event_time")}, create_time = ${startOfDay("create_time")}
    WHERE ${NOT_YET_ERASED} RETURNING 1)
  SELECT count(*) FROM erased`;

/** Returns how many. */
export async function eraseEntries(tx: Sql, userId: string, zone: string): Promise<number> {
  const starts = await dayStarts(tx, userId, zone);
  if (starts.length === 0) return 0;
  const [erased] = await tx.query<{ count: number }>(ERASE, [userId, binaryArray("timestamptz", starts)]);
  return erased?.count ?? 0;
}

/** In order. A day whose end was stored under another zone keeps that end, and no entry may move across it. */
async function dayStarts(tx: Sql, userId: string, zone: string): Promise<number[]> {
  const [{ first, last, stored }] = (await tx.query(
    `SELECT ${epochMs("min(least(event_time, create_time))")} AS first, ${epochMs("max(greatest(event_time, create_time))")} AS last,
            (SELECT json_agg(${epochMs("ends_at")}) FROM point_day) AS stored
     FROM points_change_record WHERE ${NOT_YET_ERASED}`,
    [userId],
  )) as [{ first: number | null; last: number; stored: number[] | null }];
  if (first === null) return [];
  const starts = stored ?? [];
  let day = DateTime.fromMillis(first, { zone }).startOf("day");
  for (; day.toMillis() <= last; day = day.plus({ days: 1 }).startOf("day")) starts.push(day.toMillis());
  return starts.sort((a, b) => a - b);
}
