import { add, times } from "@points-ledger/test-kit/events";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { startRabbit } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import { afterAll, expect, test } from "vitest";

// Policies and virtual hosts need rabbitmqctl, and so a broker of this file's own.
const broker = await startRabbit();
afterAll(() => broker.dispose());

/** Where a queue under test puts what it drops, which shows that its limit was really reached. */
const DEAD_LETTERS = "amq.direct";

/** No retry job runs, so nothing but the consumer can save these events. */
async function holdAHundredThrough25Cuts(site, rabbit) {
  const proxy = await proxyTo(site.env.AMQP_URL);
  const consumer = await consumerOf(site, { AMQP_URL: proxy.url });
  const subscriptions = () => site.context.lines.filter(({ msg }) => msg === "consuming").length;
  await site.db.query("ALTER TABLE points_change_record RENAME TO away");
  await Promise.all(times(100, (n) => rabbit.publish(add(`r${n}`, `u${n}`))));
  for (let cuts = 0; cuts < 25; cuts++) {
    await expect.poll(subscriptions).toBeGreaterThan(cuts);
    await expect.poll(rabbit.depth).toBe(0);
    await expect.poll(() => consumer.held()?.count).toBeGreaterThanOrEqual(100);
    proxy.cut();
    proxy.restore();
  }
  await site.db.query("ALTER TABLE away RENAME TO points_change_record");
  await expect.poll(site.entryCount).toBe(100);
}

async function droppedAtTheLimit(site, rabbit) {
  const dropped = await rabbit.listen(DEAD_LETTERS, "direct", site.settings().AMQP_ROUTING_KEY);
  const atLimit = ({ properties }) => properties.headers["x-first-death-reason"] === "delivery_limit";
  return () => new Set(dropped.filter(atLimit).map(({ content }) => String(content))).size;
}

test("an existing quorum queue with RabbitMQ 4's limit of 20 loses none", async () => {
  const site = await createSite({ AMQP_URL: broker.url });
  const rabbit = await rabbitOf(site);
  const dropped = await droppedAtTheLimit(site, rabbit);
  const isDefault = !rabbit.channel.connection.serverProperties.version.startsWith("3.");
  await rabbit.channel.assertQueue(site.env.AMQP_QUEUE, {
    deadLetterExchange: DEAD_LETTERS,
    arguments: { "x-queue-type": "quorum", ...(!isDefault && { "x-delivery-limit": 20 }) },
  });
  await holdAHundredThrough25Cuts(site, rabbit);
  await expect.poll(dropped).toBe(100);
});

test("the consumer's own queue under a delivery-limit policy loses none", async () => {
  const site = await createSite({ AMQP_URL: broker.url, AMQP_ROUTING_KEY: "by.policy" });
  const rabbit = await rabbitOf(site);
  const dropped = await droppedAtTheLimit(site, rabbit);
  const policy = JSON.stringify({ "delivery-limit": 10, "dead-letter-exchange": DEAD_LETTERS });
  await broker.ctl("set_policy", "--apply-to", "queues", "limit", site.env.AMQP_QUEUE, policy);
  await holdAHundredThrough25Cuts(site, rabbit);
  await expect.poll(dropped).toBe(100);
});

test("AMQP_QUEUE_TYPE=classic where the default type is quorum gives a classic queue, which loses none", async () => {
  await broker.ctl("add_vhost", "quorum", "--default-queue-type", "quorum");
  await broker.ctl("set_permissions", "--vhost", "quorum", "points", ".*", ".*", ".*");
  const site = await createSite({ AMQP_URL: `${broker.url}/quorum`, AMQP_QUEUE_TYPE: "classic" });
  const rabbit = await rabbitOf(site);
  await rabbit.channel.assertQueue("plain");
  await holdAHundredThrough25Cuts(site, rabbit);
  const queues = await broker.ctl("list_queues", "--vhost", "quorum", "--formatter", "json", "name", "type");
  expect(Object.fromEntries(JSON.parse(queues).map(({ name, type }) => [name, type]))).toEqual({
    plain: "quorum",
    [site.env.AMQP_QUEUE]: "classic",
  });
});
