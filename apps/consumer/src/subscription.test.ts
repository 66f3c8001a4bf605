import { testContext } from "@points-ledger/test-kit/context";
import { expect, test } from "vitest";
import { Prefetch } from "./prefetch.js";
import { SpareCopies } from "./spare-copies.js";
import { Subscription } from "./subscription.js";

/** A broker that delivers a held message again on the same channel, with no count, as Alibaba's is documented to. */
async function redelivering() {
  const seen = { acks: [], published: [], drops: [], answers: [], tries: 0, isCutOff: false };
  const end = new AbortController();
  let onMessage = (_delivery) => {};
  const channel = {
    prefetch() {},
    async consume(_, listener) {
      onMessage = listener;
      return { consumerTag: "tag" };
    },
    ack: ({ fields }, multiple) => seen.acks.push([fields.deliveryTag, multiple]),
  };
  const publisher = {
    publish: async (publication) => {
      seen.tries++;
      if (seen.isCutOff) return { reason: "broker_unreachable", error: "cut" };
      seen.published.push(publication);
    },
  };
  const parts = {
    intake: {
      submit: () => new Promise((answer) => seen.answers.push(answer)),
      take: (_, answer) => seen.answers.push(answer),
    },
    prefetch: new Prefetch(),
    spareCopies: new SpareCopies(testContext().log, publisher, { exchange: "e", routingKey: "k" }),
    onDelivery() {},
  };
  const drop = (reason) => {
    seen.drops.push(reason);
    end.abort();
  };
  await new Subscription(parts, { ended: end.signal, drop }, channel).start();
  const deliver = (deliveryTag, redelivered, headers) =>
    onMessage({
      content: Buffer.from("event"),
      fields: { deliveryTag, redelivered },
      properties: { headers },
    });
  return { seen, deliver };
}

test("a held message gets one copy however often it comes, the copy is renewed, and each tag is acknowledged once", async () => {
  const { seen, deliver } = await redelivering();
  deliver(1, false, { own: "header" });
  deliver(1, true, { own: "header" });
  await expect.poll(() => seen.published).toHaveLength(1);
  deliver(1, true, { own: "header" });
  deliver(2, false, seen.published[0].headers);
  deliver(2, true, seen.published[0].headers);
  await expect.poll(() => seen.acks).toEqual([[2, false]]);
  expect(seen.published.map(({ headers }) => headers)).toEqual([
    { own: "header", "x-points-copy": 1 },
    { own: "header", "x-points-copy": 2 },
  ]);

  for (const answer of seen.answers)
    await new Promise((next) => setImmediate(next, answer({ outcome: "applied" })));
  expect(seen.acks).toEqual([
    [2, false],
    [1, true],
  ]);
});

test("a copy that could not be published before the link ended is published when the broker is back", async () => {
  const { seen, deliver } = await redelivering();
  seen.isCutOff = true;
  deliver(1, true, { "x-delivery-count": 20 });
  seen.answers[0](undefined);
  await expect.poll(() => seen.tries).toBeGreaterThan(1);
  seen.isCutOff = false;
  await expect.poll(() => seen.published).toMatchObject([{ headers: { "x-points-copy": 1 } }]);
});

test("deliveries far beyond the prefetch end the link rather than fill the memory", async () => {
  const { seen, deliver } = await redelivering();
  for (let tag = 1; tag <= 20_000; tag++) deliver(tag, false);
  expect([seen.answers.length, seen.drops.length]).toEqual([12_000, 1]);
});
