import type { Publisher } from "@points-ledger/broker";
import { type Labels, MAX_MESSAGE_BYTES } from "@points-ledger/events";
import type { Database } from "@points-ledger/postgres";
import { type Context, inLines, type SettingsOf } from "@points-ledger/runtime";
import { type Claim, markConfirmed, type Settlement, settleClaims } from "./claims.js";
import { type SentMessage, saveCopies } from "./copies.js";
import type { Failure } from "./reasons.js";
import { type Happening, newRow, next, type Step } from "./transitions.js";

export const SENDER_SETTINGS = ["AMQP_EXCHANGE", "AMQP_ROUTING_KEY", "RETRY_DELAYS"] as const;

/** Tells the consumer which row a message came from. */
export const RESENT_FROM_HEADER = "x-retry-message-id";

/** The time to write down the result, after the longest wait for a confirm. */
const LEASE_MARGIN_MS = 3_000;

export interface Sender extends Pick<Context, "log" | "clock"> {
  db: Database;
  publisher: Publisher;
  settings: SettingsOf<typeof SENDER_SETTINGS>;
  /** Fills in what a row inserted with only `content` lacks. */
  label?(bytes: Buffer): Labels;
}

export function leaseMsFor(publisher: Pick<Publisher, "confirmTimeoutMs">): number {
  return publisher.confirmTimeoutMs + LEASE_MARGIN_MS;
}

/**
 * Publishes claimed rows, and writes down for each what the broker said. One that goes at its first try is saved as a
 * copy in the same commit. The copy is what is looked up, so the row is never written again. Under a `backlog` it gets
 * no labels either: their indexes are the dearest part of its write, and a trace finds the copy. Gives each row's failure, if any.
 */
export async function sendClaims(
  sender: Sender,
  claims: Claim[],
  { backlog = false } = {},
): Promise<(Failure | undefined)[]> {
  const { db, log, clock, settings } = sender;
  const failures = await Promise.all(claims.map((claim) => publishStored(sender, claim, claim.id)));
  const now = clock();
  const copies: Claim[] = [];
  const settlements: Settlement[] = [];
  for (const [index, claim] of claims.entries()) {
    const failure = failures[index];
    const labels = (claim.reqId === null && sender.label?.(claim.bytes)) || {};
    claim.reqId ??= labels.reqId ?? null;
    const copied = !failure && claim.reason === null && !claim.handled;
    if (copied) copies.push(claim);
    if (copied && backlog) continue;
    const happening: Happening = failure
      ? { kind: "sendFailed", reason: failure.reason, delays: settings.RETRY_DELAYS, now }
      : { kind: "confirmed", copied, now };
    // A claimed row is pending, so both of these change it.
    const step = next({ ...newRow(claim.retryLimit, now), ...claim }, happening) as Step;
    settlements.push({ claim, labels, failure, now, step });
  }
  await db.transaction((tx) =>
    Promise.all([
      settleClaims(tx, settlements),
      backlog && markConfirmed(tx, copies, now, true),
      saveCopies(tx, copies, now),
    ]),
  );

  const failed = claims.filter((_, index) => failures[index]);
  const sent = claims.filter((_, index) => !failures[index]);
  for (const reqIds of inLines(sent.map(({ reqId }) => reqId)))
    log.info({ reqIds }, "sent from retry_message");
  for (const reqIds of inLines(failed.map(({ reqId }) => reqId)))
    log.warn({ ...failures.find(Boolean), reqIds }, "could not be sent");
  return failures;
}

/** Resolves with nothing once the broker has it. `rowId` is its row of `retry_message` in this database, if it has one. */
export async function publishStored(
  { publisher, settings }: Sender,
  { bytes, reqId, timestamp, exchange, routingKey, actor }: SentMessage,
  rowId?: number,
): Promise<Failure | undefined> {
  // The consumer would refuse it anyway, and past the broker's own limit it closes the channel for the whole page.
  if (bytes.length > MAX_MESSAGE_BYTES)
    return { reason: "invalid", error: "the message is too large: the limit is 64 KiB" };
  return publisher.publish({
    exchange: exchange ?? settings.AMQP_EXCHANGE,
    routingKey: routingKey ?? settings.AMQP_ROUTING_KEY,
    bytes,
    messageId: reqId ?? undefined,
    timestamp: timestamp ?? undefined,
    actor,
    headers: rowId === undefined ? undefined : { [RESENT_FROM_HEADER]: String(rowId) },
  });
}
