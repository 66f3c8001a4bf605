import type { SortKey } from "@points-ledger/balance";
import {
  DEBIT,
  type Expiry,
  type ListKind,
  PagedList,
  type PageSource,
  Points,
  type Reading,
  START,
} from "@points-ledger/balance";
import { LISTS, type Marks, pack, unpackState } from "./account-state.js";
import type { AccountRow, Entry, PageRow } from "./facts.js";
import type { Needs } from "./needs.js";
import { Tallies } from "./tallies.js";

export type Draft = Omit<Entry, "userId" | "seq" | "balanceAfter" | "createTime">;

/** Points of entry `seq` that are out of the balance until some time: pending, or held. For a hold, `expiresAt` is `DEBIT`. */
export type Withheld = [until: number, seq: number, expiresAt: number, points: number];

export type AccountStatus = "active" | "frozen" | "closed";

export interface PageWrites {
  pages: PageRow[];
  removedPages: Omit<PageRow, "page">[];
}

/** One change can reach any number of dates. Beyond this many, the latest of them share an EXPIRE entry. */
const MOST_WRITE_OFFS = 5_000;

/** One user's account, as a batch works on it: what the rule leaves, what is withheld, and the entries that say so. */
export class Account implements PageSource {
  readonly userId: string;
  readonly points: Points;
  readonly withheld: PagedList<Withheld>;
  readonly tallies: Tallies;
  /** The balance, the held and the pending points are the sums of its entries. */
  balance: number;
  held: number;
  pending: number;
  /** That of its latest entry. */
  seq: number;
  /** Nothing expires, matures or is released before this time. `findDueTime` makes it exact. */
  dueAt: number;
  marks: Marks | null;
  /** Those that the batch has added. */
  readonly entries: Entry[] = [];
  /** As they were read. */
  readonly stored: Pick<AccountRow, "seq" | "dueAt">;
  /** Balance, held and pending together, as they were read. */
  readonly storedTotal: number;
  readonly storedMarks: Marks | null;

  constructor(
    private readonly needs: Needs,
    row: AccountRow,
    readonly isNew = false,
  ) {
    const [asOf, expiring, held, pending, journal, expiries, withheld, days, names, totals, marks] =
      unpackState(row.state);
    this.stored = { seq: row.seq, dueAt: row.dueAt };
    this.userId = row.userId;
    this.points = new Points(
      row.balance - expiring,
      expiring,
      asOf,
      new PagedList(LISTS.journal, this, journal),
      new PagedList(LISTS.expiries, this, expiries),
    );
    this.withheld = new PagedList(LISTS.withheld, this, withheld);
    this.tallies = new Tallies(names, totals, new PagedList(LISTS.days, this, days));
    this.balance = row.balance;
    this.held = held;
    this.pending = pending;
    this.seq = row.seq;
    this.dueAt = row.dueAt ?? Infinity;
    this.marks = marks;
    this.storedTotal = row.balance + held + pending;
    this.storedMarks = marks;
  }

  /** In the order of their ids. */
  get lists(): PagedList<SortKey>[] {
    return [this.points.journal, this.points.expiries, this.withheld, this.tallies.days];
  }

  get status(): AccountStatus {
    return this.marks?.status ?? "active";
  }

  get isChanged(): boolean {
    const { stored } = this;
    return (
      this.isNew ||
      this.seq !== stored.seq ||
      this.marks !== this.storedMarks ||
      this.dueAt !== (stored.dueAt ?? Infinity) ||
      this.lists.some((list) => list.isChanged)
    );
  }

  askForPages({ id }: ListKind, key: SortKey, more: number): void {
    this.needs.ask("pages", { userId: this.userId, list: id, key, more });
  }

  mark(marks: Marks): void {
    this.marks = { ...this.marks, ...marks };
  }

  /** Adds to what is withheld, or below zero takes from it. */
  *withhold(withheld: Withheld): Reading<void> {
    yield* this.withheld.add(withheld);
    const [until] = withheld;
    this.dueAt = Math.min(this.dueAt, until);
  }

  /** Gives the soonest expiry and the soonest withheld points, either of which may be what is next due. */
  *findDueTime(): Reading<{ expiry?: Expiry; withheld?: Withheld }> {
    const expiry = yield* this.points.nextExpiry();
    const withheld = yield* this.withheld.from(START);
    this.dueAt = Math.min(expiry?.[0] ?? Infinity, withheld?.[0] ?? Infinity);
    return { expiry, withheld };
  }

  /** The points that an open hold reserves, or 0. */
  *heldBy({ seq, detail }: Entry): Reading<number> {
    const [, , , points = 0] = (yield* this.withheld.get([detail?.releaseAt ?? 0, seq, DEBIT])) ?? [];
    return points;
  }

  /**
   * Writes an entry for what has just been done to `points`, and EXPIRE entries for whatever that changed of the points
   * that have expired. Those that a debit gets back come before it, so that the balance does not dip.
   */
  enter(draft: Draft, now: number): Entry {
    const writeOffs = this.takeWriteOffs();
    const isFirst = ({ point }: Draft): boolean => point > 0 && draft.point < 0;
    for (const writeOff of writeOffs) if (isFirst(writeOff)) this.append(writeOff, now);
    const entry = this.append(draft, now);
    for (const writeOff of writeOffs) if (!isFirst(writeOff)) this.append(writeOff, now);
    this.assertBalanced();
    return entry;
  }

  /** The same, for several entries whose points have been moved together. */
  enterAll(drafts: Draft[], now: number): void {
    const all = [...drafts, ...this.takeWriteOffs()];
    for (const draft of all.sort((a, b) => Number(a.point < 0) - Number(b.point < 0)))
      this.append(draft, now);
    this.assertBalanced();
  }

  enterWriteOffs(now: number): void {
    for (const writeOff of this.takeWriteOffs()) this.append(writeOff, now);
  }

  /** Packs its lists, which take ten times the memory while they are open. Pages to be stored are added to `writes`. */
  close(writes: PageWrites): void {
    for (const list of this.lists) this.saveList(list, writes);
  }

  /** Once it has been closed. */
  row(): AccountRow {
    const { userId, balance, seq, dueAt, points, withheld, tallies, held, pending, marks } = this;
    const state = pack([
      points.asOf,
      points.expiring,
      held,
      pending,
      points.journal.inRow,
      points.expiries.inRow,
      withheld.inRow,
      tallies.days.inRow,
      tallies.names,
      tallies.totals,
      marks,
    ]);
    return { userId, balance, seq, dueAt: dueAt === Infinity ? null : dueAt, state };
  }

  saveList(list: PagedList<SortKey>, { pages, removedPages }: PageWrites): void {
    const saved = list.save(this.points.asOf);
    if (!saved?.written) return;
    const { userId } = this;
    const { id } = list.kind;
    for (const { from, page } of saved.written) pages.push({ userId, list: id, from, page: pack(page) });
    for (const from of saved.removed ?? []) removedPages.push({ userId, list: id, from });
  }

  private assertBalanced(): void {
    if (this.balance !== this.points.balance)
      throw new Error(`the entries of user ${this.userId} do not agree with the account: run points verify`);
  }

  private takeWriteOffs(): Draft[] {
    const { writeOffs } = this.points;
    if (!writeOffs) return [];
    this.points.writeOffs = undefined;
    const byDate = [...writeOffs].sort((a, b) => a[0] - b[0]);
    if (byDate.length > MOST_WRITE_OFFS)
      byDate.push(
        byDate.splice(MOST_WRITE_OFFS - 1).reduce(([, sum], [date, points]) => [date, sum + points]),
      );
    return byDate.map(([eventTime, points]) => ({
      type: "EXPIRE",
      reqId: null,
      terms: "{}",
      point: 0 - points,
      eventTime,
    }));
  }

  private append(draft: Draft, now: number): Entry {
    this.balance += draft.point;
    this.held += draft.held ?? 0;
    this.pending += draft.pending ?? 0;
    // Spelt out, so that every entry has one shape, which V8 reads and stores far more cheaply.
    const entry: Required<Entry> = {
      userId: this.userId,
      seq: ++this.seq,
      balanceAfter: this.balance,
      type: draft.type,
      reqId: draft.reqId,
      terms: draft.terms,
      point: draft.point,
      eventTime: draft.eventTime,
      createTime: now,
      held: draft.held ?? null,
      pending: draft.pending ?? null,
      businessKey: draft.businessKey ?? null,
      orderNo: draft.orderNo ?? null,
      note: draft.note ?? null,
      actor: draft.actor ?? null,
      refSeq: draft.refSeq ?? null,
      detail: draft.detail ?? null,
    };
    this.entries.push(entry);
    return entry;
  }
}
