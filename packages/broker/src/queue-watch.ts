import { type Log, type SettingsOf, within } from "@points-ledger/runtime";
import { Connection } from "./connection.js";
import type { Link } from "./link.js";
import { isForbidden } from "./refusals.js";
import { inspectQueue } from "./topology.js";
import { trialPublish } from "./trial-publish.js";

export const QUEUE_WATCH_SETTINGS = ["AMQP_URL", "AMQP_QUEUE", "AMQP_EXCHANGE"] as const;

/** A silent link takes longer than this to be noticed, and whoever asks should not wait for that. */
const ANSWER_WITHIN_MS = 2_000;
const FORBIDDEN: QueueState = { state: "forbidden" };

export type QueueState =
  | { state: "ready"; messages: number; consumers: number }
  | { state: "missing" | "forbidden" | "unreachable" };

export interface BrokerView {
  queue: QueueState;
  /** The broker's reason, while a memory or disk alarm blocks publishers. */
  alarm?: string;
}

export interface QueueWatch {
  /** Never rejects. */
  look(): Promise<BrokerView>;
  close(): Promise<void>;
}

/** It takes two links, because one that an alarm has blocked can ask nothing more. */
export async function watchQueue(
  settings: SettingsOf<typeof QUEUE_WATCH_SETTINGS>,
  log: Log,
  name: string,
): Promise<QueueWatch> {
  const urls = settings.AMQP_URL;
  let probe: AlarmProbe | undefined;
  const [asking, probing] = await Promise.all([
    Connection.open({ urls, log, name: `${name}, watching the queue` }),
    Connection.open({
      urls,
      log,
      name: `${name}, watching for alarms`,
      async setUp(link) {
        probe = new AlarmProbe(link, settings.AMQP_EXCHANGE);
      },
    }),
  ]);

  async function ask(): Promise<QueueState | undefined> {
    if (!asking.link) return undefined;
    const queue = await inspectQueue(asking.link, settings.AMQP_QUEUE);
    if (!queue) return { state: "missing" };
    return { state: "ready", messages: queue.messageCount, consumers: queue.consumerCount };
  }

  return {
    async look() {
      const [queue, alarm] = await Promise.all([
        within(ANSWER_WITHIN_MS, ask()).catch((error) => (isForbidden(error) ? FORBIDDEN : undefined)),
        probing.link && probe?.alarm(),
      ]);
      return { queue: queue ?? { state: "unreachable" }, alarm };
    },
    close: async () => void (await Promise.all([asking.close(), probing.close()])),
  };
}

/** RabbitMQ tells a link of an alarm only when it publishes. */
class AlarmProbe {
  private reason: string | undefined;
  private forbidden = false;
  private answered = (): void => {};
  private asking: Promise<void> | undefined;

  constructor(
    private readonly link: Link,
    private readonly exchange: string,
  ) {
    link.model.on("blocked", (reason) => {
      this.reason = reason;
      this.answered();
    });
    link.model.on("unblocked", () => {
      this.reason = undefined;
    });
  }

  async alarm(): Promise<string | undefined> {
    if (this.reason || this.forbidden) return this.reason;
    this.asking ??= new Promise<void>((answered) => {
      this.answered = answered;
      trialPublish(this.link, this.exchange, "").then(answered, (error) => {
        // Asking again would only fill the broker's log.
        this.forbidden = isForbidden(error);
        answered();
      });
    }).finally(() => {
      this.asking = undefined;
    });
    await within(ANSWER_WITHIN_MS, this.asking);
    return this.reason;
  }
}
