// The parts of `verify` that check what caps, `first` and budgets go by.
import { IS_EARNING } from "../reports/figures.js";

const pairs = (array: string): string => `jsonb_array_elements(${array}) AS pair`;
const PAIR = "pair->>0 AS name, (pair->>1)::bigint";

/** Each has at most one row for a user, which names a rule or a type that is miscounted. */
export function tallyChecks(inPage: string): Record<string, string> {
  const earns = `(SELECT user_id, seq, type, point, terms, detail FROM points_change_record WHERE ${inPage} AND ${IS_EARNING}) AS earn`;
  const latestRefunds = (condition: string): string => `(
    SELECT DISTINCT ON (user_id, ref_seq) user_id, ref_seq AS seq, detail->'refunded' AS refunded
    FROM points_change_record AS entry WHERE ${inPage} AND ref_seq IS NOT NULL AND ${condition}
    ORDER BY user_id, ref_seq, entry.seq DESC) AS refund`;
  const tallied = (column: string): string =>
    `SELECT user_id, ${PAIR} AS count FROM point_tally, ${pairs(column)} WHERE ${inPage}`;
  const unbalanced = (as: string, counts: string): string => `
    SELECT user_id, min(name) AS ${as} FROM (
      SELECT user_id, name FROM (${counts}) AS counts GROUP BY 1, 2 HAVING sum(count) <> 0) AS wrong GROUP BY user_id`;

  return {
    awards_tallied: unbalanced(
      "miscounted_rule",
      `${tallied("awarded")}
       UNION ALL
       SELECT user_id, award->>'rule', -(award->>'points')::bigint FROM ${earns}, jsonb_array_elements(detail->'awards') AS award
       UNION ALL
       SELECT user_id, award->>'rule', (claim->'due'->(place::int - 1)->>1)::bigint
       FROM (SELECT * FROM point_take_back WHERE ${inPage}) AS take_back JOIN ${earns} USING (user_id, seq),
            jsonb_array_elements(claims) AS claim, jsonb_array_elements(detail->'awards') WITH ORDINALITY AS awards (award, place)
       UNION ALL
       -- The refunds that 0.1 made have no claim. They took a proportion, from the points that expire soonest.
       SELECT user_id, award->>'rule', least(points, greatest(taken + points - sum(points) OVER (
                PARTITION BY user_id, seq ORDER BY (award->>'expiresAt')::bigint, place), 0))
       FROM ${latestRefunds("detail->'refunded' ? 'posted'")} JOIN ${earns} USING (user_id, seq),
            CAST((refunded->>'points')::bigint + coalesce(div(point * (refunded->>'amount')::numeric,
                   nullif((terms::json->>'amount')::numeric, 0)), 0) AS bigint) AS taken,
            jsonb_array_elements(detail->'awards') WITH ORDINALITY AS awards (award, place),
            CAST(award->>'points' AS bigint) AS points`,
    ),
    earns_tallied: unbalanced(
      "miscounted_type",
      `${tallied("standing")}
       UNION ALL
       SELECT user_id, type, -1 FROM ${earns}
       LEFT JOIN ${latestRefunds("type = 'REFUND'")} USING (user_id, seq)
       WHERE (refunded ? 'allAt'
         OR round(nullif((refunded->>'amount')::numeric, 0), 6) >= round((terms::json->>'amount')::numeric, 6)
         OR nullif((refunded->>'points')::bigint, 0) >= coalesce((detail->>'imported')::bigint,
              (SELECT sum((award->>'points')::bigint) FROM jsonb_array_elements(detail->'awards') AS award))) IS NOT TRUE`,
    ),
    totals_tallied: unbalanced(
      "mistotalled",
      ["awarded", "standing"]
        .map(
          (
            column,
          ) => `${tallied(column)} AND user_id IN (SELECT user_id FROM point_account WHERE ${inPage} AND marks ? 'totals')
            UNION ALL SELECT user_id, ${PAIR} * -1 FROM point_account, ${pairs(`marks->'totals'->'${column}'`)} WHERE ${inPage}`,
        )
        .join(" UNION ALL "),
    ),
  };
}

/** One statement and so one snapshot, over all users. */
export const CHECK_RULE_TOTALS = `
  SELECT name AS rule, coalesce(total, 0)::bigint AS total, coalesce(tallied, 0)::bigint AS tallied
  FROM (SELECT rule AS name, sum(points) AS total FROM point_rule_total GROUP BY 1) AS totals
  FULL JOIN (SELECT (pair->>0) COLLATE "C" AS name, sum((pair->>1)::bigint) AS tallied FROM point_tally, ${pairs("awarded")} GROUP BY 1) AS tallies USING (name)
  WHERE coalesce(total, 0) <> coalesce(tallied, 0) ORDER BY name`;
