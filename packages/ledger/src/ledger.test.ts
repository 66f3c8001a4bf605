import { creditOf, packPage, unpackPage } from "@points-ledger/balance";
import { historyOf, trace } from "@points-ledger/inquiry";
import { rerunningRaces } from "@points-ledger/postgres";
import { createDatabase } from "@points-ledger/test-kit/database";
import { leaveOpen } from "@points-ledger/test-kit/obstacles";
import { describe, expect, test } from "vitest";
import { pack, unpackState } from "./decide/account-state.js";
import { Batch } from "./decide/batch.js";
import { applyRules, balanceOf, Ledger, verify } from "./index.js";
import { save } from "./store/save.js";
import { RULES } from "./testing/histories.js";
import { DAY, postingOf, START, ZONE } from "./testing/memory-ledger.js";

async function openLedger() {
  const db = await createDatabase();
  const clock = { now: START };
  const ledger = new Ledger(ZONE, () => clock.now);
  /** Also counts the statements, and the rows that they read. */
  async function post(...events) {
    const cost = { statements: 0, rows: 0 };
    const { outcomes } = await db.transaction((tx) => {
      const query = async (text, values) => {
        const rows = await tx.query(text, values);
        cost.statements++;
        cost.rows += rows.flatMap((row) =>
          "0" in row ? Object.values(row).flat().filter(Boolean) : row,
        ).length;
        return rows;
      };
      return ledger.post(
        { ...tx, query },
        events.map((event) => postingOf({ userId: "u", ...event })),
      );
    });
    return { outcomes, cost };
  }
  async function mismatches() {
    const found = [];
    for await (const page of verify(db)) found.push(...page.mismatches);
    return found;
  }
  return { db, ledger, clock, post, mismatches };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const expiring = (reqId, point, days, userId = "u") => ({
  type: "ADD",
  reqId,
  userId,
  point,
  expiresAt: START + days * DAY,
});

test.each([
  "UPDATE points_change_record SET point = 9",
  "DELETE FROM points_change_record",
  "TRUNCATE points_change_record",
])("the database refuses %s", async (statement) => {
  const { db, post } = await openLedger();
  await post({ type: "ADD", reqId: "a", point: 1 });
  await expect(db.query(statement)).rejects.toHaveProperty(
    "cause.message",
    expect.stringContaining("append-only"),
  );
});

test("a batch takes seven statements, for one user or for 100", async () => {
  const { post } = await openLedger();
  async function statementsFor(users) {
    const each = (make) =>
      times(users, (index) =>
        make(`${users}-${index}`).map((event) => ({ ...event, userId: `${users}-${index}` })),
      ).flat();
    await post(
      ...each((id) => [
        expiring(`a${id}`, 50, 1),
        { type: "RECHARGE", reqId: `b${id}`, orderNo: id, amount: 9 },
      ]),
    );
    const mixed = each((id) => [
      { type: "DEDUCT", reqId: `c${id}`, point: 5 },
      { type: "REFUND", reqId: `d${id}`, refReqId: `a${id}`, point: 5 },
      { type: "REFUND", reqId: `e${id}`, orderNo: id, all: true },
      { type: "VERIFY", reqId: `f${id}` },
      { type: "ADD", reqId: `g${id}`, point: 1, deliverAt: START + DAY },
      { type: "CANCEL", reqId: `h${id}`, refReqId: `g${id}` },
    ]);
    return (await post(...mixed)).cost.statements;
  }
  expect([await statementsFor(1), await statementsFor(100)]).toEqual([7, 7]);
});

test("an event reads and writes no more for a user with 20,000 dates than for one with 2,000", async () => {
  const { db, clock, post, mismatches } = await openLedger();
  async function costs(userId, dates) {
    await post(...times(dates, (index) => expiring(`${userId}${index}`, 10, 1 + index / 100, userId)));
    clock.now += 1_000;
    const pages = async () =>
      (await db.query("SELECT xmin::text, first_key FROM point_account_page")).map(JSON.stringify);
    const found = [];
    for (const [name, event] of Object.entries({
      hopeless: { type: "DEDUCT", point: 1e9 },
      earn: { type: "ADD", point: 5, expiresAt: START + 999 * DAY },
      hold: { type: "HOLD", point: 25 },
      spend: { type: "DEDUCT", point: 25 },
      capture: { type: "CAPTURE", refReqId: `${userId}-hold`, point: 5 },
      refund: { type: "REFUND", refReqId: `${userId}-earn`, all: true },
    })) {
      const before = new Set(await pages());
      const { cost } = await post({ ...event, userId, reqId: `${userId}-${name}` });
      found.push({ ...cost, pagesWritten: (await pages()).filter((page) => !before.has(page)).length });
    }
    return found;
  }
  const [some, many] = [await costs("some", 2_000), await costs("many", 20_000)];
  expect(many).toEqual(some);
  // Only the earn's own date is on a page.
  expect(many.map(({ pagesWritten }) => pagesWritten)).toEqual([0, 1, 0, 0, 0, 1]);
  expect(await mismatches()).toEqual([]);
});

test("an ordinary credit or debit reads nothing beyond its account and its reqId", async () => {
  const { post } = await openLedger();
  await post({ type: "ADD", reqId: "a", point: 9 }, { type: "REFUND", reqId: "b", refReqId: "a", point: 1 });
  const { cost } = await post(
    { type: "ADD", reqId: "c", point: 1 },
    { type: "DEDUCT", reqId: "d", point: 1, orderNo: "o" },
  );
  expect(cost).toEqual({ statements: 5, rows: 2 });
});

test("a very large account expires over several transactions, and holds up no other", async () => {
  const { db, clock, post, mismatches } = await openLedger();
  const datesOf = (userId, count) =>
    times(count, (index) => expiring(`${userId}${index}`, 1, 1 + index / 86_400, userId));
  await post(...datesOf("huge", 9_000), ...datesOf("large", 365), ...datesOf("small", 2));
  clock.now += 2 * DAY;
  const credits = ["huge", "large", "small"].map((userId) => ({
    type: "ADD",
    reqId: userId,
    userId,
    point: 7,
  }));
  const rounds = [];
  for (let round = 0; round < 3; round++)
    rounds.push((await post(...credits)).outcomes.map(({ outcome }) => outcome).join());
  expect(rounds).toEqual([
    "deferred,applied,applied",
    "deferred,duplicate,duplicate",
    "applied,duplicate,duplicate",
  ]);
  expect(
    await db.query(
      "SELECT user_id, count(*) FROM points_change_record WHERE type = 'EXPIRE' GROUP BY 1 ORDER BY 1",
    ),
  ).toEqual(
    Object.entries({ huge: 9_000, large: 365, small: 2 }).map(([user_id, count]) => ({ user_id, count })),
  );
  expect(await mismatches()).toEqual([]);
});

test("a spend of 700,000 dates applies apart from other users, and so does its refund once they have passed", async () => {
  const { db, ledger, clock, post } = await openLedger();
  // Entries for them all would take a minute to write, and the spend reads none.
  const batch = new Batch([], new Map());
  const account = batch.set.account("u");
  const credits = times(700_000, (index) => creditOf(START, START + DAY + index * 1_000, index + 1, 1));
  account.points.asOf = START;
  Array.from(account.points.move(credits));
  account.balance = 700_000;
  await db.transaction((tx) => save(tx, batch.set, { now: START, feeds: false }));

  const spend = { type: "DEDUCT", reqId: "spend", point: 700_000 };
  const other = { type: "ADD", reqId: "other", userId: "v", point: 1 };
  expect((await post(spend, other)).outcomes).toMatchObject([
    { outcome: "deferred", apart: true },
    { outcome: "applied" },
  ]);
  expect((await post(spend)).outcomes).toEqual([{ outcome: "applied", point: -700_000, balance: 0 }]);
  clock.now += 30 * DAY;
  const undone = await db.transaction((tx) =>
    ledger.post(tx, [
      postingOf({ type: "REFUND", reqId: "undo", userId: "u", refReqId: "spend", point: 699_999 }),
    ]),
  );
  expect(undone.outcomes).toEqual([{ outcome: "applied", point: 699_999, balance: 0 }]);
});

const undelayed = { type: "ADD", reqId: "a", userId: "u", point: 5 };
const cancel = { type: "CANCEL", reqId: "b", refReqId: "a" };

test.each([
  [undelayed, cancel, { outcome: "duplicate", cancelled: true }],
  [cancel, undelayed, { outcome: "refused" }],
])(
  "a slow $type holds up nobody, and yields to its rival if that commits first",
  async (slow, rival, outcome) => {
    const { db, ledger, post } = await openLedger();
    const { outcomes } = await rerunningRaces((hasLost) =>
      db.transaction(async (tx) => {
        const posted = await ledger.post(tx, [postingOf(slow)]);
        await tx.query("SELECT 1");
        if (hasLost) return posted;
        for (const event of [rival, { ...undelayed, reqId: "c", userId: "other" }])
          expect((await post(event)).outcomes).toMatchObject([{ outcome: "applied" }]);
        return posted;
      }),
    );
    expect(outcomes).toMatchObject([outcome]);
  },
);

test("of a CANCEL and its undelayed event that commit at one moment, only one applies", async () => {
  const { db, ledger } = await openLedger();
  const post = (event) => rerunningRaces(() => db.transaction((tx) => ledger.post(tx, [postingOf(event)])));
  const gate = await leaveOpen({ db }, "SELECT pg_advisory_xact_lock(7000110001)");
  const racing = [undelayed, cancel].map(post);
  await expect.poll(gate.waiters).toHaveLength(2);
  await gate.release();
  const outcomes = (await Promise.all(racing)).map(({ outcomes: [{ outcome }] }) => outcome);
  expect(outcomes.filter((outcome) => outcome === "applied")).toHaveLength(1);
});

test("new rules decide from the next transaction, and entries say which version did", async () => {
  const { db, post } = await openLedger();
  const recharge = (id) => ({ type: "RECHARGE", reqId: id, orderNo: id, amount: 10 });
  await post(recharge("a"));
  await applyRules(db, RULES, { author: "ops", now: START });
  const { outcomes } = await post(recharge("b"), recharge("a"));
  expect(outcomes).toMatchObject([
    { outcome: "applied", point: 5 },
    { outcome: "duplicate", point: 10 },
  ]);
  expect((await historyOf(db, "u", { limit: 5 })).entries.map((entry) => entry.rulesVersion)).toEqual([1, 0]);
});

test("a balance leaves out overdue points, and shows what expires next", async () => {
  const { db, post } = await openLedger();
  await post(expiring("a", 5, 1), expiring("b", 7, 3), expiring("c", 1, 3), {
    type: "ADD",
    reqId: "d",
    point: 100,
  });
  expect(await balanceOf(db, "u", START + 2 * DAY)).toEqual({
    userId: "u",
    balance: 108,
    held: 0,
    pending: 0,
    expiring: 8,
    status: "active",
    nextExpiries: [{ points: 8, expiresAt: new Date(START + 3 * DAY).toISOString() }],
  });
  expect(await balanceOf(db, "stranger", START)).toMatchObject({ balance: 0, nextExpiries: [] });
});

test("a balance is right before the scheduler has written what matured or was released", async () => {
  const { db, post } = await openLedger();
  const source = `payMethods: [CARD]
rules:
  - { name: slow, on: VERIFY, earn: { points: 40 }, usableAfter: 2 days, expiresAfter: 30 days }`;
  await applyRules(db, source, { author: "ops", now: START });
  await post(
    expiring("soon", 5, 0.5),
    expiring("later", 7, 9),
    { type: "HOLD", reqId: "hold", point: 12 },
    { type: "REFUND", reqId: "undo", refReqId: "later", point: 3 },
    { type: "VERIFY", reqId: "verify" },
  );
  const after = async (days) => {
    const { balance, held, pending, nextExpiries } = await balanceOf(db, "u", START + days * DAY);
    return [balance, held, pending, nextExpiries.map(({ points }) => points)];
  };
  // The 5 expire as they are freed, and the 7 pay for the refund of 3.
  expect([await after(0.9), await after(1.1), await after(2.1)]).toEqual([
    [-3, 12, 40, []],
    [4, 0, 40, [4]],
    [44, 0, 0, [4, 40]],
  ]);
  expect(await db.query("SELECT count(*) FROM points_change_record")).toEqual([{ count: 5 }]);
});

test("trace finds an order by any of its names, with its refund, and says why", async () => {
  const { db, post } = await openLedger();
  const order = { type: "CHARGING", orderNo: "o", amount: 30, payMethod: "BALANCE" };
  await post(
    { ...order, reqId: "a" },
    { ...order, reqId: "b" },
    { type: "REFUND", reqId: "c", refReqId: "a", all: true },
  );
  await post(
    { type: "ADD", reqId: "d", point: 1, deliverAt: START + DAY },
    { type: "CANCEL", reqId: "e", refReqId: "d" },
  );
  const states = async (key) =>
    (await trace(db, key, START)).timeline.map(({ state, reqId }) => `${reqId} ${state}`);

  expect(await states("o")).toEqual(["a applied", "c applied", "b duplicate"]);
  expect(await states("b")).toEqual(await states("o"));
  expect(await states("d")).toEqual(["d scheduled", "d cancelled"]);
  expect(await states("u")).toHaveLength(5);
  expect((await trace(db, "a", START)).timeline[0].why).toContain(
    "rule charging did not apply (unless.payMethod)",
  );
});

describe("verify", () => {
  test.each([
    ["UPDATE point_account SET balance = balance + 1 WHERE user_id = 'u'", "entries sum to"],
    ["DELETE FROM point_account WHERE user_id = 'u'", "no account"],
    ["UPDATE points_change_record SET balance_after = 3 WHERE req_id = 'a'", "balance_after"],
    ["DELETE FROM points_change_record WHERE req_id = 'zero'", "counts 3 entries"],
    ["UPDATE point_account SET due_at = NULL", "due sooner"],
    ["UPDATE point_account SET state = '' WHERE user_id = 'u'", "do not expire when"],
    ["UPDATE point_account SET state = 'torn' WHERE user_id = 'u'", "cannot be used"],
    [
      "UPDATE points_change_record SET event_time = event_time + interval '2 days', create_time = create_time + interval '2 days' WHERE req_id = 'b'",
      "the rule gives -4",
    ],
  ])("notices %s", async (damage, problem) => {
    const { db, post, mismatches } = await openLedger();
    await post(
      expiring("a", 10, 1),
      { type: "DEDUCT", reqId: "b", point: 4 },
      { type: "ADD", reqId: "zero", point: 0 },
    );
    await post({ type: "ADD", reqId: "c", userId: "v", point: 1 });
    expect(await mismatches()).toEqual([]);
    await db.transaction((tx) => tx.query(`SET LOCAL session_replication_role = replica; ${damage}`));
    expect(await mismatches()).toEqual([
      { userId: "u", problems: expect.arrayContaining([expect.stringContaining(problem)]) },
    ]);
  });

  /** Adds 1 to a number in the account's state, or drops one of its marks. */
  const tamper = (place, within) => async (db) => {
    const state = unpackState((await db.query("SELECT state FROM point_account"))[0].state);
    if (within === undefined) state[place]++;
    else if (typeof within === "string") delete state[place][within];
    else if (typeof within === "number") state[place][within]++;
    else {
      const page = unpackPage(state[place]);
      within(page.items);
      state[place] = packPage(page);
    }
    await db.query("UPDATE point_account SET state = $1", [pack(state)]);
  };

  test.each([
    ["do not expire when", tamper(1)],
    ["2 points held, but its entries 1", tamper(2)],
    ["1 points pending", tamper(3)],
    ["journal does not lead", tamper(4, (steps) => steps[0][3]++)],
    ["journal does not lead", tamper(4, (steps) => steps[0][1]++)],
    ["do not expire when", tamper(5, (dates) => dates.at(-1)[1]++)],
    ["tallies of rule verify", tamper(7, (days) => days[0][2]++)],
    ["miscount its VERIFY events", tamper(9, 0)],
    ["whole order", tamper(10, "orderRefundedAt")],
    ["delayed event", tamper(10, "nextDue")],
    ["waiting events", (db) => db.query("DELETE FROM point_early_event")],
  ])("notices that %s", async (problem, damage) => {
    const { db, post, mismatches } = await openLedger();
    await post(
      expiring("dated", 30, 9),
      { ...expiring("gift", 10, 1), orderNo: "o" },
      { type: "DEDUCT", reqId: "spend", point: 10 },
      { type: "REFUND", reqId: "undo", orderNo: "o", all: true },
      { type: "VERIFY", reqId: "more" },
      { type: "HOLD", reqId: "hold", point: 1 },
      { type: "ADD", reqId: "delayed", point: 1, deliverAt: START + DAY },
      { type: "REFUND", reqId: "early", refReqId: "not-yet", all: true },
    );
    expect(await mismatches()).toEqual([]);
    await damage(db);
    expect(await mismatches()).toEqual([{ userId: "u", problems: [expect.stringContaining(problem)] }]);
  });

  test("notices a page that is missing", async () => {
    const { db, post, mismatches } = await openLedger();
    await post(...times(500, (index) => expiring(`gift${index}`, 1, 1 + index)));
    await db.query("DELETE FROM point_account_page WHERE list = 0");
    expect(await mismatches()).toEqual([
      { userId: "u", problems: [expect.stringContaining("page of the account is missing")] },
    ]);
  });

  test("raises no false alarm while accounts change, across pages", async () => {
    const { post, mismatches } = await openLedger();
    const round = (n) =>
      post(...times(2_100, (user) => expiring(`${n}-${user}`, 2, n % 2 ? 1 : -1, `user${user}`)));
    await round(0);
    let writing = true;
    const writer = (async () => {
      for (let n = 1; n <= 5; n++) await round(n);
    })().finally(() => {
      writing = false;
    });
    while (writing) expect(await mismatches()).toEqual([]);
    await writer;
  });
});
