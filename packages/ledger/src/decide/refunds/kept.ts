// How much of its target a refund leaves. For an earn, each list here has one number for each of its shares.

import { NEVER, pointsIn } from "@points-ledger/balance";
import { rounded } from "@points-ledger/events";
import type { Calendar, Rule, Rules } from "@points-ledger/rules";
import { awardsFor, occasionOf, type Room, roomUnder, shareOf } from "@points-ledger/rules";
import Big from "big.js";
import { type Share, sharesOf } from "../credit.js";
import type { Entry, Part, Refunded } from "../facts.js";

export const NOTHING: Refunded = { amount: "0", points: 0 };

/** Rounds up, so that a proportion which should come to a whole number of points is not a hair short of it. */
const Generous = Big();
Generous.RM = Big.roundUp;

/** How many points an earn gave or a spend took, counting those that were pending or held. */
export function wholeOf({ point, held, pending, detail }: Entry): number {
  return detail?.imported ?? Math.abs(point + (held ?? 0) + (pending ?? 0));
}

export function amountOf({ terms }: Entry): string | undefined {
  const { amount } = JSON.parse(terms);
  return amount === undefined ? undefined : rounded(amount);
}

/** The totals of an entry's refunds, which the latest of them has. */
export function refundedBy(refunds: Entry[]): Refunded | undefined {
  return refunds.at(-1)?.detail?.refunded;
}

/** The totals of an entry's refunds, with one more. */
export function plus(before: Refunded, { amount, point = 0, all }: Part, time: number): Refunded {
  return {
    amount: amount === undefined ? before.amount : rounded(new Big(before.amount).plus(amount)),
    points: before.points + point,
    allAt: all ? Math.min(time, before.allAt ?? time) : before.allAt,
  };
}

/** Whether its refunds have named all of it: with `all`, by its amount, or by its points. */
export function isUndone(target: Entry, { amount, points, allAt }: Refunded): boolean {
  if (allAt !== undefined || (points > 0 && points >= wholeOf(target))) return true;
  return Number(amount) > 0 && new Big(amount).round(6).gte(amountOf(target) ?? 0);
}

export function stillSpent(spend: Entry, { points, allAt }: Refunded = NOTHING): number {
  return allAt === undefined ? wholeOf(spend) - points : 0;
}

/**
 * What the user keeps of an earn after one more refund. `had` is what they kept before, `refunded` includes this refund,
 * and `rules` are those that decided the earn, if any did. `excess` is how many more points the refunds name than are there.
 */
export function keptAfter(
  earn: Entry,
  had: number[],
  part: Part,
  refunded: Refunded,
  rules: Rules | undefined,
  calendar: Calendar,
): { kept: number[]; excess: number } {
  if (refunded.allAt !== undefined) return { kept: had.map(() => 0), excess: 0 };
  const shares = sharesOf(earn);
  const [there, named] =
    Number(part.amount) > 0
      ? [keptByAmount(earn, refunded.amount, rules, calendar), refunded.points]
      : [had, part.point ?? 0];
  const kept = less(shares, there, named);
  // A refund never gives points, even under rules by which a smaller amount earns more.
  return { kept: total(kept) > total(had) ? had : kept, excess: Math.max(named - total(there), 0) };
}

/** What the amount that is left would have earned, and of no share more than it gave. */
export function keptByAmount(
  earn: Entry,
  refundedAmount: string,
  rules: Rules | undefined,
  calendar: Calendar,
): number[] {
  const shares = sharesOf(earn);
  const gave = shares.map(({ points }) => points);
  const whole = amountOf(earn) as string;
  const amount = new Big(whole).minus(refundedAmount);
  if (amount.lte(0)) return gave.map(() => 0);
  if (!rules) return less(shares, gave, shareOf(total(gave), refundedAmount, JSON.parse(earn.terms).amount));

  const occasion = occasionOf(earn);
  const { event } = occasion;
  event.kwh &&= new Generous(rounded(event.kwh)).times(amount).div(whole).toFixed();
  event.amount = amount.toFixed();
  // An entry keeps the local time only if its rules read that, and none of 0.1's does.
  if (earn.detail?.utcOffset === undefined) occasion.local = calendar.localTime(earn.eventTime);
  // What a limit cut off then stays cut off, also for a rule that gives a share of that award.
  const shareOfRule = (name: string): Share | undefined => shares.find(({ rule }) => rule === name);
  const roomOf = (rule: Rule): Room => shareOfRule(rule.name) ?? roomUnder(rule, () => 0);
  const awards = awardsFor(rules, occasion, roomOf, calendar);

  const kept = shares.map(({ rule }) => awards.find((award) => award.rule === rule)?.points ?? 0);
  // The smaller amount may fall under a rule that the whole did not. Those points stay with the dates they have.
  let extra = pointsIn(awards.filter(({ rule }) => !shareOfRule(rule)));
  for (const index of extra > 0 ? inOrderOfTaking(shares).reverse() : []) {
    const more = Math.min(extra, (gave[index] as number) - (kept[index] as number));
    kept[index] = (kept[index] as number) + more;
    extra -= more;
  }
  return kept;
}

/** `kept` less some points: those that were pending first, and then the soonest to expire. */
export function less(shares: Share[], kept: number[], points: number): number[] {
  if (points === 0) return kept;
  const rest = [...kept];
  let left = points;
  for (const index of inOrderOfTaking(shares)) {
    const taken = Math.min(left, rest[index] as number);
    rest[index] = (rest[index] as number) - taken;
    left -= taken;
  }
  return rest;
}

export function total(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** The shares' places in their list. */
function inOrderOfTaking(shares: Share[]): number[] {
  const expiryOf = (index: number): number => shares[index]?.expiresAt ?? NEVER;
  return [...shares.keys()].sort(
    (a, b) => (shares[b]?.usableAt ?? 0) - (shares[a]?.usableAt ?? 0) || expiryOf(a) - expiryOf(b),
  );
}
