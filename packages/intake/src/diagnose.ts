import { lockedAccounts, writeNothing } from "@points-ledger/ledger";
import { type Database, failureKind, isFaultOfData, isFaultOfLink, type Sql } from "@points-ledger/postgres";
import { describeError } from "@points-ledger/runtime";
import { type Job, usersOf } from "./job.js";
import type { Failure } from "./policy/failure.js";

/**
 * An error's code does not say how far a fault reaches: a missing privilege or a lock may stop one job or all of them.
 * So PostgreSQL is asked whether it would take a write that has nothing to do with these jobs.
 */
export async function diagnose(db: Database, jobs: Job[], error: unknown): Promise<Failure> {
  const why = describeError(error);
  if (isFaultOfData(error)) return { kind: "data", why };
  try {
    const suspects = failureKind(error) === "locked" ? usersOf(jobs) : [];
    const userIds = await db.transaction(async (tx) => {
      await Promise.all([writeNothing(tx), assertCommitsEnd(tx)]);
      return suspects.length > 0 ? lockedAccounts(tx, suspects) : [];
    });
    if (userIds.length > 0)
      return { kind: "accounts", userIds, why: "another transaction holds an account's row" };
    return { kind: isFaultOfLink(error) ? "link" : "obstacle", why };
  } catch (refusal) {
    return { kind: "outage", why: describeError(refusal) };
  }
}

/**
 * With its synchronous standby gone, PostgreSQL accepts every statement and finishes no commit. Each further try would
 * leave one more connection waiting there, even after we had closed our end.
 */
async function assertCommitsEnd(tx: Sql): Promise<void> {
  const waiting = await tx.query(
    `SELECT FROM pg_stat_activity
     WHERE wait_event = 'SyncRep' AND query_start < clock_timestamp() - interval '3 s' LIMIT 1`,
  );
  if (waiting.length > 0) throw new Error("commits are waiting for a synchronous standby");
}
