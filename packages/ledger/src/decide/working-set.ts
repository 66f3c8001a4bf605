import type { EventOf } from "@points-ledger/events";
import type { Rules } from "../rules/rule.js";
import { Account, soonestFirst } from "./account.js";
import type { EarlyEvent, Entry, Facts, Key, Lot, TakeBack, Task, Withheld } from "./facts.js";
import { Groups } from "./groups.js";
import { type EntryName, MOST_WITHHELD, Needs, type OrderName, ofUser } from "./needs.js";
import { TallySet } from "./tally-set.js";

export type Draft = Omit<Entry, "userId" | "seq" | "balanceAfter">;

export interface Changes extends Facts {
  accounts: Account[];
  endedWaits: EarlyEvent[];
  endedHolds: Withheld[];
}

/**
 * A batch's working copy of the ledger. Stored rows and the batch's own are looked up in the same way, which is why
 * it makes no difference where a batch is cut. A look-up that `needs` was not asked for throws.
 */
export class WorkingSet {
  readonly needs: Needs = new Needs();
  readonly tallies: TallySet = new TallySet(this.needs);
  /** Users with more that is overdue than one transaction deals with. Nothing else is decided for them yet. */
  readonly stillExpiring: Set<string> = new Set();
  /** The reqIds of events whose wait for another is over. */
  readonly woken: Set<string> = new Set();
  /** The batch's own HOLD events, by reqId. */
  readonly incomingHolds: Map<string, EventOf<"HOLD">> = new Map();
  readonly storedTasks: Set<string> = new Set();
  readonly rulesByVersion: Map<number, Rules> = new Map();

  private readonly accounts = new Map<string, Account>();
  private readonly byReqId = new Map<string, Entry>();
  private readonly byBusinessKey = new Map<string, Entry>();
  private readonly latestRefunds = new Map<string, Entry>();
  private readonly entriesByOrder = new Groups<Entry>();
  private readonly keys = new Map<string, Key>();
  private readonly keysByOrder = new Groups<Key>();
  private readonly tasks = new Map<string, Task>();
  private readonly tasksByUser = new Groups<Task>();
  private readonly takeBacks = new Groups<TakeBack>();
  private readonly withheld = new Groups<Withheld>();
  private readonly earlyEvents = new Groups<EarlyEvent>();
  private readonly written = {
    entries: [] as Entry[],
    keys: [] as Key[],
    tasks: new Map<string, Task>(),
    takeBacks: new Groups<TakeBack>(),
    withheld: new Groups<Withheld>(),
    endedHolds: [] as Withheld[],
    earlyEvents: new Groups<EarlyEvent>(),
    endedWaits: new Groups<EarlyEvent>(),
  };

  /** Makes stored rows known. All of that comes before the first decision. */
  add(facts: Partial<Facts>): void {
    for (const row of facts.accounts ?? []) this.accounts.set(row.userId, new Account(row));
    for (const lot of facts.lots?.toSorted(soonestFirst) ?? []) this.account(lot.userId).load(lot);
    for (const entry of facts.entries ?? []) this.indexEntry(entry);
    for (const key of facts.keys ?? []) this.indexKey(key);
    for (const task of facts.tasks ?? []) {
      // The content is read only where it may be needed.
      const content = this.tasks.get(task.reqId)?.event?.content;
      this.indexTask(content && task.event ? { ...task, event: { ...task.event, content } } : task);
      this.storedTasks.add(task.reqId);
    }
    for (const row of facts.takeBacks ?? []) this.takeBacks.put(row.userId, row.seq, row);
    for (const row of facts.withheld ?? []) this.withheld.put(row.userId, placeOf(row), row);
    for (const row of facts.earlyEvents ?? []) this.earlyEvents.put(row.awaited, idOf(row), row);
    this.tallies.add(facts.tallies, facts.ruleTotals);
  }

  /** Opens the account if there is none. */
  account(userId: string): Account {
    let account = this.accounts.get(userId);
    if (!account) {
      account = new Account({ userId, balance: 0, expiring: 0, seq: 0, marks: null }, true);
      this.accounts.set(userId, account);
    }
    return account;
  }

  entry(reqId: string): Entry | undefined {
    const entry = this.byReqId.get(reqId);
    if (!entry) this.needs.require("reqId", reqId);
    return entry;
  }

  /** For a reqId whose `entry` has been looked up. */
  key(reqId: string): Key | undefined {
    return this.keys.get(reqId);
  }

  task(reqId: string): Task | undefined {
    const task = this.tasks.get(reqId);
    if (!task) this.needs.require("reqId", reqId);
    return task;
  }

  entryOfBusinessKey(businessKey: string): Entry | undefined {
    this.needs.require("businessKey", businessKey);
    return this.byBusinessKey.get(businessKey);
  }

  /** The user's entries that the batch's own events may turn out to repeat. */
  entriesWithBusinessKey(userId: string): Entry[] {
    return [...this.byBusinessKey.values()].filter((entry) => entry.userId === userId);
  }

  order(name: OrderName): { entries: Entry[]; refused: Key[]; tasks: Task[] } {
    this.needs.require("order", name);
    const order = ofUser(name.userId, name.orderNo);
    return {
      entries: this.entriesByOrder.in(order).sort((a, b) => a.seq - b.seq),
      refused: this.keysByOrder.in(order),
      tasks: this.tasksByUser.in(name.userId).filter((task) => task.event?.orderNo === name.orderNo),
    };
  }

  latestRefundOf({ userId, seq }: EntryName): Entry | undefined {
    if (this.isStored({ userId, seq })) this.needs.require("latestRefund", { userId, seq });
    return this.latestRefunds.get(ofUser(userId, seq));
  }

  takeBackOf({ userId, seq }: EntryName): TakeBack | undefined {
    if (this.isStored({ userId, seq })) this.needs.require("takeBack", { userId, seq });
    return this.takeBacks.get(userId, seq);
  }

  /** Latest first. */
  knownTakeBacks(userId: string): TakeBack[] {
    if (this.account(userId).stored.marks?.takeBacks) this.needs.require("takeBacks", userId);
    return this.takeBacks.in(userId).sort((a, b) => b.lastSeq - a.lastSeq);
  }

  withheldOf({ userId }: Account, seq: number): Withheld[] {
    if (this.isStored({ userId, seq })) this.needs.require("withheldOf", { userId, seq });
    return this.withheld.in(userId).filter((row) => row.seq === seq);
  }

  /** Soonest first, as is the next. */
  withheldDue({ userId, stored }: Account, now: number): Withheld[] {
    if (stored.marks?.withheld) this.needs.require("withheldDue", userId);
    return soonestDeadlines(this.withheld.in(userId).filter((row) => !row.lapsed && row.until <= now));
  }

  lapsedSince({ userId, stored }: Account, from: number): Withheld[] {
    if ((stored.marks?.lapsedUntil ?? 0) > from) this.needs.require("lapsedSince", { userId, from });
    return soonestDeadlines(this.withheld.in(userId).filter((row) => row.lapsed && row.until > from));
  }

  /** The user's pending tasks that were due by `time`, in order. */
  dueTasks({ userId, stored }: Account, time: number): Task[] {
    if ((stored.marks?.nextDue ?? Infinity) <= time) this.needs.require("pendingTasks", userId);
    return this.tasksByUser
      .in(userId)
      .filter((task) => task.status === "pending" && dueTimeOf(task) <= time)
      .sort((a, b) => dueTimeOf(a) - dueTimeOf(b));
  }

  /** With an account, only that user's. Without, those that the batch knows of. */
  waitingFor(awaited: string, account?: Account): EarlyEvent[] {
    if (account?.stored.marks?.earlyEvents) this.needs.require("earlyEvents", awaited);
    return this.earlyEvents.in(awaited).filter((early) => !account || early.userId === account.userId);
  }

  rules(version: number): Rules {
    const rules = this.rulesByVersion.get(version);
    if (!rules) throw new Error(`version ${version} of the rules is missing, or was not asked for`);
    return rules;
  }

  append(account: Account, draft: Draft): Entry {
    account.balance += draft.point;
    // Spelt out, so that every entry has one shape, which V8 reads and stores far more cheaply.
    const entry: Required<Entry> = {
      userId: account.userId,
      seq: ++account.seq,
      balanceAfter: account.balance,
      type: draft.type,
      reqId: draft.reqId,
      terms: draft.terms,
      point: draft.point,
      eventTime: draft.eventTime,
      held: draft.held ?? null,
      pending: draft.pending ?? null,
      businessKey: draft.businessKey ?? null,
      orderNo: draft.orderNo ?? null,
      note: draft.note ?? null,
      actor: draft.actor ?? null,
      refSeq: draft.refSeq ?? null,
      detail: draft.detail ?? null,
    };
    this.indexEntry(entry);
    this.written.entries.push(entry);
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

  putWithheld(account: Account, row: Withheld): void {
    this.countWithheld(account, row, row.lapsed ? 0 : 1);
    if (row.lapsed && row.until > (account.marks?.lapsedUntil ?? 0)) account.mark({ lapsedUntil: row.until });
    for (const rows of [this.withheld, this.written.withheld]) rows.put(row.userId, placeOf(row), row);
  }

  removeWithheld(account: Account, row: Withheld): void {
    this.countWithheld(account, row, 0);
    for (const rows of [this.withheld, this.written.withheld]) rows.remove(row.userId, placeOf(row));
    if (this.isStored(row)) this.written.endedHolds.push(row);
  }

  putTakeBack(row: TakeBack): void {
    const account = this.account(row.userId);
    if (!account.marks?.takeBacks) account.mark({ takeBacks: true });
    for (const rows of [this.takeBacks, this.written.takeBacks]) rows.put(row.userId, row.seq, row);
  }

  putEarlyEvent(row: EarlyEvent): void {
    addToMark(this.account(row.userId), "earlyEvents", 1);
    for (const rows of [this.earlyEvents, this.written.earlyEvents]) rows.put(row.awaited, idOf(row), row);
    this.written.endedWaits.remove(row.awaited, idOf(row));
  }

  removeEarlyEvent(row: EarlyEvent): void {
    addToMark(this.account(row.userId), "earlyEvents", -1);
    for (const rows of [this.earlyEvents, this.written.earlyEvents]) rows.remove(row.awaited, idOf(row));
    this.written.endedWaits.put(row.awaited, idOf(row), row);
  }

  changes(): Changes {
    const { entries, keys, tasks, takeBacks, withheld, endedHolds, earlyEvents, endedWaits } = this.written;
    const accounts: Account[] = [];
    const lots: Lot[] = [];
    for (const account of this.accounts.values()) {
      const { seq, marks, stored, isNew } = account;
      const before = lots.length;
      for (const lot of account.changedLots()) lots.push(lot);
      if (isNew || seq !== stored.seq || marks !== stored.marks || lots.length > before)
        accounts.push(account);
    }
    return {
      accounts,
      lots,
      entries,
      keys,
      tasks: [...tasks.values()],
      takeBacks: takeBacks.all(),
      withheld: withheld.all(),
      endedHolds,
      earlyEvents: earlyEvents.all(),
      endedWaits: endedWaits.all(),
      ...this.tallies.changes(),
    };
  }

  private countWithheld(account: Account, row: Withheld, countsNow: 0 | 1): void {
    const counted = this.withheld.get(row.userId, placeOf(row))?.lapsed === false ? 1 : 0;
    if (counted !== countsNow) addToMark(account, "withheld", countsNow - counted);
  }

  private isStored({ userId, seq }: EntryName): boolean {
    return seq <= this.account(userId).stored.seq;
  }

  private indexEntry(entry: Entry): void {
    const { reqId, businessKey, orderNo, userId, refSeq, seq } = entry;
    if (reqId) this.byReqId.set(reqId, entry);
    if (businessKey) this.byBusinessKey.set(businessKey, entry);
    if (orderNo && this.needs.has("order", { userId, orderNo }))
      this.entriesByOrder.put(ofUser(userId, orderNo), seq, entry);
    if (refSeq && seq > (this.latestRefunds.get(ofUser(userId, refSeq))?.seq ?? 0))
      this.latestRefunds.set(ofUser(userId, refSeq), entry);
  }

  private indexKey(key: Key): void {
    this.keys.set(key.reqId, key);
    if (key.kind === "refused" && key.userId && key.orderNo)
      this.keysByOrder.put(ofUser(key.userId, key.orderNo), key.reqId, key);
  }

  private indexTask(task: Task): void {
    this.tasks.set(task.reqId, task);
    if (task.event?.userId) this.tasksByUser.put(task.event.userId, task.reqId, task);
  }
}

export function dueTimeOf(task: Task): number {
  return task.event?.deliverAt ?? Infinity;
}

function addToMark(account: Account, name: "earlyEvents" | "withheld", more: number): void {
  account.mark({ [name]: (account.marks?.[name] ?? 0) + more || undefined });
}

function idOf({ userId, reqId }: EarlyEvent): string {
  return ofUser(userId, reqId);
}

function placeOf({ seq, until }: Withheld): string {
  return `${seq} ${until}`;
}

function soonestDeadlines(rows: Withheld[]): Withheld[] {
  if (rows.length < 2) return rows;
  return rows.sort((a, b) => a.until - b.until || a.seq - b.seq).slice(0, MOST_WITHHELD);
}
