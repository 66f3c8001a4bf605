import { type Database, LONG_STATEMENT_MS, openServiceDatabase } from "@points-ledger/postgres";
import {
  type ReceiptParts,
  type ResentPage,
  recoverLost,
  resendSince,
  type SentMessage,
} from "@points-ledger/retry";
import type { Clock } from "@points-ledger/runtime";
import type { Address, MySqlAddress } from "./address.js";
import { MySqlConnection } from "./mysql/connection.js";
import { START, Table } from "./mysql/table.js";
import { contentOf, fittingIds, type OutboxRow, timeOf } from "./outbox.js";

type TakenMessage = SentMessage & { reqId: string | null; timestamp: number };

/**
 * Looks up in the ledger whatever was sent or taken from an outbox at or after `since`, and gives what is missing a row in
 * the ledger's `retry_message`. It changes nothing in the outbox.
 */
export async function* resendFromOutbox(
  address: Address,
  ledger: Database,
  parts: ReceiptParts,
  since: number,
  clock: Clock,
): AsyncGenerator<ResentPage> {
  function asTaken(row: OutboxRow): TakenMessage {
    const bytes = contentOf(row, address.name);
    return { ...row, bytes, reqId: parts.label(bytes).reqId ?? null, timestamp: timeOf(row, clock()) };
  }
  if (address.kind === "mysql") {
    const compare = (messages: TakenMessage[]) => ledger.transaction((tx) => parts.compare(tx, messages));
    for await (const messages of keptInMySql(address, since, asTaken, compare)) {
      const lost = await ledger.transaction((tx) => recoverLost(tx, parts, messages, clock()));
      yield { lookedUp: messages.length, missing: lost.length };
    }
    return;
  }
  // One statement may pass over a week of rows that are too old.
  const db = openServiceDatabase(address.url, 1, LONG_STATEMENT_MS);
  try {
    yield* resendSince(ledger, parts, since, clock, {
      db,
      asTaken: ({ row, ...message }) =>
        row ? asTaken({ timestamp: null, ...message, id: String(row.id) }) : message,
    });
  } finally {
    await db.close();
  }
}

/**
 * The table does not say when a row was taken, and one written before `since` may have been waiting then. So older rows
 * are offered too, but only after the first that the ledger has: before that, another points system may have paid them.
 */
async function* keptInMySql(
  address: MySqlAddress,
  since: number,
  asTaken: (row: OutboxRow) => TakenMessage,
  compare: (messages: TakenMessage[]) => ReturnType<ReceiptParts["compare"]>,
): AsyncGenerator<SentMessage[]> {
  const connection = await MySqlConnection.open(address, { patient: true });
  try {
    const table = await Table.on(connection, address);
    let ledgerHadBegun = false;
    for (let after: string | undefined = START; after !== undefined; ) {
      const { rows, next } = await table.sentAfter(after);
      const ids = fittingIds(rows);
      after = ids.length < rows.length ? ids.at(-1) : next;
      if (ids.length === 0) continue;
      // The job gives a time to every row that it marks, so one that has none was sent by somebody else.
      const messages = (await table.read(ids)).filter(({ timestamp }) => timestamp !== null).map(asTaken);
      const first: number = ledgerHadBegun ? 0 : (await compare(messages)).findIndex((found) => found?.same);
      ledgerHadBegun = first >= 0;
      yield messages.filter(
        ({ timestamp }, index) => (ledgerHadBegun && index >= first) || timestamp >= since,
      );
    }
  } finally {
    connection.close();
  }
}
