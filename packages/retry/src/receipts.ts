// A message that has left the queue, and is neither in the ledger nor in a row that was set aside, has been lost.
import { createHash } from "node:crypto";
import type { Labels } from "@points-ledger/events";
import { bulk, type Sql } from "@points-ledger/postgres";
import { advance, type StoredRow } from "./advance.js";
import { ROW_STATE, STORED_BYTES } from "./columns.js";
import { insertRows } from "./new-rows.js";
import { LOST } from "./reasons.js";
import type { KeptMessage, SentPage } from "./sent.js";
import { statusIs } from "./status.js";
import { newRow, next, type Step } from "./transitions.js";

export interface Compared {
  same: boolean;
  type: string;
  userId: string | null;
  orderNo: string | null;
  time: number;
}

/** This package knows no ledger, so the caller says how to ask it. */
export interface LedgerLookUp {
  /** Those of the reqIds that the ledger has not taken. `fellDue`: it was scheduled, and has been handed on. */
  notTaken(tx: Sql, reqIds: string[]): Promise<Map<string, { fellDue: boolean }>>;
  /** Slower: what the ledger has under each message's reqId, and whether that is the same event. */
  compare(tx: Sql, messages: { reqId: string | null; bytes: Buffer }[]): Promise<(Compared | undefined)[]>;
  /** For each message, whether its user has been erased. The ledger lacks their events on purpose. */
  areErased(tx: Sql, messages: Labels[]): Promise<boolean[]>;
  label(bytes: Buffer): Labels;
}

export interface ReceiptParts extends LedgerLookUp {
  settings: { RETRY_LIMIT: number; RETRY_DELAYS: number[]; AMQP_EXCHANGE: string };
}

/** The items that need a closer look. Nearly always the ledger has every reqId, and then no message is read. */
export async function inDoubt(
  tx: Sql,
  ledger: LedgerLookUp,
  { items }: SentPage,
): Promise<SentPage["items"]> {
  const absent = await ledger.notTaken(
    tx,
    items.flatMap(({ reqIds }) => reqIds.filter((reqId) => reqId !== null)),
  );
  return items.filter(({ reqIds }) => reqIds.some((reqId) => reqId === null || absent.has(reqId)));
}

type Missing = KeptMessage & { reqId: string | null; labels: Labels; sha256: Buffer };

/** Makes those of the messages due again that have been lost, in their own rows or in new ones. Gives their reqIds. */
export async function recoverLost(
  tx: Sql,
  parts: ReceiptParts,
  messages: KeptMessage[],
  now: number,
): Promise<(string | null)[]> {
  const { RETRY_LIMIT: retryLimit, RETRY_DELAYS: delays } = parts.settings;
  const missing = await notInLedger(tx, parts, messages);
  const covered = new Set((await findCovered(tx, missing)).map(({ place }) => missing[place]));
  const lost = missing.filter((message) => !covered.has(message));
  const rowIdsOf = (some: Iterable<Missing | undefined>) => [...some].flatMap((one) => one?.row?.id ?? []);

  // The consumer keeps one row for each message. Where it chose another, this one has nothing to add.
  await tx.query(`DELETE FROM retry_message WHERE id = ANY($1) AND ${statusIs("sent")}`, [rowIdsOf(covered)]);
  const rows = await tx.query<StoredRow>(
    `SELECT ${ROW_STATE} FROM retry_message WHERE id = ANY($1) ORDER BY id FOR UPDATE`,
    [rowIdsOf(lost)],
  );
  await advance(tx, rows, { kind: "lost", delays, now });

  const copied = new Map(lost.filter(({ row }) => !row).map((one) => [one.sha256.toString("hex"), one]));
  const start = newRow(retryLimit, now);
  const sent = { ...start, ...next(start, { kind: "confirmed", now }) };
  const step = next(sent, { kind: "lost", delays, now }) as Step;
  await insertRows(
    tx,
    [...copied.values()].map((message) => ({ ...message, step, failure: LOST, retryLimit, now })),
  );
  return [...lost.filter(({ row }) => row), ...copied.values()].map(({ reqId }) => reqId);
}

async function notInLedger(tx: Sql, parts: ReceiptParts, kept: KeptMessage[]): Promise<Missing[]> {
  const messages = kept.map((one) => (one.reqId ? one : { ...one, reqId: parts.label(one.bytes).reqId }));
  const absent = await parts.notTaken(
    tx,
    messages.flatMap(({ reqId }) => reqId ?? []),
  );
  const doubtful = messages.flatMap((message): Missing[] => {
    const { reqId, row, bytes } = message;
    if (reqId && row?.reason !== "conflict") {
      const state = absent.get(reqId);
      // If a task that fell due was not applied, the row that was set aside stands for it, and any other is a repeat.
      if (!state || (state.fellDue && !row?.setAsideBefore)) return [];
    }
    const labels = parts.label(bytes);
    // With no reqId and another exchange it is somebody else's, and the ledger will never see it.
    if (!reqId && (message.exchange ?? parts.settings.AMQP_EXCHANGE) !== parts.settings.AMQP_EXCHANGE)
      return [];
    const sha256 = createHash("sha256").update(bytes).digest();
    // Other programs write rows too, so `req_id` may not be the message's.
    return [{ ...message, reqId: labels.reqId ?? reqId ?? null, labels, sha256 }];
  });
  const found = await parts.compare(tx, doubtful);
  // Last, so that an erasure which has just taken the reqIds away is seen too.
  const erased = await parts.areErased(
    tx,
    doubtful.map(({ labels }) => labels),
  );
  return doubtful.filter((_, index) => !found[index]?.same && !erased[index]);
}

/**
 * The places of those whose bytes are in another row. One that was set aside will do in any status, so a discard holds.
 * For a copy, so will one that has its own receipt still to come.
 */
const findCovered = bulk<Missing, { place: number }>(
  {
    hash: ["bytea", ({ sha256 }) => sha256],
    req_id: ["text", ({ reqId }) => reqId],
    row_id: ["bigint", ({ row }) => row?.id],
  },
  `SELECT place FROM (SELECT *, row_number() OVER () - 1 AS place FROM given) AS given
   WHERE EXISTS (SELECT FROM retry_message WHERE content_hash = given.hash AND id IS DISTINCT FROM row_id OFFSET 0)
     OR row_id IS NULL AND EXISTS (SELECT FROM (SELECT * FROM retry_message WHERE req_id = given.req_id OFFSET 0) AS named
       WHERE receipt_time IS NULL AND sha256(${STORED_BYTES}) = given.hash OFFSET 0)`,
);

/** How many lost messages are due and not yet sent, counted up to `most`. */
export async function countLostAndDue(db: Sql, now: number, most: number): Promise<number> {
  const [due] = await db.query<{ count: number }>(
    `SELECT count(*) FROM (SELECT FROM retry_message
       WHERE reason = '${LOST.reason}' AND ${statusIs("pending")} AND next_retry_time <= $1 LIMIT $2) AS due`,
    [new Date(now), most],
  );
  return due?.count ?? 0;
}
