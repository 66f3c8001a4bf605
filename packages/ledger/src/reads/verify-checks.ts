// One statement that recomputes a page of accounts: $1 is the id before the page, and $2 its last, or null.
import { epochMs } from "@points-ledger/postgres";
import { tallyChecks } from "./verify-tallies.js";

// A range of ids rather than a list, so that rows whose account is missing are found too.
const IN_PAGE = "user_id > $1 AND ($2::text IS NULL OR user_id <= $2)";
const sumOf = (array: string, place: number): string =>
  `(SELECT coalesce(sum((item->>${place})::bigint), 0) FROM jsonb_array_elements(${array}) AS item)`;

/** Each has at most one row for a user. */
const TOTALS = {
  ...tallyChecks(IN_PAGE),
  recorded: `
    SELECT user_id, count(*) AS entries, sum(point) AS total, min(seq) FILTER (WHERE broken) AS first_broken,
           sum(granted) AS granted, -sum(point) FILTER (WHERE type = 'EXPIRE') AS written_off,
           max(${epochMs("event_time")}) FILTER (WHERE detail ? 'wholeOrder') AS order_refunded_at,
           sum(held) AS held, sum(pending) AS pending
    FROM (SELECT user_id, seq, type, point, held, pending, event_time, detail,
                 balance_after <> sum(point) OVER running OR seq <> row_number() OVER running AS broken,
                 CASE WHEN detail ? 'expiresAt' THEN point
                      ELSE (SELECT sum((award->>'points')::bigint) FROM jsonb_array_elements(detail->'awards') AS award
                            WHERE award ? 'expiresAt') END AS granted
          FROM points_change_record WHERE ${IN_PAGE}
          WINDOW running AS (PARTITION BY user_id ORDER BY seq ROWS UNBOUNDED PRECEDING)) AS chain
    GROUP BY user_id`,
  lots: `
    SELECT user_id, sum(points) AS given, sum(remaining) AS remaining, sum(expired) AS expired,
           max(${epochMs("expires_at")}) FILTER (WHERE expired > 0) AS expired_until,
           bool_or(remaining < 0 OR remaining + expired > points OR waived NOT BETWEEN 0 AND expired) AS overfull
    FROM point_lot WHERE ${IN_PAGE} GROUP BY user_id`,
  // What each refunded earn owes, by its claims and by its entries. A refund of 0.1 has `posted`, and no claim.
  // The debt of an ADJUST has a claim, and no refund.
  unsettled: `
    SELECT user_id, min(seq) AS unsettled_earn FROM (
      SELECT user_id, seq, sum(${sumOf("claim->'due'", 1)}) AS due, bool_or(claim->'part' = '{}') AS is_debt,
             sum(${sumOf("(claim->'own') || (claim->'others')", 2)} + (claim->>'lasting')::bigint
                 + (SELECT coalesce(sum(item::bigint), 0) FROM jsonb_array_elements(claim->'pending') AS item)) AS paid
      FROM point_take_back, jsonb_array_elements(claims) AS claim WHERE ${IN_PAGE} GROUP BY user_id, seq) AS claimed
    FULL JOIN (
      SELECT user_id, ref_seq AS seq, sum(coalesce((detail->>'expired')::bigint, 0) - point - coalesce(pending, 0)) AS taken
      FROM points_change_record WHERE ${IN_PAGE} AND ref_seq IS NOT NULL AND type = 'REFUND' AND point <= 0
        AND NOT detail->'refunded' ? 'posted' GROUP BY user_id, ref_seq) AS refunded USING (user_id, seq)
    WHERE due <> paid OR (is_debt IS NOT TRUE AND coalesce(due, 0) <> coalesce(taken, 0)) GROUP BY user_id`,
  overclaimed: `
    SELECT user_id, min(seq) AS overclaimed_earn FROM (
      SELECT user_id, (draw->>0)::bigint AS seq, (draw->>1)::numeric AS time, sum((draw->>2)::bigint) AS drawn
      FROM point_take_back, jsonb_array_elements(claims) AS claim,
           jsonb_array_elements((claim->'own') || (claim->'others')) AS draw WHERE ${IN_PAGE} GROUP BY 1, 2, 3) AS draws
    LEFT JOIN (SELECT user_id, seq, ${epochMs("expires_at")} AS time, points - remaining - expired + waived AS used
               FROM point_lot WHERE ${IN_PAGE}) AS lot USING (user_id, seq, time)
    WHERE drawn > coalesce(used, 0) GROUP BY user_id`,
  withheld: `
    SELECT user_id, sum(points) FILTER (WHERE kind = 'held' AND NOT lapsed) AS held_rows,
           sum(points) FILTER (WHERE kind = 'pending' AND NOT lapsed) AS pending_rows,
           count(*) FILTER (WHERE NOT lapsed) AS open_rows, max(${epochMs("until")}) FILTER (WHERE lapsed) AS lapsed_until
    FROM point_withheld WHERE ${IN_PAGE} GROUP BY user_id`,
  taken: `SELECT user_id, true AS has_take_backs FROM point_take_back WHERE ${IN_PAGE} GROUP BY user_id`,
  early: `SELECT user_id, count(*) AS early_events FROM point_early_event WHERE ${IN_PAGE} GROUP BY user_id`,
  // A CANCEL, which locks no account, may bring forward an event that waits behind another.
  tasks: `
    SELECT user_id, min(${epochMs("deliver_at")}) AS next_due FROM scheduled_task AS task
    WHERE ${IN_PAGE} AND status = 'pending'
      AND NOT EXISTS (SELECT FROM point_early_event WHERE user_id = task.user_id AND req_id = task.req_id)
    GROUP BY user_id`,
};

const mark = (name: string, absent: string): string => `coalesce((marks->>'${name}')::numeric, ${absent})`;

/** When something is wrong, and what to say. */
const CHECKS: [wrong: string, format: string, ...values: string[]][] = [
  ["balance IS NULL", "it has entries or lots but no account"],
  ["balance <> coalesce(total, 0)", "the balance is %s, but the entries sum to %s", "balance", "total"],
  ["seq <> coalesce(entries, 0)", "the account counts %s entries, but there are %s", "seq", "entries"],
  [
    "first_broken IS NOT NULL",
    "balance_after does not follow from the entries before it, from entry %s on",
    "first_broken",
  ],
  [
    "expiring <> coalesce(remaining, 0) OR expiring > greatest(balance, 0)",
    "%s of %s points should be expiring, and the lots hold %s",
    "expiring",
    "balance",
    "remaining",
  ],
  [
    "coalesce(granted, 0) <> coalesce(given, 0)",
    "the entries granted %s expiring points, but the lots were given %s",
    "granted",
    "given",
  ],
  [
    "coalesce(written_off, 0) <> coalesce(expired, 0)",
    "EXPIRE entries total %s, but %s expired from the lots",
    "written_off",
    "expired",
  ],
  ["overfull", "a lot holds more than it was given, or less than nothing"],
  [
    "unsettled_earn IS NOT NULL",
    "the take-back of entry %s does not agree with its refunds",
    "unsettled_earn",
  ],
  [
    "overclaimed_earn IS NOT NULL",
    "take-backs claim more of the lots of entry %s than has left them",
    "overclaimed_earn",
  ],
  [
    "coalesce(held, 0) <> coalesce(held_rows, 0)",
    "the entries hold %s points, but the open holds %s",
    "held",
    "held_rows",
  ],
  [
    "coalesce(pending, 0) <> coalesce(pending_rows, 0)",
    "the entries have %s points pending, but %s are yet to mature",
    "pending",
    "pending_rows",
  ],
  [
    `coalesce(open_rows, 0) <> ${mark("withheld", "0")} OR lapsed_until > ${mark("lapsedUntil", "0")}`,
    "its marks miss held or pending points",
  ],
  ["has_take_backs AND marks->'takeBacks' IS NULL", "its marks miss its take-backs"],
  [`expired_until > ${mark("expiredUntil", "0")}`, "its marks miss points that have expired"],
  [`order_refunded_at > ${mark("orderRefundedAt", "0")}`, "its marks miss a refund of a whole order"],
  [`next_due < ${mark("nextDue", "1e15")}`, "its marks miss a delayed event"],
  [
    `coalesce(early_events, 0) <> ${mark("earlyEvents", "0")}`,
    "its marks miscount its %s waiting events",
    "early_events",
  ],
  [
    "miscounted_rule IS NOT NULL",
    "the tallies of rule %s do not agree with its awards and their refunds",
    "miscounted_rule",
  ],
  ["miscounted_type IS NOT NULL", "the tallies miscount its %s events", "miscounted_type"],
  ["mistotalled IS NOT NULL", "its total for %s is not the sum of its tallies", "mistotalled"],
];

const problems = CHECKS.map(
  ([wrong, format, ...values]) =>
    `CASE WHEN ${wrong} THEN format(${[`'${format}'`, ...values.map((value) => `coalesce(${value}::text, '0')`)]}) END`,
);

export const CHECK_PAGE = `
  SELECT user_id AS "userId", coalesce(entries, 0) AS entries, array_remove(ARRAY[${problems}], NULL) AS problems
  FROM (SELECT * FROM point_account WHERE ${IN_PAGE}) AS account
  ${Object.entries(TOTALS)
    .map(([name, select]) => `FULL JOIN (${select}) AS ${name} USING (user_id)`)
    .join("\n")}
  ORDER BY user_id`;
