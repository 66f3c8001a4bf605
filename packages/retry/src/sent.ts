// What the broker has confirmed is kept in two forms: in a copy, or in a sent row, which is read as a copy of one message.
import { type Database, epochMs, type Sql } from "@points-ledger/postgres";
import { MESSAGE_TIME, SENDABLE_BYTES } from "./columns.js";
import { readCopies, type SentMessage } from "./copies.js";
import { BULK_PAGE } from "./housekeeping.js";
import { statusIs } from "./status.js";
import type { RowState } from "./transitions.js";

export const KEEP_SENT_MS = 7 * 24 * 3_600_000;
/** Messages of up to 64 KiB each that are in memory together. The last copy, of about a megabyte, is read whole. */
const MOST_READ = 200;

/** A sent message as it is read back, with its row if it has one. */
export interface KeptMessage extends SentMessage {
  row?: Pick<RowState, "reason" | "setAsideBefore"> & { id: number };
}

/** Some copies, or some sent rows. Their messages are read only on demand. */
export interface SentPage {
  /** A reqId is null where it is unknown, or is no sign of the message. */
  items: { id: number; reqIds: (string | null)[] }[];
  /** The messages of these items, as many at a time as may be held in memory. */
  read(db: Sql, items?: SentPage["items"]): AsyncGenerator<KeptMessage[]>;
}

interface Form {
  table: string;
  /** SQL, from here to `messages`. */
  isSent: string;
  sentTime: string;
  reqIds: string;
  messages: string;
  mostListed: number;
  read(db: Sql, ids: number[]): Promise<KeptMessage[]>;
}

const ROWS: Form = {
  table: "retry_message",
  isSent: statusIs("sent"),
  sentTime: "update_time",
  // The ledger had the reqId of a conflict all along.
  reqIds: "ARRAY[CASE WHEN reason IS DISTINCT FROM 'conflict' THEN req_id END]",
  messages: "1",
  mostListed: BULK_PAGE,
  read: (db, ids) =>
    db.query(
      `SELECT ${SENDABLE_BYTES} AS bytes, req_id AS "reqId", ${MESSAGE_TIME} AS timestamp,
              exchange, routing_key AS "routingKey", actor,
              json_build_object('id', id, 'reason', reason, 'setAsideBefore', content_hash IS NOT NULL) AS row
       FROM retry_message WHERE id = ANY($1) ORDER BY id`,
      [ids],
    ),
};

const COPIES: Form = {
  table: "message_copy",
  isSent: "true",
  sentTime: "create_time",
  reqIds: "req_ids",
  messages: "cardinality(message_times)",
  mostListed: 200,
  read: readCopies,
};

/** Rows first: one that is made due again spares a copy of the same message a row of its own. */
const FORMS = [ROWS, COPIES];

/** SQL for the ids of the first that `rest` chooses, up to about `BULK_PAGE` messages. */
function firstIds({ table, isSent, messages, mostListed }: Form, rest: string, lock = ""): string {
  return `ARRAY(SELECT id FROM (
    SELECT id, sum(messages) OVER (ROWS UNBOUNDED PRECEDING) - messages AS before FROM (
      SELECT id, ${messages} AS messages FROM ${table} WHERE ${isSent} AND ${rest} LIMIT ${mostListed} ${lock}) AS listed
    ) AS counted WHERE before < ${BULK_PAGE})`;
}

async function pageOf(form: Form, listing: Promise<SentPage["items"]>): Promise<SentPage> {
  const items = (await listing).sort((a, b) => a.id - b.id);
  return {
    items,
    async *read(db, wanted = items) {
      const ids: number[] = [];
      let messages = 0;
      for (const { id, reqIds } of wanted) {
        ids.push(id);
        messages += reqIds.length;
        if (messages < MOST_READ) continue;
        messages = 0;
        yield await form.read(db, ids.splice(0));
      }
      if (ids.length > 0) yield await form.read(db, ids);
    },
  };
}

export function sizeOf({ items }: SentPage): number {
  return items.reduce((sum, { reqIds }) => sum + reqIds.length, 0);
}

/**
 * Gives receipts to a page in each form of what was sent by `through`, in a transaction in which `check` must make them
 * true. They are found by their lack of a receipt, since ids do not commit in order. True if more may be waiting.
 */
export async function giveReceipts(
  db: Pick<Database, "transaction">,
  { through, now }: { through?: number; now: number },
  check: (tx: Sql, page: SentPage) => Promise<void>,
): Promise<boolean> {
  let more = false;
  for (const form of FORMS) {
    const { table, sentTime, reqIds, mostListed } = form;
    const oldest = `receipt_time IS NULL AND ${sentTime} <= $1 ORDER BY ${sentTime}`;
    const statement = `UPDATE ${table} SET receipt_time = $2 WHERE id = ANY(${firstIds(form, oldest, "FOR UPDATE SKIP LOCKED")})
      RETURNING id, to_json(${reqIds}) AS "reqIds"`;
    const values = [through === undefined ? "infinity" : new Date(through), new Date(now)];
    await db.transaction(async (tx) => {
      const page = await pageOf(form, tx.query(statement, values));
      if (page.items.length > 0) await check(tx, page);
      more ||= page.items.length === mostListed || sizeOf(page) >= BULK_PAGE;
    });
  }
  return more;
}

/** SQL for when the oldest copy or sent row with no receipt was sent. Null if there is none. */
export const OLDEST_UNRECEIPTED = `least(${FORMS.map(
  ({ table, isSent, sentTime }) =>
    `(SELECT min(${sentTime}) FROM ${table} WHERE ${isSent} AND receipt_time IS NULL)`,
)})`;

/** In epoch milliseconds. */
export async function oldestUnreceipted(db: Sql): Promise<number | null> {
  const [oldest] = await db.query<{ time: number | null }>(`SELECT ${epochMs(OLDEST_UNRECEIPTED)} AS time`);
  return oldest?.time ?? null;
}

/**
 * Such a row was marked in the transaction that saved its copy. That does not hold in a service's database, where a
 * producer may save a copy at the very instant at which a page of other rows is marked as taken.
 */
const HAS_COPY = `(reason IS NULL AND receipt_time IS NOT DISTINCT FROM update_time
  AND EXISTS (SELECT FROM message_copy AS copy WHERE copy.create_time = update_time OFFSET 0))`;

/**
 * What was sent from `since` to `until`, receipt or not. With no `until` the database is a service's, and what the
 * ledger's took over since then counts too.
 */
export async function* sentSince(db: Sql, since: number, until?: number): AsyncGenerator<SentPage> {
  const period = [new Date(since), until === undefined ? "infinity" : new Date(until)];
  for (const form of FORMS) {
    const time = until === undefined ? `greatest(${form.sentTime}, receipt_time)` : form.sentTime;
    const once = form === ROWS && until !== undefined ? `AND NOT ${HAS_COPY}` : "";
    const chosen = `${time} BETWEEN $1 AND $2 AND id > $3 ${once} ORDER BY id`;
    const statement = `SELECT id, to_json(${form.reqIds}) AS "reqIds" FROM ${form.table} WHERE id = ANY(${firstIds(form, chosen)})`;
    for (let after: number | undefined = 0; after !== undefined; ) {
      const page = await pageOf(form, db.query(statement, [...period, after]));
      after = page.items.at(-1)?.id;
      if (after !== undefined) yield page;
    }
  }
}

/** Deletes a page in each form of what is a week old, and has a receipt if it `needsReceipt`. Returns how many. */
export async function purgeSent(db: Sql, now: number, needsReceipt = true): Promise<number> {
  let count = 0;
  for (const form of FORMS) {
    const old = `${form.sentTime} < $1 ${needsReceipt ? "AND receipt_time IS NOT NULL" : ""} ORDER BY ${form.sentTime}`;
    const purged = await db.query(
      `DELETE FROM ${form.table} WHERE id = ANY(${firstIds(form, old, "FOR UPDATE SKIP LOCKED")}) RETURNING 1`,
      [new Date(now - KEEP_SENT_MS)],
    );
    count += purged.length;
  }
  return count;
}
