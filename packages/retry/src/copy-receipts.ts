import { createHash } from "node:crypto";
import { bulk, type Sql } from "@points-ledger/postgres";
import { STORED_BYTES } from "./columns.js";
import { allIn, readCopies, type SentMessage } from "./copies.js";
import { BULK_PAGE } from "./housekeeping.js";
import { insertRows } from "./new-rows.js";
import { LOST } from "./reasons.js";
import { type Checked, isForLedger, type ReceiptParts } from "./receipts.js";
import { newRow, next, type Step } from "./transitions.js";

export const MOST_COPIES = 200;

/** Checks the oldest copies that were saved by `through`. They are found by their lack of a receipt, not by id. */
export async function checkCopies(
  tx: Sql,
  parts: ReceiptParts,
  through: number,
  now: number,
): Promise<Checked> {
  const due = await tx.query<{ id: number; messages: number }>(
    `SELECT id, cardinality(message_times) AS messages FROM message_copy
     WHERE receipt_time IS NULL AND create_time <= $1 ORDER BY create_time LIMIT ${MOST_COPIES} FOR UPDATE SKIP LOCKED`,
    [new Date(through)],
  );
  if (due.length === 0) return { lost: [], more: false };
  const { ids } = firstPage(due);
  const lost = await sendMissingCopies(tx, parts, ids, now);
  await tx.query("UPDATE message_copy SET receipt_time = $2 WHERE id = ANY($1)", [ids, new Date(now)]);
  return { lost, more: ids.length < due.length || due.length === MOST_COPIES };
}

/** As many of these copies as one transaction should take. */
export function firstPage(copies: { id: number; messages: number }[]): { ids: number[]; messages: number } {
  const ids: number[] = [];
  let messages = 0;
  for (const copy of copies) {
    if (messages >= BULK_PAGE) break;
    messages += copy.messages;
    ids.push(copy.id);
  }
  return { ids, messages };
}

/** Nearly always the ledger has everything, and then no message leaves the server. */
export async function sendMissingCopies(
  tx: Sql,
  parts: ReceiptParts,
  ids: number[],
  now: number,
): Promise<(string | null)[]> {
  const incomplete = await tx.query<{ id: number }>(
    `SELECT id FROM message_copy WHERE id = ANY($1) AND NOT ${allIn(parts.inLedger)} ORDER BY id`,
    [ids],
  );
  const lost: (string | null)[] = [];
  for (const { id } of incomplete)
    lost.push(...(await sendMissing(tx, parts, await readCopies(tx, [id]), now)));
  return lost;
}

/** Gives a row that is due now to each message that is neither in the ledger nor in a row already. */
export async function sendMissing(
  tx: Sql,
  { inLedger, fellDue, label, settings }: ReceiptParts,
  messages: SentMessage[],
  now: number,
): Promise<(string | null)[]> {
  const byHash = new Map(
    messages.map((message) => [createHash("sha256").update(message.bytes).digest("hex"), message]),
  );
  // A row in any status will do: a discard holds, and a sent row waits for a receipt of its own.
  const findMissing = bulk<[string, SentMessage], { hash: string }>(
    { hash: ["bytea", ([hash]) => Buffer.from(hash, "hex")], req_id: ["text", ([, { reqId }]) => reqId] },
    `SELECT encode(hash, 'hex') AS hash FROM given WHERE NOT (${inLedger("given.req_id")} OR ${fellDue("given.req_id")}
       OR EXISTS (SELECT FROM retry_message WHERE content_hash = given.hash OFFSET 0)
       OR EXISTS (SELECT FROM retry_message WHERE req_id = given.req_id AND sha256(${STORED_BYTES}) = given.hash OFFSET 0))`,
  );
  const missing = (await findMissing(tx, [...byHash]))
    .map(({ hash }) => byHash.get(hash) as SentMessage)
    .filter((message) => isForLedger(message, settings));

  const { RETRY_LIMIT: retryLimit, RETRY_DELAYS: delays } = settings;
  const start = newRow(retryLimit, now);
  const sent = { ...start, ...next(start, { kind: "confirmed", now }) };
  const step = next(sent, { kind: "lost", delays, now }) as Step;
  await insertRows(
    tx,
    missing.map((message) => ({
      ...message,
      labels: label(message.bytes),
      step,
      failure: LOST,
      retryLimit,
      now,
    })),
  );
  return missing.map(({ reqId }) => reqId ?? null);
}
