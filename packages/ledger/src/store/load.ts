// Reads what a batch has asked for. Each round is one statement, whatever the batch holds.
import { readTogether, type Sql } from "@points-ledger/postgres";
import type { Batch } from "../decide/batch.js";
import type { Facts } from "../decide/facts.js";
import type { Requests, Unread } from "../decide/needs.js";
import type { WorkingSet } from "../decide/working-set.js";
import { feedExchange } from "../feed/switch.js";
import { lockAccounts, readAccounts } from "./accounts.js";
import { passCancelGate } from "./cancel-gate.js";
import { earlyEventsAwaiting } from "./early-events.js";
import {
  entriesByBusinessKey,
  entriesByReqId,
  entriesOfOrder,
  entriesRepeatedBy,
  latestRefundsOf,
} from "./entries.js";
import { keysByReqId, refusalsOfOrder } from "./keys.js";
import { expiredLots, liveLots, lotsOfEntries } from "./lots.js";
import { firstOverdueLots, loadRestOfOverdue } from "./overdue.js";
import { ruleTotalsOf } from "./rule-totals.js";
import type { RulesCache, RulesVersion } from "./rules.js";
import { latestTakeBacks, takeBacksOf } from "./take-backs.js";
import { talliesOf, totalsOf } from "./tallies.js";
import { lockTasks, pendingTasksOf, readTasks, tasksOfOrder } from "./tasks.js";
import { lapsedSince, withheldDue, withheldOfEntries } from "./withheld.js";

type Reader<Request> = (sql: Sql, requests: Request[], now?: number) => Promise<Partial<Facts>>;
type RowKind = Exclude<keyof Requests, "rules" | "overdueLots">;

function into<Table extends keyof Facts, Request>(
  table: Table,
  read: (sql: Sql, requests: Request[], now?: number) => Promise<Facts[Table]>,
): Reader<Request> {
  return async (sql, requests, now) => ({ [table]: await read(sql, requests, now) });
}

/** In this order, so that a task which is both locked and merely read is known as it was once locked. */
const READERS: { [Kind in RowKind]: Reader<Requests[Kind]>[] } = {
  order: [into("entries", entriesOfOrder), into("keys", refusalsOfOrder), into("tasks", tasksOfOrder)],
  pendingTasks: [into("tasks", pendingTasksOf)],
  reqId: [into("tasks", lockTasks), into("keys", keysByReqId), into("entries", entriesByReqId)],
  repeatedBy: [into("entries", entriesRepeatedBy)],
  businessKey: [into("entries", entriesByBusinessKey)],
  latestRefund: [into("entries", latestRefundsOf)],
  takeBack: [into("takeBacks", takeBacksOf)],
  takeBacks: [into("takeBacks", latestTakeBacks)],
  lotsOfEntry: [into("lots", lotsOfEntries)],
  liveLots: [into("lots", liveLots)],
  expiredLots: [into("lots", expiredLots)],
  withheldOf: [into("withheld", withheldOfEntries)],
  withheldDue: [into("withheld", withheldDue)],
  lapsedSince: [into("withheld", lapsedSince)],
  earlyEvents: [into("earlyEvents", earlyEventsAwaiting)],
  tally: [into("tallies", talliesOf)],
  totals: [into("tallies", totalsOf)],
  ruleTotal: [into("ruleTotals", ruleTotalsOf)],
};

const UNLOCKED: typeof READERS = { ...READERS, reqId: [into("tasks", readTasks), ...READERS.reqId.slice(1)] };

function readAll(sql: Sql, unread: Unread, now?: number, readers = READERS): Promise<Partial<Facts>[]> {
  const read = <Kind extends RowKind>(kind: Kind): Promise<Partial<Facts>>[] => {
    const requests: Requests[Kind][] | undefined = unread[kind];
    return requests ? readers[kind].map((reader) => reader(sql, requests, now)) : [];
  };
  return Promise.all((Object.keys(READERS) as RowKind[]).flatMap(read));
}

/** The first round trip: locks the accounts, then reads the rules in force and whatever the postings name. */
export async function lockAndLoad(
  tx: Sql,
  { set, userIds, postings }: Batch,
  rules: RulesCache,
): Promise<RulesVersion & { isFeedOn: boolean }> {
  // Separate statements, so that the last sees what was committed while the others waited for their locks.
  const [accounts, , [inForce, exchange, found]] = await Promise.all([
    lockAccounts(tx, [...userIds]),
    passCancelGate(tx, postings),
    readTogether(tx, (sql) =>
      Promise.all([rules.inForce(sql), feedExchange(sql), readAll(sql, set.needs.take())]),
    ),
  ]);
  for (const facts of [{ accounts }, ...found]) set.add(facts);
  set.rulesByVersion.set(inForce.version, inForce.rules);
  return { ...inForce, isFeedOn: exchange !== undefined };
}

export async function loadWithoutLocks(
  tx: Sql,
  { set, userIds }: Batch,
  rules: RulesCache,
): Promise<RulesVersion> {
  const [accounts, inForce, found] = await readTogether(tx, (sql) =>
    Promise.all([
      readAccounts(sql, [...userIds]),
      rules.inForce(sql),
      readAll(sql, set.needs.take(), undefined, UNLOCKED),
    ]),
  );
  for (const facts of [{ accounts }, ...found]) set.add(facts);
  set.rulesByVersion.set(inForce.version, inForce.rules);
  return inForce;
}

export async function load(
  tx: Sql,
  set: WorkingSet,
  rules: RulesCache,
  now: number,
  mode?: "unlocked",
): Promise<void> {
  const unread = set.needs.take();
  const [found, overdue, versions] = await readTogether(tx, (sql) =>
    Promise.all([
      readAll(sql, unread, now, mode && UNLOCKED),
      firstOverdueLots(sql, unread.overdueLots ?? [], now),
      rules.versions(sql, unread.rules ?? []),
    ]),
  );
  for (const facts of found) set.add(facts);
  for (const [version, rules] of versions) set.rulesByVersion.set(version, rules);
  await loadRestOfOverdue(tx, set, overdue, now);
}
