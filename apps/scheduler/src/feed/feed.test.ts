import {
  applyRules,
  claimFeedBatches,
  claimNotices,
  EXPORTED_FIELDS,
  findNoticesOf,
  NoticeWindow,
  turnFeedOff,
} from "@points-ledger/ledger";
import { uniqueName } from "@points-ledger/test-kit/database";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { mailOf, proxyTo, retryJobOf, schedulerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

const DAY = 86_400_000;
const of = (type, reqId, userId, fields) => ({ type, reqId, userId, ...fields });

/** Only `on` has the setting, so every other process here goes by the database. The clock starts at noon. */
async function feeding() {
  const site = await createSite({ TIME_ZONE: "UTC" });
  const noon = Math.ceil(Date.now() / DAY) * DAY + DAY / 2;
  site.context.jump(noon - site.context.clock());
  const exchange = uniqueName();
  const on = { AMQP_CHANGES_EXCHANGE: exchange };
  const intake = await site.openIntake();
  const rabbit = await rabbitOf(site);
  const submit = (...events) =>
    Promise.all(events.map((event) => intake.submit({ via: "queue", bytes: bytesOf(event) })));
  async function listen(routingKey) {
    const received = await rabbit.listen(exchange, "topic", routingKey);
    return Object.assign(() => received.map(({ content }) => JSON.parse(String(content))), { received });
  }
  const waiting = () =>
    site.db.query(
      "SELECT FROM point_feed_batch UNION ALL SELECT FROM point_expiry_notice WHERE unsent_since IS NOT NULL",
    );
  const settled = () => expect.poll(waiting).toEqual([]);
  const inDays = (days) => new Date(noon + days * DAY).toISOString();
  const expiring = (reqId, userId, point, days) => ({
    ...add(reqId, userId, point),
    expiresAt: inDays(days),
  });
  return { site, exchange, on, rabbit, submit, listen, waiting, settled, inDays, expiring };
}

test("once one process has the setting, every writer's entries are published, by any scheduler, until it is turned off", async () => {
  const { site, on, submit, listen, waiting, settled, expiring } = await feeding();
  const changes = await listen("entry.*");
  await submit(add("before", "u", 1));
  expect(await waiting()).toEqual([]);

  await site.openIntake(on);
  await submit({ ...expiring("a", "u", 10, 30), orderNo: "C1" }, deduct("d", "u", 4), add("a", "u", 9));
  expect(await waiting()).toHaveLength(1);
  site.context.jump(31 * DAY);
  await schedulerOf(site);
  await expect.poll(changes).toMatchObject([
    { userId: "u", seq: 2, type: "ADD", change: 10, point: 10, balance: 11, reqId: "a", orderNo: "C1" },
    { userId: "u", seq: 3, type: "DEDUCT", change: -4, point: -4, balance: 7, reqId: "d", orderNo: null },
    { userId: "u", seq: 4, type: "EXPIRE", point: -6, balance: 1, reqId: expect.any(String), orderNo: null },
  ]);
  expect(Object.keys(changes()[0])).toEqual(EXPORTED_FIELDS);
  expect(changes.received[1]).toMatchObject({
    fields: { routingKey: "entry.DEDUCT" },
    properties: { messageId: "d", deliveryMode: 2 },
  });

  await settled();
  await turnFeedOff(site.db);
  await submit(add("after", "u", 1));
  expect(await waiting()).toEqual([]);
});

test("a writer that has the setting feeds even if it could not turn the feed on as it started", async () => {
  const { site, on, submit, waiting } = await feeding();
  const intake = await site.openIntake(on);
  await turnFeedOff(site.db);
  await intake.submit({ via: "http", bytes: bytesOf(add("a", "u")) });
  await submit(add("b", "u"));
  expect(await waiting()).toHaveLength(2);
});

test("no listener is no failure, and an exchange that was deleted is made again", async () => {
  const { site, exchange, on, rabbit, submit, settled, expiring } = await feeding();
  await schedulerOf(site, on);
  await submit(expiring("a", "u", 1, 1));
  await settled();
  expect(site.context.lines.filter(({ level }) => level === "warn")).toEqual([]);
  expect(await site.retryRows()).toEqual([]);

  await rabbit.channel.deleteExchange(exchange);
  await submit(add("b", "u"));
  await settled();
  await rabbit.channel.checkExchange(exchange);
});

test("entries and notices outlast a broker outage and a lost confirm, and points spent meanwhile get no notice", async () => {
  const { site, on, submit, listen, settled, expiring, inDays } = await feeding();
  const [changes, notices] = [await listen("entry.*"), await listen("expiring")];
  const proxy = await proxyTo(site.env.AMQP_URL);
  await schedulerOf(site, { ...on, AMQP_URL: proxy.url });
  proxy.cut();
  await expect.poll(() => site.context.lines.some(({ msg }) => /lost .*change feed/.test(msg))).toBe(true);
  await submit(...times(1_500, (n) => add(`a${n}`, `u${n % 100}`)));
  await submit(expiring("e1", "keeps", 10, 3), expiring("e2", "spends", 10, 3));
  await submit(deduct("d1", "keeps", 3), deduct("d2", "spends", 10));

  const lost = proxy.dropReplyAfter((chunk) => chunk.includes('"reqId":"a7"'));
  proxy.restore();
  await lost;
  await expect.poll(() => new Set(changes().map(({ reqId }) => reqId)).size).toBe(1_504);
  await settled();
  // The link may have broken under this notice too.
  await expect.poll(() => notices().length).toBeGreaterThan(0);
  for (const notice of notices())
    expect(notice).toEqual({ userId: "keeps", points: 7, expiresAt: inDays(3) });
});

test("what a scheduler had claimed when it died goes out after its lease, as it stands then", async () => {
  const { site, on, submit, listen, expiring } = await feeding();
  const all = await listen("#");
  await site.openIntake(on);
  await submit(expiring("a", "u", 10, 3), expiring("b", "v", 10, 3));
  const window = new NoticeWindow(site.context.clock(), 7 * DAY, "UTC");
  await site.db.transaction(async (tx) => {
    await claimFeedBatches(tx, 10, window.now, DAY);
    await findNoticesOf({ db: site.db, tx, window }, ["u", "v"]);
    await claimNotices({ db: site.db, tx, window }, 10, DAY);
  });
  await schedulerOf(site);
  await submit(deduct("d", "v", 10));
  await expect.poll(all).toMatchObject([{ reqId: "d" }]);

  site.context.jump(DAY + 1_000);
  const said = () => all().map(({ reqId, userId, points }) => reqId ?? `${userId} ${points}`);
  await expect.poll(() => said().sort()).toEqual(["a", "b", "d", "u 10"]);
  await submit(of("REFUND", "r", "v", { refReqId: "d", point: 4 }));
  await expect.poll(said).toContain("v 4");
});

test("a feed that the broker refuses holds up no event, and on-call is told", async () => {
  const { site, exchange, on, rabbit, submit, settled } = await feeding();
  const mail = await mailOf(site);
  await schedulerOf(site, on);
  const full = { exclusive: true, arguments: { "x-max-length": 0, "x-overflow": "reject-publish" } };
  const { queue } = await rabbit.channel.assertQueue("", full);
  await rabbit.channel.bindQueue(queue, exchange, "#");
  expect(await submit(add("a", "u"))).toMatchObject([{ outcome: "applied" }]);
  site.context.jump(20_000);
  await retryJobOf(site, { ALERT_AFTER: "1ms" });
  await expect.poll(() => JSON.stringify(mail.mails)).toContain("The change feed is stuck");
  expect(JSON.stringify(mail.mails)).toContain("the oldest has been due for");

  await rabbit.channel.deleteQueue(queue);
  await settled();
});

test.each([
  ["entries", "entry.*"],
  ["notices", "expiring"],
])(
  "a full listener does not flood the others with %s, and gets them all once it has room",
  async (_, key) => {
    const { site, exchange, on, rabbit, submit, listen, settled, expiring } = await feeding();
    const { received } = await listen(key);
    const capped = { exclusive: true, arguments: { "x-max-length": 50, "x-overflow": "reject-publish" } };
    const { queue } = await rabbit.channel.assertQueue("", capped);
    await rabbit.channel.bindQueue(queue, exchange, key);
    await site.openIntake(on);
    await submit(...times(300, (n) => expiring(`r${n}`, `u${n}`, 1, 3)));
    const scheduler = await schedulerOf(site);
    // Five tries in a row have failed by then.
    await expect.poll(async () => (await scheduler.problems()).join()).toContain("keeps failing");
    expect(received.length).toBeLessThan(350);

    const caughtUp = new Set();
    await rabbit.channel.consume(queue, ({ properties }) => caughtUp.add(properties.messageId), {
      noAck: true,
    });
    await expect.poll(() => caughtUp.size).toBe(300);
    await settled();
    expect(received.length).toBeLessThan(3 * 300);
  },
);

test("a scheduler that cannot look for notices is not ready, although none is seen to wait", async () => {
  const { site, on, submit, listen, expiring } = await feeding();
  const notices = await listen("expiring");
  await submit(expiring("a", "u", 10, 3));
  await site.db.query(`CREATE FUNCTION stuck() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not today'; END $$;
    CREATE TRIGGER stuck BEFORE INSERT ON point_expiry_notice EXECUTE FUNCTION stuck()`);
  const scheduler = await schedulerOf(site, on);
  await expect.poll(scheduler.problems).toEqual(["publishing expiry notices keeps failing: not today"]);

  await site.db.query("DROP TRIGGER stuck ON point_expiry_notice");
  await expect.poll(notices).toMatchObject([{ userId: "u", points: 10 }]);
  await expect.poll(scheduler.problems).toEqual([]);
});

test("three schedulers give each user one notice for a date, when it is a week away", async () => {
  const { site, on, submit, listen, settled, expiring, inDays } = await feeding();
  const notices = await listen("expiring");
  // From before the feed was on, and more users than a page holds, with two lots each.
  await submit(...times(2_400, (n) => expiring(`a${n}`, `u${n % 1_200}`, 5, 10)));
  await submit(
    expiring("evening", "u0", 1, 10.5),
    expiring("next-day", "u0", 2, 10.6),
    deduct("d", "u1", 10),
  );
  await Promise.all(times(3, () => schedulerOf(site, on)));
  await submit(expiring("near", "first", 1, 6));
  await expect.poll(notices).toMatchObject([{ userId: "first" }]);

  site.context.jump(3.1 * DAY);
  await expect.poll(() => notices().length).toBe(1_200);
  site.context.jump(DAY);
  await expect.poll(() => notices().at(-1)).toEqual({ userId: "u0", points: 2, expiresAt: inDays(10.6) });
  await settled();
  expect(notices()).toHaveLength(1_201);
  expect(new Set(notices().map(({ userId }) => userId)).size).toBe(1_200);
  expect(notices()).toContainEqual({ userId: "u0", points: 11, expiresAt: inDays(10) });
  expect(notices()).toContainEqual({ userId: "u1199", points: 10, expiresAt: inDays(10) });

  site.context.jump(10 * DAY);
  await expect.poll(() => site.db.query("SELECT FROM point_expiry_notice")).toEqual([]);
});

test("points that enter the window behind the sweep get their notice, unless that date has had one", async () => {
  const { site, on, submit, listen, settled, expiring } = await feeding();
  const notices = await listen("expiring");
  const said = () => notices().map(({ userId, points }) => `${userId} ${points}`);
  const rules =
    "payMethods: [CARD]\nrules: [{ name: r, on: INVITE, earn: { points: 4 }, usableAfter: 1 day, expiresAfter: 3 days }]";
  await applyRules(site.db, rules, { author: "test", now: 0 });
  await submit(
    ...[expiring("a", "refunded", 2, 3), deduct("spend", "refunded", 2)],
    ...[expiring("b", "released", 3, 3), of("HOLD", "hold", "released", { point: 3 })],
    of("INVITE", "i", "matured", { inviteeId: "friend" }),
    expiring("c", "swept", 9, 6),
  );
  await schedulerOf(site, on);
  await expect.poll(said).toEqual(["swept 9"]);

  site.context.jump(DAY / 2);
  await submit(
    expiring("again", "swept", 1, 6),
    expiring("e", "earned", 1, 3),
    of("REFUND", "r", "refunded", { refReqId: "spend", all: true }),
    of("RELEASE", "rl", "released", { refReqId: "hold" }),
  );
  await expect.poll(() => said().sort()).toEqual(["earned 1", "refunded 2", "released 3", "swept 9"]);
  site.context.jump(DAY);
  await (await site.openIntake()).expire("matured");
  await expect.poll(() => said().at(-1)).toBe("matured 4");
  await settled();
  expect(said()).toHaveLength(5);
});

test("after the notice is shortened, points that lie behind the old sweep still get theirs", async () => {
  const { site, on, submit, listen, settled, expiring } = await feeding();
  const notices = await listen("expiring");
  await submit(expiring("a", "far", 1, 25));
  const before = await schedulerOf(site, { ...on, EXPIRY_NOTICE: "30d" });
  await expect.poll(notices).toHaveLength(1);
  await before.stop();

  await submit(expiring("b", "nearer", 1, 15));
  await schedulerOf(site, on);
  await settled();
  const sweptTo = async () => (await site.db.query("SELECT swept_to FROM point_feed"))[0].swept_to.getTime();
  await expect.poll(sweptTo).toBeLessThan(site.context.clock() + 8 * DAY);
  site.context.jump(9 * DAY);
  await expect.poll(notices).toMatchObject([{ userId: "far" }, { userId: "nearer" }]);
});

test("each of a user's dates gets its notice, although the account is due sooner for another", async () => {
  const { site, on, submit, listen, settled, expiring } = await feeding();
  const notices = await listen("expiring");
  await submit(expiring("a", "u", 1, 6), expiring("b", "u", 2, 9), expiring("c", "u", 3, 12));
  await schedulerOf(site, on);
  for (const told of [[1], [1, 2], [1, 2, 3]]) {
    await expect.poll(() => notices().map(({ points }) => points)).toEqual(told);
    await settled();
    site.context.jump(2.6 * DAY);
  }
});

test("a user who was told of too few points, because the others were held, is told again once they are freed", async () => {
  const { site, on, submit, listen, settled, expiring } = await feeding();
  const notices = await listen("expiring");
  const hold = (reqId, point) => of("HOLD", reqId, "u", { point });
  const release = (refReqId) => of("RELEASE", `free:${refReqId}`, "u", { refReqId });
  await submit(expiring("a", "u", 1_000, 3), hold("most", 990));
  await schedulerOf(site, on);
  await expect.poll(notices).toMatchObject([{ points: 10 }]);
  await submit(release("most"));
  await expect.poll(notices).toMatchObject([{ points: 10 }, { points: 1_000 }]);
  expect(new Set(notices.received.map(({ properties }) => properties.messageId)).size).toBe(2);

  // Neither points that it has been told of nor new ones make a third.
  await submit(hold("again", 500), release("again"));
  await settled();
  await submit(expiring("b", "u", 5, 3), expiring("c", "last", 1, 3));
  await expect.poll(() => notices().map(({ userId }) => userId)).toEqual(["u", "u", "last"]);
});
