import type { AccountRow, Draw, Lot, Marks } from "./facts.js";

/** `unused` is what nobody has drawn on, whether it is still in the balance or has been written off. */
export interface WorkingLot extends Lot {
  unused: number;
  storedRemaining: number;
  /** Its `remaining` and `expired` may be out of date. */
  isTouched: boolean;
  isChanged: boolean;
}

/**
 * A user's points, and which of them expire when. It holds only the lots that its batch can reach.
 *
 * Nothing here depends on the time at which an event is processed: a lot can be drawn on by whatever happened
 * before it expired. Only `writeOffs` looks at the clock, to say which EXPIRE entries bring the balance into line.
 */
export class Account implements AccountRow {
  readonly userId: string;
  balance: number;
  expiring: number;
  seq: number;
  marks: Marks | null;
  /** The points that never expire. Below zero it is a debt, and an account in debt has no points in lots. */
  lasting: number;
  /** The lots that were valid at this time or later have been asked for. */
  lotsKnownFrom = Infinity;
  // Arrays, since a batch holds thousands of accounts, most with no lots or few, and sets and maps cost far more.
  /** Soonest to expire first. */
  private readonly lots: WorkingLot[] = [];
  private touched: WorkingLot[] | undefined;

  /** `stored` stays as it was read. */
  constructor(
    readonly stored: AccountRow,
    readonly isNew = false,
  ) {
    this.userId = stored.userId;
    this.balance = stored.balance;
    this.expiring = stored.expiring;
    this.seq = stored.seq;
    this.marks = stored.marks;
    this.lasting = stored.balance - stored.expiring;
  }

  load(stored: Lot): WorkingLot {
    const place = this.placeOf(stored.seq, stored.expiresAt);
    const known = this.lots[place];
    if (known && soonestFirst(known, stored) === 0) return known;
    const { userId, seq, expiresAt, earnedAt, points, remaining, expired, waived } = stored;
    const unused = remaining + expired - waived;
    // Not a spread: V8 makes a new hidden class each time a field is added to one.
    const lot = {
      userId,
      seq,
      expiresAt,
      earnedAt,
      points,
      remaining,
      expired,
      waived,
      unused,
      storedRemaining: remaining,
      isTouched: false,
      isChanged: false,
    };
    this.lots.splice(place, 0, lot);
    // It may be overdue.
    if (lot.remaining > 0) this.touch(lot);
    return lot;
  }

  mark(marks: Marks): void {
    this.marks = { ...this.marks, ...marks };
  }

  lotsOf(seq: number): WorkingLot[] {
    return this.lots.filter((lot) => lot.seq === seq);
  }

  changedLots(): WorkingLot[] {
    return this.lots.filter((lot) => lot.isChanged);
  }

  lot(seq: number, expiresAt: number): WorkingLot {
    const lot = this.lots[this.placeOf(seq, expiresAt)];
    if (lot?.seq !== seq || lot.expiresAt !== expiresAt)
      throw new Error(`a lot of entry ${seq} of user ${this.userId} is missing: run points verify`);
    return lot;
  }

  /** The lots with points that had not expired by `time`, soonest first. */
  validAt(time: number): WorkingLot[] {
    this.requireLotsFrom(time);
    return this.lots.filter((lot) => lot.unused > 0 && lot.expiresAt > time);
  }

  /** What a debit that happened at `time` may take: the balance, and what has expired since. */
  availableAt(time: number): number {
    const inBalance = Math.max(this.lasting, 0) + this.expiring;
    if (time >= (this.marks?.expiredUntil ?? 0) && !this.touched) return inBalance;
    this.requireLotsFrom(time);
    return this.lots.reduce(
      (sum, lot) => sum + (lot.expiresAt > time ? lot.unused - lot.remaining : 0),
      inBalance,
    );
  }

  /** How the batch has changed the points that expire at each time after `now`. */
  changesByExpiry(now: number): Map<number, number> {
    const changes = new Map<number, number>();
    for (const { expiresAt, remaining, storedRemaining } of this.changedLots())
      if (expiresAt > now)
        changes.set(expiresAt, (changes.get(expiresAt) ?? 0) + remaining - storedRemaining);
    return changes;
  }

  /** Adds points of the next entry. */
  earn(points: number, expiresAt: number | undefined, earnedAt: number | null): void {
    if (expiresAt === undefined) this.lasting += points;
    if (expiresAt === undefined || points === 0) return;
    const { userId } = this;
    const seq = this.seq + 1;
    const lot = this.load({
      userId,
      seq,
      expiresAt,
      earnedAt,
      points: 0,
      remaining: 0,
      expired: 0,
      waived: 0,
    });
    lot.points += points;
    // Awards that expire together share a lot, and some of them may be pending.
    if ((earnedAt ?? 0) < (lot.earnedAt ?? 0)) lot.earnedAt = earnedAt;
    this.change(lot, points);
  }

  /**
   * Takes the points that the user had at `time`: the soonest to expire, then the lasting ones. After those it takes
   * points that were earned later, and then goes into debt.
   */
  spend(points: number, time: number): Draw[] {
    const valid = this.validAt(time);
    const draws = this.draw(points, valid, (lot) => wasEarnedBy(lot, time));
    const rest = points - pointsIn(draws);
    draws.push(...this.draw(rest - Math.max(this.lasting, 0), valid));
    this.lasting -= points - pointsIn(draws);
    return draws.sort(inExpiryOrder);
  }

  /** Takes up to `points` from these lots, in their order. */
  draw(points: number, lots: WorkingLot[], suits?: (lot: WorkingLot) => boolean): Draw[] {
    const draws: Draw[] = [];
    let left = points;
    for (const lot of lots) {
      if (left <= 0) break;
      const taken = Math.min(left, lot.unused);
      if (taken === 0 || (suits && !suits(lot))) continue;
      this.change(lot, -taken);
      draws.push([lot.seq, lot.expiresAt, taken]);
      left -= taken;
    }
    return draws;
  }

  putBack(draws: Draw[]): void {
    for (const [seq, expiresAt, points] of draws) this.change(this.lot(seq, expiresAt), points);
  }

  /** Counts written-off points, which a refund has just drawn, as its payment: they are not given back first. */
  waive(lot: WorkingLot, points: number): void {
    lot.waived += points;
    this.change(lot, 0);
  }

  /** Repays a debt from the lots that an event at `time` has just filled. */
  repayDebt(time: number): void {
    if (this.lasting >= 0) return;
    const filled = (this.touched ?? []).filter((lot) => lot.expiresAt > time).sort(soonestFirst);
    this.lasting += pointsIn(this.draw(-this.lasting, filled));
  }

  /** Updates the lots, and returns what must be written off for each expiry time. Below zero, it is given back. */
  writeOffs(now: number): [expiresAt: number, points: number][] {
    if (!this.touched) return [];
    let byTime: Map<number, number> | undefined;
    for (const lot of this.touched) {
      lot.isTouched = false;
      const isOverdue = lot.expiresAt <= now || lot.expired > 0;
      const remaining = isOverdue ? 0 : lot.unused;
      const expired = isOverdue ? lot.unused + lot.waived : 0;
      if (remaining === lot.remaining && expired === lot.expired) continue;
      if (expired !== lot.expired) {
        byTime ??= new Map();
        byTime.set(lot.expiresAt, (byTime.get(lot.expiresAt) ?? 0) + expired - lot.expired);
      }
      if (expired > 0 && lot.expiresAt > (this.marks?.expiredUntil ?? 0))
        this.mark({ expiredUntil: lot.expiresAt });
      this.expiring += remaining - lot.remaining;
      lot.remaining = remaining;
      lot.expired = expired;
      lot.isChanged = true;
    }
    this.touched = undefined;
    return byTime ? [...byTime].filter(([, points]) => points !== 0).sort((a, b) => a[0] - b[0]) : [];
  }

  /** Whatever an event did to the lots and the lasting points must be just what its entries say. */
  check(): void {
    if (this.balance !== this.lasting + this.expiring || (this.lasting < 0 && this.expiring > 0))
      throw new Error(`the lots of user ${this.userId} do not agree with the account: run points verify`);
  }

  private requireLotsFrom(time: number): void {
    if (time < this.lotsKnownFrom) throw new Error(`the lots of user ${this.userId} were not asked for`);
  }

  private change(lot: WorkingLot, points: number): void {
    lot.unused += points;
    lot.isChanged = true;
    this.touch(lot);
  }

  private touch(lot: WorkingLot): void {
    if (lot.isTouched) return;
    lot.isTouched = true;
    if (this.touched) this.touched.push(lot);
    else this.touched = [lot];
  }

  /** Where that lot is, or belongs. */
  private placeOf(seq: number, expiresAt: number): number {
    let low = 0;
    let high = this.lots.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const lot = this.lots[middle] as WorkingLot;
      if ((lot.expiresAt - expiresAt || lot.seq - seq) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function soonestFirst(a: Lot, b: Lot): number {
  return a.expiresAt - b.expiresAt || a.seq - b.seq;
}

export function wasEarnedBy(lot: Lot, time: number): boolean {
  return (lot.earnedAt ?? 0) <= time;
}

export function pointsIn(draws: Draw[]): number {
  return draws.reduce((sum, draw) => sum + draw[2], 0);
}

export function inExpiryOrder(a: Draw, b: Draw): number {
  return a[1] - b[1] || a[0] - b[0];
}

/** Laid end to end, the parts of the draws that lie between two positions. */
export function drawsBetween(draws: Draw[], from: number, to: number): Draw[] {
  const between: Draw[] = [];
  let position = 0;
  for (const [seq, expiresAt, points] of draws) {
    const overlap = Math.min(position + points, to) - Math.max(position, from);
    if (overlap > 0) between.push([seq, expiresAt, overlap]);
    position += points;
  }
  return between;
}
