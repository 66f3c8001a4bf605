import { END, type PagedList, type Reading } from "./paged-list.js";
import { NEVER } from "./rule.js";

/** In place of an expiry, it marks a debit. It sorts last, so that at equal times credits come first. */
export const DEBIT: number = NEVER + 1;

/** Makes a credit or a debit larger by `points`, or smaller. The first three numbers are its key, in the rule's order. */
export type Movement = [time: number, expiresAt: number, seq: number, points: number];

/** `seq` is that of the entry which gave the points. The rule does not need it: it lets an expiry name the earns that it ends. */
export function creditOf(time: number, expiresAt: number, seq: number, points: number): Movement {
  return [time, expiresAt, expiresAt === NEVER ? 0 : seq, points];
}

export function debitOf(time: number, points: number): Movement {
  return [time, DEBIT, 0, points];
}

/** A credit or a debit in the journal. Its `draws` are pairs: a date, and the points that it took from that date. */
export type Step = [...Movement, ...draws: number[]];
const DRAWS = 4;

/** What is left of the points that expire at one time. Once that time has passed, it is what expired. */
export type Expiry = [expiresAt: number, points: number];

/**
 * What the rule leaves of a user's credits and debits, kept up to date. The journal holds them in the rule's order, each
 * with what it drew. So there is one way to make any change: reverse the steps that follow it, and apply them again.
 * After an ordinary event no step follows.
 */
export class Points {
  /** What the next EXPIRE entries must say: by date, how much more has expired than the entries have it, or less. */
  writeOffs: Map<number, number> | undefined;

  constructor(
    /** The points that never expire. Below zero it is a debt, and then no others are left. */
    public lasting: number,
    /** The points whose date is still to come. */
    public expiring: number,
    /** The dates up to this time have passed. No step is later. */
    public asOf: number,
    readonly journal: PagedList<Step>,
    readonly expiries: PagedList<Expiry>,
  ) {}

  get balance(): number {
    return this.lasting + this.expiring;
  }

  get debt(): number {
    return Math.max(-this.lasting, 0);
  }

  *move(movements: Movement[]): Reading<void> {
    if (movements.length === 0) return;
    const { journal } = this;
    const first = movements.reduce((a, b) => (journal.compare(b, a) < 0 ? b : a));

    let step = yield* journal.before(END);
    for (; step && journal.compare(step, first) >= 0; step = yield* journal.before(step))
      yield* this.reverse(step);
    for (const movement of movements) yield* journal.add(movement);
    for (step = yield* journal.from(first); step; step = yield* journal.after(step)) {
      const draws = yield* this.apply(step);
      if (!hasDraws(step, draws)) yield* journal.replace(step.slice(0, DRAWS).concat(draws) as Step);
    }
  }

  /** No debit at `time` can find more than this: the balance, and what has expired since. */
  *mostAt(time: number): Reading<number> {
    const since = time < this.asOf ? yield* this.expiries.between([time + 1], [this.asOf + 1]) : [];
    return since.reduce((sum, [, points]) => sum + points, Math.max(this.balance, 0));
  }

  nextExpiry(): Reading<Expiry | undefined> {
    return this.expiries.after([this.asOf]);
  }

  /** Lets time pass up to the next expiry. */
  expire([expiresAt, points]: Expiry): void {
    this.asOf = expiresAt;
    this.expiring -= points;
    this.writeOff(expiresAt, points);
  }

  writeOff(expiresAt: number, points: number): void {
    this.writeOffs ??= new Map();
    const sum = (this.writeOffs.get(expiresAt) ?? 0) + points;
    if (sum === 0) this.writeOffs.delete(expiresAt);
    else this.writeOffs.set(expiresAt, sum);
  }

  /** One step of the rule. Returns its draws. */
  private *apply([time, expiresAt, , points]: Step): Reading<number[]> {
    const draws: number[] = [];
    let wanted = 0;
    if (expiresAt === DEBIT) {
      this.lasting -= points;
      wanted = points;
    } else if (expiresAt === NEVER) this.lasting += points;
    else {
      const left = yield* this.addTo(expiresAt, points);
      // A credit below zero has taken more than its date had, and the rest is wanted like a debit.
      if (left < 0) {
        yield* this.draw(expiresAt, left, draws);
        wanted = -left;
      }
    }
    // So far `lasting` has been charged. Each draw moves some of that charge, or of a debt, to the soonest date.
    wanted = Math.max(wanted, this.debt);
    while (wanted > 0) {
      const soonest = yield* this.expiries.after([time]);
      if (!soonest) break;
      const [date, left] = soonest;
      const taken = Math.min(wanted, left);
      yield* this.draw(date, taken, draws);
      wanted -= taken;
    }
    return draws;
  }

  private *reverse(step: Step): Reading<void> {
    const [, expiresAt, , points] = step;
    for (let place = DRAWS; place < step.length; place += 2)
      yield* this.draw(step[place] as number, -(step[place + 1] as number), []);
    if (expiresAt === DEBIT) this.lasting += points;
    else if (expiresAt === NEVER) this.lasting -= points;
    else yield* this.addTo(expiresAt, -points);
  }

  private *draw(expiresAt: number, points: number, draws: number[]): Reading<void> {
    yield* this.addTo(expiresAt, -points);
    this.lasting += points;
    draws.push(expiresAt, points);
  }

  /** Gives what that date then has. */
  private addTo(expiresAt: number, points: number): Reading<number> {
    if (expiresAt > this.asOf) this.expiring += points;
    else this.writeOff(expiresAt, points);
    return this.expiries.add([expiresAt, points]);
  }
}

function hasDraws(step: Step, draws: number[]): boolean {
  return step.length === DRAWS + draws.length && draws.every((value, place) => value === step[DRAWS + place]);
}
