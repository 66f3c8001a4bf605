import {
  Connection,
  ensureExchange,
  ensureQueue,
  type Link,
  PUBLISHER_SETTINGS,
  Publisher,
} from "@points-ledger/broker";
import type { Intake } from "@points-ledger/intake";
import type { Database } from "@points-ledger/postgres";
import { type Context, type Role, type SettingsOf, UsageError } from "@points-ledger/runtime";
import { claimQueue } from "./first-read.js";
import { Prefetch } from "./prefetch.js";
import type { QueueReader } from "./progress.js";
import { SpareCopies } from "./spare-copies.js";
import { Subscription, type SubscriptionParts } from "./subscription.js";

export const QUEUE_SETTINGS = [
  ...PUBLISHER_SETTINGS,
  "AMQP_EXCHANGE",
  "AMQP_ROUTING_KEY",
  "AMQP_QUEUE",
  "AMQP_QUEUE_TYPE",
] as const;

/** A shadow's queue is only read. If it were made or bound again, a gap in its events would go unnoticed. */
export async function consumeQueue(
  context: Context,
  db: Database,
  intake: Intake,
  settings: SettingsOf<typeof QUEUE_SETTINGS>,
  kind: "live" | "shadow",
): Promise<Role & QueueReader> {
  const { log, clock } = context;
  const { AMQP_EXCHANGE: exchange, AMQP_ROUTING_KEY: routingKey, AMQP_QUEUE: queue } = settings;
  const publisher = await Publisher.open(context, settings, "spare copies");
  let subscription: Subscription;
  // The clock is read when somebody asks, not for every message.
  let hasNews = false;
  let seenTime: number | undefined;
  const parts: SubscriptionParts = {
    queue,
    intake,
    prefetch: new Prefetch(),
    spareCopies: new SpareCopies(log, publisher, { exchange, routingKey }),
    onDelivery() {
      hasNews = true;
    },
  };

  let isClaimed = false;
  let refuse: (error: UsageError) => void;
  const refused = new Promise<never>((_, reject) => {
    refuse = reject;
  });
  refused.catch(() => {});

  async function prepare(link: Link): Promise<void> {
    if (!isClaimed)
      await claimQueue(db, link, queue).catch((error) => {
        if (error instanceof UsageError) refuse(error);
        throw error;
      });
    isClaimed = true;
    await ensureExchange(link, exchange, "direct");
    await ensureQueue(link, queue, settings.AMQP_QUEUE_TYPE);
  }

  async function subscribe(link: Link): Promise<void> {
    if (kind === "live") await prepare(link);
    const channel = await link.model.createChannel();
    // A channel can close, or its consumer be cancelled, on a connection that lives. Start afresh for all of it.
    channel.on("error", link.drop).on("close", () => link.drop("the channel closed"));
    if (kind === "live") await channel.bindQueue(queue, exchange, routingKey);
    subscription = new Subscription(parts, link, channel);
    await subscription.start();
    seenTime = clock();
    log.info({ queue }, "consuming");
  }

  const connection = await Connection.open({
    urls: settings.AMQP_URL,
    name: "consumer",
    log,
    setUp: subscribe,
  }).catch(async (error) => {
    await publisher.close();
    throw error;
  });
  return {
    refused,
    queue: `RabbitMQ ${queue}`,
    view: async () => (connection.link ? subscription.view() : undefined),
    queueSeen() {
      if (hasNews) seenTime = clock();
      hasNews = false;
      return seenTime;
    },
    problems: async () => (connection.link ? [] : [`not subscribed to ${queue}`]),
    async stop() {
      parts.spareCopies.stop();
      await Promise.all([connection.close(() => subscription.finishInHand()), publisher.close()]);
    },
  };
}
