// What the passing of time does to an account: points expire, pending points mature, and holds run out.
import { creditOf, DEBIT, START } from "@points-ledger/balance";
import type { Account, Withheld } from "./account.js";
import { enterRelease } from "./holds.js";
import type { Reading } from "./needs.js";
import type { WorkingSet } from "./working-set.js";

/** Writes the entries that are due by `now`, in order of time. False if it stopped after `most` of them. */
export function* catchUp(set: WorkingSet, account: Account, now: number, most = Infinity): Reading<boolean> {
  const { points } = account;
  for (let written = 0; ; written++) {
    const { expiry, withheld } = yield* account.findDueTime();
    if (account.dueAt > Math.max(now, points.asOf)) break;
    if (written >= most) return false;
    if (expiry?.[0] === account.dueAt) {
      points.expire(expiry);
      account.enterWriteOffs(now);
    } else yield* bringBack(set, account, withheld as Withheld, now);
  }
  points.asOf = Math.max(points.asOf, now);
  return true;
}

/** Asks for the entries whose withheld points are due back, so that `catchUp` need not pause for each. */
export function* askForDue(set: WorkingSet, account: Account, now: number, most: number): Reading<void> {
  const { userId } = account;
  for (const [, seq] of yield* account.withheld.between(START, [now + 1, 0, 0], most))
    set.needs.ask("entry", { userId, seq });
}

function* bringBack(set: WorkingSet, account: Account, due: Withheld, now: number): Reading<void> {
  const [time, seq, expiresAt] = due;
  account.points.asOf = Math.max(account.points.asOf, time);
  const origin = yield* set.entryAt(account, seq);
  if (expiresAt === DEBIT) {
    yield* enterRelease(account, origin, { eventTime: time, detail: { lapsed: true } }, now);
    return;
  }
  // An earn's awards that wait equally long make one entry, whenever they expire.
  let point = 0;
  for (const [, , expiresAt, points] of yield* account.withheld.between(due, [time, seq, DEBIT])) {
    yield* account.withhold([time, seq, expiresAt, -points]);
    yield* account.points.move([creditOf(time, expiresAt, seq, points)]);
    point += points;
  }
  const own = { reqId: null, terms: "{}", eventTime: time, orderNo: origin.orderNo };
  account.enter(
    { ...own, type: "MATURE", point, pending: -point, detail: { of: origin.reqId as string } },
    now,
  );
}
