import { setTimeout as pause } from "node:timers/promises";
import { type ChannelModel, type ConfirmChannel, type ConsumeMessage, connect } from "amqplib";
import { Redis } from "ioredis";
import type { ReceivedChange, ReceivedTimer } from "../checker/evidence.js";
import type { Network } from "./network.js";
import { CHANGES_EXCHANGE, EXCHANGE, LIST_KEY, QUEUE, ROUTING_KEY, TIMER_EXCHANGE } from "./settings.js";

/** It takes the timers and the change feed. */
const OWN_QUEUE = "drill.listener";
const TRY_AGAIN_MS = 250;
const TIMEOUT_MS = 5_000;
const ACKNOWLEDGE_EVERY_MS = 100;

export interface RawMessage {
  raw: Buffer;
  /** Given if it is a good event. */
  reqId?: string;
}

/** Another team's service, with none of our code: it sends raw bytes, and listens to the timers and the feed. */
export class ForeignService {
  readonly timers: ReceivedTimer[] = [];
  readonly changes: ReceivedChange[] = [];
  /** What it has given to the broker, for whoever is about to make the broker lose things. */
  readonly published: RawMessage[] = [];
  readonly redis: Redis;
  /** While this is set, everything goes to the Redis list. */
  avoidsBroker = false;
  unanswered = 0;
  private publishing: ConfirmChannel | undefined;
  private readonly closing = new AbortController();
  private receiving = false;
  private onMarker = (): void => {};

  constructor(private readonly network: Network) {
    this.redis = new Redis(network.redises[0].url, {
      maxRetriesPerRequest: 0,
      commandTimeout: TIMEOUT_MS,
      retryStrategy: () => TRY_AGAIN_MS,
    }).on("error", () => {});
    // Two connections, because a memory alarm blocks the one that publishes.
    void this.stayConnected(async (model) => {
      model.once("close", () => {
        this.receiving = false;
      });
      await this.listen(model);
      this.receiving = true;
    });
    void this.stayConnected(async (model) => {
      model.once("close", () => {
        this.publishing = undefined;
      });
      this.publishing = endsWith(model, await model.createConfirmChannel());
    });
  }

  get ready(): boolean {
    return this.receiving && this.publishing !== undefined;
  }

  /** Sends until the server confirms. */
  async send(message: RawMessage, transport: "amqp" | "redis"): Promise<void> {
    const to = this.avoidsBroker ? "redis" : transport;
    if (to === "amqp") this.published.push(message);
    this.unanswered++;
    while (!this.closing.signal.aborted) {
      try {
        await (to === "amqp" ? this.publish(message.raw) : this.redis.lpush(LIST_KEY, message.raw));
        break;
      } catch {
        await pause(TRY_AGAIN_MS);
      }
    }
    this.unanswered--;
  }

  /** The ledger's queue. Undefined if the broker cannot say. */
  async lookAtQueue(name = QUEUE): Promise<{ messageCount: number; consumerCount: number } | undefined> {
    return this.publishing?.checkQueue(name).catch(() => undefined);
  }

  /** Resolves with the number of messages that it has removed from the ledger's queue. */
  async purgeQueue(): Promise<number> {
    return (await this.channel().purgeQueue(QUEUE)).messageCount;
  }

  /** Resolves once it has received all that is now in its own queue. */
  catchUp(): Promise<void> {
    return new Promise((resolve) => {
      this.onMarker = resolve;
      this.channel().sendToQueue(OWN_QUEUE, Buffer.of());
    });
  }

  /** Whether no event waits in the queue or the list, and nothing waits for us. */
  async findsAllEmpty(): Promise<boolean> {
    const queues = await Promise.all([QUEUE, OWN_QUEUE].map((name) => this.lookAtQueue(name)));
    const lists = await this.redis.keys(`${LIST_KEY}*`).catch(() => undefined);
    return lists?.length === 0 && queues.every((queue) => queue?.messageCount === 0);
  }

  close(): void {
    this.closing.abort();
    this.redis.disconnect();
  }

  private channel(): ConfirmChannel {
    if (!this.publishing) throw new Error("the drill is not connected to the broker");
    return this.publishing;
  }

  private publish(bytes: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.channel().publish(EXCHANGE, ROUTING_KEY, bytes, { persistent: true }, (error) =>
        error ? reject(error) : resolve(),
      );
    });
  }

  private async listen(model: ChannelModel): Promise<void> {
    const channel = endsWith(model, await model.createChannel());
    await channel.assertQueue(OWN_QUEUE, { arguments: { "x-queue-type": "quorum" } });
    for (const [exchange, pattern] of Object.entries({
      [TIMER_EXCHANGE]: "#",
      [CHANGES_EXCHANGE]: "entry.*",
    })) {
      await channel.assertExchange(exchange, "topic");
      await channel.bindQueue(OWN_QUEUE, exchange, pattern);
    }
    // Many at once, which spares the broker's share of the machine.
    let latest: ConsumeMessage | undefined;
    const acknowledging = setInterval(() => {
      try {
        if (latest) channel.ack(latest, true);
      } catch {
        // The channel is closing, and the messages come again.
      }
      latest = undefined;
    }, ACKNOWLEDGE_EVERY_MS).unref();
    channel.once("close", () => clearInterval(acknowledging));
    await channel.consume(OWN_QUEUE, (message) => {
      if (!message) return void model.close().catch(() => {});
      this.receive(message);
      latest = message;
    });
  }

  private receive({ properties, fields: { exchange, routingKey }, content }: ConsumeMessage): void {
    if (exchange === CHANGES_EXCHANGE) {
      const { userId, seq, type, point, balance, reqId, orderNo } = JSON.parse(String(content));
      this.changes.push({
        routingKey,
        receivedAt: Date.now(),
        userId,
        seq,
        type,
        point,
        balance,
        reqId,
        orderNo,
      });
    } else if (exchange === TIMER_EXCHANGE)
      this.timers.push({
        reqId: properties.messageId,
        topic: routingKey,
        body: String(content),
        time: Date.now(),
      });
    else this.onMarker();
  }

  private async stayConnected(use: (model: ChannelModel) => Promise<void>): Promise<void> {
    const { rabbits } = this.network;
    for (let turn = 0; !this.closing.signal.aborted; turn++) {
      const ended = new AbortController();
      const end = (): void => ended.abort();
      this.closing.signal.addEventListener("abort", end);
      try {
        const { url } = rabbits[turn % rabbits.length] ?? rabbits[0];
        const socket = { noDelay: true, timeout: TIMEOUT_MS, signal: ended.signal };
        const model = await connect(url, socket);
        const closed = new Promise((resolve) => model.on("error", resolve).on("close", resolve));
        await use(model);
        await closed;
      } catch {
        // The node is down on purpose, and the next turn tries again.
      }
      end();
      this.closing.signal.removeEventListener("abort", end);
      await pause(TRY_AGAIN_MS);
    }
  }
}

/** A channel that the broker closes takes its connection along, so that both are made anew. */
function endsWith<T extends NodeJS.EventEmitter>(model: ChannelModel, channel: T): T {
  return channel.on("error", () => model.close().catch(() => {}));
}
