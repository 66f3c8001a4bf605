// A shadow run's queue. It gets a copy of each live event, and what the ledger sends to itself.
import type { Shadow, ShadowRun } from "@points-ledger/runtime";
import { describeError } from "@points-ledger/runtime";
import type { Link } from "./link.js";
import type { Publication, PublishFailure } from "./publication.js";
import { isForbidden } from "./refusals.js";
import { ifExists, onThrowawayChannel, QUEUE_ARGUMENTS } from "./topology.js";

/** A shadow that was given up must not fill the live broker's disk. The time counts only while nothing consumes. */
const ABANDONED_AFTER_MS = 7 * 86_400_000;

/** Shared by all shadows of an exchange, each under its queue's name. It goes with the last of them. */
export function shadowExchangeOf(liveExchange: string): string {
  return `${liveExchange}.shadow`;
}

/** Safe to repeat. The live binding comes last, so a refusal leaves no queue that fills. */
export function bindShadow(
  link: Link,
  { queue, live }: ShadowRun,
  type: "quorum" | "classic",
): Promise<void> {
  const exchange = shadowExchangeOf(live.exchange);
  return onThrowawayChannel(link, async (channel) => {
    await channel.assertQueue(queue, {
      durable: true,
      expires: ABANDONED_AFTER_MS,
      arguments: QUEUE_ARGUMENTS[type],
    });
    await channel.assertExchange(exchange, "direct", { durable: true, autoDelete: true });
    await channel.bindQueue(queue, exchange, queue);
    await channel.bindQueue(queue, live.exchange, live.routingKey);
  });
}

/** Afterwards nothing enters the queue. Safe to repeat. */
export async function unbindShadow(link: Link, { queue, live }: ShadowRun): Promise<void> {
  await ifExists(link, (channel) => channel.unbindQueue(queue, live.exchange, live.routingKey));
  await ifExists(link, (channel) => channel.unbindQueue(queue, shadowExchangeOf(live.exchange), queue));
}

export async function deleteShadow(link: Link, { queue }: ShadowRun): Promise<void> {
  await ifExists(link, (channel) => channel.deleteQueue(queue));
}

/** Whether any ledger shadows this exchange. A user who may not look is not a shadow's. */
export function isShadowed(link: Link, exchange: string): Promise<boolean> {
  return ifExists(link, (channel) => channel.checkExchange(shadowExchangeOf(exchange))).then(
    Boolean,
    (error) => (isForbidden(error) ? false : Promise.reject(error)),
  );
}

/** An event goes to the shadow's queue alone. Anything else is the live system's to say, so it goes nowhere. */
export async function publishInShadow(
  shadow: Shadow,
  publication: Publication,
  send: (publication: Publication) => Promise<PublishFailure | undefined>,
): Promise<PublishFailure | undefined> {
  if (!shadow.run) return send(publication);
  const { queue, live } = shadow.run;
  if (publication.exchange === live.exchange && publication.routingKey === live.routingKey)
    return send({ ...publication, exchange: shadowExchangeOf(live.exchange), routingKey: queue });
  try {
    // Dropping is final, so it must not go by old news: the shadow may just have ended.
    await shadow.refresh();
  } catch (error) {
    return {
      reason: "broker_unreachable",
      error: `cannot tell whether the shadow has ended: ${describeError(error)}`,
    };
  }
  return shadow.run ? undefined : send(publication);
}
