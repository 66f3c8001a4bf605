import type { Database, Sql } from "@points-ledger/postgres";
import type { Clock } from "@points-ledger/runtime";
import type { SentMessage } from "./copies.js";
import { inDoubt, type ReceiptParts, recoverLost } from "./receipts.js";
import { type KeptMessage, sentSince, sizeOf } from "./sent.js";

export interface ResentPage {
  lookedUp: number;
  /** How many of them the ledger lacked. They are due now. */
  missing: number;
}

/** A sending service's PostgreSQL, which is only read. */
interface Service {
  db: Sql;
  /** The message as the ledger's database took it over. */
  asTaken(message: KeptMessage): SentMessage;
}

/**
 * Looks up everything that was sent at or after `since`, whether or not it has a receipt: one given before a backup was
 * restored may no longer be true. In the ledger's own database it leaves out what is written meanwhile, its own rows too.
 */
export async function* resendSince(
  db: Database,
  parts: ReceiptParts,
  since: number,
  clock: Clock,
  service?: Service,
): AsyncGenerator<ResentPage> {
  const source = service?.db ?? db;
  for await (const page of sentSince(source, since, service ? undefined : clock())) {
    let missing = 0;
    for await (const kept of page.read(source, await db.transaction((tx) => inDoubt(tx, parts, page)))) {
      const messages = service ? kept.map(service.asTaken) : kept;
      missing += (await db.transaction((tx) => recoverLost(tx, parts, messages, clock()))).length;
    }
    yield { lookedUp: sizeOf(page), missing };
  }
}
