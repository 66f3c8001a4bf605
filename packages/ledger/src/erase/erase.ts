// The one change to the past. It removes what a closed account's records say of a person, and leaves the points.
import { epochMs, type Sql, type Transaction } from "@points-ledger/postgres";
import { type AccountState, pack, unpackState } from "../decide/account-state.js";
import type { AccountRow } from "../decide/facts.js";
import { isRuleName } from "../decide/tallies.js";
import { lockAccounts } from "../store/accounts.js";
import { closeGate } from "../store/commit-gate.js";
import { eraseEntries } from "./entries.js";
import { eraseKeysAndTasks, reqIdsOf } from "./keys.js";

export interface ErasureRequest {
  userId: string;
  actor: string;
  now: number;
  zone: string;
  /** Those of the user's events that failed. A CANCEL may name one. */
  failedReqIds: string[];
}

export interface Erasure {
  entries: number;
  /** All that the user had, for finding their records in other tables. */
  reqIds: string[];
  /** The first erasure of this user, if this is not it. */
  earlier?: { actor: string; time: number };
}

/** The triggers that keep tables append-only let their owner, and nobody else, update them under this setting. */
const ALLOW_UPDATES = "SET LOCAL points.erasing = on";

export async function mayErase(db: Sql): Promise<boolean> {
  const owned = await db.query(
    "SELECT FROM pg_class WHERE oid = 'points_change_record'::regclass AND pg_has_role(relowner, 'USAGE')",
  );
  return owned.length > 0;
}

/**
 * Throws unless the account is closed. Only that user's events wait for it, but for the commit itself: that closes the
 * commit gate, so what the caller adds with `tx.lastly` sees every batch that has not seen the erasure.
 */
export async function eraseAccount(tx: Transaction, request: ErasureRequest): Promise<Erasure> {
  const { userId, actor, now, zone, failedReqIds } = request;
  const [account] = await lockAccounts(tx, [userId]);
  if (!account) throw new Error(`user ${userId} has no account. Check the id, or post a CLOSE for it first`);
  const state = erasedState(account);

  await tx.query(ALLOW_UPDATES);
  const reqIds = (await reqIdsOf(tx, userId)).concat(failedReqIds);
  const entries = await eraseEntries(tx, userId, zone);
  // From here on, some tables have no index by user, and are read whole.
  await tx.query("SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on");
  await eraseKeysAndTasks(tx, userId, reqIds, now);
  await tx.query(
    "UPDATE point_account SET state = $2, due_at = NULL, upgrade_difference = NULL WHERE user_id = $1",
    [userId, pack(state)],
  );
  // First, since this waits for an indexer that is at work. With all entries indexed and no lines, the statement is empty.
  await tx.query(
    `INSERT INTO point_statement (user_id, indexed_to) VALUES ($1, $2)
     ON CONFLICT (user_id) DO UPDATE SET indexed_to = excluded.indexed_to`,
    [userId, account.seq],
  );
  for (const table of DELETED_FROM) await tx.query(`DELETE FROM ${table} WHERE user_id = $1`, [userId]);

  // Versions are numbered without gaps, so a correction of this user alone keeps its row.
  await tx.query("UPDATE point_rules SET note = NULL, corrects = NULL WHERE user_id = $1", [userId]);
  // The sweep for expiry notices may have stopped at this account. It looks again at those that are due with it.
  await tx.query("UPDATE point_feed SET swept_user = '' WHERE swept_user = $1", [userId]);

  const [earlier] = await tx.query<NonNullable<Erasure["earlier"]>>(
    `SELECT actor, ${epochMs("create_time")} AS time FROM point_erasure WHERE user_id = $1 ORDER BY create_time LIMIT 1`,
    [userId],
  );
  await tx.query("INSERT INTO point_erasure (user_id, actor, create_time) VALUES ($1, $2, $3)", [
    userId,
    actor,
    new Date(now),
  ]);
  tx.lastly(() => closeGate(tx));
  return { entries, reqIds, earlier };
}

const DELETED_FROM = [
  "point_account_page",
  "point_early_event",
  "point_expiry_notice",
  "point_expiry_watch",
  "point_statement_line",
  "point_statement_total",
];

/** What each rule gave the user stays, because budgets go by it. */
function erasedState({ userId, balance, state }: AccountRow): AccountState {
  const [, , held, pending, , , , , names, totals, marks] = unpackState(state);
  if (marks?.status !== "closed")
    throw new Error(
      `the account of user ${userId} is ${marks?.status ?? "active"}. Post a CLOSE for it first`,
    );
  if (balance !== 0 || held !== 0 || pending !== 0)
    throw new Error(`the account of user ${userId} is closed, yet has points: run points verify`);
  const given = totals.filter((_, place) => isRuleName(names[place] as string));
  return [
    0,
    0,
    0,
    0,
    null,
    null,
    null,
    null,
    names.filter(isRuleName),
    given,
    { status: "closed", erased: true },
  ];
}
