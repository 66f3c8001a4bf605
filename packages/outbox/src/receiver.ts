import type { Labels } from "@points-ledger/events";
import { type HandOver, leaseMsFor, publishStored, type Sender, takeOver } from "@points-ledger/retry";
import { inLines, type Settings, within } from "@points-ledger/runtime";
import { contentOf, type Receiver, timeOf } from "./outbox.js";

/** A healthy broker confirms a page within a tenth of this. */
const SLOW_CONFIRM_MS = 1_000;

/** What the retry job lends to the relays. */
export interface RelayParts extends Sender {
  settings: Sender["settings"] & Pick<Settings, "RETRY_LIMIT">;
  label(bytes: Buffer): Labels;
}

/** The ledger's database failed, which says nothing about the service's. */
export class LedgerError extends Error {
  override name = "LedgerError";

  constructor(cause: unknown) {
    super("the ledger's database failed", { cause });
  }
}

export interface LedgerReceiver extends Receiver {
  /** While it is, rows that wait are not the fault of their database. */
  isBrokerSlow(): boolean;
}

/**
 * Publishes first, and then commits what the broker confirmed as copies, hundreds to a row. Only what it did not confirm
 * gets a row of `retry_message`. A crash at any point costs duplicates, which the ledger drops.
 */
export function receiverFor(
  ledger: RelayParts,
  outbox: string,
  took: (rows: number) => void,
): LedgerReceiver {
  const { db, log, clock, publisher, settings } = ledger;
  /** While commits fail, the same page comes again and again. Publishing it each time would flood the queue. */
  let commitsWork = true;
  let brokerIsSlow = false;

  async function commit(handOver: HandOver): Promise<void> {
    try {
      await db.transaction((tx) => takeOver(tx, handOver, settings.RETRY_LIMIT, clock()));
      commitsWork = true;
    } catch (error) {
      commitsWork = false;
      throw new LedgerError(error);
    }
  }

  return {
    leaseMs: leaseMsFor(publisher),
    isBrokerSlow: () => brokerIsSlow,
    async takeUnsent(rows) {
      const now = clock();
      const messages = rows.map((row) => {
        const bytes = contentOf(row, outbox);
        const labels = ledger.label(bytes);
        const { exchange, routingKey, actor } = row;
        return {
          exchange,
          routingKey,
          actor,
          bytes,
          labels,
          reqId: labels.reqId,
          timestamp: timeOf(row, now),
        };
      });
      const publishing = Promise.all(
        messages.map(async (one) => commitsWork && !(await publishStored(ledger, one))),
      );
      brokerIsSlow = !(await within(SLOW_CONFIRM_MS, publishing));
      const results = await publishing;
      const pending = messages.filter((_, index) => !results[index]);
      await commit({ pending, sent: messages.filter((_, index) => results[index]) });
      took(rows.length);
      for (const reqIds of inLines(messages.map(({ reqId }) => reqId)))
        log.info({ outbox, reqIds }, "taken from an outbox");
    },
    takeSent: (sent) => commit({ sent }).then(() => took(0)),
    async ask(statement) {
      const [row] = await db.query<{ value: string }>(`SELECT ${statement} AS value`).catch((error) => {
        throw new LedgerError(error);
      });
      return String(row?.value);
    },
  };
}
