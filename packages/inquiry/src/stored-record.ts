import { fromExpiringOf } from "@points-ledger/ledger";
import type { FailureRow } from "@points-ledger/retry";
import { type EntryView, type ExplainedEntry, viewOf } from "./history.js";

/** Which kind of record a timeline item comes from, and what is stored there. */
export type StoredRecord =
  | StoredEntry
  | { kind: "repeat"; firstReqId: string }
  | { kind: "refused"; error: string }
  | { kind: "cancel"; refReqId: string }
  | { kind: "imported" }
  /** An event of an erased user's, of which only the reqId is kept. */
  | { kind: "erased" }
  /** The part of an expiry that belongs to one earn. */
  | { kind: "lot" }
  /** An entry that is due, with the hold or the pending earn that it ends. */
  | { kind: "unwritten"; refReqId: string | null }
  | { kind: "task" }
  | { kind: "copy" }
  | { kind: "outbox" }
  | ({ kind: "row" } & Pick<FailureRow, "reason" | "lastError" | "retriedTimes" | "retryLimit" | "handled">);

export interface StoredEntry extends Pick<EntryView, "note" | "eventTime" | "rulesVersion" | "awards"> {
  kind: "entry";
  /** The event's own fields, such as `amount` and `payMethod`. */
  terms: Record<string, string | number | boolean>;
  /** Rules that did not match. A condition is `when.hours`, `unless.payMethod+hours`, `earn.of` or `no kwh`. */
  skipped: { rule: string; condition: string }[];
  /** On an ADD whose points expire. */
  expiresAt: string | null;
  /** On a DEDUCT, how many of its points would have expired. */
  fromExpiring: number;
  /** On a REFUND, the reqId that it undoes, and what had expired of that. */
  refundOf: { reqId: string; expired: number } | null;
}

export function storedEntryOf(row: ExplainedEntry): StoredEntry {
  const { note, eventTime, rulesVersion, awards } = viewOf(row);
  const { skipped = [], expiresAt, of, expired = 0 } = row.detail ?? {};
  return {
    kind: "entry",
    note,
    eventTime,
    rulesVersion,
    awards,
    terms: JSON.parse(row.terms),
    skipped: skipped.map(([rule, condition]) => ({ rule, condition })),
    expiresAt: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
    fromExpiring: fromExpiringOf(row.detail),
    refundOf: row.type !== "REFUND" || of === undefined ? null : { reqId: of, expired },
  };
}
