import { randomBytes } from "node:crypto";
import { openDatabase } from "@points-ledger/postgres";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { breakInserts, leaveOpen, lockAccount } from "@points-ledger/test-kit/obstacles";
import { ownServer, redisAt } from "@points-ledger/test-kit/own-servers";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { proxyTo } from "@points-ledger/test-kit/roles";
import { startRedis } from "@points-ledger/test-kit/servers";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { Intake } from "./index.js";

const submit = async (intake, event, more) =>
  (await intake.submit({ via: "queue", bytes: bytesOf(event), ...more }))?.outcome;

/** With the site's own metrics, to read them. */
async function open(site, env, db = site.db) {
  const intake = await Intake.open(site.context, db, site.settings(env));
  onTestFinished(() => intake.close());
  return intake;
}

test("what arrives together is one batch, and a user's events keep their order across batches", async () => {
  const site = await createSite();
  const intake = await open(site);
  const events = times(2_200, (index) => (index % 2 ? deduct : add)(`r${index}`, "u"));
  expect(new Set(await Promise.all(events.map((event) => submit(intake, event))))).toEqual(
    new Set(["applied"]),
  );
  expect(await metric(site.context, "points_batch_size_count")).toBe(3);
  expect(site.context.lines.flatMap((line) => line.reqIds ?? [])).toEqual(events.map((event) => event.reqId));
});

test("due tasks go in short batches, so that the scheduler's timers get their turn", async () => {
  const site = await createSite();
  const intake = await open(site);
  await Promise.all(
    times(500, (n) => submit(intake, add(`r${n}`, "u"), { via: "schedule", taskId: `r${n}` })),
  );
  expect(await metric(site.context, "points_batch_size_count")).toBe(3);
});

test("a user locked elsewhere holds up nobody, and follows when free at no cost in retries", async () => {
  const site = await createSite();
  const [intake, redis] = [await open(site), redisAt(site.env.REDIS_URL)];
  await redis.set(`${site.env.LOCK_PREFIX}held`, "another consumer");
  const held = [submit(intake, add("a", "held")), submit(intake, deduct("b", "held"))];
  expect(await submit(intake, add("c", "free"))).toBe("applied");
  expect(await site.entryCount()).toBe(1);

  await redis.del(`${site.env.LOCK_PREFIX}held`);
  expect(await Promise.all(held)).toEqual(["applied", "applied"]);
  expect(await site.retryRows()).toEqual([]);
  await intake.close();
  expect(await redis.keys(`${site.env.LOCK_PREFIX}*`)).toEqual([]);
  expect(await metric(site.context, "points_lock_wait_seconds_count")).toBe(1);
});

test("an intake that closes as soon as it has answered leaves no lock behind", async () => {
  // A new server has yet to learn the script that unlocks, which takes a second request.
  const server = await ownServer(startRedis());
  const site = await createSite({ REDIS_URL: server.url });
  const intake = await open(site);
  expect(await submit(intake, add("a", "u"))).toBe("applied");
  await intake.close();
  expect(await redisAt(server.url).keys("*")).toEqual([]);
  expect(await metric(site.context, "points_lost_locks_total")).toBe(0);
});

test("a stuck key is passed over after ten seconds, and left alone", async () => {
  const site = await createSite();
  const [intake, redis] = [await open(site), redisAt(site.env.REDIS_URL)];
  await redis.set(`${site.env.LOCK_PREFIX}held`, "for ever");
  const held = submit(intake, add("a", "held"));
  await submit(intake, add("b", "free"));
  site.context.jump(10_000);
  expect(await held).toBe("applied");
  const later = submit(intake, add("c", "held"));
  // It does not wait ten seconds of its own: it is applied with the first batch that it joins.
  await submit(intake, add("d", "free"));
  expect([await site.balance("held"), await later]).toEqual([2, "applied"]);
  expect(await redis.get(`${site.env.LOCK_PREFIX}held`)).toBe("for ever");
});

test("an account row that another transaction sits on holds up only its own user", async () => {
  const site = await createSite();
  const [intake, row] = [await open(site), await lockAccount(site, "held")];
  const held = [submit(intake, add("a", "held")), submit(intake, deduct("b", "held"))];
  await Promise.all(times(20, (n) => submit(intake, add(`r${n}`, `u${n}`))));
  expect(await site.entryCount()).toBe(20);
  await expect.poll(row.waiters).toHaveLength(1);
  await row.release();
  expect([await Promise.all(held), await site.retryRows()]).toEqual([["applied", "applied"], []]);
});

test("a message of 100 MB is set aside whole", async () => {
  const site = await createSite();
  expect(await submit(await open(site), randomBytes(100_000_000))).toBe("invalid");
  expect(await site.db.query("SELECT length(raw_content) FROM retry_message")).toEqual([
    { length: 100_000_000 },
  ]);
});

test("a lock that expires inside the transaction costs nothing", async () => {
  const site = await createSite();
  const [intake, redis, row] = [await open(site), redisAt(site.env.REDIS_URL), await lockAccount(site, "u")];
  const outcome = submit(intake, add("a", "u"));
  await expect.poll(row.waiters).toHaveLength(1);
  expect(await redis.pttl(`${site.env.LOCK_PREFIX}u`)).toSatisfy((life) => life > 0 && life <= 10_000);
  await redis.pexpire(`${site.env.LOCK_PREFIX}u`, 0);
  await row.release();
  expect([await outcome, await site.balance("u"), await site.retryRows()]).toEqual(["applied", 1, []]);
  await expect.poll(() => metric(site.context, "points_lost_locks_total")).toBe(1);
});

test("200 credits to a new user, through three intakes each, with Redis flushed throughout", async () => {
  const server = await ownServer(startRedis());
  const site = await createSite({ REDIS_URL: server.url });
  const [intakes, redis] = [await Promise.all(times(3, () => site.openIntake())), redisAt(server.url)];
  let running = true;
  const flushing = (async () => {
    while (running) await redis.flushall();
  })();
  const outcomes = await Promise.all(
    intakes.map(async (intake) => {
      const mine = [];
      for (let from = 0; from < 200; from += 5) {
        mine.push(
          ...(await Promise.all(times(5, (index) => submit(intake, add(`r${from + index}`, "new"))))),
        );
      }
      return mine;
    }),
  );
  running = false;
  await flushing;
  expect(outcomes.flat().filter((outcome) => outcome === "applied")).toHaveLength(200);
  expect([await site.entryCount(), await site.balance("new"), await site.mismatches()]).toEqual([
    200,
    200,
    [],
  ]);
});

test("with Redis down, a batch is not decided a second time because a rival opens one of its accounts", async () => {
  const site = await createSite();
  const redis = await proxyTo(site.env.REDIS_URL);
  redis.cut();
  const [slow, quick] = await Promise.all(times(2, () => site.openIntake({ REDIS_URL: redis.url })));
  // The slow batch has read its accounts, and waits for this task before it writes.
  const delayed = { ...add("delayed", "old"), deliverAt: Date.now() + 3_600_000 };
  await submit(slow, delayed);
  const task = await leaveOpen(site, "SELECT FROM scheduled_task FOR UPDATE");
  const first = [submit(slow, delayed), submit(slow, add("first", "new"))];
  await expect.poll(task.waiters).toHaveLength(1);
  const second = submit(quick, add("second", "new"));
  await expect.poll(task.waiters).toHaveLength(2);
  await task.release();

  expect(await Promise.all([...first, second])).toEqual(["duplicate", "applied", "applied"]);
  expect(await site.db.query("SELECT req_id FROM points_change_record ORDER BY seq")).toEqual([
    { req_id: "first" },
    { req_id: "second" },
  ]);
});

test("with Redis down it says so, and racing intakes still earn once per order and invitee", async () => {
  const site = await createSite();
  const redis = await proxyTo(site.env.REDIS_URL);
  redis.cut();
  const intakes = [
    await open(site, { REDIS_URL: redis.url }),
    await site.openIntake({ REDIS_URL: redis.url }),
  ];
  const outcomes = await Promise.all(
    intakes.flatMap((intake, which) =>
      times(50, (n) => [
        submit(intake, {
          type: "RECHARGE",
          reqId: `r${which}-${n}`,
          userId: `u${n}`,
          orderNo: n,
          amount: 10,
        }),
        submit(intake, { type: "INVITE", reqId: `i${which}-${n}`, userId: `v${which}`, inviteeId: n }),
      ]).flat(),
    ),
  );
  expect(outcomes.sort()).toEqual([
    ...Array(100).fill("applied"),
    ...Array(50).fill("conflict"),
    ...Array(50).fill("duplicate"),
  ]);
  expect(await metric(site.context, "points_without_redis")).toBe(1);
  expect(site.context.lines.map((line) => line.msg)).toContainEqual(
    expect.stringContaining("Redis is unreachable"),
  );

  redis.restore();
  let n = 0;
  await expect
    .poll(() =>
      submit(intakes[0], add(`later${n++}`, "u")).then(() => metric(site.context, "points_without_redis")),
    )
    .toBe(0);
});

test("three lock nodes lock with one of them down", async () => {
  const nodes = await Promise.all(times(3, () => ownServer(startRedis())));
  const site = await createSite({ REDIS_URL: nodes.map((node) => node.url).join() });
  const intake = await open(site);
  await nodes[0].crash();
  const redis = redisAt(nodes[1].url);
  await redis.set(`${site.env.LOCK_PREFIX}held`, "another consumer");
  const held = submit(intake, add("a", "held"));
  await submit(intake, add("b", "free"));
  expect([await site.entryCount(), await metric(site.context, "points_unlocked_batches_total")]).toEqual([
    1, 0,
  ]);
  await redis.flushall();
  expect(await held).toBe("applied");
});

test("a backend killed in the middle of the transaction: one credit", async () => {
  const site = await createSite();
  const [intake, row] = [await open(site), await lockAccount(site, "u")];
  const outcome = submit(intake, add("a", "u"));
  await expect.poll(row.waiters).toHaveLength(1);
  await site.db.query("SELECT pg_terminate_backend($1)", await row.waiters());
  await row.release();
  expect([await outcome, await site.balance("u"), await site.retryRows()]).toEqual(["applied", 1, []]);
});

test("a lost COMMIT reply: one credit, and one uncounted row for what was set aside", async () => {
  const site = await createSite();
  const proxy = await proxyTo(site.env.DATABASE_URL);
  const db = openDatabase(proxy.url);
  onTestFinished(() => db.close());
  const intake = await open(site, {}, db);
  const dropped = proxy.dropReplyAfter((chunk) => chunk.includes("COMMIT\0"));
  expect(await Promise.all([submit(intake, add("a", "u")), submit(intake, deduct("b", "v"))])).toEqual([
    "duplicate",
    "waiting",
  ]);
  await dropped;
  expect(await site.balance("u")).toBe(1);
  expect(await site.retryRows()).toMatchObject([{ req_id: "b", retried_times: 0, status: 0 }]);
});

test("a batch that loses its connection goes again whole, and is searched only if it loses another", async () => {
  const site = await createSite();
  const proxy = await proxyTo(site.env.DATABASE_URL);
  const db = openDatabase(proxy.url);
  onTestFinished(() => db.close());
  const intake = await open(site, {}, db);
  const tries = () => metric(site.context, "points_batch_size_count");
  async function triesAfterLosing(links) {
    const before = await tries();
    for (let link = 0; link < links; link++)
      void proxy.dropReplyAfter((chunk) => chunk.includes(`lost${links}-`));
    const events = times(8, (n) => add(`r${links}-${n}`, `lost${links}-${n}`));
    expect(await Promise.all(events.map((event) => submit(intake, event)))).toEqual(Array(8).fill("applied"));
    return (await tries()) - before;
  }
  expect([await triesAfterLosing(1), await triesAfterLosing(2)]).toEqual([2, 4]);
});

test("the one event that breaks a batch is found and set aside", async () => {
  const site = await createSite();
  await breakInserts(site, "points_change_record", "req_id = 'r13'");
  const intake = await open(site);
  const outcomes = await Promise.all(times(40, (index) => submit(intake, add(`r${index}`, `u${index % 3}`))));
  expect(outcomes).toEqual(times(40, (index) => (index === 13 ? "failed" : "applied")));
  expect(await site.retryRows()).toMatchObject([
    { req_id: "r13", reason: "failed", status: 0, last_error: expect.stringContaining("broken_on_purpose") },
  ]);
});

test("an HTTP caller owns every outcome but a refund that came early", async () => {
  const site = await createSite();
  const intake = await open(site);
  const events = [
    "{",
    deduct("a", "u"),
    { type: "REFUND", reqId: "b", userId: "u", refReqId: "later", all: true },
  ];
  expect(await Promise.all(events.map((event) => submit(intake, event, { via: "http" })))).toEqual([
    "invalid",
    "refused",
    "waiting",
  ]);
  expect(await site.retryRows()).toMatchObject([{ req_id: "b" }]);
});

test("events that came early are applied in the transaction that brings their target, unless they were discarded", async () => {
  const site = await createSite();
  const intake = await open(site);
  const refund = (reqId, point) => ({ type: "REFUND", reqId, userId: "u", refReqId: "capture", point });
  const capture = { type: "CAPTURE", reqId: "capture", userId: "u", refReqId: "hold", point: 60 };
  for (const event of [refund("refund", 10), refund("discarded", 5), capture]) await submit(intake, event);
  await site.db.query("UPDATE retry_message SET status = CASE req_id WHEN 'discarded' THEN 3 ELSE 2 END");
  await submit(intake, add("credit", "u", 100));
  await submit(intake, { type: "HOLD", reqId: "hold", userId: "u", point: 80 });

  expect(await site.balance("u")).toBe(50);
  expect((await site.retryRows()).map((row) => row.status)).toEqual([1, 3, 1]);
  const together = "SELECT DISTINCT xmin::text FROM points_change_record WHERE req_id <> 'credit'";
  expect([(await site.db.query(together)).length, await site.mismatches()]).toEqual([1, []]);
});

test("a message that nobody waits for any more is not applied later", async () => {
  const site = await createSite();
  const [intake, redis, caller] = [await open(site), redisAt(site.env.REDIS_URL), new AbortController()];
  await redis.set(`${site.env.LOCK_PREFIX}u`, "another consumer");
  const outcome = submit(intake, add("a", "u"), { signal: caller.signal });
  await submit(intake, add("b", "free"));
  caller.abort();
  expect([await outcome, await site.balance("u")]).toEqual([undefined, 0]);
});

test("a batch that loses the race to set a message aside runs again whole", async () => {
  const site = await createSite();
  const intake = await open(site);
  const events = [add("good", "u"), deduct("early", "other")];
  const blocked =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  const { outcomes } = await site.db.transaction(async (rival) => {
    await rival.query("INSERT INTO retry_message (content, content_hash) VALUES ('', sha256($1))", [
      bytesOf(events[1]),
    ]);
    const outcomes = Promise.all(events.map((event) => submit(intake, event)));
    await expect.poll(() => site.db.query(blocked)).toHaveLength(1);
    return { outcomes };
  });
  expect(await outcomes).toEqual(["applied", "waiting"]);
  expect(await metric(site.context, "points_batch_size_count")).toBe(1);
});
