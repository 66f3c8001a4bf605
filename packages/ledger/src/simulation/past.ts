// Reads the past for a simulation: one sorted stream, a page at a time.
import { epochMs, type Sql } from "@points-ledger/postgres";
import { asCorrected } from "../decide/corrected.js";
import type { Detail, Entry } from "../decide/facts.js";
import { AWARDS, IS_JUDGED, RULES_VERSION } from "../older/details.js";
import { IS_EARNING } from "../store/entries.js";
import { withJudgement } from "../store/judgement.js";
import type { Plan, Span } from "./plan.js";

export interface PastRefund {
  seq: number;
  terms: string;
  detail: Detail;
}

export interface PastEarn extends Entry {
  kind: "earn";
  /** It happened in the span, and rules decided it. Any other earn counts as it was awarded. */
  isJudged: boolean;
  /** All that it has had, in the order in which they were applied. */
  refunds: PastRefund[] | null;
  /** It has the awards of its latest correction. */
  isCorrected?: boolean;
}

/** `isLast`: the stream has nothing more of this user. */
export type PastRow = { userId: string; isLast: boolean } & (
  | PastEarn
  /** The place of one of the `refunds` of an earlier row. */
  | { kind: "refund"; seq: number }
  /** Sums of the earns that were written before the span and never refunded. `type` is a rule, or a type of event. */
  | { kind: "givenToUser" | "givenToEverybody" | "standing"; type: string; point: number; eventTime: number }
);

export interface Census {
  events: number;
  users: number;
  rulesVersions: number[];
  lastWritten: number;
}

/** About 3 MB, and a tenth of a second of judging. */
const ROWS_PER_PAGE = 5_000;
/** A user's entries may be written by servers whose clocks differ. */
const CLOCK_MARGIN_MS = 60_000;

// An entry is never written before it happened, so the index on `create_time` finds these.
const IS_IN_SPAN = `(create_time >= $1::timestamptz AND event_time >= $1::timestamptz AND event_time < $2::timestamptz
  AND ($3::text IS NULL OR user_id = $3) AND ${IS_JUDGED})`;

/** Other transactions want an index for a few rows. This one reads many, on one core, and leaves the rest to them. */
export async function beginReading(tx: Sql): Promise<void> {
  await tx.query(`SET TRANSACTION READ ONLY; SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on;
    SET LOCAL enable_nestloop = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL cursor_tuple_fraction = 1;
    SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = '32MB';
    SET LOCAL idle_in_transaction_session_timeout = '1min'`);
}

export async function censusOf(tx: Sql, { start, end, userId }: Span): Promise<Census> {
  const [census] = await tx.query<Census>(
    `SELECT count(*) AS events, count(DISTINCT user_id) AS users, ${epochMs("max(create_time)")} AS "lastWritten",
            coalesce(array_agg(DISTINCT ${RULES_VERSION}), '{}') AS "rulesVersions"
     FROM points_change_record WHERE ${IS_EARNING} AND ${IS_IN_SPAN}`,
    [new Date(start), new Date(end), userId ?? null],
  );
  return census as Census;
}

/** Most earns from before the span only add to sums. Not so one with refunds, an imported action, or one of no amount. */
const IS_SETTLED = `create_time < $1::timestamptz AND refunds IS NULL AND strpos(terms, '"amount":"0"') = 0
  AND (type = 'ACTION' AND detail ? 'imported') IS NOT TRUE`;

/** Other users' entries matter to one user's only under a contested budget. */
const MATTERS = "($3::text IS NULL OR user_id = $3 OR cardinality($6::text[]) > 0)";

const CLOSED_AND_SKIPPED = `SELECT user_id FROM points_change_record
  WHERE $11::boolean AND type = 'CLOSE' AND create_time >= $1::timestamptz`;

// The rows of `stream` are in the order of (place, seq) for each user. `written` orders them among other users'.
const STREAM = `
  WITH entries AS NOT MATERIALIZED (
    SELECT * FROM points_change_record WHERE create_time >= $10::timestamptz AND create_time <= $4::timestamptz AND ${MATTERS}
  ), users AS (
    SELECT user_id, min(seq) AS first_seq, max(seq) AS last_seq, min(create_time) AS first_written
    FROM entries WHERE ${IS_EARNING} AND ${IS_IN_SPAN} GROUP BY 1
  ), refunds AS (
    SELECT user_id, seq, ref_seq, create_time,
           jsonb_build_object('seq', seq, 'terms', terms, 'detail', detail) AS refund
    FROM points_change_record WHERE type IN ('REFUND', 'CORRECT') AND ref_seq IS NOT NULL AND create_time >= $10::timestamptz AND ${MATTERS}
  ), earns AS NOT MATERIALIZED (
    SELECT * FROM entries
    LEFT JOIN (SELECT user_id, ref_seq AS seq, jsonb_agg(refund ORDER BY seq) AS refunds FROM refunds GROUP BY 1, 2) AS of_earn
      USING (user_id, seq)
    LEFT JOIN users USING (user_id)
    WHERE ${IS_EARNING} AND (${IS_IN_SPAN} OR type = ANY($5::text[]) AND seq < last_seq OR type = ANY($6::text[]))
  ), settled AS NOT MATERIALIZED (
    SELECT *, ($7::timestamptz[])[width_bucket(event_time, $7::timestamptz[])] AS boundary
    FROM earns WHERE ${IS_SETTLED}
  ), stream (kind, user_id, place, seq, written, type, point, event_time, terms, detail, judgement, refunds, is_judged) AS (
    SELECT 'earn', user_id, seq, seq, create_time, type, point, event_time, terms, detail - 'skipped', judgement, refunds,
           ${IS_IN_SPAN} AND user_id NOT IN (${CLOSED_AND_SKIPPED})
    FROM earns WHERE NOT (${IS_SETTLED})
    UNION ALL
    SELECT 'refund', user_id, seq, seq, create_time, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM refunds WHERE create_time <= $4::timestamptz
    UNION ALL
    SELECT 'givenToUser', user_id, first_seq, 0, first_written, rule, sum(points)::bigint, boundary, NULL, NULL, NULL, NULL, NULL
    FROM settled, ${AWARDS} WHERE first_seq IS NOT NULL AND rule = ANY($8::text[]) AND cardinality($8::text[]) > 0
    GROUP BY user_id, first_seq, first_written, rule, boundary
    UNION ALL
    SELECT 'standing', user_id, first_seq, 0, first_written, type, count(*), NULL, NULL, NULL, NULL, NULL, NULL
    FROM settled WHERE first_seq IS NOT NULL AND $9::boolean GROUP BY user_id, first_seq, first_written, type
    UNION ALL
    SELECT 'givenToEverybody', '', 0, 0, '-infinity', rule, sum(points)::bigint, NULL, NULL, NULL, NULL, NULL, NULL
    FROM settled, ${AWARDS} WHERE rule = ANY($8::text[]) AND cardinality($6::text[]) > 0 GROUP BY rule
    UNION ALL
    -- An erased refund or correction no longer names its earn, but what it gave back to a budget still counts.
    SELECT 'givenToEverybody', user_id, seq, seq, create_time, taken ->> 0, -(taken ->> 1)::bigint, NULL, NULL, NULL, NULL, NULL, NULL
    FROM entries, jsonb_array_elements(detail -> 'taken') AS taken
    WHERE type IN ('REFUND', 'CORRECT') AND detail ? 'erased' AND taken ->> 0 = ANY($8::text[]) AND cardinality($6::text[]) > 0
  )
  SELECT kind, user_id AS "userId", seq, type, point, ${epochMs("event_time")} AS "eventTime", terms, detail, judgement, refunds,
         is_judged AS "isJudged", lead(seq) OVER of_user IS NULL AS "isLast"
  FROM stream WINDOW of_user AS (PARTITION BY user_id ORDER BY place, seq)`;

/** Not `pagesOf`, which lifts the time limits on a transaction: the API runs simulations too. */
export async function* pagesOfPast(tx: Sql, plan: Plan, { lastWritten }: Census): AsyncGenerator<PastRow[]> {
  // The running maximum keeps a user's own order, should a clock have stepped back.
  const byTime = plan.contestedTypes.length > 0 ? "max(written) OVER of_user," : "";
  await tx.query(`DECLARE past NO SCROLL CURSOR FOR ${STREAM} ORDER BY ${byTime} user_id, place, seq`, [
    new Date(plan.start),
    new Date(plan.end),
    plan.userId ?? null,
    new Date(lastWritten + CLOCK_MARGIN_MS),
    plan.countedTypes,
    plan.contestedTypes,
    plan.boundaries.map((time) => new Date(time).toISOString()),
    plan.limited,
    plan.readsFirst,
    new Date(plan.since),
    plan.isCorrection ?? false,
  ]);
  for (;;) {
    const rows = await tx.query<PastRow>(`FETCH ${ROWS_PER_PAGE} FROM past`);
    yield rows.map((row) => (row.kind === "earn" ? asItStands(withJudgement(row)) : row));
    if (rows.length < ROWS_PER_PAGE) break;
  }
  await tx.query("CLOSE past");
}

/** The stream has an earn's corrections among its refunds. */
function asItStands<Row extends PastEarn>(row: Row): Row {
  if (!row.refunds?.some(({ detail }) => detail.corrected)) return row;
  const refunds = row.refunds.filter(({ detail }) => !detail.corrected);
  return {
    ...asCorrected(row, row.refunds)[0],
    refunds: refunds.length > 0 ? refunds : null,
    isCorrected: true,
  };
}
