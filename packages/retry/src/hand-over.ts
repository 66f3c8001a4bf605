import type { Sql } from "@points-ledger/postgres";
import { type SentMessage, saveCopies } from "./copies.js";
import { insertRows, type OutsideMessage } from "./new-rows.js";
import { newRow } from "./transitions.js";

export interface HandOver {
  /** To be sent now. Each gets a row of `retry_message`. */
  pending?: OutsideMessage[];
  /** Confirmed by the broker already, so they only wait for their receipts, as copies. */
  sent?: SentMessage[];
}

/**
 * Makes this database answerable for what a service's database held. Mark it there only after `tx` has committed.
 * Handing the same thing over twice costs a duplicate, which the ledger drops.
 */
export async function takeOver(
  tx: Sql,
  { pending = [], sent = [] }: HandOver,
  retryLimit: number,
  now: number,
): Promise<void> {
  const step = newRow(retryLimit, now);
  await Promise.all([
    insertRows(
      tx,
      pending.map((message) => ({ ...message, step, retryLimit, now })),
    ),
    saveCopies(tx, sent),
  ]);
}
