import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

/** A process learns PostgreSQL's time by asking, which on a busy machine takes a while. */
const CLOCK_SLACK_MS = 2_000;

/** Every entry is published at least once, and every message says exactly what its entry does. */
export function checkFeed(entries: Entry[], changes: string[]): Problem[] {
  const firstOf = new Map<string, number>();
  for (const [index, { userId }] of entries.entries()) if (!firstOf.has(userId)) firstOf.set(userId, index);
  const published = new Uint8Array(entries.length);
  const problems: Problem[] = [];

  for (const change of changes) {
    const [routingKey, receivedAt] = change.split(" ", 2);
    const body = JSON.parse(change.slice(change.indexOf("{")));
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
    if (routingKey !== `entry.${type}` || right.some(([name, value]) => body[name] !== value))
      problems.push({ kind: "wrong", detail: `the feed published ${change} for ${JSON.stringify(entry)}` });
    // The checks for anything early go by `entry.time`, which a process with a wrong clock would forge to match.
    if (entry.time > Number(receivedAt) + CLOCK_SLACK_MS)
      problems.push({ kind: "wrong", detail: `${JSON.stringify(entry)} is dated after it was published` });
  }
  for (const [index, entry] of entries.entries())
    if (!published[index])
      problems.push({ kind: "lost", detail: `the feed never published ${JSON.stringify(entry)}` });
  return problems;
}
