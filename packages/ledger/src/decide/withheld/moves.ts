// Moving withheld points, those of a hold or an earn's pending ones, out of the account and back. No entries are written here.
// They come back by themselves at a deadline, and an event from before the deadline may arrive after that.
import { type Account, drawsBetween, pointsIn } from "../account.js";
import type { Draw, Withheld } from "../facts.js";
import type { Reaches } from "../reach.js";
import { type Moving, needsOfSettling, restoreClaims, settle } from "../refunds/settle.js";
import type { Planning } from "../types/index.js";
import type { WorkingSet } from "../working-set.js";

/** Some points: those that belong to lots, and how many there are in all. */
export interface Points {
  points: number;
  draws: Draw[];
}

export function needsOfMoving(
  set: WorkingSet,
  account: Account,
  reaches: Reaches,
  moved: { draws?: Draw[] }[],
  time: number,
): Planning {
  const earns = moved.flatMap(({ draws = [] }) => draws.map(([seq]) => ({ userId: account.userId, seq })));
  for (const earn of earns) set.needs.ask("lotsOfEntry", earn);
  return needsOfSettling(set, account, reaches, time, earns);
}

export function free(set: WorkingSet, account: Account, row: Withheld, some: Points, time: number): void {
  settle(set, account, time, { moving: movingOf(row, () => putBack(account, some)) });
}

/** Takes some of a row's points out again after its deadline, as far as they are still there. */
export function takeAgain(
  set: WorkingSet,
  account: Account,
  row: Withheld,
  some: Points,
  time: number,
): Points {
  const taken: Points = { points: 0, draws: [] };
  settle(set, account, time, {
    changed: some.draws.map(([seq]) => seq),
    moving: movingOf(row, () => {
      taken.draws = some.draws.flatMap(([seq, expiresAt, points]) =>
        account.draw(points, [account.lot(seq, expiresAt)]),
      );
      const lasting = Math.min(lastingIn(some), Math.max(account.lasting, 0));
      account.lasting -= lasting;
      taken.points = pointsIn(taken.draws) + lasting;
    }),
  });
  return taken;
}

/**
 * Lets a debit find the account as it was at `time`, without the points that deadlines have freed since. One that had
 * too few then may use those after all, as it may a later credit.
 */
export function asItWas(
  set: WorkingSet,
  account: Account,
  time: number,
  debit: () => Points | undefined,
): Points | undefined {
  const lapsed = lapsedSince(set, account, time);
  if (lapsed.length === 0) return debit();
  const claims = set.knownTakeBacks(account.userId);
  const taken = lapsed.reverse().map((row) => takeAgain(set, account, row, row, time));
  const result = debit();
  for (const some of taken) putBack(account, some);
  restoreClaims(set, account, claims, time);
  return result ?? debit();
}

/** The lasting points that were still pending at `time`, and have matured since. */
export function maturedSince(set: WorkingSet, account: Account, time: number): number {
  return lapsedSince(set, account, time).reduce(
    (sum, row) => sum + (row.kind === "pending" ? lastingIn(row) : 0),
    0,
  );
}

/** The first so many of some points, soonest to expire first, and the rest. */
export function split({ points, draws }: Points, first: number): [Points, Points] {
  return [
    { points: first, draws: drawsBetween(draws, 0, first) },
    { points: points - first, draws: drawsBetween(draws, first, points) },
  ];
}

export function lastingIn({ points, draws }: Points): number {
  return points - pointsIn(draws);
}

function lapsedSince(set: WorkingSet, account: Account, time: number): Withheld[] {
  return (account.marks?.lapsedUntil ?? 0) > time ? set.lapsedSince(account, time) : [];
}

export function putBack(account: Account, some: Points): void {
  account.putBack(some.draws);
  account.lasting += lastingIn(some);
}

function movingOf({ kind, seq, until }: Withheld, move: () => void): Moving {
  return { seq, usableAt: kind === "pending" ? until : undefined, move };
}
