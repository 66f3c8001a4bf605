import { ACTOR_HEADER, type Link } from "@points-ledger/broker";
import { EARLIEST_TIME, isActor } from "@points-ledger/events";
import type { Intake, Message } from "@points-ledger/intake";
import { RESENT_FROM_HEADER } from "@points-ledger/retry";
import { DRAIN_MS, within } from "@points-ledger/runtime";
import type { Channel, ConsumeMessage } from "amqplib";
import { Acks } from "./acks.js";
import { InHand, type Prefetch } from "./prefetch.js";
import type { QueueView } from "./progress.js";
import type { SpareCopies } from "./spare-copies.js";

/** What outlives a link. */
export interface SubscriptionParts {
  queue: string;
  intake: Pick<Intake, "submit" | "take">;
  prefetch: Prefetch;
  spareCopies: SpareCopies;
  onDelivery(): void;
}

/** Takes one channel's deliveries to the intake, and acknowledges each after its commit. */
export class Subscription {
  private readonly acks: Acks;
  private readonly inHand = new InHand();
  private consumerTag = "";
  private stopping = false;

  constructor(
    private readonly parts: SubscriptionParts,
    private readonly link: Link,
    private readonly channel: Channel,
  ) {
    this.acks = new Acks((deliveryTag, multiple) =>
      channel.ack({ fields: { deliveryTag } } as ConsumeMessage, multiple),
    );
  }

  async start(): Promise<void> {
    await this.channel.prefetch(this.parts.prefetch.size);
    const { consumerTag } = await this.channel.consume(this.parts.queue, (delivery) => this.take(delivery));
    this.consumerTag = consumerTag;
  }

  async view(): Promise<QueueView | undefined> {
    const { channel, parts } = this;
    const { messageCount: waiting, consumerCount: readers } = await channel.checkQueue(parts.queue);
    // What the queue had just handed to this channel is in neither count. It arrives before a second answer does.
    await channel.checkQueue(parts.queue);
    // We are a reader ourselves, so this is a queue that could not count.
    if (readers === 0) return undefined;
    const { latest, earliestUnacked: earliestOpen } = this.acks;
    return { era: channel, readers, waiting, taken: latest, latest, earliestOpen };
  }

  async finishInHand(): Promise<void> {
    this.stopping = true;
    this.channel.cancel(this.consumerTag).catch(() => {});
    await within(DRAIN_MS, this.acks.allAcknowledged());
    this.acks.flushAll();
    // Closing the connection would overtake the acks that the channel has yet to write.
    await within(1_000, this.channel.close().catch(this.link.drop));
  }

  private take(delivery: ConsumeMessage | null): void {
    const { link, acks, inHand, parts } = this;
    if (!delivery) link.drop("the broker cancelled the consumer");
    if (!delivery || this.stopping || link.ended.aborted) return;
    const { deliveryTag: tag, redelivered } = delivery.fields;
    const bytes = delivery.content.length;
    if (!inHand.add(bytes)) {
      // Nothing else stops what the broker has already set out to send.
      parts.prefetch.narrow(inHand.largest);
      link.drop(`the messages do not fit in memory; asking for ${parts.prefetch.size} at a time`);
      return;
    }
    parts.onDelivery();
    acks.delivered(tag);
    // Once the link has ended, the broker delivers its unacknowledged messages again.
    const message = messageOf(delivery, link.ended);
    const onAnswer = this.answerFor(tag, bytes);
    if (redelivered) {
      const answer = parts.intake.submit(message);
      answer.then(onAnswer);
      parts.spareCopies.guard(delivery, answer).then((replaced) => replaced && acks.replaced(tag));
    } else parts.intake.take(message, onAnswer);
    if (parts.prefetch.widens(bytes, redelivered)) this.restart().catch(link.drop);
  }

  private answerFor(tag: number, bytes: number): (result: unknown) => void {
    return (result) => {
      this.inHand.remove(bytes);
      if (result) this.acks.committed(tag);
    };
  }

  /** A consumer keeps the prefetch that it began with. */
  private async restart(): Promise<void> {
    await this.channel.cancel(this.consumerTag);
    if (!this.stopping) await this.start();
  }
}

function messageOf(
  { content, properties: { timestamp, headers } }: ConsumeMessage,
  signal: AbortSignal,
): Message {
  const resentFrom = Number(headers?.[RESENT_FROM_HEADER]);
  const actor = headers?.[ACTOR_HEADER];
  // AMQP counts seconds, yet many senders put milliseconds there. What is neither is no time.
  const time = timestamp < 1e10 ? timestamp * 1000 : timestamp;
  return {
    via: "queue",
    bytes: content,
    signal,
    timestamp: time >= EARLIEST_TIME && time < 1e13 ? time : undefined,
    resentFrom: Number.isSafeInteger(resentFrom) ? resentFrom : undefined,
    actor: isActor(actor) ? actor : undefined,
  };
}
