import { type Context, type SettingsOf, UsageError, within } from "@points-ledger/runtime";
import { Connection } from "./connection.js";
import { ExchangeChannel } from "./exchange-channel.js";
import type { Link } from "./link.js";
import { fitsAmqp, type Publication, type PublishFailure } from "./publication.js";
import { refusalOf } from "./refusals.js";
import { publishInShadow, shadowExchangeOf } from "./shadow.js";
import { trialPublish } from "./trial-publish.js";

export type { Publication, PublishFailure };

export const PUBLISHER_SETTINGS = ["AMQP_URL", "CONFIRM_TIMEOUT"] as const;

/** A broker that is blocking publishers does not answer a trial, and must not hold up a start. */
const TRIAL_WITHIN_MS = 2_000;

const UNREACHABLE: PublishFailure = {
  reason: "broker_unreachable",
  error: "there is no connection to RabbitMQ",
};

/** Confirmed publishing, on a connection of its own: the broker blocks publishers, and consuming must go on. */
export class Publisher {
  private linkedAt = 0;
  private connection: Connection | undefined;
  private blocked: PublishFailure | undefined;
  private readonly channels = new Map<string, ExchangeChannel>();

  private constructor(
    private readonly context: Pick<Context, "log" | "clock" | "shadow">,
    readonly confirmTimeoutMs: number,
  ) {}

  /** When the present link was made, while there is one. */
  get upSince(): number | undefined {
    return this.connection?.link ? this.linkedAt : undefined;
  }

  /** Resolves with the broker down too. `declare` runs on every new link. */
  static async open(
    context: Pick<Context, "log" | "clock" | "shadow">,
    settings: SettingsOf<typeof PUBLISHER_SETTINGS>,
    name: string,
    declare?: (link: Link) => Promise<void>,
  ): Promise<Publisher> {
    const publisher = new Publisher(context, settings.CONFIRM_TIMEOUT);
    publisher.connection = await Connection.open({
      urls: settings.AMQP_URL,
      name,
      log: context.log,
      async setUp(link) {
        await declare?.(link);
        publisher.watch(link);
      },
    });
    return publisher;
  }

  /**
   * For the start, so that a missing permission does not wait for the first message to show. It closes this publisher
   * and rejects if the broker says no. With no `routingKey`, permissions on single topics are not held against it.
   */
  async assertMayPublish(exchange: string, routingKey?: string): Promise<void> {
    const link = this.connection?.link;
    if (!link) return;
    const trial = trialPublish(link, exchange, routingKey ?? "").then(() => {
      const run = this.context.shadow?.run;
      if (exchange === run?.live.exchange) return trialPublish(link, shadowExchangeOf(exchange), run.queue);
    });
    const refusal = await within(TRIAL_WITHIN_MS, trial.catch(refusalOf));
    if (!refusal || (routingKey === undefined && refusal.includes("access to topic"))) return;
    await this.close();
    throw new UsageError(`AMQP_URL: ${refusal}`);
  }

  /** Resolves within the confirm timeout, with nothing if the broker has the message. Never rejects. */
  publish(publication: Publication): Promise<PublishFailure | undefined> {
    const { shadow } = this.context;
    return shadow?.run
      ? publishInShadow(shadow, publication, (one) => this.send(one))
      : this.send(publication);
  }

  private send(publication: Publication): Promise<PublishFailure | undefined> {
    if (!fitsAmqp(publication.exchange) || !fitsAmqp(publication.routingKey)) {
      return Promise.resolve({
        reason: "unroutable",
        error: "the exchange or routing key is over 255 bytes",
      });
    }
    const link = this.connection?.link;
    if (!link || this.blocked) return Promise.resolve(link ? this.blocked : UNREACHABLE);
    return new Promise((resolve) => {
      const deadline = setTimeout(() => this.giveUpOn(link), this.confirmTimeoutMs);
      this.channelFor(link, publication.exchange).publish(publication, (failure) => {
        clearTimeout(deadline);
        resolve(failure);
      });
    });
  }

  problems(): string[] {
    return this.connection?.link ? [] : ["RabbitMQ is unreachable"];
  }

  async close(): Promise<void> {
    await this.connection?.close();
  }

  private channelFor(link: Link, exchange: string): ExchangeChannel {
    const known = this.channels.get(exchange);
    if (known && !known.failure) return known;
    const channel = new ExchangeChannel(link, exchange);
    this.channels.set(exchange, channel);
    return channel;
  }

  /** A link that leaves one message unconfirmed would cost every later one the same wait. */
  private giveUpOn(link: Link): void {
    const error = `no confirm from RabbitMQ within ${this.confirmTimeoutMs} ms`;
    for (const channel of this.channels.values()) channel.fail({ reason: "confirm_timeout", error });
    link.drop(error);
  }

  private watch(link: Link): void {
    link.ended.throwIfAborted();
    this.linkedAt = this.context.clock();
    this.blocked = undefined;
    link.model.on("blocked", (why) => {
      this.context.log.warn({ why }, "RabbitMQ is blocking publishers");
      this.blocked = { reason: "broker_blocked", error: `RabbitMQ is blocking publishers: ${why}` };
      for (const channel of this.channels.values()) channel.abandonUnconfirmed(this.blocked);
    });
    link.model.on("unblocked", () => {
      this.context.log.info({}, "RabbitMQ accepts publishers again");
      this.blocked = undefined;
    });
    link.ended.addEventListener("abort", () => {
      for (const channel of this.channels.values())
        channel.fail({ ...UNREACHABLE, error: link.ended.reason });
    });
  }
}
