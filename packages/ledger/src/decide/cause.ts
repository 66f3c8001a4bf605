import type { Meaning } from "@points-ledger/events";
import type { Voided } from "./facts.js";

/** How an event named the one that it refers to. */
export interface TargetName {
  by: "reqId" | "order";
  id: string;
}

/**
 * Why the ledger did not apply an event. packages/words words it. Causes are stored as JSON, in `point_key` and
 * `retry_message`, and the API's answers carry them, so a kind keeps its name and its fields.
 */
export type Cause =
  | { kind: "too_few_points"; needed: number; balance: number }
  | { kind: "no_target"; userId: string; target: TargetName }
  | { kind: "several_targets"; target: TargetName }
  | { kind: "not_a_spend"; target: TargetName }
  | { kind: "not_an_earn"; target: TargetName }
  | { kind: "no_amount"; reqId: string }
  | { kind: "amount_above_original"; total: string; original: string }
  | { kind: "points_above_original"; total: number; original: number }
  | { kind: "unknown_pay_method"; payMethod: string; known: string[] }
  | { kind: "unknown_action"; action: string; known: string[] }
  | { kind: "too_many_points"; points: number; limit: number }
  | { kind: "already_delivered"; reqId: string }
  /** `key` is a reqId, or a business key such as `CHARGING:order-7`. */
  | { kind: "other_meaning"; by: "reqId" | "businessKey"; key: string; first: Meaning }
  | { kind: "other_order"; reqId: string; orderNo: string }
  | { kind: "of_erased_user"; reqId: string }
  /** Only 0.2 gave this one. */
  | { kind: "too_many_refunds"; reqId: string; limit: number }
  /** Both are ISO 8601. */
  | { kind: "too_old"; time: string; oldest: string }
  | { kind: "cancelled"; reqId: string }
  | { kind: "frozen"; userId: string }
  /** With `erased`, nothing of the event may be stored. */
  | { kind: "closed"; userId: string; erased?: true }
  | { kind: "no_hold"; userId: string; reqId: string }
  | { kind: "not_a_hold"; userId: string; reqId: string }
  | { kind: "hold_voided"; reqId: string; because: Voided }
  | { kind: "hold_ended"; reqId: string }
  /** `time` is ISO 8601. */
  | { kind: "hold_lapsed"; reqId: string; time: string }
  | { kind: "more_than_held"; reqId: string; points: number; held: number }
  | { kind: "refused_before"; first: Cause };

export interface Declined {
  outcome: "conflict" | "invalid" | "waiting" | "refused";
  cause: Cause;
}

export function declined(outcome: Declined["outcome"], cause: Cause): Declined {
  return { outcome, cause };
}
