import type { Database } from "@points-ledger/postgres";
import { type SQL, sql } from "drizzle-orm";
import { ERROR_KEY, ERROR_KEY_PARTS } from "./error-key.js";
import { STAKE, type Stake } from "./summary.js";

/** Other programs write errors too, and each of theirs may be unlike all the rest. */
const MOST_GROUPS = 50;

/** Rows whose errors differ only in the ids and figures that they quote. */
export interface ErrorGroup extends Stake {
  /** Selects these rows. */
  errorKey: string;
  reason: string;
  /** The newest row's. */
  lastError: string | null;
  cause: { kind: string } | null;
  /** Whether the others' errors are the same to the letter. */
  identical: boolean;
}

/** The largest groups, largest first, and how many `more` there are. `where` chooses rows of `retry_message`. */
export async function groupByError(
  db: Database,
  where: SQL | undefined,
): Promise<{ groups: ErrorGroup[]; more: number }> {
  // drizzle gives a bigint as text, and a float8 as a number.
  const { rows } = await db.orm.execute<Omit<ErrorGroup, "oldest"> & { oldest: string; all: number }>(sql`
    WITH alike AS (
      SELECT ${sql.raw(ERROR_KEY)} COLLATE "C" AS key, max(id) AS newest, array_agg(DISTINCT user_id COLLATE "C") AS user_ids,
             min(last_error COLLATE "C") AS least_error, max(last_error COLLATE "C") AS greatest_error,
             ${STAKE.rows} AS rows, ${STAKE.points} AS points, ${STAKE.credits} AS credits, ${STAKE.debits} AS debits,
             ${STAKE.amount} AS amount, ${STAKE.oldest} AS oldest
      FROM retry_message WHERE ${where ?? true} GROUP BY ${sql.raw(ERROR_KEY_PARTS)}
    ), largest AS (
      SELECT key, max(newest) AS newest, min(least_error) IS NOT DISTINCT FROM max(greatest_error) AS identical,
             sum(rows)::float8 AS rows, sum(points)::float8 AS points, sum(credits)::float8 AS credits, sum(debits)::float8 AS debits,
             trim_scale(sum(amount)) AS amount, min(oldest) AS oldest, count(*) OVER ()::float8 AS "all"
      FROM alike GROUP BY key ORDER BY rows DESC, key LIMIT ${MOST_GROUPS}
    ), users AS (
      SELECT key, count(DISTINCT user_id)::float8 AS users
      FROM (SELECT key, unnest(user_ids) AS user_id FROM alike JOIN largest USING (key)) AS named GROUP BY key
    )
    SELECT key AS "errorKey", coalesce(reason, 'unknown') AS reason, last_error AS "lastError", cause, identical,
           rows, users, points, credits, debits, largest.amount, oldest, "all"
    FROM largest JOIN users USING (key) JOIN retry_message ON id = newest ORDER BY rows DESC, key`);
  const groups = rows.map(({ all: _, oldest, ...group }) => ({
    ...group,
    oldest: new Date(oldest).toISOString(),
  }));
  return { groups, more: (rows[0]?.all ?? 0) - groups.length };
}
