// Sums over the entries that were written from $1 until $2. Each statement gives rows of `Total`.

import { AWARDS, CATEGORY, OWED, STATION, TARGET, takenBy01 } from "@points-ledger/ledger";
import type { Sql } from "@points-ledger/postgres";
import { MOVEMENT, type ReportGroup } from "./figures.js";

export const WRITTEN_BETWEEN = "create_time >= $1::timestamptz AND create_time < $2::timestamptz";

const ENTRIES = `(SELECT *, ${OWED} AS owed, ${MOVEMENT} AS movement FROM points_change_record
  WHERE ${WRITTEN_BETWEEN} AND ${OWED} <> 0) AS entry`;

function summedBy(key: string): string {
  return `SELECT ${key} AS key, movement, sum(owed)::bigint AS points FROM ${ENTRIES} GROUP BY 1, 2`;
}

const AWARDED = `SELECT rule AS key, movement, points FROM ${ENTRIES}, ${AWARDS} WHERE movement = 'earned'`;

/** A correction may move points from one rule to another, and change nothing in all. */
const TAKEN_AS_NOTED = `SELECT taken ->> 0, movement, -(taken ->> 1)::bigint
  FROM (SELECT detail, ${MOVEMENT} AS movement FROM points_change_record
        WHERE ${WRITTEN_BETWEEN} AND type IN ('REFUND', 'CORRECT')) AS entry, jsonb_array_elements(detail -> 'taken') AS taken`;

/** Whatever no rule accounts for goes under the empty key, so the rules always add up to the whole. */
const BY_RULE = `WITH of_rules AS (
    SELECT key, movement, sum(points) AS points
    FROM (${AWARDED} UNION ALL ${TAKEN_AS_NOTED} UNION ALL ${takenBy01(ENTRIES, TARGET)}) AS shares GROUP BY 1, 2
  )
  SELECT key, movement, sum(points)::bigint AS points FROM (
    TABLE of_rules UNION ALL SELECT '', movement, -points FROM of_rules UNION ALL ${summedBy("''")}
  ) AS parts GROUP BY 1, 2`;

export const TOTALS_BY: Record<ReportGroup, string> = {
  // $3 and $4 are the days' names, and when each ends.
  day: summedBy("($3::text[])[width_bucket(create_time, $4::timestamptz[]) + 1]"),
  rule: BY_RULE,
  station: summedBy(`coalesce(${STATION}, '')`),
  category: summedBy(`coalesce(${CATEGORY}, '')`),
  type: summedBy("type"),
};

/** The index on `create_time` can only be read as a bitmap, which transactions otherwise turn off. */
export async function allowScansByTime(tx: Sql): Promise<void> {
  await tx.query("SET LOCAL enable_bitmapscan = on; SET LOCAL work_mem = '64MB'");
}
