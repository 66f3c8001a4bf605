// What holds for every type of event. What is particular to one type is in types/.
import type { UserEvent } from "@points-ledger/events";
import { needsOfWaking, wakeThoseWaiting } from "./early.js";
import { needsOfPaid, recordPaid } from "./paid.js";
import type { Deferred, Outcome } from "./posting.js";
import type { Reaches } from "./reach.js";
import { needsOfLateArrival, undoIfOrderWasRefunded } from "./refunds/whole-order.js";
import { repeatOfBusinessKey, repeatOfReqId } from "./repeats.js";
import { needsOfDueTasks, schedule, stopIfCancelled, tasksDueFirst } from "./tasks.js";
import { isOfUser, type Turn } from "./turn.js";
import { behaviourOf, type Planning } from "./types/index.js";
import { catchUp, needsOfLateEvent } from "./withheld/deadlines.js";

/** The account's marks say which of these can concern it, and an ordinary account has none. */
export function needsOfEvent(turn: Turn, reaches: Reaches, start: (plan: Planning) => void): void {
  const { needs, onlyDebits, neverAwaited, orderOf } = behaviourOf(turn.event.type);
  if (orderOf) turn.orderNo ??= orderOf(turn.event, turn.set);
  const plan = turn.posting.paid && isOfUser(turn) ? needsOfPaid(turn) : needs?.(turn, reaches);
  if (plan) start(plan);
  if (!isOfUser(turn)) return;
  if (!onlyDebits) reaches.noteCredit(turn.account);
  const { marks } = turn.account;
  if (marks?.nextDue !== undefined) start(needsOfDueTasks(turn));
  if (marks?.earlyEvents && !neverAwaited) start(needsOfWaking(turn));
  if ((marks?.lapsedUntil ?? 0) > turn.time) start(needsOfLateEvent(turn, reaches, turn.time));
  if (marks?.orderRefundedAt !== undefined) start(needsOfLateArrival(turn, reaches));
}

export function decideEvent(turn: Turn): Outcome | Deferred {
  if (turn.posting.paid && isOfUser(turn)) return recordPaid(turn, turn.posting.paid.points);
  const outcome = repeatOfReqId(turn) ?? (isOfUser(turn) ? decideForUser(turn) : decideByType(turn));
  if (turn.account && "point" in outcome) outcome.balance = turn.account.balance;
  return outcome;
}

function decideForUser(turn: Turn<UserEvent>): Outcome | Deferred {
  const { event, set } = turn;
  // A released task has served its delay, and may be back from `retry_message`.
  const outcome =
    event.deliverAt !== undefined && set.task(event.reqId)?.status !== "released"
      ? schedule(turn, event.deliverAt)
      : (stopIfCancelled(turn) ?? repeatOfBusinessKey(turn) ?? tasksDueFirst(turn) ?? decideByType(turn));
  // What a late event has held or earned may be due back at once.
  catchUp(set, turn.account, turn.circumstances.now);
  if (outcome.outcome === "applied") undoIfOrderWasRefunded(turn);
  if (turn.account.marks?.earlyEvents && !behaviourOf(event.type).neverAwaited) wakeThoseWaiting(turn);
  return outcome;
}

function decideByType(turn: Turn): Outcome {
  return behaviourOf(turn.event.type).decide(turn);
}
