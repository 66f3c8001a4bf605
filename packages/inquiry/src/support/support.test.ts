// What support is told, against what a customer would say happened.
import { applyRules } from "@points-ledger/ledger";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { historyOf, periodOf } from "../history.js";
import { trace } from "../trace.js";
import { expiriesOf, viewAccount } from "./account.js";
import { totalsOf } from "./totals.js";
import { timelineOfUser } from "./user-timeline.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const RULES = `payMethods: [WECHAT]
rules:
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 }, expiresAfter: 2 days }
  - { name: recharge, on: RECHARGE, earn: { points: 1, perAmount: 1 }, usableAfter: 1 day }`;

const iso = (time) => new Date(time).toISOString();
const charge = (orderNo, amount, more) => ({
  type: "CHARGING",
  reqId: `earn-${orderNo}`,
  orderNo,
  amount,
  payMethod: "WECHAT",
  ...more,
});

async function ledger() {
  const site = await createSite();
  const { db, context } = site;
  await applyRules(db, RULES, { author: "test", now: context.clock() });
  const intake = await site.openIntake();
  const submit = (via, event) => intake.submit({ via, bytes: bytesOf({ userId: "u", ...event }) });
  return {
    db,
    now: context.clock,
    jump: context.jump,
    async send(...events) {
      for (const event of events) await submit("queue", event);
    },
    sendAtOnce: (events) => Promise.all(events.map((event) => submit("queue", event))),
    checkOut: (event) => submit("http", event),
    traced: (key) => trace(db, key, context.clock()),
    lines: async (key) => (await trace(db, key, context.clock())).timeline,
  };
}

const saying = (text, more) => ({ why: expect.stringContaining(text), ...more });

test("an expiry shows under its order and names its orders, the same before and after it is written", async () => {
  const { db, now, jump, send, lines, traced } = await ledger();
  await send(charge("A", 100), charge("B", 5), { type: "DEDUCT", reqId: "spend", point: 30 });
  jump(4 * DAY);
  for (const unwritten of [true, false]) {
    expect(await lines("A")).toMatchObject([
      { point: 100 },
      saying("70 of its 100 points expired unspent", { type: "EXPIRE", point: -70 }),
    ]);
    const { timeline, users } = await traced("u");
    const expiries = timeline.filter(({ type }) => type === "EXPIRE");
    expect(expiries).toMatchObject([saying("order A (70), order B (5)", { point: -75, balanceAfter: 0 })]);
    expect(expiries[0].why.includes("yet to write")).toBe(unwritten);
    expect(timeline.at(-1).balanceAfter).toBe(users[0].balance);
    expect((await viewAccount(db, "u", now())).totals).toMatchObject({ redeemed: -30, expired: -75 });
    await send({ type: "ADD", reqId: "brings-it-up-to-date", point: 1 });
  }

  await send(
    { type: "REFUND", reqId: "part", refReqId: "earn-A", amount: 10 },
    { type: "REFUND", reqId: "whole", refReqId: "earn-B", all: true },
  );
  expect(await lines("part")).toMatchObject([
    saying("would have taken 10 more points, but expired", { point: 0 }),
  ]);
  const { entries } = await historyOf(db, "u", { limit: 9, types: ["EXPIRE"] });
  expect(entries).toMatchObject([saying("order A (70), order B (5)")]);

  await send({ type: "DEDUCT", reqId: "late", point: 20, occurredAt: iso(now() - 3 * DAY) });
  expect((await historyOf(db, "u", { limit: 9, types: ["EXPIRE"] })).entries).toMatchObject([
    saying("given back for a debit", { point: 20 }),
    { point: -75, why: expect.stringMatching(/from order A, order B$/) },
  ]);
});

test("a late charge gives the time that was judged, and points that repay a debt are not said to expire", async () => {
  const { now, send, lines } = await ledger();
  const occurredAt = iso(now() - 3 * HOUR);
  await send(
    charge("late", 50, { occurredAt }),
    { type: "DEDUCT", reqId: "spend", point: 50 },
    { type: "REFUND", reqId: "refund", refReqId: "earn-late", all: true },
    charge("repays", 20),
    charge("partly", 100),
  );
  expect((await lines("late"))[0].why).toContain(
    `it happened at ${occurredAt}, and the rules judged it by that time`,
  );
  expect((await lines("repays"))[0].why).toMatch(/gave 20 points; all of it went to repay a debt$/);
  expect((await lines("partly"))[0].why).toMatch(/expiring .*; 30 points of it went to repay a debt/);
});

test("a key leads to what refers to it, applied or not, and each such line says what was asked", async () => {
  const { db, now, jump, send, checkOut, lines, traced } = await ledger();
  await send(
    charge("7", 40),
    { type: "ADD", reqId: "of-7", userId: "7", point: 1 },
    { type: "REFUND", reqId: "too-much", refReqId: "earn-7", amount: 41 },
    {
      type: "REFUND",
      reqId: "later",
      refReqId: "earn-7",
      amount: 5,
      deliverAt: iso(now() + HOUR),
      note: "goodwill",
    },
    { type: "REFUND", reqId: "early", refReqId: "not-here", point: 3 },
    { type: "INVITE", reqId: "invite", inviteeId: "friend" },
  );
  await checkOut({ type: "DEDUCT", reqId: "checkout", point: 999, orderNo: "shop" });
  await db.query("INSERT INTO retry_message (content) VALUES ($1)", [
    JSON.stringify({ type: "ADD", reqId: "by-sql", userId: "w", point: 8 }),
  ]);

  const { users, timeline } = await traced("7");
  expect(users.map(({ userId }) => userId)).toEqual(["7", "u"]);
  expect(timeline.filter(({ userId }) => userId === "u")).toMatchObject([
    { reqId: "earn-7" },
    saying("asked for: amount 41", { reqId: "too-much", state: "failed" }),
    saying("amount 5, refReqId earn-7; note: goodwill", { state: "scheduled" }),
  ]);
  expect(await lines("not-here")).toMatchObject([{ reqId: "early", state: "waiting" }]);
  expect(await lines("friend")).toMatchObject([{ reqId: "invite", userId: "u" }]);
  expect(await lines("shop")).toMatchObject([{ state: "refused", asked: { terms: { point: "999" } } }]);
  expect((await lines("by-sql")).map(({ state, failureId }) => [state, failureId])).toEqual([
    ["queued", undefined],
  ]);

  jump(2 * HOUR);
  const { underWay } = await viewAccount(db, "u", now());
  expect(underWay).toMatchObject([{ reqId: "too-much" }, saying("has not run it yet"), { reqId: "early" }]);
});

test("holds and pending points can be followed from their reqId, and the totals count them", async () => {
  const { db, now, jump, send, lines } = await ledger();
  await send(
    { type: "ADD", reqId: "add", point: 500 },
    { type: "HOLD", reqId: "hold", point: 100 },
    { type: "CAPTURE", reqId: "capture", refReqId: "hold", point: 80 },
    { type: "REFUND", reqId: "back", refReqId: "capture", point: 10 },
    { type: "HOLD", reqId: "open", point: 7 },
    { type: "RECHARGE", reqId: "top-up", orderNo: "T", amount: 60 },
  );
  expect(await lines("hold")).toMatchObject([
    { point: -100, held: 100 },
    { point: 20, held: -100 },
    { reqId: "back" },
  ]);
  expect(await viewAccount(db, "u", now())).toMatchObject({
    ...{ balance: 423, held: 7, pending: 60 },
    totals: { earned: 560, redeemed: -80, returned: 10, expired: 0 },
    withheld: [{ reqId: "open" }, { orderNo: "T" }],
  });

  jump(2 * DAY);
  for (const reqId of ["before it is written", "after"]) {
    expect(await lines("top-up")).toMatchObject([{ pending: 60 }, { type: "MATURE", point: 60 }]);
    expect(await lines("open")).toMatchObject([{ held: 7 }, saying("ran out", { point: 7 })]);
    expect(await viewAccount(db, "u", now())).toMatchObject({
      held: 0,
      withheld: [],
      totals: { expired: 0 },
    });
    await send({ type: "ADD", reqId, point: 1 });
  }
});

test("pages hold every line once, and the totals and the expiry dates leave nothing out", async () => {
  const { db, now, jump, sendAtOnce, checkOut, traced } = await ledger();
  const start = now();
  const add = (n) => ({ type: "ADD", reqId: `add-${n}`, point: n, expiresAt: iso(start + (10 + n) * DAY) });
  const adds = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => add(from + n));
  await checkOut({ type: "DEDUCT", reqId: "refused-first", point: 1 });
  await sendAtOnce(adds(1, 100));
  jump(DAY);
  await checkOut({ type: "DEDUCT", reqId: "refused-between", point: 1e6 });
  jump(DAY);
  await sendAtOnce(adds(101, 200));
  expect((await traced("u")).truncated).toBe(false);
  await sendAtOnce([add(201)]);
  const cut = await traced("u");
  expect([cut.truncated, cut.timeline.some(({ reqId }) => reqId === "refused-first")]).toEqual([true, false]);

  const walk = async (filter) => {
    const reqIds = [];
    for (let before: number | null | undefined; before !== null; ) {
      const page = await timelineOfUser(db, "u", { limit: 67, before, ...filter }, now());
      reqIds.push(...page.timeline.map(({ reqId }) => reqId));
      before = page.next;
    }
    return reqIds;
  };
  const all = await walk();
  expect([all.length, new Set(all).size, all[101], all[202]]).toEqual([
    203,
    203,
    "refused-between",
    "refused-first",
  ]);
  expect(await walk({ types: ["DEDUCT"] })).toEqual(["refused-between", "refused-first"]);
  const today = iso(now()).slice(0, 10);
  expect(await walk(periodOf({ from: today, to: today }, "UTC"))).toEqual(all.slice(0, 101));

  const earned = (201 * 202) / 2;
  for (const stretch of [67, 67, 50, 1_000]) {
    const earnedIn = async (days) => (await totalsOf(db, "u", 201, periodOf(days, "UTC"), stretch)).earned;
    const yesterday = iso(now() - DAY).slice(0, 10);
    expect([await earnedIn({}), await earnedIn({ to: yesterday }), await earnedIn({ from: today })]).toEqual([
      earned,
      (100 * 101) / 2,
      earned - (100 * 101) / 2,
    ]);
  }
  const first = await expiriesOf(db, "u", now(), { limit: 200 });
  expect(first.expiries.reduce((sum, { points }) => sum + points, 0)).toBe(earned - 201);
  expect(await expiriesOf(db, "u", now(), { limit: 200, after: first.next })).toMatchObject({
    expiries: [{ points: 201 }],
    next: null,
  });
});
