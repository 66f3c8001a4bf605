import type { Calendar, Rules } from "@points-ledger/rules";
import { sharesOf } from "../decide/credit.js";
import type { Entry } from "../decide/facts.js";
import { keptAfter, keptByAmount, less, NOTHING } from "../decide/refunds/kept.js";
import { isRefundOf01 } from "./details.js";

export type PastRefund = Pick<Entry, "terms" | "detail">;

/**
 * What the user keeps of each share of an earn after these refunds, which are in the order in which they were applied.
 * Today's latest refund says so. For those of 0.1 and 0.2 it has to be worked out.
 */
export function keptOf(
  earn: Entry,
  refunds: PastRefund[],
  rules: Rules | undefined,
  calendar: Calendar,
  before = sharesOf(earn).map(({ points }) => points),
): number[] {
  const shares = sharesOf(earn);
  return refunds.reduce((had, refund) => {
    const { refunded, taken = [], expired } = refund.detail ?? {};
    if (refunded?.kept) return refunded.kept;
    // 0.2 noted what it took of each award, but not of which it had spared points that had expired.
    if (!rules || expired || isRefundOf01(refund.detail))
      return workedOut(earn, had, refund, rules, calendar);
    const byRule = new Map<string | undefined, number>(taken);
    return shares.map(({ rule }, index) => (had[index] as number) - (byRule.get(rule) ?? 0));
  }, before);
}

/** What one refund leaves, by its terms alone. 0.1 took a proportion, whatever the rules. */
export function workedOut(
  earn: Entry,
  had: number[],
  { terms, detail }: PastRefund,
  rules: Rules | undefined,
  calendar: Calendar,
): number[] {
  const refunded = detail?.refunded ?? NOTHING;
  if (!isRefundOf01(detail)) return keptAfter(earn, had, JSON.parse(terms), refunded, rules, calendar).kept;
  const shares = sharesOf(earn);
  if (JSON.parse(terms).all) return shares.map(() => 0);
  const byAmount =
    Number(refunded.amount) > 0
      ? keptByAmount(earn, refunded.amount, undefined, calendar)
      : shares.map(({ points }) => points);
  return less(shares, byAmount, refunded.points);
}
