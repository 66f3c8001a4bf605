import { createHash } from "node:crypto";
import type { Labels } from "@points-ledger/events";
import type { Cause } from "@points-ledger/ledger";
import { chooseRows, type Shown } from "@points-ledger/retry";
import type { Objection } from "@points-ledger/words";
import { ConsumersView, type LedgerParts, readMessages, type Verdict } from "./consumers-view.js";

export type EditCheck =
  | { kind: "objection"; objection: Objection }
  /** `verdict` is what the ledger would make of the corrected message. */
  | { kind: "sendable"; row: Shown; bytes: Buffer; labels: Labels; verdict: Verdict };

/**
 * Whether `bytes` may be sent in place of a failed row's message. The original may still turn up, from its service or
 * from a queue, so the two must share a reqId: the ledger then takes at most one of them.
 */
export async function checkEdit(parts: LedgerParts, id: number, bytes: Buffer): Promise<EditCheck> {
  const { db } = parts;
  const no = (objection: Objection): EditCheck => ({ kind: "objection", objection });
  const [row] = (await chooseRows(db, "edit", { ids: [id] })).rows;
  if (!row) return no({ kind: "not_open" });
  const [original] = await readMessages(db, [id]);
  if (!original) return no({ kind: "fired_timer" });
  if (original.bytes.equals(bytes)) return no({ kind: "unchanged" });

  const view = await ConsumersView.open(parts);
  const [ofOriginal] = await view.rehearse([original]);
  if (ofOriginal?.outcome === "duplicate") return no({ kind: "already_applied" });
  const [verdict] = await view.rehearse([{ ...original, bytes }]);
  if (verdict?.lastError && verdict.outcome !== "waiting")
    return no({ kind: "would_fail", lastError: verdict.lastError, cause: verdict.cause });

  const labels = view.decoder.label(bytes);
  const { reqId } = view.decoder.label(original.bytes);
  if (reqId !== undefined && reqId !== labels.reqId && !isReqIdOfAnother(ofOriginal))
    return no({ kind: "req_id_changed", reqId });

  const [twin] = await db.query<{ id: number }>("SELECT id FROM retry_message WHERE content_hash = $1", [
    createHash("sha256").update(bytes).digest(),
  ]);
  return twin ? no({ kind: "same_as_row", id: twin.id }) : { kind: "sendable", row, bytes, labels, verdict };
}

/** Then the original can never apply, and needs a reqId of its own. */
function isReqIdOfAnother(verdict: Verdict): boolean {
  const cause = verdict?.cause as Cause | null | undefined;
  if (cause?.kind === "other_meaning") return cause.by === "reqId";
  return cause?.kind === "other_order" || cause?.kind === "of_erased_user";
}
