// What holds for every type of event. What is particular to one type is in types/.

import { usableFrom } from "@points-ledger/balance";
import type { UserEvent } from "@points-ledger/events";
import { catchUp } from "./catch-up.js";
import { declined } from "./cause.js";
import { namesOf, wakeThoseWaiting } from "./early.js";
import type { Reading } from "./needs.js";
import { recordPaid } from "./paid.js";
import type { Deferred, Outcome } from "./posting.js";
import { mayFollowItsRefund, undoIfOrderWasRefunded } from "./refunds/whole-order.js";
import { iso } from "./remarks.js";
import { askAheadOfRepeat, repeatOfBusinessKey, repeatOfReqId } from "./repeats.js";
import { afterErasure, stopByStatus } from "./status.js";
import { mayOvertakeTasks, schedule, stopIfCancelled, tasksDueFirst } from "./tasks.js";
import { isOfUser, type Turn } from "./turn.js";
import { behaviourOf } from "./types/index.js";

export function* decideEvent(turn: Turn): Reading<Outcome | Deferred> {
  if (isOfUser(turn) && turn.account.marks?.erased) return afterErasure(turn);
  // An imported order, which an older system has paid.
  if (turn.posting.paid && isOfUser(turn)) return yield* recordPaid(turn, turn.posting.paid.points);
  const outcome =
    (yield* repeatOfReqId(turn)) ??
    (isOfUser(turn) ? yield* decideForUser(turn) : yield* behaviourOf(turn.event.type).decide(turn));
  if (turn.account && "point" in outcome) outcome.balance = turn.account.balance;
  return outcome;
}

function* decideForUser(turn: Turn<UserEvent>): Reading<Outcome | Deferred> {
  const { event, set, account, circumstances } = turn;
  const behaviour = behaviourOf(event.type);
  turn.orderNo ??= behaviour.orderOf?.(event, set);
  const outcome = isToWait(turn)
    ? schedule(turn, event.deliverAt as number)
    : (stopIfCancelled(turn) ??
      repeatOfBusinessKey(turn) ??
      tooOld(turn) ??
      (mayOvertakeTasks(turn) ? yield* tasksDueFirst(turn) : undefined) ??
      stopByStatus(turn) ??
      (yield* behaviour.decide(turn)));
  // What a late event has held or earned may be due back at once.
  if (account.dueAt <= account.points.asOf) yield* catchUp(set, account, circumstances.now);
  if (outcome.outcome === "applied" && mayFollowItsRefund(turn)) yield* undoIfOrderWasRefunded(turn);
  if (account.marks?.earlyEvents && !behaviour.neverAwaited) yield* wakeThoseWaiting(turn);
  return outcome;
}

/** A released task has served its delay, and may be back from `retry_message`. */
function isToWait(turn: Turn<UserEvent>): boolean {
  const { event, set, isCheckout } = turn;
  if (event.deliverAt === undefined || isCheckout) return false;
  return set.task(event.reqId)?.status !== "released" && !tooOld(turn);
}

/** Such a time comes from a clock that was never set. A task was looked at when it was stored. */
function tooOld({ time, posting, circumstances: { now, maxEventAge } }: Turn): Outcome | undefined {
  if (now - time <= maxEventAge || posting.via === "schedule") return undefined;
  const oldest = iso(now - maxEventAge) as string;
  return declined("invalid", { kind: "too_old", time: iso(time) as string, oldest });
}

/** Asks for what deciding it is likely to read. The account's marks say which look-ups can concern it. */
export function askAhead(turn: Turn): void {
  const { event, set } = turn;
  const behaviour = behaviourOf(event.type);
  if (askAheadOfRepeat(turn)) return;
  if (!turn.posting.paid) behaviour.askAhead?.(turn);
  if (!isOfUser(turn)) return;
  const { account, time } = turn;
  const { userId } = account;
  if (account.points.journal.hasPages) account.points.journal.hint([usableFrom(time), 0, 0], 3);
  if (!account.marks) return;
  const orderNo = turn.orderNo ?? behaviour.orderOf?.(event, set);
  if (mayOvertakeTasks(turn)) set.needs.ask("pendingTasks", userId);
  if (mayFollowItsRefund(turn)) set.needs.ask("order", { userId, orderNo: orderNo as string });
  if (account.marks.earlyEvents && !behaviour.neverAwaited)
    for (const awaited of namesOf(event.reqId, { userId, orderNo })) set.askWaitingFor(awaited, account);
}
