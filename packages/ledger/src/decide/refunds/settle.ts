// Which points pay for each take-back. An earn's own points may have been spent, so that others had to stand in.
// Whenever a refund changes what is there, every claim lets go and draws again, in an order that depends only on
// when things happened. That is why refunds commute, and why points that stood in get their dates back.
import { type Account, pointsIn, type WorkingLot, wasEarnedBy } from "../account.js";
import type { Claim, Entry, TakeBack } from "../facts.js";
import { MOST_TAKE_BACKS } from "../needs.js";
import type { Reaches } from "../reach.js";
import type { Planning } from "../types/index.js";
import type { WorkingSet } from "../working-set.js";
import type { Due } from "./dues.js";

interface Occasion {
  /** Earns whose claims are drawn again even if their own lots have paid them: they have changed, or those lots do. */
  changed?: number[];
  /** Of those, only the claims that were made after this entry. */
  after?: number;
  /** Puts points back into the account, or takes them out, while no claim holds any. */
  move?(): void;
  /** The spend or hold whose points those are. */
  bySpend?: number;
  /** Or, for pending points, when they mature. */
  usableAt?: number;
  /** For a late credit: the lasting points that have matured since. It was there first to repay a debt. */
  notYet?: number;
}

export function inTimeOrder(a: Due, b: Due): number {
  return a.time - b.time || a.seq - b.seq;
}

export function* needsOfSettling(
  set: WorkingSet,
  account: Account,
  reaches: Reaches,
  time: number,
  targets: Pick<Entry, "seq">[] = [],
): Planning {
  const { userId } = account;
  reaches.widen(account, 0, time);
  if (!account.marks?.takeBacks) return;
  set.needs.ask("takeBacks", userId);
  yield;
  for (const { seq: earn, claims } of set.knownTakeBacks(userId)) {
    for (const claim of targets.some(({ seq }) => seq === earn) ? claims : claims.filter(canMove)) {
      for (const seq of [earn, ...claim.others.map(([seq]) => seq)])
        set.needs.ask("lotsOfEntry", { userId, seq });
      reaches.widen(account, 0, claim.time, claim.seq);
    }
  }
}

/** Nothing can displace a claim that its earn's own lots have paid in full. */
function canMove({ others, lasting }: Claim): boolean {
  return others.length > 0 || lasting > 0;
}

/** `time` is that of the event which calls for it. */
export function settle(
  set: WorkingSet,
  account: Account,
  time: number,
  { changed = [], after = 0, move, bySpend = 0, usableAt = 0, notYet = 0 }: Occasion = {},
): void {
  const stored = set
    .knownTakeBacks(account.userId)
    .slice(0, MOST_TAKE_BACKS)
    .filter(({ seq, claims }) => changed.includes(seq) || claims.some(canMove));
  const takeBacks = stored.map((takeBack) => ({
    ...takeBack,
    claims: takeBack.claims.map((claim) => ({ ...claim })),
  }));
  const claims: { claim: Claim; earn: number; hidden: number }[] = [];
  for (const { seq: earn, claims: ofEarn } of takeBacks)
    for (const claim of ofEarn)
      if ((changed.includes(earn) && claim.seq > after) || canMove(claim))
        claims.push({ claim, earn, hidden: 0 });
  claims.sort((a, b) => inTimeOrder(a.claim, b.claim));

  const before = account.lasting;
  for (const { claim } of claims) {
    account.putBack([...claim.own, ...claim.others]);
    account.lasting += claim.lasting;
  }
  const released = account.lasting;
  move?.();
  const moved = account.lasting - released;
  // Lasting points that came after a claim are hidden from it, or it would swap them for points that have expired.
  // Those include what a later spend gives back, and pending points that mature after it.
  for (const one of claims) {
    const { seq, time, spare } = one.claim;
    one.hidden = before - spare + (bySpend >= seq || usableAt > time ? moved : 0);
  }

  for (const { claim, earn } of claims) drawOnOwnLots(account, claim, earn);
  // What is still owed now is owed to no claim: an opening balance, or a take-back too old to be remembered.
  account.repayDebt(time);
  for (const { claim, hidden } of claims) drawOnTheRest(account, claim, Math.max(hidden, 0), notYet);
  for (const { claim, hidden } of claims) claim.spare = account.lasting - hidden;

  for (const [index, takeBack] of takeBacks.entries())
    if (changed.includes(takeBack.seq) || JSON.stringify(takeBack) !== JSON.stringify(stored[index]))
      set.putTakeBack(takeBack);
}

/** Puts the claims back as they were, so that nothing of a state in between stays with them, and settles them anew. */
export function restoreClaims(set: WorkingSet, account: Account, before: TakeBack[], time: number): void {
  const hold = ({ claims }: TakeBack, sign: 1 | -1): void => {
    for (const { own, others, lasting } of claims) {
      account.putBack(
        [...own, ...others].map(([seq, expiresAt, points]) => [seq, expiresAt, -sign * points]),
      );
      account.lasting -= sign * lasting;
    }
  };
  const now = new Map(set.knownTakeBacks(account.userId).map((takeBack) => [takeBack.seq, takeBack]));
  for (const takeBack of before.filter((old) => now.get(old.seq) !== old)) {
    hold(now.get(takeBack.seq) as TakeBack, -1);
    hold(takeBack, 1);
    set.putTakeBack(takeBack);
  }
  settle(set, account, time);
}

function owedBy({ due, pending }: Claim): Claim["due"] {
  return pending ? due.map(([expiresAt, points], share) => [expiresAt, points - (pending[share] ?? 0)]) : due;
}

/** Even if they have expired: the user then has nothing to give back, having had nothing from them. */
function drawOnOwnLots(account: Account, claim: Claim, earn: number): void {
  claim.own = owedBy(claim).flatMap(([expiresAt, points]) =>
    expiresAt === null || points === 0 ? [] : account.draw(points, [account.lot(earn, expiresAt)]),
  );
}

function drawOnTheRest(account: Account, claim: Claim, hidden: number, notYet: number): void {
  const dueOf = (due: Claim["due"]): number => due.reduce((sum, [, points]) => sum + points, 0);
  let left = dueOf(owedBy(claim)) - pointsIn(claim.own);
  claim.others = [];
  const hadLasting = claim.lasting;
  claim.lasting = 0;
  if (left === 0) return;

  const takeLasting = (most: number): void => {
    const points = Math.max(Math.min(left, most), 0);
    account.lasting -= points;
    claim.lasting += points;
    left -= points;
  };
  const takeFrom = (lots: WorkingLot[]): void => {
    const draws = account.draw(left, lots);
    claim.others.push(...draws);
    left -= pointsIn(draws);
  };
  const valid = account.validAt(claim.time);
  const arrived = valid.filter((lot) => lot.seq < claim.seq);

  // The earn's own lasting points; what the user had at the time, soonest first; what came later, in the order
  // in which it came; and then debt.
  takeLasting(
    Math.min(dueOf(owedBy(claim).filter(([expiresAt]) => expiresAt === null)), account.lasting - hidden),
  );
  takeFrom(arrived.filter((lot) => wasEarnedBy(lot, claim.time)));
  takeLasting(account.lasting - hidden);
  takeFrom(arrived);
  const byArrival = valid.toSorted((a, b) => a.seq - b.seq);
  takeFrom(byArrival.filter((lot) => lot.seq <= (claim.ranOutAt ?? Infinity)));
  takeLasting(Math.min(hadLasting - claim.lasting, account.lasting - notYet));
  takeFrom(byArrival);
  // The entry that is being decided may bring a lot too.
  if (left > 0) claim.ranOutAt = account.seq + 1;
  takeLasting(left);
}
