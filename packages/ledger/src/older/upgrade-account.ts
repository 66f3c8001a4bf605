// One account of 0.2 becomes one of today's, with the same balance and the same expiry dates.
import { type Credit, creditOf, DEBIT, debitOf, END, type Movement, NEVER } from "@points-ledger/balance";
import type { Calendar } from "@points-ledger/rules";
import type { Account } from "../decide/account.js";
import type { Marks } from "../decide/account-state.js";
import type { Counted } from "../decide/counted.js";
import type { Entry } from "../decide/facts.js";
import type { Reading } from "../decide/needs.js";
import { importedName, isRuleName } from "../decide/tallies.js";
import type { WorkingSet } from "../decide/working-set.js";

/** What 0.2's tables say of an account, besides its entries. */
export interface Account02 {
  userId: string;
  balance: number;
  seq: number;
  marks: Marks | null;
  /** Its points that expire, by date, soonest first. */
  lots: [expiresAt: number, points: number][] | null;
  /** Its open holds and pending points. */
  withheld: [seq: number, until: number, points: number][] | null;
  tallies: [day: number, rule: string, points: number][] | null;
}

/**
 * Credits, some below zero, that take an account from what the rule leaves of its entries to what 0.2 had left. Only an
 * account whose refunds, holds or late events were tangled with its spends has any. It is stored.
 */
export type UpgradeDifference = Credit[];

/** In place of an entry's `seq`. */
const OF_NO_ENTRY = 2 ** 40;

/** `account` is empty. */
export function* upgradeAccount(
  set: WorkingSet,
  account: Account,
  old: Account02,
  entries: Entry[],
  counted: Counted,
  { calendar, now }: { calendar: Calendar; now: number },
): Reading<UpgradeDifference> {
  const { points } = account;
  const movements = yield* withholdWhatIsOpen(account, old, counted);
  // 0.2 had written off all that expired by its latest credit or debit. The next two milliseconds are the difference's.
  const latest = [
    ...movements.map(([time]) => time),
    ...entries.flatMap((it) => (it.type === "EXPIRE" ? it.eventTime : [])),
  ];
  const time = latest.reduce((a, b) => Math.max(a, b), 0);
  points.asOf = time + 2;
  yield* points.move(movements.sort((a, b) => points.journal.compare(a, b)));

  const difference = yield* differenceOf(account, old, time);
  yield* points.move(difference.map((it) => creditOf(it.usableAt, it.expiresAt, OF_NO_ENTRY, it.points)));
  // Only if 0.2 was stopped in the middle of writing off very many lots is anything overdue.
  points.writeOffs = new Map(old.lots?.filter(([expiresAt]) => expiresAt <= points.asOf));
  account.balance = old.balance;
  account.enterWriteOffs(now);
  if (account.balance !== points.balance) throw damaged(old);

  const { nextDue, orderRefundedAt, earlyEvents } = old.marks ?? {};
  if (nextDue || orderRefundedAt || earlyEvents) account.mark({ nextDue, orderRefundedAt, earlyEvents });
  yield* countTallies(set, account, old, entries, counted, calendar);
  yield* account.findDueTime();
  return difference;
}

/** Gives the credits and debits that are not pending. */
function* withholdWhatIsOpen(
  account: Account,
  old: Account02,
  { credits, debits }: Counted,
): Reading<Movement[]> {
  const open = new Set(old.withheld?.map(([seq, until]) => `${seq} ${until}`));
  const movements: Movement[] = [];
  for (const { seq, usableAt, expiresAt, points } of credits) {
    // An award of nothing was never pending, and its `usableAt` may lie ahead.
    if (points === 0) continue;
    if (open.size === 0 || !open.has(`${seq} ${usableAt}`))
      movements.push(creditOf(usableAt, expiresAt, seq, points));
    else {
      yield* account.withhold([usableAt, seq, expiresAt, points]);
      account.pending += points;
    }
  }
  for (const { seq, time, points, heldUntil } of debits) {
    movements.push(debitOf(time, points));
    if (heldUntil === undefined) continue;
    yield* account.withhold([heldUntil, seq, DEBIT, points]);
    account.held += points;
  }
  const withheld = (old.withheld ?? []).reduce((sum, [, , points]) => sum + points, 0);
  if (account.held + account.pending !== withheld) throw damaged(old);
  return movements;
}

/** Lasting points are given first and taken last, so that the dated ones meet no debt. */
function* differenceOf(
  { points }: Account,
  { balance, lots }: Account02,
  time: number,
): Reading<UpgradeDifference> {
  const byDate = new Map(lots?.filter(([expiresAt]) => expiresAt > points.asOf));
  for (const [date, left] of yield* points.expiries.between([points.asOf + 1], END))
    byDate.set(date, (byDate.get(date) ?? 0) - left);
  const lasting = (lots ?? []).reduce((rest, [, points]) => rest - points, balance) - points.lasting;
  return [
    ...[...byDate].map(([expiresAt, points]) => ({ points, expiresAt, usableAt: time + 1 })),
    { points: lasting, expiresAt: NEVER, usableAt: lasting > 0 ? time : time + 2 },
  ].filter(({ points }) => points !== 0);
}

/** The days are 0.2's own, since they went by the time zone of their day. The totals are what the entries say. */
function* countTallies(
  set: WorkingSet,
  { tallies }: Account,
  old: Account02,
  entries: Entry[],
  counted: Counted,
  calendar: Calendar,
): Reading<void> {
  for (const [day, rule, points] of old.tallies ?? []) yield* tallies.add(rule, day, points);
  for (const { seq, points } of counted.credits) {
    const { type, terms, eventTime, detail } = entries[seq - 1] as Entry;
    if (type !== "ACTION" || detail?.imported === undefined) continue;
    const day = calendar.localTime(eventTime).dayNumber;
    yield* tallies.add(importedName(JSON.parse(terms).action), day, detail.imported + points);
  }
  for (const [name, total] of counted.tallies) {
    const rest = total - tallies.total(name);
    if (rest === 0) continue;
    if (!isRuleName(name)) tallies.addToTotal(name, rest);
    else {
      yield* tallies.add(name, 0, rest);
      set.ruleTotals.add(name, rest);
    }
  }
}

function damaged({ userId }: Account02): Error {
  return new Error(
    `the account of user ${userId} does not agree with its entries, so nothing was upgraded: see what 0.2's \`points verify\` says`,
  );
}
