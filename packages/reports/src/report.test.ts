import { applyRules, Ledger } from "@points-ledger/ledger";
import { createDatabase } from "@points-ledger/test-kit/database";
import { expect, test } from "vitest";
import { onPostgres } from "../../ledger/src/testing/deployment.js";
import { postingOf, ZONE } from "../../ledger/src/testing/memory-ledger.js";
import { DayCloser } from "./close.js";
import { REPORT_GROUPS } from "./figures.js";
import { reportOf } from "./report.js";
import { csvOf, tableOf } from "./table.js";
import { closeDays } from "./testing/closed-days.js";

const at = (local: string) => Date.parse(`2027-${local}+08:00`);
const MARCH = { from: "2027-03-01", to: "2027-03-31" };
const add = (reqId: string, point: number) => postingOf({ type: "ADD", reqId, userId: reqId, point });

const RULES = `
payMethods: [CARD]
rules:
  - { name: base, on: CHARGING, earn: { points: 1, perAmount: 1 } }
  - { name: 满百奖励, on: CHARGING, when: { minAmount: 100 }, earn: { points: 30 } }
  - { name: invite, on: INVITE, earn: { points: 50 }, usableAfter: 7 days }
`;

function charge(orderNo: string, userId: string, amount: number, stationId: string) {
  return { type: "CHARGING", reqId: orderNo, orderNo, userId, amount, payMethod: "CARD", stationId };
}

const HISTORY: [time: string, event: Record<string, unknown>][] = [
  ["02-10T12:00", charge("feb", "a", 40, "西湖站")],
  [
    "02-28T23:59:59.999",
    { type: "ADD", reqId: "gift", userId: "b", point: 25, reportCategory: "gifts", expiresAt: "2027-03-09" },
  ],
  ["03-01T00:00", charge("big", "a", 120, "西湖站")],
  // It happened in February, and counts on the day that it was written.
  ["03-01T09:00", { ...charge("late", "c", 10, "=1+1"), occurredAt: at("02-27T10:00") }],
  ["03-05T10:00", { type: "DEDUCT", reqId: "coupon", userId: "a", point: 60, reportCategory: "coupons" }],
  ["03-05T11:00", { type: "REFUND", reqId: "r1", userId: "a", refReqId: "coupon", point: 15 }],
  [
    "03-05T12:00",
    { type: "HOLD", reqId: "plug", userId: "a", point: 50, reportCategory: "停车", stationId: "西湖站" },
  ],
  // 80 are left, which is too little for the bonus: 40 of base go, and all 30 of that.
  ["03-06T10:00", { type: "REFUND", reqId: "r2", userId: "a", orderNo: "big", amount: 40 }],
  ["03-06T11:00", { type: "REFUND", reqId: "r3", userId: "a", refReqId: "feb", amount: 5 }],
  ["03-06T11:30", { type: "CAPTURE", reqId: "unplug", userId: "a", refReqId: "plug", point: 20 }],
  ["03-06T12:00", { type: "REFUND", reqId: "r4", userId: "a", refReqId: "unplug", point: 2 }],
  // These are still held, and the invitation's points still pending, as the month ends.
  ["03-31T23:00", { type: "HOLD", reqId: "night", userId: "c", point: 10 }],
  // The gift's expiry is written with it.
  ["03-31T23:59:59.999", { type: "INVITE", reqId: "friend", userId: "b", inviteeId: "d" }],
  ["04-01T00:00", { type: "ADD", reqId: "april", userId: "a", point: 1000 }],
];

const _ = undefined;
// opening, imported, earned, adjusted, redeemed, returned, takenBack, expired, closing
const TOTAL = ["(total)", 65, 7, 210, 0, -80, 17, -75, -25, 119];
const EXPECTED = {
  day: [
    ["2027-03-01", 65, 0, 160, 0, 0, 0, 0, 0, 225],
    ["2027-03-02", 225, 7, 0, 0, 0, 0, 0, 0, 232],
    ["2027-03-05", 232, 0, 0, 0, -60, 15, 0, 0, 187],
    ["2027-03-06", 187, 0, 0, 0, -20, 2, -75, 0, 94],
    ["2027-03-31", 94, 0, 50, 0, 0, 0, 0, -25, 119],
  ],
  rule: [
    ["base", _, 0, 130, 0, 0, 0, -45, 0, _],
    ["invite", _, 0, 50, 0, 0, 0, 0, 0, _],
    ["满百奖励", _, 0, 30, 0, 0, 0, -30, 0, _],
    ["(none)", _, 7, 0, 0, -80, 17, 0, -25, _],
  ],
  station: [
    ["=1+1", _, 0, 10, 0, 0, 0, 0, 0, _],
    ["西湖站", _, 0, 150, 0, -20, 2, -75, 0, _],
    ["(none)", _, 7, 50, 0, -60, 15, 0, -25, _],
  ],
  // A refund counts under what it undoes, and a capture under its hold. An expiry has no category.
  category: [
    ["coupons", _, 0, 0, 0, -60, 15, 0, 0, _],
    ["停车", _, 0, 0, 0, -20, 2, 0, 0, _],
    ["(none)", _, 7, 210, 0, 0, 0, -75, -25, _],
  ],
  type: [
    ["CAPTURE", _, 0, 0, 0, -20, 0, 0, 0, _],
    ["CHARGING", _, 0, 160, 0, 0, 0, 0, 0, _],
    ["DEDUCT", _, 0, 0, 0, -60, 0, 0, 0, _],
    ["EXPIRE", _, 0, 0, 0, 0, 0, 0, -25, _],
    ["IMPORT", _, 7, 0, 0, 0, 0, 0, 0, _],
    ["INVITE", _, 0, 50, 0, 0, 0, 0, 0, _],
    ["REFUND", _, 0, 0, 0, 0, 17, -75, 0, _],
  ],
};

test("a small month comes to the figures worked out by hand, however many of its days are closed", async () => {
  const db = await createDatabase();
  await applyRules(db, RULES, { author: "test", now: at("01-01T00:00") });
  const ledger = onPostgres(db);
  for (const [time, event] of HISTORY) await ledger.post([postingOf(event)], at(time));
  await ledger.post(
    [{ kind: "opening", opening: { userId: "old", lasting: 7, dated: [] } }],
    at("03-02T08:00"),
  );

  async function expectMarch(closed: boolean, zone = ZONE) {
    for (const by of REPORT_GROUPS) {
      const report = await reportOf(db, { ...MARCH, by }, zone);
      expect(tableOf(report).rows, by).toEqual([...EXPECTED[by], TOTAL]);
      expect(report.closed).toBe(closed);
    }
  }
  await expectMarch(false);
  for (const time of ["02-20T01:00", "03-06T01:00"]) {
    await closeDays(db, at(time));
    await expectMarch(false);
  }
  // One step stores the ends of all the days, and adds up only the first.
  await new DayCloser(db, ZONE, () => at("04-01T01:00")).runOnce();
  await expectMarch(false, "UTC");
  await closeDays(db, at("04-01T01:00"));
  await expectMarch(true);

  // The next day begins where the last closed one ended, and ends at the new zone's midnight.
  await ledger.post([add("evening", 3)], at("04-02T07:00"));
  for (const time of ["04-01T09:00", "04-03T09:00"]) {
    await closeDays(db, at(time), "UTC");
    await expectMarch(true, "UTC");
    expect(await reportOf(db, { from: "2027-04-01", to: "9999-12-31", by: "day" }, "UTC")).toMatchObject({
      opening: 119,
      rows: [{ key: "2027-04-01", earned: 1003, closing: 1122 }],
    });
  }
  expect(await reportOf(db, { from: "1970-01-01", to: "2026-12-31", by: "day" }, ZONE)).toMatchObject({
    opening: 0,
    closing: 0,
    rows: [],
  });
});

test("a day waits for a transaction that commits after midnight, and once closed takes no more", async () => {
  const db = await createDatabase();
  const lastMoment = at("03-31T23:59:59.900");
  const closer = new DayCloser(db, ZONE, () => at("04-01T00:01"));
  const figures = async (from: string, to: string) => {
    const { closed, opening, earned } = await reportOf(db, { from, to, by: "day" }, ZONE);
    return { closed, opening, earned };
  };

  await db.transaction(async (tx) => {
    await new Ledger(ZONE, () => lastMoment).post(tx, [add("slow", 5)]);
    await tx.query("SELECT 'the entry has been inserted'");
    expect([await closer.runOnce(), await closer.runOnce()]).toEqual(["waiting", "waiting"]);
    expect(await figures(MARCH.from, MARCH.to)).toEqual({ closed: false, opening: 0, earned: 0 });
  });
  expect([await closer.runOnce(), await closer.runOnce()]).toEqual(["closed", "idle"]);

  // This writer read the clock before midnight, and was held up before its insert.
  await onPostgres(db).post([add("slower", 20)], lastMoment);
  expect(await figures(MARCH.from, MARCH.to)).toEqual({ closed: true, opening: 0, earned: 5 });
  expect(await figures("2027-04-01", "2027-04-01")).toEqual({ closed: false, opening: 5, earned: 20 });
});

test("two schedulers close each day once", async () => {
  const db = await createDatabase();
  for (const day of [1, 2, 3]) await onPostgres(db).post([add(`a${day}`, day)], at(`03-0${day}T12:00`));
  await Promise.all([closeDays(db, at("03-05T01:00")), closeDays(db, at("03-05T01:00"))]);
  expect(await db.query("SELECT closing FROM point_day ORDER BY day")).toEqual(
    [1, 3, 6, 6].map((closing) => ({ closing })),
  );
});

test("the CSV keeps its Chinese and its negative numbers, and no text in it is a formula", () => {
  const figures = {
    imported: 0,
    earned: 9,
    adjusted: 0,
    redeemed: -4,
    returned: 0,
    takenBack: 0,
    expired: 0,
  };
  const keys = ["西湖站", '=HYPERLINK("x")', "+1", "-1+2", "@a", "＝1", "a;=1", "a,=1", null];
  const rows = keys.map((key) => ({ key, ...figures }));
  const head = { ...MARCH, by: "station", timeZone: ZONE, closed: true } as const;
  const cells = [
    "西湖站",
    `"'=HYPERLINK(""x"")"`,
    "'+1",
    "'-1+2",
    "'@a",
    "'＝1",
    '"a;=1"',
    '"a,=1"',
    "(none)",
  ];
  expect(csvOf({ ...head, opening: -1, ...figures, closing: 4, rows }).split("\r\n")).toEqual([
    "\uFEFFstation,opening,imported,earned,adjusted,redeemed,returned,takenBack,expired,closing",
    ...cells.map((cell) => `${cell},,0,9,0,-4,0,0,0,`),
    "(total),-1,0,9,0,-4,0,0,0,4",
    "",
  ]);
});
