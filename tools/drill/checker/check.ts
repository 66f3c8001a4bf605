// Nothing in this folder imports the product: a mistake of the ledger's must not be the checker's too.
import type pg from "pg";
import { checkAnswers } from "./answers.js";
import { checkBalances } from "./balances.js";
import type { Evidence } from "./evidence.js";
import { checkExports } from "./exports.js";
import { checkFeed } from "./feed.js";
import { checkFreezes } from "./freezes.js";
import { checkHistories, factsByUser } from "./histories.js";
import { checkDigests, checkLosses } from "./mails.js";
import { checkPromises, mayBeVoid } from "./promises.js";
import { checkStalls } from "./stalls.js";
import { type Entry, readTables } from "./tables.js";
import type { Verdict } from "./verdict.js";

/** Call it in a transaction that sees one snapshot. */
export async function check(db: pg.ClientBase, evidence: Evidence): Promise<Verdict> {
  const { promised, changes, answers, mails, stalls, losses } = evidence;
  const tables = await readTables(db, mayBeVoid(promised));
  const { entries } = tables;
  const facts = factsByUser(promised);
  const hasHistory = ({ userId }: Entry): boolean => facts.has(userId);
  const histories = checkHistories(facts, entries.filter(hasHistory), evidence);
  const others = { ...tables, entries: entries.filter((entry) => !hasHistory(entry)) };
  const { counts, excused, problems } = checkPromises(evidence, others);
  const entriesOf = (type: string): number => entries.filter((entry) => entry.type === type).length;
  return {
    counts: {
      ...counts,
      applied: (counts.applied ?? 0) + histories.applied,
      "users by the rule": facts.size,
      "expiry dates": [...histories.left.values()].reduce((sum, { expiries }) => sum + expiries.length, 0),
      "earns corrected": entriesOf("CORRECT"),
      freezes: entriesOf("FREEZE"),
      "HTTP answers": answers.length,
      "checkouts refused": answers.filter(({ outcome }) => outcome === "refused").length,
      "feed messages": changes.length,
      "stalls to report": stalls.length,
      "sent again": tables.recovered,
    },
    excused,
    problems: [
      ...problems,
      ...histories.problems,
      ...checkBalances(tables),
      ...checkExports(evidence, entries, histories.left),
      ...checkFreezes(entries),
      ...checkAnswers(evidence, entries),
      ...checkFeed(entries, changes),
      ...checkDigests(tables.failures, mails),
      ...checkLosses(losses, tables, mails),
      ...checkStalls(stalls, mails),
    ],
  };
}
