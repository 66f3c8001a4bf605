// Reads what a batch has asked for. Each round is one statement, whatever the batch holds.
import { readTogether, type Sql } from "@points-ledger/postgres";
import type { Batch } from "../decide/batch.js";
import type { Facts } from "../decide/facts.js";
import type { Reading, Requests, Unread } from "../decide/needs.js";
import type { WorkingSet } from "../decide/working-set.js";
import { feedExchange } from "../feed/switch.js";
import { lockAccounts, readAccounts } from "./accounts.js";
import { earlyEventsAwaiting } from "./early-events.js";
import { entriesAt, entriesByBusinessKey, entriesByReqId, entriesOfOrder, followersOf } from "./entries.js";
import { keysByReqId, refusalsOfOrder } from "./keys.js";
import { readPages } from "./pages.js";
import { ruleTotalsOf } from "./rule-totals.js";
import type { RulesCache, RulesHistory } from "./rules.js";
import { lockTasks, pendingTasksOf, readTasks, tasksOfOrder } from "./tasks.js";

type Reader<Request> = (sql: Sql, requests: Request[]) => Promise<Partial<Facts>>;
type RowKind = Exclude<keyof Requests, "rules">;
type Readers = { [Kind in RowKind]: Reader<Requests[Kind]>[] };

function into<Table extends keyof Facts, Request>(
  table: Table,
  read: (sql: Sql, requests: Request[]) => Promise<Facts[Table]>,
): Reader<Request> {
  return async (sql, requests) => ({ [table]: await read(sql, requests) });
}

/** In this order, so that a task which is both locked and merely read is known as it was once locked. */
const LOCKING: Readers = {
  order: [into("entries", entriesOfOrder), into("keys", refusalsOfOrder), into("tasks", tasksOfOrder)],
  pendingTasks: [into("tasks", pendingTasksOf)],
  reqId: [into("tasks", lockTasks), into("keys", keysByReqId), into("entries", entriesByReqId)],
  businessKey: [into("entries", entriesByBusinessKey)],
  entry: [into("entries", entriesAt)],
  followers: [into("entries", followersOf)],
  pages: [into("pages", readPages)],
  earlyEvents: [into("earlyEvents", earlyEventsAwaiting)],
  ruleTotal: [into("ruleTotals", ruleTotalsOf)],
};

const UNLOCKED: Readers = { ...LOCKING, reqId: [into("tasks", readTasks), ...LOCKING.reqId.slice(1)] };

/** Serves one batch. Without `locks` it only reads, and then `tx` must see one snapshot throughout. */
export class Loader {
  private readonly readers: Readers;

  constructor(
    private readonly tx: Sql,
    private readonly set: WorkingSet,
    private readonly rules: RulesCache,
    private readonly locks: boolean,
  ) {
    this.readers = locks ? LOCKING : UNLOCKED;
  }

  /** The first round trip: the accounts, then the rules in force and whatever the postings name. */
  async start({ users }: Batch): Promise<{ history: RulesHistory; isFeedOn: boolean }> {
    const { tx, set, rules, locks } = this;
    // Separate statements, so that the second sees what was committed while the first waited for its locks.
    const [accounts, [history, exchange, found]] = await Promise.all([
      (locks ? lockAccounts : readAccounts)(tx, [...users.keys()]),
      readTogether(tx, (sql) =>
        Promise.all([rules.history(sql), feedExchange(sql), this.readAll(sql, set.needs.take())]),
      ),
    ]);
    for (const facts of [{ accounts }, ...found]) set.add(facts);
    return { history, isFeedOn: exchange !== undefined };
  }

  /** Runs `work` to its end, and reads what it has asked for each time that it pauses. */
  async run<Result>(work: Reading<Result>, beforeReading?: (unread: Unread) => unknown): Promise<Result> {
    for (let step = work.next(); ; step = work.next()) {
      if (step.done) return step.value;
      const unread = this.set.needs.take();
      await beforeReading?.(unread);
      const [found] = await readTogether(this.tx, (sql) =>
        Promise.all([this.readAll(sql, unread), this.rules.versions(sql, unread.rules ?? [])]),
      );
      for (const facts of found) this.set.add(facts);
    }
  }

  private readAll(sql: Sql, unread: Unread): Promise<Partial<Facts>[]> {
    const read = <Kind extends RowKind>(kind: Kind): Promise<Partial<Facts>>[] => {
      const requests: Requests[Kind][] | undefined = unread[kind];
      return requests ? this.readers[kind].map((reader) => reader(sql, requests)) : [];
    };
    return Promise.all((Object.keys(LOCKING) as RowKind[]).flatMap(read));
  }
}
