// The credits of an entry: an ADD has one, and an earn has one for each award.
import { creditOf, type Movement, NEVER, usableFrom } from "@points-ledger/balance";
import type { Account } from "./account.js";
import type { Entry } from "./facts.js";
import type { Reading } from "./needs.js";

/** An award of a rule, or all of an entry that no rule decided. */
export interface Share {
  rule?: string;
  points: number;
  expiresAt?: number;
  usableAt?: number;
}

export function sharesOf({ point, createTime, detail }: Entry): Share[] {
  // An older system's points are in the opening balance, so its order's refund is a credit below zero beside that.
  if (detail?.imported !== undefined) return [{ points: detail.imported, usableAt: createTime }];
  return detail?.awards ?? [{ points: point, expiresAt: detail?.expiresAt }];
}

/** What an entry changes of the balance, and of the pending points. */
export interface Change {
  point: number;
  pending: number;
}

/**
 * Gives the points of the account's next entry. Those that have a `usableAt` are pending even if that time has passed,
 * and then mature at once, with an entry of their own.
 */
export function credit(account: Account, time: number, shares: Share[]): Reading<Change> {
  return changeCredits(account, account.seq + 1, time, shares, () => true);
}

/**
 * Makes the credits of entry `seq` larger by these shares, or smaller. `isPending` says which of those that wait are so still.
 * With `later`, it adds the movements to that list, and the caller makes them.
 */
export function* changeCredits(
  account: Account,
  seq: number,
  time: number,
  shares: Share[],
  isPending: (usableAt: number) => boolean,
  later?: Movement[],
): Reading<Change> {
  const movements = later ?? [];
  let [point, pending] = [0, 0];
  for (const { points, expiresAt = NEVER, usableAt } of shares) {
    if (points === 0) continue;
    if (usableAt !== undefined && isPending(usableAt)) {
      yield* account.withhold([usableAt, seq, expiresAt, points]);
      pending += points;
    } else {
      movements.push(creditOf(usableFrom(time, usableAt), expiresAt, seq, points));
      point += points;
    }
  }
  if (!later) yield* account.points.move(movements);
  return { point, pending };
}

/** Asks ahead for the pages that a share's dates are on. */
export function hintAt({ points, withheld }: Account, { expiresAt, usableAt }: Omit<Share, "points">): void {
  if (expiresAt !== undefined) points.expiries.hint([expiresAt]);
  if (usableAt !== undefined && usableAt > points.asOf) withheld.hint([usableAt, 0, 0], 1);
}
