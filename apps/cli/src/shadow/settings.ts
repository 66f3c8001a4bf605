import { type Settings, type ShadowRun, UsageError } from "@points-ledger/runtime";

type Names = Pick<Settings, "AMQP_EXCHANGE" | "AMQP_ROUTING_KEY"> & Partial<Pick<Settings, "AMQP_QUEUE">>;
export type Sources = Pick<Settings, "AMQP_QUEUE" | "OUTBOX_URLS" | "REDIS_QUEUE_URL">;

/** What a shadow reads in place of what the settings name. What it publishes is the `Publisher`'s concern. */
export function sourcesIn({ queue }: ShadowRun): Sources {
  return { AMQP_QUEUE: queue, OUTBOX_URLS: undefined, REDIS_QUEUE_URL: undefined };
}

/** With other names, a process would take over some other queue when the shadow ends. */
export function assertSameNames(settings: Names, { live }: ShadowRun): void {
  const recorded = {
    AMQP_EXCHANGE: live.exchange,
    AMQP_ROUTING_KEY: live.routingKey,
    AMQP_QUEUE: live.queue,
  };
  for (const [name, value] of Object.entries(recorded)) {
    const own = settings[name as keyof Names] ?? value;
    if (own !== value)
      throw new UsageError(
        `${name} is ${own} here, but this ledger is a shadow that was started with ${value}`,
      );
  }
}
