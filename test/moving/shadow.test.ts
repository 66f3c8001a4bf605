import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { readShadowRun } from "@points-ledger/health";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { redisAt } from "@points-ledger/test-kit/own-servers";
import { POINTS_BIN, runPoints } from "@points-ledger/test-kit/points-process";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, processOf, proxyTo } from "@points-ledger/test-kit/roles";
import { postgresService } from "@points-ledger/test-kit/services";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { connect } from "amqplib";
import { expect, onTestFinished, test } from "vitest";
import { useBrowser } from "../console/browser.js";

const open = useBrowser();
const add = (reqId, point, userId = "u") => ({ type: "ADD", reqId, userId, point });

/** A site whose queue exists already, and has an older system's consumer on it. */
async function besideOlder(env = {}) {
  const site = await createSite(env);
  const rabbit = await rabbitOf(site);
  const { channel } = rabbit;
  const { AMQP_EXCHANGE, AMQP_QUEUE, AMQP_ROUTING_KEY } = site.settings();
  await channel.assertExchange(AMQP_EXCHANGE, "direct");
  await channel.assertQueue(AMQP_QUEUE);
  await channel.bindQueue(AMQP_QUEUE, AMQP_EXCHANGE, AMQP_ROUTING_KEY);
  const heard = [];
  const take = (message) => heard.push(JSON.parse(message.content).reqId);
  const { consumerTag } = await channel.consume(AMQP_QUEUE, take, { noAck: true });
  return {
    site,
    rabbit,
    heard,
    stopOlder: () => channel.cancel(consumerTag),
    points: (words, more = {}, input?) => callPoints(words.split(" "), { ...site.env, ...more }, { input }),
    run: () => readShadowRun(site.db),
  };
}

/** The messages that are ready, or undefined if there is no such queue. */
async function depthOf({ env }, queue) {
  const connection = await connect(env.AMQP_URL);
  onTestFinished(() => connection.close());
  const channel = (await connection.createChannel()).on("error", () => {});
  return channel.checkQueue(queue).then(
    ({ messageCount }) => messageCount,
    () => undefined,
  );
}

test("a shadow applies every live event, is heard by nobody, and goes live with no restart", async () => {
  const outbox = await postgresService();
  const { site, rabbit, heard, stopOlder, points, run } = await besideOlder({
    OUTBOX_URLS: outbox.url,
    RETRY_DELAYS: "200ms",
    RETRY_LIMIT: "1000",
  });
  Object.assign(site.env, {
    REDIS_QUEUE_URL: site.env.REDIS_URL,
    AMQP_CHANGES_EXCHANGE: `${site.env.AMQP_EXCHANGE}.changes`,
  });
  await mailOf(site);
  const feed = await rabbit.listen(site.env.AMQP_CHANGES_EXCHANGE, "topic", "#");
  const timers = await rabbit.listen(site.env.AMQP_TIMER_EXCHANGE, "topic", "#");
  const redis = redisAt(site.env.REDIS_URL);
  const timer = (reqId) => ({ type: "TIMER", reqId, topic: "ring", deliverAt: new Date() });
  await outbox.insert(add("outbox", 1_000));
  await redis.lpush(site.env.REDIS_QUEUE_KEY, bytesOf(add("list", 2_000)));

  expect(await points("shadow start")).toMatchObject({ code: 0, stderr: "" });
  const { queue } = await run();
  // It waits for its points, so the retry job sends it again.
  await rabbit.publish({ type: "DEDUCT", reqId: "spend", userId: "u", point: 30 });
  await rabbit.publish(timer("in-shadow"));
  const roles = processOf(site, "run");
  const { port } = await roles.logged("serving the API");
  const get = async (path) => {
    const headers = { authorization: `Bearer ${TOKENS.read}` };
    return (await fetch(`http://127.0.0.1:${port}/v1/${path}`, { headers })).json();
  };
  await rabbit.publish(add("live", 20));
  expect((await points("send -", {}, JSON.stringify(add("gift", 15)))).code).toBe(0);
  await expect.poll(site.entryCount).toBe(3);
  await expect.poll(async () => (await site.retryRows()).map(({ status }) => status)).toEqual([1, 1]);
  await expect.poll(() => site.db.query("SELECT FROM point_feed_batch")).toEqual([]);
  const [status, resend, trace, refused] = await Promise.all(
    ["status", "resend --since 2020-01-01", "trace outbox", "shadow end"].map((words) => points(words)),
  );
  expect(status).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^This ledger is a shadow.*\nAll is well/),
  });
  expect([resend.code, trace.stdout]).toEqual([0, expect.stringContaining("Nothing is known")]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("still has 1 consumer") });
  expect(await get("overview")).toMatchObject({ shadow: true });
  const notice = (await open(`http://127.0.0.1:${port}`, `#token=${TOKENS.read}`)).getByText(
    "This ledger is a shadow",
  );
  await notice.waitFor();
  expect([heard, feed, timers]).toEqual([["spend", "in-shadow", "live"], [], []]);
  expect([await site.balance("u"), await outbox.statuses()]).toEqual([5, [0]]);

  await stopOlder();
  await rabbit.publish(add("in-both-queues", 100));
  expect(await points("shadow end")).toMatchObject({ code: 0, stdout: expect.stringContaining("has ended") });
  await rabbit.publish(add("after", 10_000));
  await rabbit.publish(timer("when-live"));
  await expect.poll(() => site.balance("u")).toBe(13_105);
  await expect.poll(() => timers.map(({ properties }) => properties.messageId)).toEqual(["when-live"]);
  await expect
    .poll(() => feed.map(({ content }) => JSON.parse(content).reqId))
    .toEqual(expect.arrayContaining(["outbox", "list", "after"]));
  await expect.poll(() => get("overview")).toMatchObject({ shadow: false, problems: [] });
  await notice.waitFor({ state: "detached" });
  expect(await depthOf(site, queue)).toBeUndefined();
  expect(await (await roles.get("/metrics")).text()).toContain("points_recovered_total");
  expect(await roles.stop()).toBe(0);
});

test("a ledger that has never read the queue exits 2 beside another consumer, even if the broker is late", async () => {
  const { site, rabbit, heard, stopOlder } = await besideOlder();
  const broker = await proxyTo(site.env.AMQP_URL);
  broker.cut();
  const [prompt, late] = [processOf(site, "consumer"), processOf(site, "consumer", { AMQP_URL: broker.url })];
  await late.logged("started");
  broker.restore();
  expect(await Promise.all([prompt.exited, late.exited])).toEqual([2, 2]);
  expect(late.stderr).toContain("points shadow start");
  await rabbit.publish(add("theirs", 1));
  await expect.poll(() => heard).toEqual(["theirs"]);

  await stopOlder();
  await Promise.all([consumerOf(site), consumerOf(site)]);
  await consumerOf(site);
  expect((await rabbit.channel.checkQueue(site.env.AMQP_QUEUE)).consumerCount).toBe(3);
});

test("wrong names, a running role and a lost queue are refused, and a send does not guess", async () => {
  const { site, rabbit, heard, stopOlder, points, run } = await besideOlder();
  const said = (code, text) => ({ code, stderr: expect.stringContaining(text) });
  const [broker, postgres] = await Promise.all([proxyTo(site.env.AMQP_URL), proxyTo(site.env.DATABASE_URL)]);
  broker.cut();
  postgres.cut();
  const own = await consumerOf(site, {
    AMQP_QUEUE: `${site.env.AMQP_QUEUE}.other`,
    AMQP_ROUTING_KEY: "other",
  });
  expect(
    await Promise.all([
      points("shadow start", { AMQP_QUEUE: "misspelt" }),
      points("shadow start", { AMQP_EXCHANGE: "misspelt" }),
      points("shadow start", { AMQP_URL: broker.url }),
      points("shadow start"),
      points("shadow end"),
    ]),
  ).toMatchObject([
    said(2, "no queue misspelt"),
    said(2, "no exchange misspelt"),
    said(1, "unreachable"),
    said(1, "Stop every role first"),
    said(1, "not a shadow"),
  ]);
  expect(await run()).toBeUndefined();

  await own.stop();
  await points("shadow start");
  expect(
    await Promise.all([
      points("send -", { DATABASE_URL: postgres.url }, JSON.stringify(add("gift", 1))),
      runPoints(["consumer"], { ...site.env, AMQP_QUEUE: "misspelt" }),
      points("shadow end", { AMQP_QUEUE: "misspelt" }),
    ]),
  ).toMatchObject([
    said(1, "has a shadow"),
    said(2, "AMQP_QUEUE is misspelt"),
    said(2, "AMQP_QUEUE is misspelt"),
  ]);
  await stopOlder();
  await rabbit.channel.deleteQueue((await run()).queue);
  expect(await points("shadow end")).toMatchObject(said(1, "has missed events"));
  expect([heard, (await run()).phase]).toEqual([[], "running"]);
});

/** The class and the method of an AMQP frame. */
const QUEUE = { declare: "0032000a", bind: "00320014", unbind: "00320032", delete: "00320028" };

test("start and end can be killed at each step and run again, and what waits in either queue is applied once", async () => {
  const { site, rabbit, stopOlder, points, run } = await besideOlder();
  const broker = await proxyTo(site.env.AMQP_URL);
  async function killedAt(command, method, about = "shadow") {
    const env = { ...site.env, AMQP_URL: broker.url };
    const child = spawn(process.execPath, [POINTS_BIN, "shadow", command], { env, cwd: tmpdir() });
    const isStep = (chunk) => chunk.includes(QUEUE[method], "hex") && chunk.includes(about);
    broker.dropReplyAfter((chunk) => isStep(chunk) && child.kill("SIGKILL"));
    expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  }

  await stopOlder();
  await rabbit.publish(add("only-live", 1));
  await killedAt("start", "declare");
  const { queue } = await run();
  await killedAt("start", "bind", "user.point");
  expect(await runPoints(["consumer"], site.env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has not finished"),
  });
  expect((await points("shadow start")).stdout).toContain("holds 1 earlier event");
  expect(await run()).toMatchObject({ phase: "running", queue });

  await rabbit.publish(add("in-both", 10));
  const onlyInShadow = (reqId, point) => rabbit.channel.sendToQueue(queue, bytesOf(add(reqId, point)));
  onlyInShadow("taken-by-the-older", 100);
  // Its commit is held up, so the message is in the command's hands when that is killed.
  const lock = await lockAccount(site, "u");
  await killedAt("end", "unbind");
  expect(JSON.parse((await points("status --json")).stdout).problems).toContain("shadow_unfinished");
  await lock.release();
  await killedAt("end", "delete");
  expect(await points("shadow end")).toMatchObject({
    code: 0,
    // Each of the two that were in hand at the kill gets a spare, if it then takes over 250 ms to commit.
    stdout: expect.stringMatching(/holds [234] events/),
  });
  expect([await site.balance("u"), await depthOf(site, queue), (await run()).phase]).toEqual([
    110,
    undefined,
    "ended",
  ]);

  await consumerOf(site);
  // The broker shows no shadow any more, so sending needs no database again.
  const postgres = await proxyTo(site.env.DATABASE_URL);
  postgres.cut();
  const sent = await points("send -", { DATABASE_URL: postgres.url }, JSON.stringify(add("after", 1_000)));
  expect(sent).toMatchObject({ code: 0 });
  await expect.poll(() => site.balance("u")).toBe(1_111);
  expect(await site.entryCount()).toBe(4);
});
