import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

/** Every entry is published at least once, and every message says exactly what its entry does. */
export function checkFeed(entries: Entry[], changes: string[]): Problem[] {
  const firstOf = new Map<string, number>();
  for (const [index, { userId }] of entries.entries()) if (!firstOf.has(userId)) firstOf.set(userId, index);
  const published = new Uint8Array(entries.length);
  const problems: Problem[] = [];

  for (const change of changes) {
    const gap = change.indexOf(" ");
    const body = JSON.parse(change.slice(gap));
    // An account's entries are numbered from 1 without a gap, which is checked elsewhere.
    const index = (firstOf.get(body.userId) ?? Number.NaN) + body.seq - 1;
    const entry = entries[index];
    if (!entry || entry.userId !== body.userId) {
      problems.push({ kind: "unpromised", detail: `the feed published ${change}, which has no entry` });
      continue;
    }
    published[index] = 1;
    const { userId, seq, type, point, balanceAfter: balance, reqId, orderNo } = entry;
    const right = Object.entries({ userId, seq, type, point, balance, reqId, orderNo });
    if (change.slice(0, gap) !== `entry.${type}` || right.some(([name, value]) => body[name] !== value))
      problems.push({ kind: "wrong", detail: `the feed published ${change} for ${JSON.stringify(entry)}` });
  }
  for (const [index, entry] of entries.entries())
    if (!published[index])
      problems.push({ kind: "lost", detail: `the feed never published ${JSON.stringify(entry)}` });
  return problems;
}
