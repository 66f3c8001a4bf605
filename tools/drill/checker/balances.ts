import type { Tables } from "./tables.js";
import type { Problem } from "./verdict.js";

/** Each entry follows from the one before it, and the last gives the account's balance. */
export function checkBalances({ entries, balances }: Tables): Problem[] {
  const wrong: string[] = [];
  const sums = new Map<string, number>();
  // A late spend is preceded by the expiries that it undoes, and may leave a debt that is no deeper than before those.
  let floor = 0;
  for (const [index, { userId, seq, type, point, balanceAfter }] of entries.entries()) {
    const previous = entries[index - 1];
    const before = previous?.userId === userId ? previous : { seq: 0, balanceAfter: 0 };
    if (seq !== before.seq + 1 || balanceAfter !== before.balanceAfter + point)
      wrong.push(`entry ${seq} of ${userId} does not follow from entry ${before.seq}`);
    if (before !== previous) floor = 0;
    if (type === "DEDUCT" && balanceAfter < floor) wrong.push(`entry ${seq} of ${userId} spends into debt`);
    if (type !== "EXPIRE" || point < 0) floor = Math.min(balanceAfter, 0);
    sums.set(userId, (sums.get(userId) ?? 0) + point);
  }
  for (const userId of new Set([...sums.keys(), ...balances.keys()])) {
    const [sum, balance] = [sums.get(userId) ?? 0, balances.get(userId)];
    if (sum !== balance) wrong.push(`the entries of ${userId} sum to ${sum}, and the balance is ${balance}`);
  }
  return wrong.map((detail) => ({ kind: "wrong", detail }));
}
