import { add, deduct, times } from "@points-ledger/test-kit/events";
import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { readable, unreadable } from "@points-ledger/test-kit/wire-cases";
import { expect, test } from "vitest";

const LAST_WEEK = (Math.floor(Date.now() / 1000) - 7 * 86_400) * 1000;

test("every kind of message is credited or set aside byte for byte, and all are acknowledged", async () => {
  const site = await createSite({ TYPE_CODES: "ADD:1,DEDUCT:2" });
  const [consumer, rabbit] = [await consumerOf(site), await rabbitOf(site)];
  for (const { body, contentType } of [...unreadable, ...readable])
    await rabbit.publish(body, { contentType });

  await expect.poll(site.entryCount).toBe(readable.length);
  for (const { userId, point } of readable)
    expect([userId, await site.balance(userId)]).toEqual([userId, point]);
  await consumer.stop();
  expect(await rabbit.depth()).toBe(0);
  const rows = await site.retryRows();
  expect(rows).toHaveLength(unreadable.length);
  for (const { body, blames } of unreadable) {
    const row = rows.find(({ raw_content, content }) =>
      (raw_content ?? Buffer.from(content)).equals(bytesOf(body)),
    );
    expect(row).toMatchObject({ status: 2, reason: "invalid", last_error: expect.stringContaining(blames) });
  }
});

test("a duplicate is acknowledged; a conflict and an early debit are set aside", async () => {
  const site = await createSite();
  const [, rabbit] = [await consumerOf(site), await rabbitOf(site)];
  for (const event of [add("a", "u", 5), add("a", "u", 5), add("a", "u", 6), deduct("b", "u", 9)])
    await rabbit.publish(event);
  await expect.poll(site.retryRows).toMatchObject([
    { req_id: "a", reason: "conflict", status: 2 },
    { req_id: "b", reason: "waiting", status: 0 },
  ]);
  expect(await site.balance("u")).toBe(5);
});

test("the message's timestamp is the event's time, in seconds or milliseconds", async () => {
  const site = await createSite();
  const [, rabbit] = [await consumerOf(site), await rabbitOf(site)];
  for (const timestamp of [LAST_WEEK / 1000, LAST_WEEK])
    await rabbit.publish(add(`r${timestamp}`, "u"), { timestamp });
  await expect
    .poll(() => site.db.query("SELECT event_time FROM points_change_record"))
    .toEqual(Array(2).fill({ event_time: new Date(LAST_WEEK) }));
});

test("it creates a quorum queue with no delivery limit to speak of", async () => {
  const site = await createSite();
  const [, { channel }] = [await consumerOf(site), await rabbitOf(site)];
  const declared = { arguments: { "x-queue-type": "quorum", "x-delivery-limit": 2_000_000_000 } };
  expect(await channel.assertQueue(site.env.AMQP_QUEUE, declared)).toMatchObject({ consumerCount: 1 });
});

test("an existing queue and exchange are used as they are", async () => {
  const site = await createSite();
  const rabbit = await rabbitOf(site);
  await rabbit.channel.assertExchange(site.env.AMQP_EXCHANGE, "topic");
  await rabbit.channel.assertQueue(site.env.AMQP_QUEUE, { maxPriority: 3 });
  await consumerOf(site);
  await rabbit.publish(add("a", "u"));
  await expect.poll(site.entryCount).toBe(1);
});

test("when its queue is deleted it is not ready, then declares it and consumes again", async () => {
  const site = await createSite();
  const [consumer, rabbit] = [await consumerOf(site), await rabbitOf(site)];
  const inTheGap = new Promise((resolve) => {
    site.context.log.warn = () => resolve(consumer.problems());
  });
  await rabbit.channel.deleteQueue(site.env.AMQP_QUEUE);
  expect(await inTheGap).toEqual([expect.stringContaining("not subscribed")]);
  await expect.poll(consumer.problems).toEqual([]);
  await rabbit.publish(add("a", "u"));
  await expect.poll(site.entryCount).toBe(1);
});

test("a link cut while a batch waits on a row lock: one credit, and no stray ack on the new channel", async () => {
  const site = await createSite();
  const [proxy, rabbit, row] = [
    await proxyTo(site.env.AMQP_URL),
    await rabbitOf(site),
    await lockAccount(site, "u"),
  ];
  const consumer = await consumerOf(site, { AMQP_URL: proxy.url });
  const logged = (text) => site.context.lines.filter((line) => line.msg.includes(text)).length;
  await rabbit.publish(add("a", "u"));
  await expect.poll(row.waiters).toHaveLength(1);
  proxy.cut();
  proxy.restore();
  await expect.poll(() => logged("consuming")).toBe(2);
  await row.release();
  await expect.poll(() => logged("duplicate")).toBe(1);

  // A stray ack would have made the broker close the new channel.
  await rabbit.publish(add("b", "u"));
  await expect.poll(site.entryCount).toBe(2);
  await consumer.stop();
  expect([
    logged("lost the connection to RabbitMQ (consumer)"),
    await rabbit.depth(),
    await site.balance("u"),
  ]).toEqual([1, 0, 2]);
});

test("a classic queue is declared as one, whatever the default type, and others may still declare it plainly", async () => {
  const site = await createSite({ AMQP_QUEUE_TYPE: "classic" });
  const [, { channel }] = [await consumerOf(site), await rabbitOf(site)];
  for (const declared of [{ arguments: { "x-queue-type": "classic" } }, {}])
    expect(await channel.assertQueue(site.env.AMQP_QUEUE, declared)).toMatchObject({ consumerCount: 1 });
});

test("a queue that drops a message at its third delivery loses nothing to eight cut links", async () => {
  const site = await createSite();
  const [proxy, rabbit] = [await proxyTo(site.env.AMQP_URL), await rabbitOf(site)];
  const limited = { "x-queue-type": "quorum", "x-delivery-limit": 2 };
  await rabbit.channel.assertQueue(site.env.AMQP_QUEUE, { arguments: limited });
  const consumer = await consumerOf(site, { AMQP_URL: proxy.url });
  const routed = await rabbit.listen(site.env.AMQP_EXCHANGE, "direct", site.settings().AMQP_ROUTING_KEY);
  await site.db.query("ALTER TABLE points_change_record RENAME TO away");
  await Promise.all(times(50, (n) => rabbit.publish(add(`r${n}`, `u${n}`), { timestamp: LAST_WEEK / 1000 })));
  await expect.poll(() => consumer.held()?.count).toBe(50);

  for (let generation = 1; generation <= 8; generation++) {
    proxy.cut();
    proxy.restore();
    const copies = () =>
      routed.filter(({ properties }) => properties.headers["x-points-copy"] === generation);
    await expect.poll(() => new Set(copies().map(({ content }) => String(content))).size).toBe(50);
    await expect.poll(() => consumer.held()?.count).toBeGreaterThanOrEqual(100);
  }
  await site.db.query("ALTER TABLE away RENAME TO points_change_record");
  await expect
    .poll(() => site.db.query("SELECT event_time, count(*) FROM points_change_record GROUP BY 1"))
    .toEqual([{ event_time: new Date(LAST_WEEK), count: 50 }]);
});

test("with writes blocked it holds 32 MiB of large messages, and afterwards keeps them all and speeds up again", async () => {
  const site = await createSite({ AMQP_QUEUE_TYPE: "classic" });
  const [consumer, rabbit] = [await consumerOf(site), await rabbitOf(site)];
  const block = (from, to) => site.db.query(`ALTER TABLE ${from} RENAME TO ${to}`);
  await block("retry_message", "away");
  for (let n = 0; n < 5; n++) await rabbit.publish(Buffer.alloc(12_000_000, n + 65));
  await expect
    .poll(() => site.context.lines)
    .toContainEqual(expect.objectContaining({ error: expect.stringContaining("asking for 2 at a time") }));
  await expect.poll(() => consumer.held()?.count).toBe(2);

  await block("away", "retry_message");
  const kept = () => site.db.query("SELECT length(raw_content) FROM retry_message");
  await expect.poll(kept).toHaveLength(5);
  // The large messages' spare copies arrive among these 150. A copy among the next 300 would keep the prefetch narrow.
  await Promise.all(times(150, (n) => rabbit.publish(add(`q${n}`, `u${n}`))));
  await expect.poll(site.entryCount).toBe(150);
  await Promise.all(times(300, (n) => rabbit.publish(add(`r${n}`, `u${n}`))));
  await expect.poll(site.entryCount).toBe(450);
  expect(await kept()).toEqual(Array(5).fill({ length: 12_000_000 }));
  await block("points_change_record", "away");
  await Promise.all(times(100, (n) => rabbit.publish(add(`s${n}`, `u${n}`))));
  await expect.poll(() => consumer.held()?.count).toBe(100);
  await block("away", "points_change_record");
});
