import {
  ensureExchange,
  type PUBLISHER_SETTINGS,
  Publisher,
  type PublishFailure,
} from "@points-ledger/broker";
import { leaseMsFor } from "@points-ledger/retry";
import type { Context, SettingsOf } from "@points-ledger/runtime";

/** The feed's exchange. It has a connection of its own, so that a backlog of changes delays no timer. */
export class FeedPublisher {
  /** The exchange has been deleted or forbidden. A new publisher declares it again. */
  isBroken = false;

  private constructor(
    readonly exchange: string,
    private readonly publisher: Publisher,
  ) {}

  /** Resolves with the broker down too, and rejects if the broker's user lacks a permission. */
  static async open(
    context: Context,
    settings: SettingsOf<typeof PUBLISHER_SETTINGS>,
    exchange: string,
  ): Promise<FeedPublisher> {
    const publisher = await Publisher.open(context, settings, "change feed", (link) =>
      ensureExchange(link, exchange, "topic"),
    );
    await publisher.assertMayPublish(exchange);
    return new FeedPublisher(exchange, publisher);
  }

  get isLinked(): boolean {
    return this.publisher.upSince !== undefined;
  }

  /** For how long what is about to be published is kept from other schedulers. */
  get leaseMs(): number {
    return leaseMsFor(this.publisher);
  }

  async publish(routingKey: string, messageId: string, body: object): Promise<PublishFailure | undefined> {
    const { exchange } = this;
    const bytes = Buffer.from(JSON.stringify(body));
    const failure = await this.publisher.publish({
      exchange,
      routingKey,
      messageId,
      bytes,
      mandatory: false,
    });
    if (failure?.reason === "unroutable") this.isBroken = true;
    return failure;
  }

  close(): Promise<void> {
    return this.publisher.close();
  }
}
