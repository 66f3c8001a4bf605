import { type Sql, writeTogether } from "@points-ledger/postgres";
import type { Entry, Task } from "../decide/facts.js";
import type { WorkingSet } from "../decide/working-set.js";
import { insertFeedBatch } from "../feed/batches.js";
import { insertAccounts, updateAccounts } from "./accounts.js";
import { countActivity } from "./activity.js";
import { deleteEarlyEvents, insertEarlyEvents } from "./early-events.js";
import { insertEntries } from "./entries.js";
import { insertKeys } from "./keys.js";
import { savePages } from "./pages.js";
import { addToRuleTotals } from "./rule-totals.js";
import { insertTasks, updateTasks } from "./tasks.js";

/** One round trip. New accounts go ahead in a statement of their own, so that rival batches meet there and cannot deadlock. */
export function save(
  tx: Sql,
  set: WorkingSet,
  { now, feeds }: { now: number; feeds: boolean },
): Promise<unknown> {
  const changes = set.changes();
  const isStored = ({ reqId }: Task): boolean => set.storedTasks.has(reqId);
  const opened = insertAccounts(tx, changes.newAccounts);
  const written = writeTogether(tx, (sql) =>
    Promise.all([
      updateAccounts(sql, changes.accounts),
      insertEntries(sql, changes.entries, now),
      insertFeedBatch(sql, feeds ? changes.entries : [], now),
      savePages(sql, changes),
      addToRuleTotals(sql, changes.ruleTotals),
      insertKeys(sql, changes.keys, now),
      insertTasks(
        sql,
        changes.tasks.filter((task) => !isStored(task)),
        now,
      ),
      updateTasks(sql, changes.tasks.filter(isStored), now),
      insertEarlyEvents(sql, changes.earlyEvents),
      deleteEarlyEvents(sql, changes.endedWaits),
      countActivity(sql, changes.entries.filter(isOfEvent).length, now),
    ]),
  );
  // Not awaited here: the rows have been encoded, and the batch can be collected while PostgreSQL works.
  return Promise.all([opened, written]);
}

/** Not the ledger's own entries, nor an import's. */
function isOfEvent({ reqId, type, detail }: Entry): boolean {
  return reqId !== null && type !== "IMPORT" && detail?.imported === undefined;
}
