// What becomes of an event whose account is frozen, closed or erased.
import type { UserEvent } from "@points-ledger/events";
import { declined } from "./cause.js";
import { refuseCheckout } from "./debit.js";
import type { Outcome } from "./posting.js";
import { applied, record, type Turn } from "./turn.js";

const REFUSED = { frozen: ["DEDUCT", "HOLD"], closed: ["DEDUCT", "HOLD", "CAPTURE"] };

/** Undefined if the account's status leaves the event to be decided as usual. */
export function stopByStatus(turn: Turn<UserEvent>): Outcome | undefined {
  const { userId, status } = turn.account;
  if (status === "active") return undefined;
  if (REFUSED[status].includes(turn.event.type)) {
    const cause = { kind: status, userId };
    return turn.isCheckout ? refuseCheckout(turn, cause) : declined("refused", cause);
  }
  if (status === "frozen") return undefined;
  const of = "refReqId" in turn.event ? turn.event.refReqId : undefined;
  return applied(record(turn, 0, { afterClosing: true, of }));
}

/** It leaves only its reqId, by which its sender's copy gets a receipt. So it is not even scheduled. */
export function afterErasure({ event, set, account }: Turn<UserEvent>): Outcome {
  const { reqId, type } = event;
  const isNew = !set.key(reqId) && !set.entry(reqId) && !set.task(reqId);
  if (isNew) set.putKey({ reqId, kind: "erased", type: "", userId: null, terms: "{}" });
  if (REFUSED.closed.includes(type))
    return declined("refused", { kind: "closed", userId: account.userId, erased: true });
  return {
    ...(isNew ? { outcome: "applied" } : { outcome: "duplicate", firstReqId: reqId }),
    point: 0,
    balance: 0,
  };
}
