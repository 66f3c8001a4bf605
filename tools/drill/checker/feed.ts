import { CLOCK_SLACK_MS, type ReceivedChange } from "./evidence.js";
import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

/** Every entry is published at least once, and every message says exactly what its entry does. */
export function checkFeed(entries: Entry[], changes: ReceivedChange[]): Problem[] {
  const firstOf = new Map<string, number>();
  for (const [index, { userId }] of entries.entries()) if (!firstOf.has(userId)) firstOf.set(userId, index);
  const isPublished = new Uint8Array(entries.length);
  const problems: Problem[] = [];

  for (const change of changes) {
    const published = (): string => `the feed published ${JSON.stringify(change)}`;
    // An account's entries are numbered from 1 without a gap, which is checked elsewhere.
    const index = (firstOf.get(change.userId) ?? Number.NaN) + change.seq - 1;
    const entry = entries[index];
    if (!entry || entry.userId !== change.userId) {
      problems.push({ kind: "unpromised", detail: `${published()}, which has no entry` });
      continue;
    }
    isPublished[index] = 1;
    const { userId, seq, type, point, balanceAfter: balance, reqId, orderNo } = entry;
    const right = { routingKey: `entry.${type}`, userId, seq, type, point, balance, reqId, orderNo };
    if (Object.entries(right).some(([name, value]) => change[name as keyof typeof right] !== value))
      problems.push({ kind: "wrong", detail: `${published()} for ${JSON.stringify(entry)}` });
    // The checks for anything early go by `entry.time`, which a process with a wrong clock would forge to match.
    if (entry.time > change.receivedAt + CLOCK_SLACK_MS)
      problems.push({ kind: "wrong", detail: `${JSON.stringify(entry)} is dated after it was published` });
  }
  for (const [index, entry] of entries.entries())
    if (!isPublished[index])
      problems.push({ kind: "lost", detail: `the feed never published ${JSON.stringify(entry)}` });
  return problems;
}
