// Undoing one entry, wholly or in part.
import { rounded, type UserEvent } from "@points-ledger/events";
import Big from "big.js";
import { drawsBetween } from "../account.js";
import { type Declined, declined } from "../cause.js";
import type { Detail, Entry, Part, Refunded } from "../facts.js";
import type { Reaches } from "../reach.js";
import { askForTallies, isEarning } from "../tallies.js";
import type { Turn } from "../turn.js";
import type { Planning } from "../types/index.js";
import { putBack } from "../withheld/moves.js";
import { amountOf, NOTHING, plus, wholeOf } from "./kept.js";
import { needsOfSettling, settle } from "./settle.js";
import { takeBack } from "./take-back.js";
import { undoneAs } from "./targets.js";

/** A pile may price a charge to four decimals, while what was paid, and so what is refunded, has two. */
const ROUNDING = "0.01";

export interface Undone {
  point: number;
  pending?: number;
  detail: Detail;
}

export function needsOfUndoing(
  turn: Turn<UserEvent>,
  targets: Entry[],
  time: number,
  reaches: Reaches,
): Planning {
  const { set, account } = turn;
  const { userId } = account;
  for (const target of targets) {
    const { seq, type, pending, detail, eventTime } = target;
    set.needs.ask("latestRefund", { userId, seq });
    for (const [drawnOn] of detail?.draws ?? []) set.needs.ask("lotsOfEntry", { userId, seq: drawnOn });
    if (undoneAs(type) === "spend") continue;
    set.needs.ask("takeBack", { userId, seq });
    set.needs.ask("lotsOfEntry", { userId, seq });
    if (pending) set.needs.ask("withheldOf", { userId, seq });
    reaches.widen(account, wholeOf(target), time);
    if (detail?.rulesVersion !== undefined) set.needs.ask("rules", detail.rulesVersion);
    if (isEarning(target)) askForTallies(turn, eventTime);
  }
  return needsOfSettling(set, account, reaches, time, targets);
}

/** Changes the account, unless it declines. The caller writes the entry. */
export function undo(turn: Turn<UserEvent>, target: Entry, part: Part, time: number): Undone | Declined {
  const before = turn.set.latestRefundOf(target)?.detail?.refunded ?? NOTHING;
  const refunded = plus(before, part, time);
  const misfit = misfitOf(target, before, part, time);
  if (misfit) return misfit;
  const undone =
    undoneAs(target.type) === "spend"
      ? giveBack(turn, target, before, refunded, time)
      : takeBack(turn, target, before, refunded, part, time);
  if ("outcome" in undone) return undone;
  return { ...undone, detail: { of: target.reqId as string, refunded, ...undone.detail } };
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
      return declined("refused", {
        kind: "amount_above_original",
        total: total.toFixed(),
        original,
      });
  }
  const total = (isNothingLeft ? whole : before.points) + point;
  if (total <= whole) return undefined;
  return declined("refused", { kind: "points_above_original", total, original: whole });
}

/** Undoes a spend from its end, so the points with the longest to live come back first. */
function giveBack(
  { set, account }: Turn<UserEvent>,
  spend: Entry,
  before: Refunded,
  after: Refunded,
  time: number,
): Undone {
  const stillSpent = ({ points, allAt }: Refunded): number =>
    allAt === undefined ? wholeOf(spend) - points : 0;
  const [from, to] = [stillSpent(after), stillSpent(before)];
  const returned = drawsBetween(spend.detail?.draws ?? [], from, to);
  const move = (): void => putBack(account, { points: to - from, draws: returned });
  // A capture's points left the account with its hold.
  settle(set, account, time, { moving: { seq: spend.refSeq ?? spend.seq, move } });
  return { point: to - from, detail: {} };
}
