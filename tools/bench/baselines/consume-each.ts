import { connect } from "amqplib";
import pLimit from "p-limit";
import { EVENTS } from "../rig/queue.js";
import { announceStart, readAssignment } from "./assignment.js";
import type { Credit } from "./credit.js";

/** Acknowledges each message after its own commit. A failure ends the process, and with it the benchmark. */
export async function consumeEach(apply: (credit: Credit) => Promise<unknown>): Promise<void> {
  const { amqpUrl, concurrency, prefetch } = readAssignment("amqpUrl", "concurrency", "prefetch");
  const channel = await (await connect(amqpUrl, { noDelay: true })).createChannel();
  const limit = pLimit(concurrency);
  await channel.prefetch(prefetch);
  await channel.consume(EVENTS.queue, async (delivery) => {
    if (!delivery) throw new Error("the broker cancelled the consumer");
    await limit(apply, JSON.parse(String(delivery.content)));
    channel.ack(delivery);
  });
  announceStart();
}
