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
  /** Points that go back into the account, or out of it, while no claim holds any. */
  moving?: Moving;
  /** The lasting points that have matured since a late event happened. */
  matured?: { points: number; since: "credit" | "refund" };
}

export interface Moving {
  /** The spend, the hold or the pending earn whose points they are. */
  seq: number;
  /** For pending points, when they mature. */
  usableAt?: number;
  move(): void;
}

/** A claim as it is being settled. */
interface Settling {
  claim: Claim;
  earn: number;
  /** The lasting points that came after it, less those that have been spent since. */
  gained: number;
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
  { changed = [], moving, matured }: Occasion = {},
): void {
  const stored = set
    .knownTakeBacks(account.userId)
    .slice(0, MOST_TAKE_BACKS)
    .filter(({ seq, claims }) => changed.includes(seq) || claims.some(canMove));
  const takeBacks = stored.map((takeBack) => ({
    ...takeBack,
    claims: takeBack.claims.map((claim) => ({ ...claim })),
  }));
  const claims: Settling[] = [];
  for (const { seq: earn, claims: ofEarn } of takeBacks)
    for (const claim of ofEarn)
      if ((changed.includes(earn) && claim.seq > (moving?.seq ?? 0)) || canMove(claim))
        claims.push({ claim, earn, gained: 0 });
  claims.sort((a, b) => inTimeOrder(a.claim, b.claim));

  const before = account.lasting;
  for (const { claim } of claims) {
    account.putBack([...claim.own, ...claim.others]);
    account.lasting += claim.lasting;
  }
  const released = account.lasting;
  moving?.move();
  const moved = account.lasting - released;
  for (const one of claims) {
    const { claim } = one;
    one.gained = before - claim.spare;
    if (!moving || !cameAfter(moving, claim)) continue;
    one.gained += moved;
    // The spend that took what it missed has been undone.
    if (claim.missed && moving.usableAt === undefined && moving.seq <= claim.missed.at)
      claim.missed = { ...claim.missed, points: claim.missed.points - moved };
  }

  for (const { claim, earn } of claims) drawOnOwnLots(account, claim, earn);
  // What is still owed now is owed to no claim: an opening balance, or a take-back too old to be remembered.
  account.repayDebt(time);
  for (const { claim, gained } of claims) {
    // Lasting points that came after a claim are hidden from it, or it would swap them for points that may have expired.
    const tooNew = matured?.since === "refund" && claim.time <= time ? Math.min(matured.points, before) : 0;
    const hidden = Math.max(gained + Math.max(claim.missed?.points ?? 0, 0), tooNew, 0);
    const wantedMore = drawOnTheRest(
      account,
      claim,
      hidden,
      matured?.since === "credit" ? matured.points : 0,
    );
    claim.missed =
      wantedMore && hidden > gained
        ? { at: claim.missed?.at ?? account.seq, points: hidden - gained }
        : undefined;
  }
  for (const { claim, gained } of claims) claim.spare = account.lasting - gained;

  for (const [index, takeBack] of takeBacks.entries())
    if (changed.includes(takeBack.seq) || JSON.stringify(takeBack) !== JSON.stringify(stored[index]))
      set.putTakeBack(takeBack);
}

function cameAfter({ seq, usableAt }: Moving, claim: Claim): boolean {
  return usableAt === undefined ? seq >= claim.seq : usableAt > claim.time;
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

/**
 * Returns whether it would have taken more lasting points, had it seen any. `notYet` of them matured after the credit
 * that is being decided, which was therefore there first to repay a debt.
 */
function drawOnTheRest(account: Account, claim: Claim, hidden: number, notYet: number): boolean {
  const dueOf = (due: Claim["due"]): number => due.reduce((sum, [, points]) => sum + points, 0);
  let left = dueOf(owedBy(claim)) - pointsIn(claim.own);
  claim.others = [];
  const hadLasting = claim.lasting;
  claim.lasting = 0;
  if (left === 0) return false;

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
  const ownLasting = dueOf(owedBy(claim).filter(([expiresAt]) => expiresAt === null));
  takeLasting(Math.min(ownLasting, account.lasting - hidden));
  takeFrom(arrived.filter((lot) => wasEarnedBy(lot, claim.time)));
  takeLasting(account.lasting - hidden);
  const wantedMore = left > 0 || claim.lasting < ownLasting;
  takeFrom(arrived);
  const byArrival = valid.toSorted((a, b) => a.seq - b.seq);
  takeFrom(byArrival.filter((lot) => lot.seq <= (claim.ranOutAt ?? Infinity)));
  const repaid = Math.min(hadLasting - claim.lasting, account.lasting - notYet);
  // No lasting credit repaid it ahead of the lots that it takes now.
  if (left > 0 && repaid <= 0) claim.ranOutAt = undefined;
  takeLasting(repaid);
  takeFrom(byArrival);
  // The entry that is being decided may bring a lot too.
  if (left > 0) claim.ranOutAt = account.seq + 1;
  takeLasting(left);
  return wantedMore;
}
