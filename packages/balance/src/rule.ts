// The rule for balances, as docs/concepts.md states it. This plain function is the specification: `points verify` and
// the property tests hold `Points`, which does the same work a step at a time, to what it says.

/** The expiry of points that last. It is the latest time that a `Date` can hold. */
export const NEVER = 8_640_000_000_000_000;

/** Times are epoch milliseconds. */
export interface Credit {
  /**
   * Less what refunds have taken back. It is below zero only for the refund of an order that an older system paid, and in
   * what an upgrade carried over. It then takes the other points of its date, and what those lack is a debit.
   */
  points: number;
  usableAt: number;
  expiresAt: number;
}

export interface Debit {
  /** Less what refunds have returned. For a hold that has ended, what was captured. */
  points: number;
  time: number;
  /** For a hold that no event has ended: its deadline, from which it counts as nothing. */
  heldUntil?: number;
}

export interface Left {
  /** Below zero, it is a debt. */
  balance: number;
  held: number;
  pending: number;
  /** The part of the balance that will expire, soonest first. */
  expiries: [expiresAt: number, points: number][];
}

export function whatIsLeft(credits: Credit[], debits: Debit[], now: number): Left {
  const standing = debits.filter(({ heldUntil = Infinity }) => heldUntil > now);
  // At equal times credits come first: the soonest to expire, and of those the largest.
  const inOrder = [
    ...credits
      .filter(({ usableAt }) => usableAt <= now)
      .map(({ points, usableAt, expiresAt }) => ({ points, time: usableAt, expiresAt, isDebit: false })),
    ...standing.map(({ points, time }) => ({ points, time, expiresAt: NEVER, isDebit: true })),
  ].sort(
    (a, b) => a.time - b.time || +a.isDebit - +b.isDebit || a.expiresAt - b.expiresAt || b.points - a.points,
  );

  let debt = 0;
  /** Soonest to expire first, and each date once. */
  const usable: { expiresAt: number; points: number }[] = [];
  for (const { points, time, expiresAt, isDebit } of inOrder) {
    if (isDebit) debt += points;
    else {
      const place = usable.findLastIndex((other) => other.expiresAt < expiresAt) + 1;
      const sum = points + (usable[place]?.expiresAt === expiresAt ? pointsIn(usable.splice(place, 1)) : 0);
      usable.splice(place, 0, { expiresAt, points: Math.max(sum, 0) });
      debt += Math.max(-sum, 0);
    }
    // A debit is a debt that is repaid at once, as far as there are points. What has expired is gone.
    for (let soonest = usable[0]; soonest; soonest = usable[0]) {
      if (soonest.expiresAt > time) {
        const taken = Math.min(debt, soonest.points);
        debt -= taken;
        soonest.points -= taken;
        if (soonest.points > 0) break;
      }
      usable.shift();
    }
  }

  const left = usable.filter(({ expiresAt, points }) => expiresAt > now && points > 0);
  return {
    balance: pointsIn(left) - debt,
    held: pointsIn(standing.filter(({ heldUntil }) => heldUntil !== undefined)),
    pending: pointsIn(credits.filter(({ usableAt }) => usableAt > now)),
    expiries: left.filter(({ expiresAt }) => expiresAt < NEVER).map((it) => [it.expiresAt, it.points]),
  };
}

/** Many senders tell the time in whole seconds, and their debit must not seem to come before its credit. */
export function usableFrom(happenedAt: number, usableAt?: number): number {
  return usableAt ?? happenedAt - (happenedAt % 1000);
}

export function pointsIn(some: readonly { points: number }[]): number {
  return some.reduce((sum, { points }) => sum + points, 0);
}
