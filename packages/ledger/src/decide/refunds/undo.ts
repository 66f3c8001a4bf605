// A refund makes its target smaller: the credits of an earn, or the debit of a spend.

import { debitOf, type Points, usableFrom } from "@points-ledger/balance";
import { rounded, type UserEvent } from "@points-ledger/events";
import Big from "big.js";
import { keptOf } from "../../older/refunds.js";
import { type Declined, declined } from "../cause.js";
import { asCorrected } from "../corrected.js";
import { count, isEarning, stands } from "../counting.js";
import { changeCredits, hintAt, type Share, sharesOf } from "../credit.js";
import type { Detail, Entry, Part, Refunded } from "../facts.js";
import type { Reading } from "../needs.js";
import type { Turn } from "../turn.js";
import { amountOf, keptAfter, NOTHING, plus, refundedBy, stillSpent, wholeOf } from "./kept.js";
import { undoneAs } from "./targets.js";

/** A charger may price a charge to four decimals, while what was paid, and so what is refunded, has two. */
const ROUNDING = "0.01";

export interface Undone {
  point: number;
  pending?: number;
  detail: Detail;
}

/** Changes the account, unless it declines. The caller writes the entry. */
export function* undo(
  turn: Turn<UserEvent>,
  stored: Entry,
  part: Part,
  time: number,
): Reading<Undone | Declined> {
  const [target, refunds] = asCorrected(stored, yield* turn.set.followersOf(turn.account, stored));
  const before = refundedBy(refunds) ?? NOTHING;
  const misfit = misfitOf(target, before, part, time);
  if (misfit) return misfit;
  const refunded = plus(before, part, time);
  if (undoneAs(target.type) !== "spend") return yield* takeBack(turn, target, refunds, refunded, part, time);

  // A capture's points left the account with its hold.
  const debit = target.refSeq ? yield* turn.set.entryAt(turn.account, target.refSeq) : target;
  const point = stillSpent(target, before) - stillSpent(target, refunded);
  if (point > 0) yield* turn.account.points.move([debitOf(debit.eventTime, -point)]);
  return { point, detail: { of: target.reqId as string, refunded } };
}

export function askAheadOfUndoing({ set, account, circumstances }: Turn<UserEvent>, target: Entry): void {
  const { userId, seq, refSeq, type, eventTime, detail } = target;
  if (!undoneAs(type)) return;
  set.needs.ask("followers", { userId, seq });
  if (refSeq) set.needs.ask("entry", { userId, seq: refSeq });
  account.points.journal.hint([usableFrom(eventTime), 0, 0], 15);
  if (isEarning(target))
    account.tallies.days.hint([circumstances.calendar.localTime(eventTime).dayNumber, 0]);
  for (const share of detail?.awards ?? [detail ?? {}]) hintAt(account, share);
}

function misfitOf(
  target: Entry,
  before: Refunded,
  { amount, point = 0 }: Part,
  time: number,
): Declined | undefined {
  const whole = wholeOf(target);
  // A part that happened before "all the rest" was no part of that rest, although it came later.
  const isNothingLeft = time > (before.allAt ?? Infinity);
  if (amount !== undefined) {
    const original = amountOf(target);
    if (original === undefined)
      return declined("refused", { kind: "no_amount", reqId: target.reqId as string });
    const total = new Big(isNothingLeft ? original : rounded(before.amount)).plus(amount);
    if (total.minus(original).gte(ROUNDING))
      return declined("refused", { kind: "amount_above_original", total: total.toFixed(), original });
  }
  const total = (isNothingLeft ? whole : before.points) + point;
  if (total <= whole) return undefined;
  return declined("refused", { kind: "points_above_original", total, original: whole });
}

function* takeBack(
  turn: Turn<UserEvent>,
  earn: Entry,
  refunds: Entry[],
  refunded: Refunded,
  part: Part,
  time: number,
): Reading<Undone | Declined> {
  const { set, account, circumstances } = turn;
  const version = earn.detail?.rulesVersion;
  const rules = version === undefined ? undefined : yield* set.rules(version);
  const had = keptOf(earn, refunds, rules, circumstances.calendar);
  const { kept, excess } = keptAfter(earn, had, part, refunded, rules, circumstances.calendar);
  const original = wholeOf(earn);
  if (excess > 0)
    return declined("refused", { kind: "points_above_original", total: original + excess, original });
  refunded.kept = kept;

  const changes = sharesOf(earn).map(
    ({ rule, expiresAt, usableAt }, index): Share => ({
      rule,
      expiresAt,
      usableAt,
      points: (kept[index] as number) - (had[index] as number),
    }),
  );
  const isPending = (usableAt: number): boolean => Boolean(earn.pending) && usableAt > account.points.asOf;
  const { point, pending } = yield* changeCredits(account, earn.seq, earn.eventTime, changes, isPending);
  if (isEarning(earn))
    yield* count(
      turn,
      earn,
      changes,
      Number(stands(earn, refunded)) - Number(stands(earn, refundedBy(refunds))),
    );

  let expired = 0;
  const taken: [rule: string, points: number][] = [];
  for (const { rule, expiresAt = Infinity, usableAt = 0, points } of changes) {
    const spared =
      expiresAt <= time && !isPending(usableAt) ? spareExpired(account.points, expiresAt, -points) : 0;
    expired += spared;
    if (rule && points + spared !== 0) taken.push([rule, -points - spared]);
  }
  const detail = {
    of: earn.reqId as string,
    refunded,
    expired: expired || undefined,
    taken: taken.length > 0 ? taken : undefined,
  };
  return { point: point + expired, pending, detail };
}

/**
 * Points that had expired are not taken back a second time. With the earn smaller, less has expired on its date. So that
 * no EXPIRE entry gives those points back only for the refund to take them, both leave them out. Gives how many that is.
 */
function spareExpired(points: Points, expiresAt: number, most: number): number {
  const spared = Math.max(Math.min(most, -(points.writeOffs?.get(expiresAt) ?? 0)), 0);
  if (spared > 0) points.writeOff(expiresAt, spared);
  return spared;
}
