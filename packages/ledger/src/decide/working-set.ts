import type { Rules } from "@points-ledger/rules";
import { Account, type PageWrites } from "./account.js";
import { NO_STATE, unpackPageRow } from "./account-state.js";
import type { AccountRow, EarlyEvent, Entry, Facts, Key, Task } from "./facts.js";
import { Groups } from "./groups.js";
import { Needs, ofUser, type Reading } from "./needs.js";
import { RuleTotals } from "./rule-totals.js";

export interface Changes extends Omit<Facts, "pages">, PageWrites {
  /** `accounts` are those that had a row. */
  newAccounts: AccountRow[];
  endedWaits: EarlyEvent[];
}

/**
 * A batch's working copy of the ledger. Stored rows and the batch's own are looked up in the same way, which is why it
 * makes no difference where a batch is cut. The plain look-ups are for what every batch reads at its start: the
 * accounts, and whatever its events' `reqId`, `refReqId` and business key name. The others read what is missing.
 */
export class WorkingSet {
  readonly needs: Needs = new Needs();
  readonly ruleTotals: RuleTotals = new RuleTotals(this.needs);
  /** The reqIds of events whose wait for another is over. */
  readonly woken: Set<string> = new Set();
  readonly pageWrites: PageWrites = { pages: [], removedPages: [] };
  readonly storedTasks: Set<string> = new Set();

  private readonly accounts = new Map<string, Account>();
  private readonly byReqId = new Map<string, Entry>();
  private readonly byBusinessKey = new Map<string, Entry>();
  /** Those that have been read, by user and then by `seq`. An account has the batch's own. */
  private readonly storedEntries = new Groups<Entry>();
  private readonly keys = new Map<string, Key>();
  private readonly refusalsByOrder = new Groups<Key>();
  private readonly tasks = new Map<string, Task>();
  private readonly tasksByUser = new Groups<Task>();
  private readonly earlyEvents = new Groups<EarlyEvent>();
  private readonly written = {
    keys: [] as Key[],
    tasks: new Map<string, Task>(),
    earlyEvents: new Groups<EarlyEvent>(),
    endedWaits: new Groups<EarlyEvent>(),
  };

  /** A version of the rules never changes, so batches share them. Whoever reads one adds it. */
  constructor(readonly rulesByVersion: ReadonlyMap<number, Rules>) {}

  /** Makes stored rows known. */
  add(facts: Partial<Facts>): void {
    for (const row of facts.accounts ?? []) this.accounts.set(row.userId, new Account(this.needs, row));
    for (const { userId, list, page } of facts.pages ?? [])
      this.account(userId).lists[list]?.receive(unpackPageRow(page));
    for (const entry of facts.entries ?? []) {
      this.storedEntries.put(entry.userId, entry.seq, entry);
      this.indexEntry(entry);
    }
    for (const key of facts.keys ?? []) {
      this.indexKey(key);
      // Whoever names it means the entry that it repeated.
      if (key.kind === "repeat") this.needs.ask("reqId", key.detail as string);
    }
    for (const task of facts.tasks ?? []) {
      if (this.written.tasks.has(task.reqId)) continue;
      // The content is read only where it may be needed.
      const content = this.tasks.get(task.reqId)?.event?.content;
      this.indexTask(content && task.event ? { ...task, event: { ...task.event, content } } : task);
      this.storedTasks.add(task.reqId);
    }
    for (const row of facts.earlyEvents ?? []) {
      this.earlyEvents.put(row.awaited, idOf(row), row);
      // Whoever wakes it needs its task.
      this.needs.ask("reqId", row.reqId);
    }
    this.ruleTotals.addStored(facts.ruleTotals ?? []);
  }

  /** Opens the account if there is none. */
  account(userId: string): Account {
    let account = this.accounts.get(userId);
    if (!account) {
      account = new Account(this.needs, { userId, balance: 0, seq: 0, dueAt: null, state: NO_STATE }, true);
      this.accounts.set(userId, account);
    }
    return account;
  }

  entry(reqId: string): Entry | undefined {
    return this.byReqId.get(reqId);
  }

  entryOfBusinessKey(businessKey: string): Entry | undefined {
    return this.byBusinessKey.get(businessKey);
  }

  key(reqId: string): Key | undefined {
    return this.keys.get(reqId);
  }

  task(reqId: string): Task | undefined {
    return this.tasks.get(reqId);
  }

  /** A refused checkout has left its reqId, but changed nothing. */
  tookEffect(reqId: string): boolean {
    return this.byReqId.has(reqId) || (this.key(reqId)?.kind ?? "refused") !== "refused";
  }

  /** Those that have been read so far. */
  storedEntriesOf({ userId }: Account): Entry[] {
    return this.storedEntries.in(userId);
  }

  /** The reqId's own entry, or the one that it repeated if it came second for an order, an invitee or a verification. */
  entryMeantBy(reqId: string): Entry | undefined {
    const key = this.key(reqId);
    return this.entry(key?.kind === "repeat" ? (key.detail as string) : reqId);
  }

  *entryAt({ userId, stored, entries }: Account, seq: number): Reading<Entry> {
    if (seq > stored.seq) return entries[seq - stored.seq - 1] as Entry;
    if (!this.storedEntries.get(userId, seq)) yield* this.needs.read("entry", { userId, seq });
    const entry = this.storedEntries.get(userId, seq);
    if (!entry) throw new Error(`entry ${seq} of user ${userId} is missing: run points verify`);
    return entry;
  }

  /** An entry's refunds, or the ends of a hold, in the order in which they were applied. */
  *followersOf(account: Account, { seq }: Entry): Reading<Entry[]> {
    if (seq <= account.stored.seq) yield* this.needs.read("followers", { userId: account.userId, seq });
    return this.entriesOf(account, (entry) => entry.refSeq === seq);
  }

  *order(account: Account, orderNo: string): Reading<{ entries: Entry[]; refused: Key[]; tasks: Task[] }> {
    const { userId } = account;
    yield* this.needs.read("order", { userId, orderNo });
    return {
      entries: this.entriesOf(account, (entry) => entry.orderNo === orderNo),
      refused: this.refusalsByOrder.in(ofUser(userId, orderNo)),
      tasks: this.tasksByUser.in(userId).filter((task) => task.event?.orderNo === orderNo),
    };
  }

  /** The user's next pending tasks, in order. */
  *pendingTasks({ userId }: Account): Reading<Task[]> {
    yield* this.needs.read("pendingTasks", userId);
    return this.tasksByUser
      .in(userId)
      .filter((task) => task.status === "pending")
      .sort((a, b) => dueTimeOf(a) - dueTimeOf(b));
  }

  /** The reqIds that the batch has cancelled, and that had no task. */
  cancelledAhead(): string[] {
    const isAhead = ({ reqId, status }: Task): boolean =>
      status === "cancelled" && !this.storedTasks.has(reqId);
    return [...this.written.tasks.values()].filter(isAhead).map(({ reqId }) => reqId);
  }

  hasChangedTasksOf({ userId }: Account): boolean {
    return this.tasksByUser.in(userId).some(({ reqId }) => this.written.tasks.has(reqId));
  }

  /** An account that was stored with no early events has none to read. */
  askWaitingFor(awaited: string, account?: Account): void {
    if (!account || account.storedMarks?.earlyEvents) this.needs.ask("earlyEvents", awaited);
  }

  /** With an account, only that user's. */
  *waitingFor(awaited: string, account?: Account): Reading<EarlyEvent[]> {
    if (account && !account.marks?.earlyEvents) return [];
    this.askWaitingFor(awaited, account);
    if (this.needs.hasUnread) yield;
    return this.earlyEvents.in(awaited).filter((early) => !account || early.userId === account.userId);
  }

  *rules(version: number): Reading<Rules> {
    if (!this.rulesByVersion.has(version)) yield* this.needs.read("rules", version);
    const rules = this.rulesByVersion.get(version);
    if (!rules) throw new Error(`version ${version} of the rules is missing`);
    return rules;
  }

  /** For a new entry that later events of the batch may name. */
  indexEntry(entry: Entry): Entry {
    if (entry.reqId) this.byReqId.set(entry.reqId, entry);
    if (entry.businessKey) this.byBusinessKey.set(entry.businessKey, entry);
    return entry;
  }

  putKey(key: Key): void {
    this.indexKey(key);
    this.written.keys.push(key);
  }

  putTask(task: Task): void {
    this.indexTask(task);
    this.written.tasks.set(task.reqId, task);
  }

  putEarlyEvent(row: EarlyEvent): void {
    this.countEarlyEvent(row, 1);
    for (const rows of [this.earlyEvents, this.written.earlyEvents]) rows.put(row.awaited, idOf(row), row);
    this.written.endedWaits.remove(row.awaited, idOf(row));
  }

  removeEarlyEvent(row: EarlyEvent): void {
    this.countEarlyEvent(row, -1);
    for (const rows of [this.earlyEvents, this.written.earlyEvents]) rows.remove(row.awaited, idOf(row));
    this.written.endedWaits.put(row.awaited, idOf(row), row);
  }

  /** Call it once, when the batch has been decided. */
  changes(): Changes {
    const { keys, tasks, earlyEvents, endedWaits } = this.written;
    const changes: Changes = {
      accounts: [],
      newAccounts: [],
      ...this.pageWrites,
      entries: [],
      keys,
      tasks: [...tasks.values()],
      earlyEvents: earlyEvents.all(),
      endedWaits: endedWaits.all(),
      ruleTotals: this.ruleTotals.added(),
    };
    for (const account of this.accounts.values()) {
      account.close(this.pageWrites);
      if (!account.isChanged) continue;
      (account.isNew ? changes.newAccounts : changes.accounts).push(account.row());
      for (const entry of account.entries) changes.entries.push(entry);
    }
    return changes;
  }

  private entriesOf(account: Account, suits: (entry: Entry) => boolean): Entry[] {
    const stored = this.storedEntriesOf(account).filter(suits);
    return stored.sort((a, b) => a.seq - b.seq).concat(account.entries.filter(suits));
  }

  private countEarlyEvent({ userId }: EarlyEvent, more: 1 | -1): void {
    const account = this.account(userId);
    account.mark({ earlyEvents: (account.marks?.earlyEvents ?? 0) + more || undefined });
  }

  private indexKey(key: Key): void {
    this.keys.set(key.reqId, key);
    if (key.kind === "refused" && key.userId && key.orderNo)
      this.refusalsByOrder.put(ofUser(key.userId, key.orderNo), key.reqId, key);
  }

  private indexTask(task: Task): void {
    this.tasks.set(task.reqId, task);
    if (task.event?.userId) this.tasksByUser.put(task.event.userId, task.reqId, task);
  }
}

export function dueTimeOf(task: Task): number {
  return task.event?.deliverAt ?? Infinity;
}

function idOf({ userId, reqId }: EarlyEvent): string {
  return ofUser(userId, reqId);
}
