import { epochMs, openServiceDatabase } from "@points-ledger/postgres";
import { findUnlabelled, statusIs } from "@points-ledger/retry";
import { describeError, within } from "@points-ledger/runtime";
import pLimit, { type LimitFunction } from "p-limit";
import type { Address, MySqlAddress } from "./address.js";
import { MySqlConnection } from "./mysql/connection.js";
import { Table } from "./mysql/table.js";
import { MOST_FOUND } from "./outbox.js";

/** A person is waiting for the answer, and most of it does not depend on this database. */
const ANSWER_WITHIN_MS = 3_000;

/** A look-up for each label, since an OR of them would need a bitmap scan, which these sessions have turned off. */
const LABELLED = ["req_id", "user_id", "order_no"].map(
  (label) =>
    `SELECT id FROM retry_message WHERE ${label} = $1 AND receipt_time IS NULL AND NOT ${statusIs("discarded")}`,
);

/** A message that the ledger's retry job has not taken over yet. */
export interface Untaken {
  bytes: Buffer;
  /** When it was written, in epoch milliseconds. */
  timestamp: number | null;
}

export type Searched = { outbox: string } & ({ found: Untaken[] } | { error: string });

/** One connection. */
interface Searcher {
  find(key: string): Promise<Untaken[]>;
  close(): void | Promise<void>;
}

/** The searches of one outbox take turns on one connection, which is closed when the last has ended. */
interface Queue {
  inTurn: LimitFunction;
  searcher?: Searcher;
}
const queues = new Map<string, Queue>();

/** Finds the messages whose text may have `key` as a value. It only reads, and never rejects. */
export async function searchOutbox(address: Address, key: string): Promise<Searched> {
  const outbox = address.name;
  const queue = queues.get(outbox) ?? { inTurn: pLimit(1) };
  queues.set(outbox, queue);
  let awaited = true;
  const search = queue.inTurn(async () => {
    let found: Untaken[] | undefined;
    try {
      if (!awaited) return undefined;
      queue.searcher ??=
        address.kind === "mysql" ? await mySqlSearcher(address) : postgresSearcher(address.url);
      found = await queue.searcher.find(key);
      return found;
    } finally {
      if (!found || queue.inTurn.pendingCount === 0) {
        await queue.searcher?.close();
        queue.searcher = undefined;
      }
    }
  });
  try {
    const found = await within(ANSWER_WITHIN_MS, search);
    return found ? { outbox, found } : { outbox, error: `no answer within ${ANSWER_WITHIN_MS / 1_000} s` };
  } catch (error) {
    return { outbox, error: describeError(error) };
  } finally {
    awaited = false;
  }
}

async function mySqlSearcher(address: MySqlAddress): Promise<Searcher> {
  const connection = await MySqlConnection.open(address);
  let table: Table | undefined;
  return {
    async find(key) {
      table ??= await Table.on(connection, address);
      const rows = await table.pendingThatMention(key);
      return rows.flatMap(({ bytes, timestamp }) => (bytes ? { bytes, timestamp } : []));
    },
    close: () => connection.close(),
  };
}

function postgresSearcher(url: string): Searcher {
  const db = openServiceDatabase(url, 1);
  return {
    async find(key) {
      const labelled = await db.query<Untaken>(
        `SELECT convert_to(content, 'UTF8') AS bytes, ${epochMs("create_time")} AS timestamp FROM retry_message
         WHERE id = ANY(ARRAY(${LABELLED.join(" UNION ")} LIMIT ${MOST_FOUND}))`,
        [key],
      );
      const others = await findUnlabelled(db, key);
      return [...labelled, ...others.map(({ bytes, createTime }) => ({ bytes, timestamp: +createTime }))];
    },
    close: db.close,
  };
}
