// What the events that take a user's points have in common.

import { debitOf } from "@points-ledger/balance";
import type { UserEvent } from "@points-ledger/events";
import { type Cause, type Declined, declined } from "./cause.js";
import type { Reading } from "./needs.js";
import type { Turn } from "./turn.js";

/** A spend goes ahead if it leaves the user in no more debt than before. Gives why not, if it does not. */
export function* spend(turn: Turn<UserEvent>, needed: number): Reading<Declined | undefined> {
  const { account, time } = turn;
  const { points } = account;
  const { debt } = points;
  if (needed <= (yield* points.mostAt(time))) {
    yield* points.move([debitOf(time, needed)]);
    if (points.debt <= debt) return undefined;
    yield* points.move([debitOf(time, -needed)]);
  }
  const cause: Cause = { kind: "too_few_points", needed, balance: account.balance };
  // From a queue, it may have overtaken its credit.
  return turn.isCheckout ? refuseCheckout(turn, cause) : declined("waiting", cause);
}

/** Spends as many of these points as can go ahead, and gives their number. */
export function* spendUpTo({ account: { points }, time }: Turn<UserEvent>, wanted: number): Reading<number> {
  const { debt } = points;
  let taken = 0;
  let most = Math.min(wanted, yield* points.mostAt(time));
  // The first try can fail only for a late event. The most that fits is then found by halving.
  for (let least = 0, next = most; taken !== most || least < most; next = Math.ceil((least + most) / 2)) {
    yield* points.move([debitOf(time, next - taken)]);
    taken = next;
    if (points.debt <= debt) least = taken;
    else most = taken - (points.debt - debt);
  }
  return taken;
}

/** A checkout that is told no must not be charged by a late copy, so that answer is final for its reqId. */
export function refuseCheckout({ event, meaning, set }: Turn<UserEvent>, cause: Cause): Declined {
  const { reqId, orderNo } = event;
  set.putKey({ ...meaning, reqId, kind: "refused", orderNo, detail: JSON.stringify(cause) });
  return declined("refused", cause);
}
