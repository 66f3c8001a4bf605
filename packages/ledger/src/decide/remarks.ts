import type { StatementTitle } from "@points-ledger/events";
import type { Limit, Obstacle } from "@points-ledger/rules";
import type { Detail, EntryType, Voided } from "./facts.js";

/** One thing to say about why an entry is for the points that it is. packages/words words it. Times are ISO 8601. */
export type EntryRemark =
  | { kind: "credited"; expiresAt?: string }
  | { kind: "spent"; fromExpiring: number }
  | { kind: "adjusted"; fromExpiring: number }
  | { kind: "expired"; time: string }
  /** Points that had been written off, given back for a debit that happened before they expired. */
  | { kind: "unexpired"; time: string }
  | { kind: "opening_balance"; expiresAt?: string }
  | { kind: "paid_before"; points: number }
  /** Signed. */
  | { kind: "older_history"; points: number; reqId?: string }
  | { kind: "titled"; title: StatementTitle }
  | { kind: "judged"; terms: Record<string, string>; rulesVersion: number }
  | { kind: "awarded"; rule: string; points: number; beforeCap?: number; limit?: Limit; expiresAt?: string }
  | { kind: "corrected"; refReqId: string; correction: number }
  | { kind: "attributes"; attributes: Record<string, string> }
  | { kind: "no_rule_matched" }
  | { kind: "rule_skipped"; rule: string; obstacle: Obstacle }
  | { kind: "refunds_amount"; refReqId: string; amount: string }
  | { kind: "refunds_points"; refReqId: string; points: number }
  | { kind: "refunds_rest"; refReqId: string }
  /** What it would have taken, had that not expired. 0.1 stored all that had expired `ofEarn`, which may be more. */
  | { kind: "already_expired"; points: number; ofEarn?: true }
  | { kind: "repaid_debt"; points: number; all: boolean }
  | { kind: "opening_debt" }
  | { kind: "took_pending"; points: number }
  | { kind: "pending"; points: number; until: string }
  | { kind: "matured"; refReqId: string }
  | { kind: "held"; points: number; until: string }
  | { kind: "released_first" }
  /** Without `freed`, the hold's deadline had released it before this arrived. */
  | { kind: "captured"; refReqId: string; points: number; freed?: number }
  | { kind: "released"; refReqId: string }
  | { kind: "nothing_to_release"; refReqId: string }
  | { kind: "voids_hold"; refReqId: string }
  | { kind: "hold_lapsed"; refReqId: string }
  | { kind: "frozen" }
  | { kind: "unfrozen" }
  | { kind: "status_overtaken" }
  /** What the account had. A debt is below zero. */
  | { kind: "closed"; balance: number; pending: number }
  | { kind: "part_of_closing"; reqId: string }
  | { kind: "after_closing" }
  | { kind: "erased" }
  | { kind: "part_of_refund"; reqId: string }
  | { kind: "nothing_to_refund"; refReqId: string; because: Voided };

export interface StoredEntry {
  type: EntryType;
  point: number;
  balanceAfter: number;
  held: number | null;
  pending: number | null;
  terms: string;
  detail: Detail | null;
  eventTime: Date;
}

export function iso(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
