// Nothing in this folder imports the product: a mistake of the ledger's must not be the checker's too.
import type pg from "pg";
import { checkBalances } from "./balances.js";
import type { Evidence } from "./evidence.js";
import { checkFeed } from "./feed.js";
import { checkDigests, checkLosses } from "./mails.js";
import { checkPromises } from "./promises.js";
import { checkStalls } from "./stalls.js";
import { readTables } from "./tables.js";
import type { Verdict } from "./verdict.js";

/** Call it in a transaction that sees one snapshot. */
export async function check(db: pg.ClientBase, evidence: Evidence): Promise<Verdict> {
  const { changes, mails, stalls, losses } = evidence;
  const tables = await readTables(db);
  const { counts, excused, problems } = checkPromises(evidence, tables);
  return {
    counts: {
      ...counts,
      "feed messages": changes.length,
      "stalls to report": stalls.length,
      "sent again": tables.recovered,
    },
    excused,
    problems: [
      ...problems,
      ...checkBalances(tables),
      ...checkFeed(tables.entries, changes),
      ...checkDigests(tables.failures, mails),
      ...checkLosses(losses, tables, mails),
      ...checkStalls(stalls, mails),
    ],
  };
}
