// How much of an earn the user keeps after its refunds. Each list here has one number for each share of the earn.
import { rounded } from "@points-ledger/events";
import Big from "big.js";
import { awardsFor } from "../../rules/awards.js";
import type { Calendar } from "../../rules/calendar.js";
import { type Room, roomUnder } from "../../rules/limits.js";
import { occasionOf } from "../../rules/occasion.js";
import type { Rule, Rules } from "../../rules/rule.js";
import { shareOf } from "../../rules/share.js";
import type { Entry, Part, Refunded } from "../facts.js";

export const NOTHING: Refunded = { amount: "0", points: 0 };

/** Rounds up, so that a proportion which should come to a whole number of points is not a hair short of it. */
const Generous = Big();
Generous.RM = Big.roundUp;

/** An award of a rule, or all of an entry that no rule decided. */
export interface Share {
  rule?: string;
  points: number;
  expiresAt?: number;
  usableAt?: number;
}

/** How many points an earn gave or a spend took, counting those that were pending or held. */
export function wholeOf({ point, held, pending, detail }: Entry): number {
  return detail?.imported ?? Math.abs(point + (held ?? 0) + (pending ?? 0));
}

export function sharesOf({ point, detail }: Entry): Share[] {
  return detail?.awards ?? [{ points: detail?.imported ?? point, expiresAt: detail?.expiresAt }];
}

export function amountOf({ terms }: Entry): string | undefined {
  const { amount } = JSON.parse(terms);
  return amount === undefined ? undefined : rounded(amount);
}

export function plus(before: Refunded, { amount = "0", point = 0, all }: Part, time: number): Refunded {
  return {
    amount: rounded(new Big(before.amount).plus(amount)),
    points: before.points + point,
    allAt: all ? Math.min(time, before.allAt ?? time) : before.allAt,
  };
}

/** What the amount that is left would have earned under the entry's own rules, and no more than `atMost`. */
export function keptByRules(
  earn: Entry,
  refundedAmount: string,
  atMost: number[],
  rules: Rules,
  calendar: Calendar,
): number[] {
  const whole = amountOf(earn) as string;
  const amount = new Big(whole).minus(refundedAmount);
  if (amount.lte(0)) return atMost.map(() => 0);
  const occasion = occasionOf(earn);
  const { event } = occasion;
  event.kwh &&= new Generous(rounded(event.kwh)).times(amount).div(whole).toFixed();
  event.amount = amount.toFixed();
  // 0.1 did not keep the local time.
  if (earn.detail?.utcOffset === undefined) occasion.local = calendar.localTime(earn.eventTime);
  const shares = sharesOf(earn);
  // What a limit cut off then stays cut off, also for a rule that gives a share of that award.
  const roomOf = (rule: Rule): Room =>
    shares.find((share) => share.rule === rule.name) ?? roomUnder(rule, () => 0);
  const awards = awardsFor(rules, occasion, roomOf, calendar);

  const kept = shares.map(({ rule }, index) =>
    Math.min(awards.find((award) => award.rule === rule)?.points ?? 0, atMost[index] as number),
  );
  // The smaller amount may fall under a rule that the whole did not. Those points stay with the dates they have.
  let extra = total(
    awards.filter(({ rule }) => !shares.some((share) => share.rule === rule)).map(({ points }) => points),
  );
  for (const index of inOrderOfTaking(shares).reverse()) {
    const more = Math.min(extra, (atMost[index] as number) - (kept[index] as number));
    kept[index] = (kept[index] as number) + more;
    extra -= more;
  }
  return kept;
}

/** For an earn that no rule decided, and for the refunds that 0.1 made. */
export function keptInProportion(earn: Entry, refundedAmount: string): number[] {
  const shares = sharesOf(earn);
  const had = shares.map(({ points }) => points);
  if (Number(refundedAmount) === 0) return had;
  const whole: string = JSON.parse(earn.terms).amount;
  return less(
    shares,
    had,
    new Big(refundedAmount).gte(whole) ? total(had) : shareOf(total(had), refundedAmount, whole),
  );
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
  const expiryOf = (index: number): number => shares[index]?.expiresAt ?? Number.MAX_SAFE_INTEGER;
  return [...shares.keys()].sort(
    (a, b) => (shares[b]?.usableAt ?? 0) - (shares[a]?.usableAt ?? 0) || expiryOf(a) - expiryOf(b),
  );
}
