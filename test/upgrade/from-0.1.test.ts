import { readFileSync } from "node:fs";
import { applyRules } from "@points-ledger/ledger";
import { MOVEMENTS } from "@points-ledger/reports";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, retryJobOf, schedulerOf } from "@points-ledger/test-kit/roles";
import { restoreRelease, upgradedSite } from "@points-ledger/test-kit/upgrade";
import { expect, test } from "vitest";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { closeDays } from "../../packages/reports/src/testing/closed-days.js";

/** `why` is a sentence, which may be reworded. The facts in it are in the fields beside it. */
const ANSWERS = readFileSync(new URL("0.1/answers.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line, (key, value) => (key === "why" ? expect.any(String) : value)));

async function upgraded() {
  const site = await upgradedSite();
  const api = await apiOf(site);
  return {
    site,
    api,
    post: async (event) => (await api.post("events", event)).body,
    account: async (userId) => (await api.get(`users/${userId}`)).body,
    goTo: (time) => site.context.jump(Date.parse(`${time}+08:00`) - site.context.clock()),
  };
}

test("it migrates, verifies, and gives every fact that 0.1 gave", async () => {
  const { site, api } = await upgraded();
  expect(await site.mismatches()).toEqual([]);
  expect(ANSWERS).toHaveLength(104);
  for (const { path, answer } of ANSWERS) {
    const { body } = await api.get(path);
    // 0.1 could not find a row that had been inserted with only its content, and showed no expiry until it was written, nor under its order.
    body.timeline &&= body.timeline.filter(
      ({ basis }) => !["outbox", "unwritten", "lot"].includes(basis.kind),
    );
    expect.soft(body, path).toMatchObject(answer);
  }
});

test("one `points migrate` upgrades it, and every balance stays", async () => {
  const db = await restoreRelease("0.1");
  const points = (command) => callPoints([command], { DATABASE_URL: db.url });
  const balances = () => db.query("SELECT user_id, balance, seq FROM point_account ORDER BY user_id");
  const before = await balances();
  expect(await points("migrate")).toMatchObject({ code: 0, stdout: "Applied 4 migrations.\n" });
  expect(await points("migrate")).toMatchObject({ code: 0, stdout: "The database is up to date.\n" });
  expect(await balances()).toEqual(before);
  expect(await points("verify")).toMatchObject({ code: 0 });
});

test("its replays and discards are in the history, and a discard can be undone", async () => {
  const { api } = await upgraded();
  const { actions } = (await api.get("failures/actions")).body;
  expect(actions.map(({ action, by, rows }) => `${action} ${by} ${rows}`)).toEqual([
    "replay on-call 1",
    "replay on-call 1",
    "discard on-call 1",
    "discard on-call 1",
  ]);
  await api.post("failures/undo", { discardId: actions[3].id });
  expect((await api.get("failures/6")).body.status).toBe("exhausted");
  expect((await api.get("failures/8")).body.status).toBe("discarded");
});

test("whatever 0.1 has seen is still known when it comes again", async () => {
  const { site, post } = await upgraded();
  const entries = await site.entryCount();
  const later = "2026-04-01 09:00:00";
  const night = { payMethod: "WECHAT", stationId: "AIRPORT-1" };
  const of = (userId, type, name, fields = {}) => ({ reqId: `${userId}:${name}`, type, userId, ...fields });

  const duplicates = [
    [of("plain", "VERIFY", "verify"), 100],
    [of("plain", "VERIFY", "new-req-id"), 100],
    [of("plain", "INVITE", "invite", { inviteeId: "friend" }), 50],
    [of("plain", "RECHARGE", "recharge", { orderNo: "R-1", amount: "99.90" }), 99],
    [of("plain", "RECHARGE", "recharge-again", { orderNo: "R-1", amount: 99.9 }), 99],
    [of("plain", "RECHARGE", "a-third-time", { orderNo: "R-1", amount: "99.9" }), 99],
    [of("plain", "ADD", "add", { point: 25, orderNo: "A-1" }), 25],
    [of("plain", "DEDUCT", "deduct", { point: 30, orderNo: "D-1" }), -30],
    [of("lapsed", "ADD", "earn", { point: 100, expiresAt: "2026-02-01" }), 100],
    [of("cut-short", "CHARGING", "earn", { orderNo: "C-4", amount: "200", kwh: "120", ...night }), 350],
    [of("by-amount", "REFUND", "refund-1", { orderNo: "R-2", amount: "0.90" }), 0],
    [of("by-point", "REFUND", "refund", { refReqId: "by-point:earn", point: 30 }), -30],
    [of("debtor", "REFUND", "refund", { orderNo: "R-7", all: true }), -100],
    [of("residue", "RECHARGE", "earn", { orderNo: "R-3", amount: 114.99999999999999 }), 114],
    [of("residue", "RECHARGE", "new-req-id", { orderNo: "R-3", amount: 114.99999999999999 }), 114],
    [
      of("residue", "CHARGING", "charge", {
        orderNo: "C-2",
        amount: 0.1 + 0.2,
        kwh: 1.1 * 1.1,
        payMethod: "WECHAT",
      }),
      0,
    ],
    [of("residue", "REFUND", "refund", { refReqId: "residue:earn", amount: 14.999999999999998 }), -14],
    ['{"reqId":"numeric:deduct","type":2,"userId":1874839201847563265,"point":20}', -20],
    [of("tasks", "ADD", "released", { point: 1, deliverAt: "2026-03-18 10:00:00" }), 1],
    [of("tasks", "ADD", "pending", { point: 4, orderNo: "A-2", deliverAt: later })],
    [of("tasks", 1, "numeric", { point: 8, deliverAt: later })],
    [of("tasks", "ADD", "bare-date", { point: 16, expiresAt: "2026-05-01", deliverAt: later })],
    [of("tasks", "ADD", "cancelled", { point: 64, deliverAt: later })],
    [
      `{"reqId":"timer:pending","type":"TIMER","topic":"order.close","deliverAt":"${later}","payload":{"orderId":1874839201847563265}}`,
    ],
    [{ reqId: "cancel:timer:cancelled", type: "CANCEL", refReqId: "timer:cancelled" }],
    [{ reqId: "older-system:1", type: "ADD", userId: "imported", point: 5 }],
  ];
  for (const [event, point] of duplicates) {
    const answer = await post(event);
    expect.soft([answer.outcome, answer.point], JSON.stringify(event)).toEqual(["duplicate", point]);
  }

  const declined = [
    [of("plain", "ADD", "add", { point: 26, orderNo: "A-1" }), "conflict"],
    [of("plain", "RECHARGE", "another-amount", { orderNo: "R-1", amount: "10" }), "conflict"],
    [of("debtor", "INVITE", "invite", { inviteeId: "friend" }), "conflict"],
  ];
  for (const [event, outcome] of declined) expect.soft(await post(event)).toMatchObject({ outcome });
  expect(await site.entryCount()).toBe(entries);

  await post(of("checkout", "ADD", "enough-now", { point: 500 }));
  const checkout = await post(of("checkout", "DEDUCT", "refused", { point: 500, orderNo: "D-2" }));
  expect(checkout).toMatchObject({ outcome: "refused" });
});

test("the rest of a part refund comes to exactly the whole, and no more can follow", async () => {
  const { site, post, account } = await upgraded();
  const rests = [
    // user, target, the rest, the balance once the target is wholly undone
    ["by-amount", "earn", { amount: "50.00" }, 0],
    ["by-point", "earn", { point: 70 }, 0],
    ["mixed-parts", "earn", { all: true }, 0],
    ["two-rules", "earn", { amount: "666.67" }, 0],
    ["cut-short", "earn", { amount: "150" }, 0],
    ["residue", "earn", { all: true }, 0],
    // It spent 30 of the earn, and the 70 that expired are not taken twice.
    ["lapsed", "earn", { point: 20 }, -30],
    // It had 120, of which March's 50 are overdue by now.
    ["spender", "spend", { point: 70 }, 70],
    // It has a gift of 100, and a spend of 80 that is undone second.
    ["other-lots", "earn", { amount: "40" }, 20],
    ["other-lots", "spend", { all: true }, 100],
    // Its earn is undone already, which leaves a gift of 30.
    ["debtor", "spend", { point: 80 }, 30],
  ];
  for (const [userId, target, rest, balance] of rests) {
    const refund = { type: "REFUND", userId, refReqId: `${userId}:${target}` };
    const whole = await post({ ...refund, reqId: `rest:${refund.refReqId}`, ...rest });
    const more = await post({ ...refund, reqId: `more:${refund.refReqId}`, point: 1 });
    expect
      .soft([whole.outcome, more.outcome, await site.balance(userId)], refund.refReqId)
      .toEqual(["applied", "refused", balance]);
  }
  expect(await account("spender")).toMatchObject({
    nextExpiries: [{ points: 50, expiresAt: "2026-06-30T16:00:00.000Z" }],
  });
  expect(await site.mismatches()).toEqual([]);
});

test("caps, debts and overdue lots count", async () => {
  const { site, post } = await upgraded();
  const charge = {
    type: "CHARGING",
    userId: "capped",
    amount: "10",
    kwh: "40",
    payMethod: "CARD",
    stationId: "AIRPORT-2",
  };
  // 10 for the amount, and what is left of the night's 150 after 120.
  expect(await post({ ...charge, reqId: "first", orderNo: "C-7" })).toMatchObject({ point: 40 });
  expect(await post({ ...charge, reqId: "second", orderNo: "C-8" })).toMatchObject({ point: 10 });

  expect(await post({ reqId: "repay", type: "ADD", userId: "debtor", point: 60 })).toMatchObject({
    balance: 10,
  });
  const spend = { type: "DEDUCT", userId: "overdue" };
  expect(await post({ ...spend, reqId: "six", point: 6 })).toMatchObject({ outcome: "refused" });
  expect(await post({ ...spend, reqId: "five", point: 5 })).toMatchObject({ outcome: "applied", balance: 0 });
  expect(await site.mismatches()).toEqual([]);
});

test("new limits count what 0.1 awarded, less what it took back", async () => {
  const { site, post } = await upgraded();
  const rules = `payMethods: [CARD]
rules:
  - { name: recharge, on: RECHARGE, earn: { points: 1, perAmount: 1 }, lifetimeCap: 120 }
  - { name: first, on: RECHARGE, when: { first: true }, earn: { points: 1000 } }
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 }, monthlyCap: 130 }
  - { name: invite, on: INVITE, earn: { points: 50 }, budget: 120 }`;
  await applyRules(site.db, rules, { author: "test", now: site.context.clock() });
  const recharge = { type: "RECHARGE", amount: "500" };
  const earns = [
    ["plain", recharge, 120 - 99],
    // 49 of its 99 were refunded, and all of the debtor's 100.
    ["by-amount", recharge, 120 - 50],
    ["debtor", recharge, 120 + 1000],
    // It earned 10 in February, and 100 in this month.
    ["capped", { type: "CHARGING", amount: "500", payMethod: "CARD" }, 130 - 100],
    // Another user has had two invites of 50.
    ["newcomer", { type: "INVITE", inviteeId: "another" }, 120 - 100],
  ];
  for (const [userId, fields, point] of earns)
    expect
      .soft(await post({ reqId: `new:${userId}`, orderNo: `new:${userId}`, userId, ...fields }), userId)
      .toMatchObject({ point });
  expect(await site.mismatches()).toEqual([]);
});

test("its tasks fire unless they were cancelled, and its lots expire", async () => {
  const { site, api, post, account, goTo } = await upgraded();
  const timers = await (await rabbitOf(site)).listen(site.env.AMQP_TIMER_EXCHANGE, "topic", "#");
  await post({
    reqId: "tasks:not-here-yet",
    type: "ADD",
    userId: "tasks",
    point: 256,
    deliverAt: "2026-03-25",
  });
  goTo("2026-04-01T09:00:01");
  await schedulerOf(site);

  // Each task has its own power of two, so the sum says which ones ran. 64, 128 and 256 were cancelled.
  await expect.poll(() => site.balance("tasks")).toBe(1 + 2 + 4 + 8 + 16 + 32);
  await expect
    .poll(() => timers.map(({ properties, content }) => [properties.messageId, String(content)]))
    .toEqual([["timer:pending", '{"orderId":1874839201847563265}']]);
  await expect
    .poll(async () => (await api.get("users/overdue/entries")).body.entries[0])
    .toMatchObject({ type: "EXPIRE", point: -40, balanceAfter: 5 });
  expect(await site.db.query("SELECT req_id FROM scheduled_task WHERE status = 'pending'")).toEqual([]);

  goTo("2026-04-30T23:59:00");
  expect(await account("tasks")).toMatchObject({ balance: 63, expiring: 16 });
  goTo("2026-05-02T00:00:00");
  expect(await account("tasks")).toMatchObject({ balance: 47, expiring: 0 });
  expect(await site.mismatches()).toEqual([]);
});

test("its entries make statements that add up to each balance", async () => {
  const { site, api } = await upgraded();
  const accounts = await site.db.query(
    `SELECT user_id, balance, array(SELECT DISTINCT to_char(event_time AT TIME ZONE 'Asia/Shanghai', 'YYYY-MM')
       FROM points_change_record WHERE user_id = account.user_id) AS months FROM point_account AS account`,
  );
  const titles = new Set();
  for (const { user_id: userId, balance, months } of accounts) {
    const read = (month) => api.get(`users/${encodeURIComponent(userId)}/statement?month=${month}&limit=200`);
    const lines = (await Promise.all(months.map(read))).flatMap(({ body }) => body.lines);
    expect([userId, lines.reduce((sum, { point }) => sum + point, 0)]).toEqual([userId, balance]);
    for (const { title } of lines) titles.add(title);
  }
  expect([...titles]).toEqual(
    expect.arrayContaining(["Charging reward", "Refund: reward taken back", "Points expired"]),
  );
});

test("its open rows go on, its failed rows replay, and on-call hears only what is new", async () => {
  const { site, api, post } = await upgraded();
  const sink = await mailOf(site);
  const balances = async (...users) => Promise.all(users.map(site.balance));
  const rawRows = () =>
    site.db.query(
      "SELECT id, encode(raw_content, 'hex') AS bytes FROM retry_message WHERE raw_content IS NOT NULL ORDER BY id",
    );
  const rawBefore = await rawRows();
  expect(rawBefore).toHaveLength(2);

  await post({ reqId: "early:earn-1", type: "ADD", userId: "early", point: 100 });
  await post({ reqId: "early:earn-2", type: "ADD", userId: "early", point: 1000 });
  await post({ reqId: "early:earn-3", type: "RECHARGE", userId: "early", orderNo: "R-10", amount: "50" });
  await post({ reqId: "short:enough", type: "ADD", userId: "short", point: 20 });
  await consumerOf(site);
  await retryJobOf(site);

  await expect.poll(() => balances("unsent", "outbox")).toEqual([1 + 2 + 4 + 8 + 16 + 32, 1 + 2 + 4 + 8]);
  await expect.poll(() => sink.mails[0]?.text).toContain("unreported");
  expect(sink.mails[0].text).not.toContain("unlisted:earn");

  expect((await api.post("failures/replay", { all: true, status: "exhausted" })).status).toBe(200);
  // The discarded refund, of 1,000, stays discarded.
  await expect
    .poll(() => balances("early", "short", "broken"))
    .toEqual([1150 - 10 - 20, 20 - 9 - 6, 1 + 2 + 4]);
  // These can never apply as they are. Each comes back to its own row, with its own bytes.
  await expect
    .poll(async () =>
      (await api.get("failures?status=exhausted")).body.failures
        .filter(({ type }) => type !== "TIMER")
        .map(({ id, reason }) => `${id} ${reason}`),
    )
    .toEqual([
      "29 invalid",
      "13 refused",
      "12 conflict",
      "11 invalid",
      "10 invalid",
      "9 invalid",
      "4 refused",
    ]);
  expect(await rawRows()).toEqual(rawBefore);

  await api.post("failures/replay", { ids: [6] });
  await expect.poll(() => site.balance("early")).toBe(120);
  expect(await site.mismatches()).toEqual([]);
});

test("its entries are in the reports, which close at what its accounts hold", async () => {
  const { site, api, post } = await upgraded();
  const report = async (by, from = "2026-01-01", to = "9999-12-31") =>
    (await api.get(`reports?from=${from}&to=${to}&by=${by}`)).body;
  const [{ owed }] = await site.db.query("SELECT sum(balance)::bigint AS owed FROM point_account");
  const inEachGrouping = () => Promise.all(["day", "rule", "station", "type"].map((by) => report(by)));

  const reports = await inEachGrouping();
  for (const { opening, closing, rows } of reports) {
    expect([opening, closing]).toEqual([0, owed]);
    expect(rows.flatMap((row) => MOVEMENTS.map((name) => row[name])).reduce((a, b) => a + b)).toBe(owed);
  }
  const february = await report("rule", "2026-02-01", "2026-02-28");
  expect(february.opening).toBe((await report("day", "2026-01-01", "2026-01-31")).closing);
  // The refunds of 1 February took 349, 52, 10, 30, 60, 100 and 10.
  expect(february.takenBack).toBe(-611);
  // The refund of order C-4 names no station, and took 87.
  expect(reports[2].rows.find(({ key }) => key === "AIRPORT-1")).toMatchObject({ takenBack: -87 });

  await closeDays(site.db, site.context.clock());
  expect(await inEachGrouping()).toEqual(reports);

  // Once every earn that a bonus was part of is wholly refunded, under either version, nothing of the bonus is left.
  for (const userId of ["two-rules", "mixed-parts"])
    await post({ type: "REFUND", reqId: `rest:${userId}`, userId, refReqId: `${userId}:earn`, all: true });
  const bonus = (await report("rule")).rows.find(({ key }) => key === "large-recharge");
  expect(bonus.takenBack).toBe(-(50 + 30));
});

test("the file that 0.1 imported can be run again, and changes nothing", async () => {
  const site = await upgradedSite();
  const entries = await site.entryCount();
  const input =
    '{"userId":"imported","balance":1250}\n{"userId":"imported-debt","balance":-20}\n{"reqId":"older-system:1"}';
  expect(await callPoints(["import", "-"], site.env, { input })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Already there: 2 users, 0 paid orders and 1 reqId."),
  });
  expect(await site.entryCount()).toBe(entries);
});
