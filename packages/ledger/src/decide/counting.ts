// What an earn adds to the tallies that limits go by, and what its refunds take off them.
import { EARNING_TYPES, type UserEvent } from "@points-ledger/events";
import type { Occasion } from "@points-ledger/rules";
import { type Share, sharesOf } from "./credit.js";
import type { Entry, Refunded } from "./facts.js";
import type { Reading } from "./needs.js";
import { isUndone } from "./refunds/kept.js";
import { importedName, standingName } from "./tallies.js";
import type { Turn } from "./turn.js";

export function isEarning({ type }: Pick<Entry, "type">): boolean {
  return (EARNING_TYPES as readonly string[]).includes(type);
}

/** A charge or a recharge of nothing, such as a plug-in that failed. It is no `first`. */
export function isFailedAttempt({ amount, kwh = "0" }: Occasion["event"]): boolean {
  return amount !== undefined && Number(amount) === 0 && Number(kwh) === 0;
}

/** Whether an earn counts for `first`: until its refunds have named all of it. */
export function stands(earn: Entry, refunded?: Refunded): boolean {
  if (refunded && isUndone(earn, refunded)) return false;
  // The test is a quick way past the parser.
  if (!earn.terms.includes('"amount":"0"') || !isFailedAttempt(JSON.parse(earn.terms))) return true;
  // 0.2 took a failed attempt for the first, and one that was paid as such has used that up.
  return earn.detail?.first === true && sharesOf(earn).some(({ points }) => points > 0);
}

/** The name under which a share's points are counted, if they are. */
export function tallyNameOf({ type, terms }: Entry, { rule }: Share): string | undefined {
  return rule ?? (type === "ACTION" ? importedName(JSON.parse(terms).action) : undefined);
}

export function countEarn(turn: Turn<UserEvent>, earn: Entry): Reading<void> {
  return count(turn, earn, sharesOf(earn), Number(stands(earn)));
}

/** All is counted on the earn's own day. */
export function* count(
  turn: Pick<Turn<UserEvent>, "account" | "set" | "circumstances">,
  earn: Entry,
  shares: Share[],
  standing: number,
): Reading<void> {
  const { tallies } = turn.account;
  if (standing !== 0) tallies.addToTotal(standingName(earn.type), standing);
  for (const share of shares) {
    const name = tallyNameOf(earn, share);
    if (name === undefined || share.points === 0) continue;
    yield* tallies.add(name, turn.circumstances.calendar.localTime(earn.eventTime).dayNumber, share.points);
    if (share.rule) turn.set.ruleTotals.add(share.rule, share.points);
  }
}
