import type { EventOf } from "@points-ledger/events";
import { isRefundOf01 } from "../../older/details.js";
import { declined } from "../cause.js";
import { awaitedOrder, awaitedReqId, noteWait } from "../early.js";
import type { Entry } from "../facts.js";
import type { Reading } from "../needs.js";
import type { Outcome } from "../posting.js";
import { findTargets, nameOf } from "../refunds/targets.js";
import { askAheadOfUndoing, undo } from "../refunds/undo.js";
import { undoWholeOrder } from "../refunds/whole-order.js";
import type { EntryRemark } from "../remarks.js";
import { schedule } from "../tasks.js";
import { applied, record, type Turn } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

type Refund = EventOf<"REFUND">;

export const REFUND: Behaviour<Refund> = {
  neverAwaited: true,

  names({ userId, refReqId, orderNo }, needs) {
    if (refReqId === undefined) needs.ask("order", { userId, orderNo: orderNo as string });
    else needs.ask("reqId", refReqId);
  },

  askAhead(turn) {
    const { event, set, account } = turn;
    set.askWaitingFor(awaitedBy(event), account);
    const isNamed = (entry: Entry): boolean =>
      event.refReqId === undefined
        ? entry.orderNo === event.orderNo
        : entry === set.entryMeantBy(event.refReqId);
    for (const target of set.storedEntriesOf(account).filter(isNamed)) askAheadOfUndoing(turn, target);
  },

  *decide(turn) {
    return yield* noteWait(turn, awaitedBy(turn.event), yield* refund(turn));
  },

  explain({ terms, pending, detail }) {
    const { of: refReqId = "", expired, voided, partOf } = detail ?? {};
    if (voided) return [{ kind: "nothing_to_refund", refReqId, because: voided }];
    const { amount, point } = JSON.parse(terms);
    const remarks: EntryRemark[] = [];
    if (amount !== undefined) remarks.push({ kind: "refunds_amount", refReqId, amount });
    else if (point !== undefined) remarks.push({ kind: "refunds_points", refReqId, points: point });
    else remarks.push({ kind: "refunds_rest", refReqId });
    const ofEarn = isRefundOf01(detail) || undefined;
    if (expired) remarks.push({ kind: "already_expired", points: expired, ofEarn });
    if (pending) remarks.push({ kind: "took_pending", points: -pending });
    if (partOf) remarks.push({ kind: "part_of_refund", reqId: partOf });
    return remarks;
  },
};

function awaitedBy({ userId, refReqId, orderNo }: Refund): string {
  return refReqId === undefined ? awaitedOrder(userId, orderNo as string) : awaitedReqId(refReqId);
}

function* refund(turn: Turn<Refund>): Reading<Outcome> {
  const { event, time } = turn;
  const found = yield* findTargets(turn);
  switch (found.kind) {
    case "none":
      return declined("waiting", { kind: "no_target", userId: event.userId, target: nameOf(event) });
    case "several":
      return declined("refused", { kind: "several_targets", target: nameOf(event) });
    case "outOfBounds":
      return declined("refused", {
        kind: event.earnsOnly ? "not_an_earn" : "not_a_spend",
        target: nameOf(event),
      });
    case "scheduled":
      return schedule(turn, found.deliverAt + 1);
    case "voided":
      return applied(record(turn, 0, { of: found.reqId, voided: found.because }));
    case "wholeOrder":
      return yield* undoWholeOrder(turn, found);
    case "entry": {
      const undone = yield* undo(turn, found.entry, event, time);
      if ("outcome" in undone) return undone;
      return applied(
        record(turn, undone.point, undone.detail, { refSeq: found.entry.seq, pending: undone.pending }),
      );
    }
  }
}
