// How many points each refund of an earn takes. Where they come from is settled elsewhere.
import type { Calendar } from "../../rules/calendar.js";
import type { Rules } from "../../rules/rule.js";
import { type Declined, declined } from "../cause.js";
import type { Claim, Entry, Refunded } from "../facts.js";
import { keptByRules, keptInProportion, less, NOTHING, plus, sharesOf, total } from "./kept.js";

export type Due = Pick<Claim, "seq" | "time" | "part" | "due">;

/** What the user kept of each share after the refunds that 0.1 made. */
export function keptBeforeClaims(earn: Entry, { amount, points }: Refunded): number[] {
  return less(sharesOf(earn), keptInProportion(earn, amount), points);
}

export function dueOf(claims: Due[], share: number): number {
  return total(claims.map(({ due }) => due[share]?.[1] ?? 0));
}

/**
 * Gives each claim its `due`: what the user kept before it, less what they keep after it. `rules` are those that
 * decided the earn, if any did. There is an `excess` if the claims name more points than the earn gave.
 */
export function shareOut<Refund extends Due>(
  earn: Entry,
  stored: { unclaimed: Refunded | null; claims: Due[] },
  claims: Refund[],
  rules: Rules | undefined,
  calendar: Calendar,
): { claims: Refund[]; excess?: Declined } {
  const shares = sharesOf(earn);
  let refunded = stored.unclaimed ?? NOTHING;
  let byAmount = keptInProportion(earn, refunded.amount);
  let kept = less(shares, byAmount, refunded.points);
  // A refund never gives points back, even under rules by which a smaller amount earns more.
  const keptSoFar = kept.map((points, index) => points - dueOf(stored.claims, index));

  const shared = claims.map((claim, place): Refund => {
    refunded = plus(refunded, claim.part, claim.time);
    if (Number(claim.part.amount) > 0) {
      byAmount = rules
        ? keptByRules(earn, refunded.amount, byAmount, rules, calendar)
        : keptInProportion(earn, refunded.amount);
    }
    const [had, limit] = [kept, place === claims.length - 1 ? keptSoFar : kept];
    kept = less(shares, byAmount, refunded.allAt === undefined ? refunded.points : Infinity).map(
      (points, index) => Math.min(points, had[index] as number, limit[index] as number),
    );
    return {
      ...claim,
      due: shares.map(({ expiresAt = null }, index) => [
        expiresAt,
        (had[index] as number) - (kept[index] as number),
      ]),
    };
  });

  const whole = total(shares.map(({ points }) => points));
  const asked = whole - total(byAmount) + refunded.points;
  if (asked <= whole) return { claims: shared };
  return {
    claims: shared,
    excess: declined("refused", { kind: "points_above_original", total: asked, original: whole }),
  };
}
