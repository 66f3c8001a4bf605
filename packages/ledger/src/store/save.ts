import { type Sql, writeTogether } from "@points-ledger/postgres";
import type { Entry } from "../decide/facts.js";
import type { WorkingSet } from "../decide/working-set.js";
import { insertFeedBatch } from "../feed/batches.js";
import type { Rules } from "../rules/rule.js";
import { insertAccounts, updateAccounts } from "./accounts.js";
import { countActivity } from "./activity.js";
import { deleteEarlyEvents, insertEarlyEvents } from "./early-events.js";
import { insertEntries } from "./entries.js";
import { insertKeys } from "./keys.js";
import { saveLots } from "./lots.js";
import { addToRuleTotals, keepWithinBudgets } from "./rule-totals.js";
import { saveTakeBacks } from "./take-backs.js";
import { saveTallies } from "./tallies.js";
import { insertTasks, updateTasks } from "./tasks.js";
import { deleteWithheld, saveWithheld } from "./withheld.js";

/** One round trip. New accounts go ahead in a statement of their own, so that rival batches meet there and cannot deadlock. */
export async function save(
  tx: Sql,
  set: WorkingSet,
  { now, rules, feeds }: { now: number; rules: Rules; feeds: boolean },
): Promise<void> {
  const changes = set.changes();
  const accounts = partition(changes.accounts, (account) => !account.isNew);
  const tasks = partition(changes.tasks, (task) => set.storedTasks.has(task.reqId));
  const opened = insertAccounts(tx, accounts.created);
  const written = writeTogether(tx, (sql) =>
    Promise.all([
      updateAccounts(sql, accounts.changed),
      insertEntries(sql, changes.entries, now),
      insertFeedBatch(sql, feeds ? changes.entries : [], now),
      saveLots(sql, changes.lots),
      saveTakeBacks(sql, changes.takeBacks),
      saveWithheld(sql, changes.withheld),
      deleteWithheld(sql, changes.endedHolds),
      saveTallies(sql, changes.tallies),
      addToRuleTotals(sql, changes.ruleTotals),
      insertKeys(sql, changes.keys, now),
      insertTasks(sql, tasks.created, now),
      updateTasks(sql, tasks.changed, now),
      insertEarlyEvents(sql, changes.earlyEvents),
      deleteEarlyEvents(sql, changes.endedWaits),
      countActivity(sql, changes.entries.filter(isOfEvent).length, now),
    ]),
  );
  await Promise.all([opened, written, keepWithinBudgets(tx, rules, changes.ruleTotals)]);
}

/** Not the ledger's own entries, nor an import's. */
function isOfEvent({ reqId, type, detail }: Entry): boolean {
  return reqId !== null && type !== "IMPORT" && detail?.imported === undefined;
}

function partition<Row>(rows: Row[], isStored: (row: Row) => boolean): { created: Row[]; changed: Row[] } {
  return { created: rows.filter((row) => !isStored(row)), changed: rows.filter(isStored) };
}
