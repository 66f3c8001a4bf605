// Counts what each rule has given and how many earns stand, whatever the rules say: a rule may be given a limit later.

import { EARNING_TYPES } from "@points-ledger/events";
import Big from "big.js";
import type { Account } from "./account.js";
import type { Counts, Entry, Refunded } from "./facts.js";
import { amountOf, type Share, sharesOf, total } from "./refunds/kept.js";
import type { Circumstances } from "./turn.js";
import type { WorkingSet } from "./working-set.js";

interface Counting {
  set: WorkingSet;
  account: Account;
  circumstances: Circumstances;
}

/** `time` is that of the earn, also when it is being refunded. */
export function askForTallies({ set, account, circumstances }: Counting, time: number): void {
  set.tallies.askForDay(account.userId, circumstances.calendar.localTime(time).day);
}

/** For each entry of an earning type. One that an older system has paid has no awards. */
export function countEarn(
  turn: Counting & { event: { type: string } },
  time: number,
  awards: Share[] = [],
): void {
  count(turn, time, awards, turn.event.type, 1);
}

/** `taken` is what a refund takes back of each share. `before` and `after` are the totals of the entry's refunds. */
export function countRefund(
  turn: Counting,
  earn: Entry,
  taken: Share[],
  before: Refunded,
  after: Refunded,
): void {
  if (!isEarning(earn)) return;
  const awards = taken.map(({ rule, points }) => ({ rule, points: -points }));
  count(turn, earn.eventTime, awards, earn.type, stands(earn, before) && !stands(earn, after) ? -1 : 0);
}

export function isEarning({ type }: Pick<Entry, "type">): boolean {
  return (EARNING_TYPES as readonly string[]).includes(type);
}

/** An earn stands until its refunds have named all of it: with `all`, by its amount, or by its points. */
export function stands(earn: Entry, { amount, points, allAt }: Refunded): boolean {
  if (allAt !== undefined) return false;
  if (points > 0 && points >= total(sharesOf(earn).map((share) => share.points))) return false;
  return Number(amount) === 0 || new Big(amount).round(6).lt(amountOf(earn) ?? 0);
}

export function countOf(counts: [string, number][], name: string): number {
  return counts.find((pair) => pair[0] === name)?.[1] ?? 0;
}

function count(
  { set, account, circumstances }: Counting,
  time: number,
  awards: Share[],
  type: string,
  earns: number,
): void {
  const { userId, marks } = account;
  const { day } = circumstances.calendar.localTime(time);
  const before = set.tallies.ofDay(userId, day);
  const { awarded, standing } = counted(before, awards, type, earns);
  if (awarded === before.awarded && standing === before.standing) return;
  set.tallies.put({ userId, day, awarded, standing });
  if (marks?.totals) account.mark({ totals: counted(marks.totals, awards, type, earns) });
  for (const { rule, points } of awards) if (rule) set.tallies.addToRule(rule, points);
}

function counted({ awarded, standing }: Counts, awards: Share[], type: string, earns: number): Counts {
  for (const { rule, points } of awards) if (rule) awarded = plus(awarded, rule, points);
  return { awarded, standing: plus(standing, type, earns) };
}

/** A day's count may go below zero, if `TIME_ZONE` has changed since the earn. The sum over all days stays right. */
function plus(counts: [string, number][], name: string, more: number): [string, number][] {
  if (more === 0) return counts;
  const place = counts.findIndex((pair) => pair[0] === name);
  return counts.toSpliced(place < 0 ? counts.length : place, 1, [name, (counts[place]?.[1] ?? 0) + more]);
}
