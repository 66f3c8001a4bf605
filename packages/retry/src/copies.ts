import { binaryArray, DURABLE_COMMIT, type ElementType, epochMs, type Sql } from "@points-ledger/postgres";

/** Where a message goes. Null means the retry job's own setting. */
export interface Route {
  exchange?: string | null;
  routingKey?: string | null;
}

/** What is kept beside a message: where it goes, and who posted it. */
export interface Envelope extends Route {
  actor?: string | null;
}

/** A message that the broker has confirmed. */
export interface SentMessage extends Envelope {
  bytes: Buffer;
  reqId?: string | null;
  /** The timestamp that it was sent with, in epoch milliseconds. */
  timestamp?: number | null;
}

/** What one row of `message_copy` holds. */
export interface Copy extends Envelope {
  messages: SentMessage[];
  bytes: number;
}

/** A row is read whole, so these bound what one look-up holds in memory. */
const MOST_MESSAGES = 1_000;
const MOST_BYTES = 1024 * 1024;

/** Adds a message to the last of `copies`, or to a new one if that is full or has another envelope. */
export function addToCopies(copies: Copy[], message: SentMessage): void {
  const { exchange, routingKey, actor, bytes } = message;
  const last = copies.at(-1);
  const hasRoom = last && last.messages.length < MOST_MESSAGES && last.bytes < MOST_BYTES;
  if (hasRoom && last.exchange === exchange && last.routingKey === routingKey && last.actor === actor) {
    last.messages.push(message);
    last.bytes += bytes.length;
  } else copies.push({ exchange, routingKey, actor, messages: [message], bytes: bytes.length });
}

/** A copy, encoded for its INSERT. */
export interface CopyRow {
  values: unknown[];
  messages: number;
  /** The memory that it takes. */
  bytes: number;
}

export function rowOfCopy({ messages, exchange, routingKey, actor }: Copy): CopyRow {
  const column = (type: ElementType, field: keyof SentMessage): Buffer =>
    binaryArray(
      type,
      messages.map((message) => message[field]),
    );
  const arrays = [column("bytea", "bytes"), column("text", "reqId"), column("timestamptz", "timestamp")];
  const bytes = arrays.reduce((sum, array) => sum + array.buffer.byteLength, 0);
  return { values: [...arrays, exchange, routingKey, actor], messages: messages.length, bytes };
}

/** One statement, so that it can run on a service's own pool. */
export async function saveCopy(db: Sql, { values }: CopyRow, now?: number): Promise<void> {
  await db.query(
    `INSERT INTO message_copy (messages, req_ids, message_times, exchange, routing_key, actor, create_time)
     VALUES ($1, $2, $3, $4, $5, $6, coalesce($7, now())) RETURNING ${DURABLE_COMMIT}`,
    [...values, now === undefined ? null : new Date(now)],
  );
}

export async function saveCopies(tx: Sql, messages: SentMessage[], now?: number): Promise<void> {
  const copies: Copy[] = [];
  for (const message of messages) addToCopies(copies, message);
  await Promise.all(copies.map((copy) => saveCopy(tx, rowOfCopy(copy), now)));
}

export function readCopies(db: Sql, ids: number[]): Promise<SentMessage[]> {
  return db.query(
    `SELECT bytes, req_id AS "reqId", ${epochMs("message_time")} AS timestamp, exchange, routing_key AS "routingKey", actor
     FROM message_copy, unnest(messages, req_ids, message_times) WITH ORDINALITY AS one (bytes, req_id, message_time, place)
     WHERE id = ANY($1) ORDER BY id, place`,
    [ids],
  );
}
