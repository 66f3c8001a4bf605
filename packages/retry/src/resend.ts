import type { Publisher } from "@points-ledger/broker";
import { type Labels, MAX_MESSAGE_BYTES } from "@points-ledger/events";
import type { Database } from "@points-ledger/postgres";
import { type Context, inLines, type SettingsOf } from "@points-ledger/runtime";
import { type Claim, type Settlement, settleClaims } from "./claims.js";
import type { Failure } from "./reasons.js";
import { type Happening, next, type Step } from "./transitions.js";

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

/** Answers with those of the reqIds that the ledger has. It may leave any out. */
export type FindTaken = (reqIds: string[]) => Promise<string[]>;

/**
 * Publishes claimed rows, and writes down for each what the broker said. A row whose event `findTaken` finds gets its
 * receipt in that same write, and so needs no other.
 */
export async function sendClaims(
  sender: Sender,
  claims: Claim[],
  findTaken?: FindTaken,
): Promise<Settlement[]> {
  const { db, log, clock, settings } = sender;
  const failures = await Promise.all(claims.map((claim) => publish(sender, claim)));
  const now = clock();
  const settlements = claims.map((claim, index): Settlement => {
    const failure = failures[index];
    const labels = (claim.reqId === null && sender.label?.(claim.bytes)) || {};
    return { claim, labels, failure, now, step: stepOf(claim, failure, settings.RETRY_DELAYS, now) };
  });
  if (findTaken) await addReceipts(settlements, findTaken);
  await db.transaction((tx) => settleClaims(tx, settlements));

  const failed = settlements.filter(({ failure }) => failure);
  const sent = settlements.filter(({ failure }) => !failure);
  for (const reqIds of inLines(sent.map(reqIdOf))) log.info({ reqIds }, "sent from retry_message");
  for (const reqIds of inLines(failed.map(reqIdOf)))
    log.warn({ ...failed[0]?.failure, reqIds }, "could not be sent");
  return settlements;
}

async function publish({ publisher, settings }: Sender, claim: Claim): Promise<Failure | undefined> {
  // The consumer would refuse it anyway, and past the broker's own limit it closes the channel for the whole page.
  if (claim.bytes.length > MAX_MESSAGE_BYTES) {
    return {
      reason: "invalid",
      error: "the message is too large: the limit is 64 KiB",
    };
  }
  return publisher.publish({
    exchange: claim.exchange ?? settings.AMQP_EXCHANGE,
    routingKey: claim.routingKey ?? settings.AMQP_ROUTING_KEY,
    bytes: claim.bytes,
    messageId: claim.reqId ?? undefined,
    timestamp: claim.timestamp,
    actor: claim.actor,
    headers: { [RESENT_FROM_HEADER]: String(claim.id) },
  });
}

/** Not for a row that has failed: the ledger may have had its reqId all along, from another event. */
async function addReceipts(settlements: Settlement[], findTaken: FindTaken): Promise<void> {
  const firstSends = settlements.filter(({ claim, failure }) => claim.reason === null && !failure);
  if (firstSends.length === 0) return;
  const taken = new Set<string | undefined>(await findTaken(firstSends.flatMap((one) => reqIdOf(one) ?? [])));
  for (const one of firstSends)
    if (taken.has(reqIdOf(one))) one.step = next(one.claim, { kind: "received", now: one.now }) as Step;
}

function stepOf(claim: Claim, failure: Failure | undefined, delays: number[], now: number): Step {
  const happening: Happening = failure
    ? { kind: "sendFailed", reason: failure.reason, delays, now }
    : { kind: "confirmed", now };
  // A claimed row is pending, so both of these change it.
  return next(claim, happening) as Step;
}

function reqIdOf({ claim, labels }: Settlement): string | undefined {
  return claim.reqId ?? labels.reqId;
}
