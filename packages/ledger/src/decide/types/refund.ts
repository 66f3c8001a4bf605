import type { EventOf } from "@points-ledger/events";
import { declined } from "../cause.js";
import { awaitedOrder, awaitedReqId, noteWait } from "../early.js";
import type { Outcome } from "../posting.js";
import { findTargets, nameOf, storedCandidates } from "../refunds/targets.js";
import { needsOfUndoing, undo } from "../refunds/undo.js";
import { undoWholeOrder } from "../refunds/whole-order.js";
import type { EntryRemark } from "../remarks.js";
import { schedule } from "../tasks.js";
import { applied, record, type Turn } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

type Refund = EventOf<"REFUND">;

export const REFUND: Behaviour<Refund> = {
  neverAwaited: true,

  names({ userId, refReqId, orderNo }, { needs }) {
    if (refReqId === undefined) return needs.ask("order", { userId, orderNo: orderNo as string });
    needs.ask("reqId", refReqId);
    needs.ask("repeatedBy", refReqId);
  },

  needs(turn, reaches) {
    if (turn.account.marks?.earlyEvents) turn.set.needs.ask("earlyEvents", awaitedBy(turn.event));
    return needsOfUndoing(turn, storedCandidates(turn), turn.time, reaches);
  },

  decide: (turn) => noteWait(turn, awaitedBy(turn.event), refund(turn)),

  explain({ terms, pending, detail }) {
    const { of: refReqId = "", expired, voided, partOf } = detail ?? {};
    if (voided) return [{ kind: "nothing_to_refund", refReqId, because: voided }];
    const { amount, point } = JSON.parse(terms);
    const remarks: EntryRemark[] = [];
    if (amount !== undefined) remarks.push({ kind: "refunds_amount", refReqId, amount });
    else if (point !== undefined) remarks.push({ kind: "refunds_points", refReqId, points: point });
    else remarks.push({ kind: "refunds_rest", refReqId });
    // Only 0.1 kept `posted` among a refund's totals.
    const ofEarn = "posted" in (detail?.refunded ?? {}) || undefined;
    if (expired) remarks.push({ kind: "already_expired", points: expired, ofEarn });
    if (pending) remarks.push({ kind: "took_pending", points: -pending });
    if (partOf) remarks.push({ kind: "part_of_refund", reqId: partOf });
    return remarks;
  },
};

function awaitedBy({ userId, refReqId, orderNo }: Refund): string {
  return refReqId === undefined ? awaitedOrder(userId, orderNo as string) : awaitedReqId(refReqId);
}

function refund(turn: Turn<Refund>): Outcome {
  const { event, time } = turn;
  const found = findTargets(turn);
  switch (found.kind) {
    case "none":
      return declined("waiting", { kind: "no_target", userId: event.userId, target: nameOf(event) });
    case "several":
      return declined("refused", { kind: "several_targets", target: nameOf(event) });
    case "notASpend":
      return declined("refused", { kind: "not_a_spend", target: nameOf(event) });
    case "scheduled":
      return schedule(turn, found.deliverAt + 1);
    case "voided":
      return applied(record(turn, 0, { of: found.reqId, voided: found.because }));
    case "wholeOrder":
      return undoWholeOrder(turn, found);
    case "entry": {
      const undone = undo(turn, found.entry, event, time);
      if ("outcome" in undone) return undone;
      return applied(
        record(turn, undone.point, undone.detail, { refSeq: found.entry.seq, pending: undone.pending }),
      );
    }
  }
}
