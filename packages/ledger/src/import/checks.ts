// What can only be seen in the file as a whole, or beside the ledger.
import { describeOther, MAX_POINTS, type Meaning, sameMeaning } from "@points-ledger/events";
import { pagesOf, type Sql } from "@points-ledger/postgres";
import { type Opening, termsOf, totalOf } from "../decide/opening.js";
import { checkNewBalances } from "./overlap.js";
import { addTo, HISTORY, STAGED, type Staged } from "./staging.js";

/** A user's opening is decided in one transaction. */
const MOST_DATED_LINES = 5_000;

export interface Known {
  users: number;
  paid: number;
  history: number;
  reqIds: number;
}

type Report = (fault: string) => void;

/** Reports each fault, and returns how much of the file is in the ledger already. */
export async function checkStaged(tx: Sql, report: Report, isShadow: boolean): Promise<Known> {
  await tx.query("ANALYZE import_line (type, has_req_id, user_id, req_id, once_key)");
  await checkBalances(tx, report);
  await checkRepeats(tx, "once_key", "type NOT IN ('IMPORT', 'HISTORY')", report);
  await checkRepeats(tx, "req_id", "has_req_id", report);
  const users = await checkKnownUsers(tx, report);
  const paid = await checkKnownOrders(tx, report);
  await checkNewBalances(tx, isShadow, report);
  const [known] = await tx.query<Pick<Known, "history" | "reqIds">>(
    `SELECT (SELECT count(*) FROM import_line JOIN point_key USING (req_id) WHERE import_line.type IS NULL) AS "reqIds",
            (SELECT count(*) FROM ${HISTORY} JOIN points_change_record AS entry ON entry.req_id = key) AS history`,
  );
  return { users, paid, history: known?.history ?? 0, reqIds: known?.reqIds ?? 0 };
}

async function checkBalances(tx: Sql, report: Report): Promise<void> {
  const wrong = pagesOf<{ userId: string; undated: number; first: number; last: number }>(
    tx,
    `SELECT user_id AS "userId", count(*) FILTER (WHERE time IS NULL) AS undated,
            coalesce(min(line) FILTER (WHERE time IS NULL), min(line)) AS first, max(line) FILTER (WHERE time IS NULL) AS last
     FROM import_line WHERE type = 'IMPORT' GROUP BY user_id
     HAVING count(*) FILTER (WHERE time IS NULL) > 1 OR count(time) > ${MOST_DATED_LINES}
         OR sum(points::float8) FILTER (WHERE time IS NOT NULL) > ${MAX_POINTS} ORDER BY first`,
  );
  for await (const page of wrong)
    for (const { userId, undated, first, last } of page)
      report(
        undated > 1
          ? `line ${first} and line ${last}: user ${userId} has two balances with no expiresAt, which looks like a repeat: keep one, or add them up`
          : `line ${first}: user ${userId} has more than ${MOST_DATED_LINES.toLocaleString("en")} dated lines, or more than ${MAX_POINTS.toLocaleString("en")} dated points`,
      );
}

/** Keys that come twice are found by their hashes, which sort many times faster than texts that begin alike. */
async function checkRepeats(
  tx: Sql,
  key: "once_key" | "req_id",
  among: string,
  report: Report,
): Promise<void> {
  const hash = `hashtextextended(${key}, 0)`;
  const wrong = pagesOf<{ key: string; first: number; line: number }>(
    tx,
    `SELECT key, first, line FROM (
       SELECT ${key} AS key, line, first_value(line) OVER same AS first, meaning, first_value(meaning) OVER same AS meant
       FROM import_line, concat_ws(E'\\n', type, user_id, terms) AS meaning
       WHERE ${among} AND ${hash} IN (SELECT ${hash} FROM import_line WHERE ${among} GROUP BY 1 HAVING count(*) > 1)
       WINDOW same AS (PARTITION BY ${key} ORDER BY line)) AS repeated
     WHERE meaning <> meant ORDER BY line`,
  );
  const name = key === "req_id" ? "reqId " : "";
  for await (const page of wrong)
    for (const { key, first, line } of page)
      report(`line ${line}: ${name}${key} is also on line ${first}, with other values`);
}

async function checkKnownUsers(tx: Sql, report: Report): Promise<number> {
  let known = 0;
  let user: { opening: Opening; line: number; stored: string } | undefined;
  function compare(): void {
    if (!user) return;
    const { opening, line, stored } = user;
    known++;
    if (termsOf(opening) === stored) return;
    const { balance } = JSON.parse(stored);
    const other =
      balance === totalOf(opening)
        ? "other expiry dates"
        : `another balance, ${balance} and not ${totalOf(opening)}`;
    report(
      `line ${line}: user ${opening.userId} was already imported with ${other}: ` +
        "a user is imported once, so leave their balances out, and correct the account with events",
    );
  }

  const rows = pagesOf<Staged & { stored: string }>(
    tx,
    `SELECT ${STAGED}, entry.terms AS stored FROM import_line AS line JOIN points_change_record AS entry USING (once_key)
     WHERE line.type = 'IMPORT' ORDER BY line.user_id, line.time`,
  );
  for await (const page of rows)
    for (const row of page) {
      if (user?.opening.userId !== row.userId) {
        compare();
        user = { opening: { userId: row.userId, dated: [] }, line: row.line, stored: row.stored };
      }
      addTo(user.opening, row);
    }
  compare();
  return known;
}

async function checkKnownOrders(tx: Sql, report: Report): Promise<number> {
  const others = (table: string, key: string, condition: string): string =>
    `SELECT line.line, line.type, line.user_id AS "userId", line.terms, kept.req_id AS "reqId",
            json_build_object('type', kept.type, 'userId', kept.user_id, 'terms', kept.terms) AS kept
     FROM import_line AS line JOIN ${table} AS kept USING (${key}) WHERE line.type <> 'IMPORT' AND ${condition}
       AND (line.type, line.user_id, line.terms) IS DISTINCT FROM (kept.type, kept.user_id, kept.terms)`;
  const rows = pagesOf<Meaning & { line: number; reqId: string; kept: Meaning }>(
    tx,
    `${[
      others("points_change_record", "once_key", "true"),
      others(
        "points_change_record",
        "req_id",
        "has_req_id AND NOT coalesce(line.once_key = kept.once_key, false)",
      ),
      others("point_key", "req_id", "has_req_id AND kind NOT IN ('imported', 'erased')"),
      others("scheduled_task", "req_id", "has_req_id AND status = 'pending'"),
    ].join(" UNION ALL ")} ORDER BY line`,
  );
  for await (const page of rows)
    for (const { line, reqId, kept, ...meaning } of page)
      if (!sameMeaning(kept, meaning))
        report(`line ${line}: the ledger has ${describeOther(kept, meaning)}, under reqId ${reqId}`);

  const [known] = await tx.query<{ count: number }>(
    `SELECT (SELECT count(*) FROM import_line JOIN points_change_record USING (once_key) WHERE import_line.type <> 'IMPORT') +
            (SELECT count(*) FROM import_line JOIN points_change_record USING (req_id)
             WHERE has_req_id AND import_line.once_key IS NULL) AS count`,
  );
  return known?.count ?? 0;
}
