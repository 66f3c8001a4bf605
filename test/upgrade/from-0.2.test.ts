import { readFileSync } from "node:fs";
import { hasReadQueue } from "@points-ledger/health";
import { balanceOf } from "@points-ledger/ledger";
import { migrate, sqlState } from "@points-ledger/postgres";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { MIGRATIONS_DIR } from "@points-ledger/test-kit/database";
import { schedulerOf } from "@points-ledger/test-kit/roles";
import { restoreRelease, upgrade, upgradedSite } from "@points-ledger/test-kit/upgrade";
import { expect, test } from "vitest";
import { apiOf } from "../../apps/api/src/testing/running-api.js";

const ANSWERS = readFileSync(new URL("0.2/answers.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Those of the README's users whose balance or dates the rule alone would change, or whose past expiries it would. */
const TANGLED =
  /^(dense-\d|two-spends|hold-then-spend|shuffled|later-credit|later-gift|expired-gift)(-dates|-shuffled)?$/;

/** 0.2 had a line for each opening entry, and none for a paid order. */
const brought = (point) => ({ title: "Balance brought forward", point });
const STATEMENTS_OF_IMPORTS = new Map(
  Object.entries({
    "debt-by-import/statement?month=2026-01": { earned: 0, spent: 20, lines: [brought(-20)] },
    "imported/statement?month=2026-01": { earned: 1540, spent: 40, lines: [{ point: -40 }, brought(1540)] },
    "imported-orders/statement?month=2026-01": { earned: 0, spent: 0, lines: [] },
    "imported-orders/statement?month=2025-11": { earned: 110, lines: [{ point: 80 }, { point: 30 }] },
    "imported-orders/statement?month=2024-11": { earned: 120, lines: [{ orderNo: "OLD-2" }] },
  }).map(([path, answer]) => [`users/${path}&limit=200`, answer]),
);

async function upgraded() {
  const site = await upgradedSite({}, "0.2");
  const api = await apiOf(site);
  let count = 0;
  return {
    site,
    api,
    post: async (userId, event) =>
      (await api.post("events", { reqId: `new-${++count}`, userId, ...event })).body,
    /** Such as `50/0/0, 20 to 2026-09-30`: balance, held and pending, and what expires after which day. */
    async state(userId) {
      const { balance, held, pending, nextExpiries } = (await api.get(`users/${userId}`)).body;
      const dates = nextExpiries.map(({ points, expiresAt }) => `, ${points} to ${expiresAt.slice(0, 10)}`);
      return `${balance}/${held}/${pending}${dates.join("")}`;
    },
    goTo: (time) => site.context.jump(Date.parse(`${time}+08:00`) - site.context.clock()),
  };
}

test("it migrates, verifies, and gives every answer that 0.2 gave", async () => {
  const { site, api } = await upgraded();
  expect(await site.mismatches()).toEqual([]);
  // So a consumer of 0.2 that was left running is not taken for another system's.
  expect(await hasReadQueue(site.db, site.env.AMQP_QUEUE)).toBe(true);
  expect(ANSWERS).toHaveLength(630);
  const answers = ANSWERS.filter(({ path }) => !STATEMENTS_OF_IMPORTS.has(path));
  for (const [path, answer] of STATEMENTS_OF_IMPORTS) answers.push({ path, answer });
  for (const { path, answer } of answers) {
    // `why` is a sentence, which may be reworded. Whose points an old expiry was for is now the rule's to say.
    const facts = (value) =>
      JSON.parse(JSON.stringify(value), (key, part) => {
        if (key === "why") return undefined;
        const isTangled = key === "explanation" && TANGLED.test(path.split("/")[1]);
        return isTangled ? part.filter(({ kind }) => kind !== "expired_from") : part;
      });
    expect.soft(facts((await api.get(path)).body), path).toMatchObject(facts(answer));
  }
  const carried = await site.db.query(
    "SELECT user_id FROM point_account WHERE upgrade_difference IS NOT NULL",
  );
  expect(carried.map(({ user_id }) => user_id).filter((userId) => !TANGLED.test(userId))).toEqual([]);
  expect(carried).toHaveLength(13);
});

test("the days that 0.2 closed have all their points under no category", async () => {
  const { api } = await upgraded();
  const report = async (by) => (await api.get(`reports?from=2026-01-01&to=2026-02-28&by=${by}`)).body;
  const { by, rows, ...totals } = await report("type");
  expect(totals).toMatchObject({ closed: true, earned: expect.toSatisfy((points) => points > 0) });
  expect(await report("category")).toMatchObject({ ...totals, rows: [{ key: null, earned: totals.earned }] });
});

test("`points migrate` changes no entry, and 0.2 can then neither start nor write", async () => {
  const db = await restoreRelease("0.2");
  const entries = () =>
    db.query(
      "SELECT to_jsonb(entry) - 'judgement' AS row FROM points_change_record AS entry ORDER BY user_id, seq",
    );
  const before = await entries();
  expect(await callPoints(["migrate"], { DATABASE_URL: db.url })).toMatchObject({ code: 0 });
  expect(await entries()).toEqual(before);
  expect(await callPoints(["verify"], { DATABASE_URL: db.url })).toMatchObject({ code: 0 });
  expect(await db.query("SELECT step FROM point_migration WHERE table_set = 'ledger'")).toEqual([]);
  // 0.2 takes a missing column for an outage, and so sets nothing aside.
  expect(await db.query("SELECT marks FROM point_account").catch(sqlState)).toBe("42703");
});

test("an upgrade that deadlocks with a role which was left running tries again", async () => {
  const db = await restoreRelease("0.2");
  // Time for the role to close the circle before the migration looks for one.
  await db.query(`ALTER DATABASE "${new URL(db.url).pathname.slice(1)}" SET deadlock_timeout = '3s'`);
  let upgraded: ReturnType<typeof callPoints> | undefined;
  await db.transaction(async (role) => {
    await role.query(`SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0;
      SET LOCAL deadlock_timeout = '1min'; SELECT FROM point_lot`);
    upgraded = callPoints(["migrate"], { DATABASE_URL: db.url });
    await expect
      .poll(() => role.query("SELECT FROM pg_locks WHERE relation = 'point_lot'::regclass AND NOT granted"))
      .toHaveLength(1);
    await role.query("SELECT FROM point_account");
  });
  expect(await upgraded).toMatchObject({ code: 0 });
});

test("an upgrade that cannot keep an account as it is changes nothing, and says whose it is", async () => {
  const db = await restoreRelease("0.2");
  await expect(migrate(db, MIGRATIONS_DIR, ["ledger"])).rejects.toHaveProperty(
    "cause.message",
    expect.stringContaining("only `points migrate`"),
  );
  await db.query("UPDATE point_withheld SET points = points + 1 WHERE user_id = 'pending'");
  await expect(upgrade(db, "0.2")).rejects.toThrow("the account of user pending does not agree");
  expect(await db.query("SELECT max(step) FROM point_migration WHERE table_set = 'ledger'")).toEqual([
    { max: 2 },
  ]);
});

test("what 0.2 was stopped in the middle of writing off is written off", async () => {
  const db = await restoreRelease("0.2");
  // As if its entry had been for only 30 of the points of that date.
  await db.transaction((tx) =>
    tx.query(`SET LOCAL session_replication_role = replica;
      UPDATE point_account SET balance = balance + expired - 30, expiring = expiring + expired - 30
      FROM point_lot AS lot WHERE point_account.user_id = 'expired' AND lot.user_id = 'expired' AND expired > 0;
      UPDATE points_change_record SET balance_after = balance_after - point - 30, point = -30
      WHERE user_id = 'expired' AND type = 'EXPIRE';
      UPDATE point_lot SET remaining = expired - 30, expired = 30 WHERE user_id = 'expired' AND expired > 0`),
  );
  await upgrade(db, "0.2");
  const { balance } = ANSWERS.find(({ path }) => path === "users/expired").answer;
  expect(await db.query("SELECT balance FROM point_account WHERE user_id = 'expired'")).toEqual([
    { balance },
  ]);
  expect(await callPoints(["verify"], { DATABASE_URL: db.url })).toMatchObject({ code: 0 });
});

test("an award of 0 points that is not yet usable makes nothing expire early", async () => {
  const db = await restoreRelease("0.2");
  const detail = {
    rulesVersion: 4,
    awards: [{ rule: "harbour", points: 0, usableAt: Date.parse("2027-01-01") }],
  };
  await db.query(
    `WITH account AS (UPDATE point_account SET seq = seq + 1 WHERE user_id = 'noticed' RETURNING *)
     INSERT INTO points_change_record (user_id, seq, point, balance_after, req_id, type, terms, detail, event_time, create_time)
     SELECT user_id, seq, 0, balance, 'capped', 'INVITE', '{}', $1, $2, $2 FROM account`,
    [detail, "2026-07-20T12:00:00Z"],
  );
  await upgrade(db, "0.2");
  const { answer } = ANSWERS.find(({ path }) => path === "users/noticed");
  expect(answer.expiring).toBeGreaterThan(0);
  expect(await balanceOf(db, "noticed", Date.parse("2026-07-20T23:30:00+08:00"))).toEqual({
    ...answer,
    status: "active",
  });
});

test("a credit and its refund leave every account as it was", async () => {
  const { site, post, state } = await upgraded();
  for (const { user_id: userId } of await site.db.query("SELECT user_id FROM point_account")) {
    const before = await state(userId);
    // Its time is before nearly all else, so the whole account is worked out again, twice.
    const reqId = `gift:${userId}`;
    await post(userId, { reqId, type: "ADD", point: 77, occurredAt: "2026-01-01", expiresAt: "2026-08-31" });
    await post(userId, { type: "REFUND", refReqId: reqId, all: true });
    // Their delayed events are overdue, and the refund has brought them on.
    if (userId !== "tasks") expect.soft(await state(userId), userId).toBe(before);
  }
  expect(await site.mismatches()).toEqual([]);
});

test("it carries on", async () => {
  const { site, post, state, goTo } = await upgraded();
  const refund = (refReqId, part = { all: true }) => ({ type: "REFUND", refReqId, ...part });
  const capture = (userId, point, occurredAt) => ({
    type: "CAPTURE",
    refReqId: `${userId}:hold`,
    point,
    occurredAt,
  });
  const charge = (orderNo, amount, more) => ({
    type: "CHARGING",
    orderNo,
    amount,
    payMethod: "CARD",
    ...more,
  });
  const action = (action) => ({ type: "ACTION", action });
  const depot = { stationId: "DEPOT-1", payMethod: "BALANCE" };
  const mall = { stationId: "MALL-1", payMethod: "BALANCE" };

  // Each row: the user, the event, its entry's points, and the account after it.
  for (const [userId, event, point, after] of [
    ["hold-open", capture("hold-open", 30), 120, "170/0/0, 70 to 2026-09-30"],
    ["hold-lapsed", capture("hold-lapsed", 120, "2026-07-17 12:00:00"), -120, "80/0/0"],
    ["hold-lapsed-spent", capture("hold-lapsed-spent", 50, "2026-07-17 12:00:00"), -50, "-30/0/0"],
    ["capture-refunded", refund("capture-refunded:capture"), 70, "200/0/0, 100 to 2026-09-30"],
    ["pending-refunded", refund("pending-refunded:earn", { point: 130 }), -10, "590/0/0"],
    ["by-both", refund("by-both:earn", { point: 30 }), -30, "84/0/0, 54 to 2027-06-02"],
    ["stand-in", refund("stand-in:spend"), 100, "100/0/0"],
    ["waived-part", refund("waived-part:dated"), -30, "70/0/0"],
    ["debt-by-refund", { type: "ADD", point: 60, expiresAt: "2026-08-31" }, 60, "10/0/0, 10 to 2026-08-31"],
    [
      "whole-order-open",
      charge("whole-order-open/charge", 21, { occurredAt: "2026-02-10 12:00:00" }),
      21,
      "50/0/0",
    ],
    ["imported-orders", { type: "REFUND", orderNo: "OLD-1", amount: 10 }, -10, "200/0/0"],
    ["imported-orders", action("welcome"), 0],
    ["daily-cap", charge("d", 0, { kwh: 40, stationId: "AIRPORT-1" }), 30],
    ["monthly-cap", charge("m", 300), 100],
    ["once", action("check-in"), 0],
    ["once", action("welcome"), 0],
    ["first", charge("f1", 1, depot), 0],
    ["first-failed", charge("f2", 1, depot), 0],
    ["first-refunded", charge("f3", 1, depot), 200],
    ["budget-1", charge("b", 1, mall), 100],
    // Version 3 was in force in May, and gave 2 per 1.00.
    ["plain", charge("may", 10, { occurredAt: "2026-05-20 12:00:00" }), 20],
  ]) {
    expect.soft(await post(userId, event), userId).toMatchObject({ outcome: "applied", point });
    if (after) expect.soft(await state(userId), userId).toBe(after);
  }

  goTo("2028-12-31T12:00:00");
  await schedulerOf(site);
  await expect
    .poll(() => site.db.query("SELECT user_id FROM point_account WHERE due_at IS NOT NULL"))
    .toEqual([]);
  expect([await state("pending"), await state("hold-overdue")]).toEqual(["600/0/0", "100/0/0"]);
  expect(await site.mismatches()).toEqual([]);
});
