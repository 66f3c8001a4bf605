// What the events that spend a user's points have in common.
import type { UserEvent } from "@points-ledger/events";
import { type Cause, type Declined, declined } from "./cause.js";
import type { Turn } from "./turn.js";
import { asItWas, type Points } from "./withheld/moves.js";

/** A checkout happens now, whatever time it states: its caller could otherwise spend points that have expired. */
export function debitTimeOf({ posting, time, circumstances }: Turn<UserEvent>): number {
  return posting.via === "http" ? circumstances.now : time;
}

/** Takes the points out of the account, or with `upTo` as many as there are. It never goes into debt. */
export function debit(turn: Turn<UserEvent>, needed: number, upTo = false): Points | Declined {
  const { set, account, posting } = turn;
  const time = debitTimeOf(turn);
  const taken = asItWas(set, account, time, () => {
    const points = Math.min(needed, account.availableAt(time));
    return upTo || points === needed ? { points, draws: account.spend(points, time) } : undefined;
  });
  if (taken) return taken;
  const cause: Cause = { kind: "too_few_points", needed, balance: account.balance };
  // From a queue, it may have overtaken its credit.
  return posting.via === "http" ? refuseCheckout(turn, cause) : declined("waiting", cause);
}

/** A checkout that is told no must not be charged by a late copy, so that answer is final for its reqId. */
export function refuseCheckout({ event, meaning, set }: Turn<UserEvent>, cause: Cause): Declined {
  const { reqId, orderNo } = event;
  set.putKey({ ...meaning, reqId, kind: "refused", orderNo, detail: JSON.stringify(cause) });
  return declined("refused", cause);
}
