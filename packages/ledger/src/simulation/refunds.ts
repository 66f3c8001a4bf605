import type { Calendar, Rules } from "@points-ledger/rules";
import { sharesOf } from "../decide/credit.js";
import type { Entry } from "../decide/facts.js";
import { keptOf, workedOut } from "../older/refunds.js";
import type { PastRefund } from "./past.js";

/**
 * What each refund takes of each of the earn's shares: as it did, or for an earn that a draft or a correction has judged, as it would
 * have. One that names more points than the draft would have given takes what there is: its sender would have named fewer.
 */
export function takenBy(
  refunds: PastRefund[],
  earn: Entry,
  rules: Rules | undefined,
  calendar: Calendar,
  isDraft = false,
): number[][] {
  let kept = sharesOf(earn).map(({ points }) => points);
  return refunds.map((refund) => {
    const had = kept;
    kept = isDraft
      ? workedOut(earn, had, refund, rules, calendar)
      : keptOf(earn, [refund], rules, calendar, had);
    return had.map((points, share) => points - (kept[share] as number));
  });
}
