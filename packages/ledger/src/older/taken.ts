/** With an earn's awards laid end to end, how much of this award lies within the first `points`. */
function within(points: string): string {
  return `least(greatest(${points} - (through - points), 0), points)`;
}

/**
 * SQL for what the refunds among `entries` that 0.1 made took of each rule, which they do not say. They took the points
 * that expire soonest, and `posted` is how many all the earn's refunds had taken by then.
 */
export function takenBy01(entries: string, target: string): string {
  return `SELECT rule, movement, ${within("(so_far + owed)")} - ${within("so_far")}
  FROM ${entries},
    LATERAL (SELECT coalesce((detail #>> '{refunded,posted}')::bigint, -owed)
                  + coalesce((detail ->> 'expired')::bigint, 0) AS so_far) AS taken,
    LATERAL (
      SELECT rule, points, sum(points) OVER (ORDER BY expires_at, place) AS through
      FROM ROWS FROM (
        jsonb_to_recordset((SELECT target.detail -> 'awards' FROM ${target})) AS (rule text, points bigint, "expiresAt" bigint)
      ) WITH ORDINALITY AS award (rule, points, expires_at, place)
    ) AS award
  WHERE movement = 'takenBack' AND NOT detail ? 'taken'`;
}
