import type { Database } from "@points-ledger/postgres";
import { desc, inArray, type SQL, sql } from "drizzle-orm";
import { ERROR_KEY, ERROR_PATTERN } from "./error-key.js";
import { retryMessage } from "./schema.js";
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
  const { id, reason, lastError, cause } = retryMessage;
  const groups = await db.orm
    .select({
      errorKey: sql.raw(ERROR_KEY).mapWith(String),
      reason: sql<string>`coalesce(min(${reason}), 'unknown')`,
      newest: sql`max(${id})`.mapWith(Number),
      identical: sql<boolean>`min(${lastError} COLLATE "C") IS NOT DISTINCT FROM max(${lastError} COLLATE "C")`,
      all: sql`count(*) OVER ()`.mapWith(Number),
      ...STAKE,
    })
    .from(retryMessage)
    .where(where)
    .groupBy(sql.raw(ERROR_PATTERN))
    .orderBy(desc(STAKE.rows), sql`1`)
    .limit(MOST_GROUPS);
  const examples = await db.orm
    .select({ id, lastError, cause })
    .from(retryMessage)
    .where(
      inArray(
        id,
        groups.map(({ newest }) => newest),
      ),
    );
  const largest = groups.map(({ newest, all: _, ...group }) => {
    const example = examples.find(({ id }) => id === newest);
    return { ...group, lastError: example?.lastError ?? null, cause: example?.cause ?? null };
  });
  return { groups: largest, more: (groups[0]?.all ?? 0) - groups.length };
}
