// Who posted an event, over each of the ways by which it can reach the ledger.
import { callPoints } from "@points-ledger/test-kit/call-points";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, retryJobOf, schedulerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { apiOf } from "../apps/api/src/testing/running-api.js";

const HOUR = 3_600_000;
const POSING = { actor: "boss", by: "boss", "x-points-actor": "boss", headers: { "x-points-actor": "boss" } };
const add = (userId: string, more = {}) => ({ type: "ADD", reqId: userId, userId, point: 10, ...more });
const refund = (userId: string, more = {}) => ({
  type: "REFUND",
  reqId: `${userId}-undo`,
  userId,
  all: true,
  ...more,
});

async function deployment() {
  const site = await createSite();
  await mailOf(site);
  const api = await apiOf(site);
  return {
    site,
    api,
    /** Of the user's entries, oldest first. */
    actors: async (userId: string) =>
      (await api.get(`users/${userId}/entries`)).body.entries.map(({ actor }) => actor).reverse(),
    async points(command: string, ...lines: object[]) {
      const input = lines.map((line) => JSON.stringify(line)).join("\n");
      const { code, stdout, stderr } = await callPoints(command.split(" "), site.env, { input });
      expect(code, stderr).toBe(0);
      return stdout;
    },
  };
}

test("the token's name stays with an event that is scheduled or waits, and no field poses as an actor", async () => {
  const { site, api, actors, points } = await deployment();
  const post = (event: object, token = "write") => api.post("events", { ...POSING, ...event }, token);
  const deliverAt = site.context.clock() + HOUR / 2;

  await post(add("now", { expiresAt: deliverAt }));
  await post(add("now", { expiresAt: deliverAt }), "operate");
  await post({ type: "ADJUST", reqId: "later", userId: "later", point: 5, note: "n", deliverAt }, "support");
  await post(refund("early", { refReqId: "early" }), "operate");
  await post(add("behind", { deliverAt }));
  await post(refund("behind", { refReqId: "behind" }), "operate");
  // It has too few points when it falls due, and so goes on through retry_message.
  await post({ type: "DEDUCT", reqId: "short-spend", userId: "short", point: 5, deliverAt }, "spend");
  await post(add("order", { orderNo: "o" }));
  await post(refund("order", { orderNo: "o" }), "operate");
  await post(add("order", { reqId: "overtaken", orderNo: "o", occurredAt: deliverAt - HOUR }));
  for (const [key, state, actor] of [
    ["later", "scheduled", "supportr"],
    ["early-undo", "waiting", "operater"],
  ])
    expect((await api.get(`trace/${key}`)).body.timeline).toMatchObject([{ state, actor }]);

  site.context.jump(HOUR);
  await Promise.all([consumerOf(site), schedulerOf(site)]);
  await expect.poll(async () => (await site.retryRows()).map((row) => row.req_id)).toContain("short-spend");
  const rabbit = await rabbitOf(site);
  await rabbit.publish(add("early", POSING));
  await rabbit.publish(add("short", POSING));
  await expect.poll(() => site.balance("short")).toBe(10);
  site.context.jump(HOUR);
  await retryJobOf(site);

  const expected = {
    now: ["writer", null],
    later: ["supportr"],
    early: [null, "operater"],
    behind: ["writer", "operater"],
    short: [null, "spendr"],
    order: ["writer", "operater", "writer", "operater"],
  };
  for (const [userId, names] of Object.entries(expected))
    await expect.poll(() => actors(userId)).toEqual(names);
  expect(await points("trace later")).toMatch(/applied +ADJUST \+5 = 5 .*by supportr/);
  expect(await points("history later")).toMatch(/ACTOR.*\n.* supportr /);
});

test("--by reaches the entry through the queue, retry_message, a task and a copy", async () => {
  const { site, actors, points } = await deployment();
  // No queue is bound yet, so this is stored for the retry job.
  expect(await points("send - --by 王芳", add("stored"))).toContain("1 stored");
  const first = await consumerOf(site);
  await first.stop();
  await points("send - --by lost", add("lost"));
  const rabbit = await rabbitOf(site);
  await rabbit.channel.purgeQueue(site.env.AMQP_QUEUE);

  await consumerOf(site);
  const deliverAt = site.context.clock() + HOUR / 2;
  await Promise.all([
    points(
      "send - --by 李明",
      add("now"),
      add("later", { deliverAt }),
      refund("early", { refReqId: "early" }),
    ),
    points(
      "import - --by move-in",
      { userId: "old", balance: 5 },
      { type: "VERIFY", userId: "old", point: 5 },
    ),
  ]);
  await expect.poll(async () => (await site.retryRows()).map((row) => row.req_id)).toContain("early-undo");
  await rabbit.publish(add("early"));
  site.context.jump(HOUR);
  await Promise.all([retryJobOf(site), schedulerOf(site)]);

  const expected = {
    stored: ["王芳"],
    now: ["李明"],
    later: ["李明"],
    early: [null, "李明"],
    old: ["move-in", "move-in"],
    lost: ["lost"],
  };
  for (const [userId, names] of Object.entries(expected))
    await expect.poll(() => actors(userId)).toEqual(names);
});
