// Every account's entries, some accounts at a time, for the work that starts again from them.
import type { Sql } from "@points-ledger/postgres";
import type { Rules } from "@points-ledger/rules";
import type { Entry } from "../decide/facts.js";
import { ENTRY } from "./entries.js";
import { withJudgement } from "./judgement.js";
import type { RulesCache } from "./rules.js";

const MOST_ACCOUNTS = 2_000;
/** About 20 MB. An account with more than this is read by itself. */
const MOST_ENTRIES = 20_000;

/** SQL for the users of a `Range`. It is a range and not a list, so that rows whose account is missing are found too. */
export const IN_RANGE = "user_id > $1 AND ($2::text IS NULL OR user_id <= $2)";

/** The id before it, and its last. The last range has no end. */
export type Range = [after: string, last: string | null];

export interface WholeAccounts {
  range: Range;
  entries: Map<string, Entry[]>;
  /** The rules of each earn that has been refunded. */
  versions: Map<number | undefined, Rules>;
}

export async function wholeAccountsAfter(tx: Sql, after: string, rules: RulesCache): Promise<WholeAccounts> {
  await tx.query("SET LOCAL plan_cache_mode = force_custom_plan");
  const [end] = await tx.query<{ userId: string }>(
    `SELECT user_id AS "userId" FROM (
       SELECT user_id, row_number() OVER running AS accounts, sum(seq) OVER running + coalesce(lead(seq) OVER running, 0) AS entries
       FROM (SELECT user_id, seq FROM point_account WHERE user_id > $1 ORDER BY user_id LIMIT ${MOST_ACCOUNTS}) AS next
       WINDOW running AS (ORDER BY user_id)) AS counted
     WHERE accounts = ${MOST_ACCOUNTS} OR entries > ${MOST_ENTRIES} ORDER BY user_id LIMIT 1`,
    [after],
  );
  const range: Range = [after, end?.userId ?? null];
  const rows = await tx.query<Entry>(
    `SELECT ${ENTRY} FROM points_change_record WHERE ${IN_RANGE} ORDER BY user_id, seq`,
    range,
  );
  const entries = new Map<string, Entry[]>();
  const wanted = new Set<number>();
  for (const entry of rows.map(withJudgement)) {
    const own = entries.get(entry.userId) ?? [];
    if (own.push(entry) === 1) entries.set(entry.userId, own);
    const version = entry.refSeq ? own[entry.refSeq - 1]?.detail?.rulesVersion : undefined;
    if (version !== undefined) wanted.add(version);
  }
  return { range, entries, versions: new Map(await rules.versions(tx, [...wanted])) };
}
