// Events that both systems have applied. The older system's balance holds their points, so importing it on top of them
// would count them twice. That happens when the roles are started before the import.
import { pagesOf, type Sql } from "@points-ledger/postgres";
import { OWED } from "../reads/exported-entry.js";

type Report = (fault: string) => void;

interface Overlap {
  userId: string;
  reqId: string;
  events: number;
  points: number;
}

/** The entries by which the ledger has itself changed what a user has. A paid order and a line of history change nothing. */
const OWN = `(SELECT user_id, seq, req_id, once_key, actor, ${OWED} AS change FROM points_change_record
  WHERE type <> 'IMPORT' AND ${OWED} <> 0) AS own`;
/** A first import finds none, and is spared the joins. */
const HAS_OWN = `EXISTS (SELECT FROM ${OWN})`;

const NAMED_BY_FILE = `SELECT own.* FROM ${OWN} JOIN import_line USING (req_id)
  UNION SELECT own.* FROM ${OWN} JOIN import_line USING (once_key)`;

const SUMMED = `user_id AS "userId", min(req_id) AS "reqId", count(*) AS events, sum(change)::bigint AS points`;

/**
 * Refuses a new balance if this file, or an earlier one, names an event that the ledger has applied to its user. In a
 * shadow both systems apply every event of the queue, so if no file names any, each of those may be in the balance.
 */
export async function checkNewBalances(tx: Sql, isShadow: boolean, report: Report): Promise<void> {
  const isUnnamed = isShadow && !(await namesEvents(tx));
  const ofEarlierFile = "EXISTS (SELECT FROM point_key WHERE req_id = own.req_id AND kind = 'imported')";
  const overlaps = pagesOf<Overlap & { line: number }>(
    tx,
    `WITH balance AS (
       SELECT user_id, min(line) AS line FROM import_line
       WHERE type = 'IMPORT' AND NOT EXISTS (SELECT FROM points_change_record WHERE once_key = import_line.once_key)
       GROUP BY user_id)
     SELECT line, ${SUMMED} FROM balance JOIN (
       ${NAMED_BY_FILE} UNION
       SELECT own.* FROM ${OWN} JOIN balance USING (user_id) WHERE ${isUnnamed ? "actor IS NULL" : ofEarlierFile}
     ) AS both_applied USING (user_id) WHERE ${HAS_OWN} GROUP BY line, user_id ORDER BY line`,
  );
  for await (const page of overlaps)
    for (const overlap of page)
      report(
        `line ${overlap.line}: ${describe(overlap)}, ${isUnnamed ? "and no reqIds say whether this balance holds that too" : "which this balance would count again"}: ` +
          "import into a new database before any role starts, or leave the balance out and give the rest with an ADJUST",
      );
}

async function namesEvents(tx: Sql): Promise<boolean> {
  const rows = await tx.query(
    `SELECT WHERE EXISTS (SELECT FROM import_line WHERE type IS DISTINCT FROM 'IMPORT')
       OR EXISTS (SELECT FROM point_key WHERE kind = 'imported')`,
  );
  return rows.length > 0;
}

/**
 * What it is too late to refuse: the file names an event that the ledger applied before its user's balance was written.
 * Either that balance came in an earlier file, or the event came between the check and the write.
 */
export async function countedTwice(tx: Sql, most: number): Promise<string[]> {
  const overlaps = await tx.query<Overlap>(
    `SELECT ${SUMMED} FROM (${NAMED_BY_FILE}) AS own
     WHERE ${HAS_OWN} AND seq < (SELECT seq FROM points_change_record WHERE once_key = 'IMPORT:' || own.user_id)
     GROUP BY user_id ORDER BY user_id LIMIT ${most}`,
  );
  return overlaps.map(describe);
}

function describe({ userId, reqId, events, points }: Overlap): string {
  const others = events > 1 ? ` and ${events - 1} more` : "";
  return `the ledger has itself applied reqId ${reqId}${others} to user ${userId}, for ${points} point${Math.abs(points) === 1 ? "" : "s"}`;
}
