// The three sentences of docs/concepts.md, worked out the slow way.

export interface Credit {
  points: number;
  usableFrom: number;
  /** Infinity for points that last. */
  expiresAt: number;
}

export interface Debit {
  points: number;
  time: number;
}

export interface Left {
  balance: number;
  /** Soonest first, and each date once. */
  expiries: [expiresAt: number, points: number][];
}

/** All of them are in the past, and are as small as their refunds have made them. */
export function whatIsLeft(credits: Credit[], debits: Debit[], now: number): Left {
  const lots = credits
    .map((credit) => ({ ...credit }))
    .sort((a, b) => Math.sign(a.expiresAt - b.expiresAt) || 0);
  const moments = new Set([
    ...credits.map(({ usableFrom }) => usableFrom),
    ...debits.map(({ time }) => time),
  ]);
  let owed = 0;
  for (const moment of [...moments].sort((a, b) => a - b)) {
    for (const { time, points } of debits) if (time === moment) owed += points;
    for (const lot of lots) {
      if (moment < lot.usableFrom || moment >= lot.expiresAt) continue;
      const paid = Math.min(owed, lot.points);
      lot.points -= paid;
      owed -= paid;
    }
  }

  let balance = 0 - owed;
  const byDate = new Map<number, number>();
  for (const { points, expiresAt } of lots) {
    if (expiresAt <= now || points === 0) continue;
    balance += points;
    if (expiresAt !== Infinity) byDate.set(expiresAt, (byDate.get(expiresAt) ?? 0) + points);
  }
  return { balance, expiries: [...byDate] };
}
