import { withJudgement } from "@points-ledger/ledger";
import { epochMs, prepared, type Transaction } from "@points-ledger/postgres";
import { linesOf, MORE_EARNED, MORE_SPENT } from "@points-ledger/reports";
import type { LineSource } from "./describe.js";

export type Direction = "earned" | "spent";

/** Lines are in the order of their times, and then of their `seq`. */
export interface Place {
  time: number;
  seq: number;
}

export interface PageQuery {
  userId: string;
  /** The month, with `to` left out. */
  from: number;
  to: number;
  direction?: Direction;
  before?: Place;
  limit: number;
  /** The `seq` and the points of each hold that was open a moment ago. */
  holds: [seq: number, points: number][];
}

export interface Page {
  earned: number;
  spent: number;
  lines: (Place & LineSource)[];
}

const IN_MONTH = "time >= $2 AND time < $3";
const IS_BEFORE = "(time, seq) < ($4::timestamptz, $5::bigint)";
const OPEN_HOLDS = `SELECT * FROM unnest($8::bigint[], $9::bigint[]) AS hold (seq, points)
  WHERE NOT EXISTS (SELECT FROM points_change_record WHERE user_id = $1 AND ref_seq = hold.seq OFFSET 0)`;
const LATEST_CORRECTION = `SELECT detail -> 'corrected' FROM points_change_record
  WHERE user_id = $1 AND ref_seq = page.seq AND type = 'CORRECT' ORDER BY seq + 0 DESC LIMIT 1`;

// One statement, so that the index and the entries after it are seen at one moment.
const READ = prepared(`
  WITH unindexed AS MATERIALIZED (
    ${linesOf("$1", "seq > coalesce((SELECT indexed_to FROM point_statement WHERE user_id = $1), 0)", IN_MONTH)}
    UNION ALL
    SELECT time, seq, -points, 0 FROM (${OPEN_HOLDS}) AS hold, LATERAL (
      SELECT event_time AS time FROM points_change_record WHERE user_id = $1 AND seq = hold.seq OFFSET 0) AS entry
    WHERE ${IN_MONTH}),
  page AS (
    SELECT time, seq, point FROM unindexed WHERE point <> 0 AND (point > 0) = ANY($6) AND ${IS_BEFORE}
    UNION ALL
    SELECT line.* FROM unnest($6::boolean[]) AS is_earned, LATERAL (
      SELECT time, seq, point FROM point_statement_line
      WHERE user_id = $1 AND point <> 0 AND (point > 0) = is_earned AND time >= $2 AND ${IS_BEFORE}
        AND (time, seq) NOT IN (SELECT time, seq FROM unindexed WHERE had <> 0)
      ORDER BY time DESC, seq DESC LIMIT $7) AS line
    ORDER BY time DESC, seq DESC LIMIT $7)
  SELECT coalesce(sum(earned), 0)::bigint AS earned, coalesce(sum(spent), 0)::bigint AS spent, (
    SELECT coalesce(json_agg(json_build_object(
      'time', ${epochMs("time")}, 'seq', seq, 'point', point, 'entry', (
        SELECT json_build_object('type', type, 'terms', terms, 'orderNo', order_no, 'judgement', judgement,
                                 'detail', detail - 'draws' - 'skipped', 'corrected', (${LATEST_CORRECTION}))
        FROM points_change_record WHERE user_id = $1 AND seq = page.seq)) ORDER BY time DESC, seq DESC), '[]')
    FROM page) AS lines
  FROM (SELECT earned, spent FROM point_statement_total WHERE user_id = $1 AND quarter_hour >= $2 AND quarter_hour < $3
        UNION ALL SELECT ${MORE_EARNED}, ${MORE_SPENT} FROM unindexed) AS totals`);

/** A month's totals, and some of its lines, the latest first. A hold is a line for as long as it is open. */
export async function readPage(tx: Transaction, query: PageQuery): Promise<Page> {
  const { userId, from, to, direction, limit, holds } = query;
  const before = query.before && query.before.time < to ? query.before : { time: to, seq: 0 };
  // The planner cannot know how few entries follow the index, and would start workers, which takes 10 ms.
  tx.withCommit(tx.query("SET LOCAL max_parallel_workers_per_gather = 0"));
  const [page] = await tx.query<Page>(READ, [
    userId,
    new Date(from),
    new Date(to),
    new Date(before.time),
    before.seq,
    direction === undefined ? [true, false] : [direction === "earned"],
    limit,
    holds.map(([seq]) => seq),
    holds.map(([, points]) => points),
  ]);
  for (const { entry } of page?.lines ?? []) if (entry) withJudgement(entry);
  return page as Page;
}
