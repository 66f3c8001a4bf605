import type { Channel } from "amqplib";
import type { Link } from "./link.js";
import { isForbidden } from "./refusals.js";

const NOT_FOUND = 404;
export const QUEUE_ARGUMENTS = {
  // RabbitMQ 4 drops a message after 20 deliveries unless told otherwise, and 3.10 reads "unlimited" (-1) as none.
  quorum: { "x-queue-type": "quorum", "x-delivery-limit": 2_000_000_000 },
  // With no arguments it would be of the virtual host's default type, which may be quorum.
  classic: { "x-queue-type": "classic" },
};

/** A refused request closes its channel, so each question gets its own. */
export async function onThrowawayChannel<T>(link: Link, ask: (channel: Channel) => Promise<T>): Promise<T> {
  const channel = await link.model.createChannel();
  channel.on("error", () => {});
  const answer = await ask(channel);
  await channel.close();
  return answer;
}

export function ifExists<T>(link: Link, check: (channel: Channel) => Promise<T>): Promise<T | undefined> {
  return onThrowawayChannel(link, check).catch((error) => {
    if (error.code === NOT_FOUND) return undefined;
    throw error;
  });
}

/**
 * RabbitMQ 4.2.6 and 4.3.0 want the `configure` permission even for a look. A user who lacks it could not create
 * the thing either, so it is taken to be there, and using it shows whether it is.
 */
function assumeItExists(error: unknown): true {
  if (isForbidden(error)) return true;
  throw error;
}

export async function exchangeExists(link: Link, name: string): Promise<boolean> {
  return Boolean(await ifExists(link, (channel) => channel.checkExchange(name)).catch(assumeItExists));
}

/** An existing exchange is used as it is: declaring it with other arguments would be refused. */
export async function ensureExchange(link: Link, name: string, type: "direct" | "topic"): Promise<void> {
  if (await exchangeExists(link, name)) return;
  await onThrowawayChannel(link, (channel) => channel.assertExchange(name, type, { durable: true }));
}

export async function ensureQueue(link: Link, name: string, type: "quorum" | "classic"): Promise<void> {
  if (await inspectQueue(link, name).catch(assumeItExists)) return;
  await onThrowawayChannel(link, (channel) =>
    channel.assertQueue(name, { durable: true, arguments: QUEUE_ARGUMENTS[type] }),
  );
}

/** Undefined if there is no such queue. */
export function inspectQueue(
  link: Link,
  name: string,
): Promise<{ messageCount: number; consumerCount: number } | undefined> {
  return ifExists(link, (channel) => channel.checkQueue(name));
}
