import { epochMs, type Sql } from "@points-ledger/postgres";
import { advance, type StoredRow } from "./advance.js";
import { ROW_STATE } from "./columns.js";
import { STATUS_NAMES, type StatusName, statusIs } from "./status.js";

/** Rows changed by one statement: well inside the statement timeout. */
export const BULK_PAGE = 5_000;
/** Counting stops here, so that a week of sent rows does not make a scrape slow. */
const MOST_COUNTED = 1_000_000;

/**
 * Makes rows due that failed for want of the broker, and returns how many. Call it only while connected, since `upSince`.
 * `next` decides. The condition here only saves reading, every second, the rows that it would leave alone.
 */
export async function reviveUnreachable(tx: Sql, upSince: number, now: number): Promise<number> {
  const rows = await tx.query<StoredRow>(
    `SELECT ${ROW_STATE} FROM retry_message
     WHERE reason = 'broker_unreachable' AND ${statusIs("pending", "exhausted")} AND (${statusIs("exhausted")}
       OR retried_times > 0 AND lease IS NULL AND update_time <= $2 AND next_retry_time > $1)
     LIMIT ${BULK_PAGE} FOR UPDATE SKIP LOCKED`,
    [new Date(now), new Date(upSince)],
  );
  return advance(tx, rows, { kind: "brokerReturned", upSince, now });
}

export type Backlog = Record<StatusName, number> & {
  /** When the oldest pending row was written, in epoch milliseconds. */
  oldestPending: number | null;
};

export async function measureBacklog(db: Sql): Promise<Backlog> {
  const counts = STATUS_NAMES.map(
    (name) =>
      `(SELECT count(*) FROM (SELECT FROM retry_message WHERE ${statusIs(name)} LIMIT ${MOST_COUNTED}) AS rows) AS ${name}`,
  );
  const [backlog] = await db.query<Backlog>(
    `SELECT ${counts.join(", ")},
            (SELECT ${epochMs("min(create_time)")} FROM retry_message WHERE ${statusIs("pending")}) AS "oldestPending"`,
  );
  return backlog as Backlog;
}
