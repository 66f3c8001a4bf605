import { createTakeoverDecoder } from "@points-ledger/events";
import { createDatabase } from "@points-ledger/test-kit/database";
import { expect, test } from "vitest";
import { applyRules, balanceOf, Ledger, verify, withStagedImport } from "../index.js";
import { DAY, postingOf, START, ZONE } from "../testing/memory-ledger.js";

const decoder = createTakeoverDecoder({ TIME_ZONE: "UTC", TYPE_CODES: { ADD: 1, DEDUCT: 2 } });
const [SOON, LATER] = [START + 10 * DAY, START + 20 * DAY];

async function takingOver() {
  const db = await createDatabase();
  const ledger = new Ledger(ZONE, () => START);
  const post = (...events) =>
    db.transaction((tx) =>
      ledger.post(
        tx,
        events.map((event) => postingOf(event)),
      ),
    );
  async function mismatches() {
    const found = [];
    for await (const page of verify(db)) found.push(...page.mismatches);
    return found;
  }
  const woken = [];
  /** Stops after `transactions` of them have been reported. `meanwhile` runs between the check and the write. */
  async function run(lines, { transactions = Infinity, isShadow = false, meanwhile = () => {} } = {}) {
    async function* pages() {
      yield lines.map((fields, index) => ({ ...decoder.read(fields), line: index + 1 }));
    }
    return withStagedImport(db, pages(), async (staged) => {
      const result = { faults: [], users: 0, paid: 0, history: 0, reqIds: 0, known: {} };
      result.known = await staged.check((fault) => result.faults.push(fault), isShadow);
      if (result.faults.length > 0) return result;
      await meanwhile();
      let left = transactions;
      const wake = (_, reqIds) => woken.push(...reqIds);
      for await (const page of staged.write({ db, ledger, clock: () => START, wake })) {
        for (const name of ["users", "paid", "history", "reqIds"]) result[name] += page[name];
        if (--left === 0) break;
      }
      return { ...result, twice: await staged.countedTwice(20) };
    });
  }
  const balanceAt = async (time, userId = "u") => (await balanceOf(db, userId, time)).balance;
  return { db, post, mismatches, run, woken, balanceAt };
}

const dated = (balance, expiresAt, userId = "u") => ({ userId, balance, expiresAt });
const order = { type: "CHARGING", userId: "u", orderNo: "o", amount: "80" };
const paid = { ...order, point: 200 };

test("a user's lines add up, and each keeps its date", async () => {
  const { run, balanceAt, mismatches } = await takingOver();
  await run([
    ...[dated(100, LATER), dated(7, undefined), dated(100, SOON), dated(30, LATER), dated(1_000, START - 1)],
    // The debt is repaid from the points that would expire first.
    ...[dated(50, LATER, "debtor"), dated(-60, undefined, "debtor"), dated(40, SOON, "debtor")],
  ]);
  expect([await balanceAt(START), await balanceAt(SOON), await balanceAt(LATER)]).toEqual([237, 137, 7]);
  expect([await balanceAt(SOON, "debtor"), await balanceAt(LATER, "debtor")]).toEqual([30, 0]);
  expect(await mismatches()).toEqual([]);
});

test("a paid order changes no balance, comes again as a duplicate, and is refunded in proportion", async () => {
  const { run, post, balanceAt, mismatches } = await takingOver();
  await run([paid, dated(500, SOON), { ...paid, reqId: "theirs" }]);
  const again = { ...order, payMethod: "WECHAT", kwh: "50" };
  const refund = { type: "REFUND", userId: "u" };
  const { outcomes } = await post(
    { ...again, reqId: "new" },
    { ...again, reqId: "other-amount", amount: "81" },
    { ...refund, reqId: "quarter", orderNo: "o", amount: "20" },
    { ...refund, reqId: "too-much", orderNo: "o", amount: "61" },
    { ...refund, reqId: "some", refReqId: "theirs", point: 10 },
    { ...refund, reqId: "rest", orderNo: "o", all: true },
  );
  expect(outcomes).toMatchObject([
    { outcome: "duplicate", balance: 500 },
    { outcome: "conflict" },
    { outcome: "applied", point: -50 },
    { outcome: "refused" },
    { outcome: "applied", point: -10 },
    { outcome: "applied", point: -140 },
  ]);
  expect([await balanceAt(START), await balanceAt(SOON), await mismatches()]).toEqual([300, 0, []]);
});

test("a user with a paid order gets no bonus for a first one", async () => {
  const { db, run, post } = await takingOver();
  const rules =
    "payMethods: [WECHAT]\nrules:\n  - { name: welcome, on: CHARGING, earn: { points: 9 }, when: { first: true } }";
  await applyRules(db, rules, { author: "test", now: START });
  await run([{ ...paid, occurredAt: "2020-01-01" }]);
  const next = (userId) => ({ ...order, userId, reqId: userId, orderNo: userId, payMethod: "WECHAT" });
  expect((await post(next("u"), next("new"))).outcomes).toMatchObject([{ point: 0 }, { point: 9 }]);
});

test("a refund that came before its order was imported is woken", async () => {
  const { run, post, woken } = await takingOver();
  await post({ type: "REFUND", reqId: "early", userId: "u", orderNo: "o", all: true });
  await run([paid]);
  expect(woken).toEqual(["early"]);
});

test("faults within the file and against the ledger are all named", async () => {
  const { run, post } = await takingOver();
  await run([dated(5, undefined, "old"), dated(5, SOON, "redated"), { ...paid, orderNo: "old" }]);
  await post({ type: "ADD", reqId: "taken", userId: "u", point: 1 });
  const { faults } = await run([
    dated(300, undefined),
    dated(200, undefined),
    paid,
    { ...paid, userId: "v" },
    { ...paid, orderNo: "a", reqId: "twice" },
    { ...paid, orderNo: "b", reqId: "twice" },
    dated(6, undefined, "old"),
    dated(5, LATER, "redated"),
    { ...paid, orderNo: "old", point: 1 },
    { ...paid, orderNo: "c", reqId: "taken" },
  ]);
  expect(faults).toEqual(
    [
      "line 1 and line 2: user u has two balances",
      "line 4: CHARGING:o is also on line 3",
      "line 6: reqId twice is also on line 5",
      "line 7: user old was already imported with another balance, 5 and not 6",
      "line 8: user redated was already imported with other expiry dates",
      "line 9: the ledger has point 200, not 1",
      "line 10: the ledger has type ADD, not CHARGING",
      "line 1: the ledger has itself applied reqId taken to user u, for 1 point,",
    ].map((start) => expect.stringContaining(start)),
  );
});

test("an interrupted import runs again to the same result, and its reqIds are duplicates", async () => {
  const { db, run, post, mismatches } = await takingOver();
  // Three lines each, so that pages of rows end in the middle of a user.
  const lines = Array.from({ length: 2_800 }, (_, index) => [
    dated(1, SOON, `user${index}`),
    dated(2, LATER, `user${index}`),
    { ...paid, userId: `user${index}`, orderNo: `o${index}` },
  ]).flat();
  await run([...lines, { reqId: "old" }], { transactions: 2 });
  const { users, known } = await run([...lines, { reqId: "old" }]);
  expect([users > 0, known.users > 0, known.users + users, known.reqIds]).toEqual([true, true, 2_800, 1]);
  expect(await db.query("SELECT count(*), sum(point)::bigint FROM points_change_record")).toEqual([
    { count: 8_400, sum: 8_400 },
  ]);
  const { outcomes } = await post({ type: "ADD", reqId: "old", userId: "user0", point: 5 });
  expect([outcomes, await mismatches()]).toMatchObject([[{ outcome: "duplicate" }], []]);
});

const line = (type, point, more = {}) => ({ type, userId: "u", point, occurredAt: "2020-01-01", ...more });
const IMPORTED = `SELECT user_id || ' ' || (detail ->> 'imported') AS line FROM points_change_record
  WHERE detail ? 'imported' ORDER BY user_id, seq`;

test("history keeps what the older system applied twice, moves no balance, and is imported once", async () => {
  const { db, run, balanceAt, mismatches } = await takingOver();
  const lines = [
    line(1, 10, { reqId: "twice" }),
    line(1, 10, { reqId: "twice", occurredAt: "2020-01-02" }),
    line(1, 7, { reqId: "twice", userId: "v" }),
    ...[line("ADD", 5), line("add", 5), line(2, 3), line("DEDUCT", -3), line(1, -4)],
    dated(500, undefined),
  ];
  expect(await run(lines.slice(0, 4))).toMatchObject({ faults: [], history: 4, reqIds: 1 });
  expect(await run(lines)).toMatchObject({ faults: [], known: { history: 4 }, history: 4, users: 1 });
  expect(await run(lines.toReversed())).toMatchObject({ known: { history: 8 }, history: 0 });
  expect((await db.query(IMPORTED)).map(({ line }) => line).join()).toBe(
    "u 10,u 5,u 10,u 5,u -3,u -3,u -4,v 7",
  );
  expect([await balanceAt(START), await balanceAt(START, "v"), await mismatches()]).toEqual([500, 0, []]);
});

test("a line of history and an event with its reqId count once, whichever comes first", async () => {
  const { db, run, post, balanceAt } = await takingOver();
  await post({ type: "ADD", reqId: "live", userId: "u", point: 1 });
  await run([
    line(1, 1, { reqId: "live" }),
    line(1, 200, { reqId: "order" }),
    line(1, 30, { reqId: "old" }),
    { ...paid, reqId: "order" },
  ]);
  expect(await db.query(IMPORTED)).toEqual([{ line: "u 200" }, { line: "u 30" }]);
  const { outcomes } = await post(
    { type: "ADD", reqId: "old", userId: "u", point: 30 },
    { ...order, reqId: "old", orderNo: "other", payMethod: "WECHAT" },
  );
  expect([outcomes, await balanceAt(START)]).toMatchObject([
    [{ outcome: "duplicate" }, { outcome: "duplicate" }],
    1,
  ]);
});

test("a reqId that the older system applied twice shows twice, though two files hold it", async () => {
  const { db, run } = await takingOver();
  for (const occurredAt of ["2020-12-31", "2021-01-01", "2021-01-01"])
    await run([line(1, 10, { reqId: "twice", occurredAt })]);
  expect(await db.query(IMPORTED)).toEqual([{ line: "u 10" }, { line: "u 10" }]);
});

const EARLY = { type: "ADD", reqId: "early", userId: "u", point: 10 };
const BALANCE = dated(110, undefined);
const BY_RULE = "payMethods: [CARD]\nrules:\n  - { name: base, on: CHARGING, earn: { points: 10 } }";

test.each([
  ["a reqId", EARLY, [], [{ reqId: "early" }]],
  ["a line of history", EARLY, [], [line(1, 10, { reqId: "early" })]],
  ["a paid order", { ...order, reqId: "early", payMethod: "CARD" }, [], [paid]],
  ["an earlier file", EARLY, [{ reqId: "early" }], []],
])(
  "a balance is refused if %s shows that it holds what the ledger has applied",
  async (_, event, earlier, lines) => {
    const { db, run, post, balanceAt } = await takingOver();
    await applyRules(db, BY_RULE, { author: "test", now: START });
    await post(event, { ...EARLY, reqId: "after-the-export", userId: "v" });
    await run(earlier);
    const { faults } = await run([dated(5, undefined, "v"), BALANCE, ...lines]);
    expect(faults).toEqual([
      expect.stringContaining("line 2: the ledger has itself applied reqId early to user u, for 10 points"),
    ]);
    expect(await balanceAt(START)).toBe(10);
  },
);

test("a shadow that has applied events takes balances only with the older system's reqIds", async () => {
  const { run, post, balanceAt } = await takingOver();
  await post(EARLY);
  expect((await run([BALANCE], { isShadow: true })).faults).toEqual([
    expect.stringContaining("no reqIds say"),
  ]);
  expect(await run([BALANCE, { reqId: "other" }], { isShadow: true })).toMatchObject({
    faults: [],
    twice: [],
  });
  expect(await balanceAt(START)).toBe(120);
});

test("an event that counted twice is named if it is too late to refuse, and one that came after its balance is not", async () => {
  const { run, post } = await takingOver();
  const twice = [expect.stringContaining("reqId early to user u, for 10 points")];
  expect(await run([BALANCE, { reqId: "early" }], { meanwhile: () => post(EARLY) })).toMatchObject({ twice });
  await post({ ...EARLY, reqId: "later" });
  expect(await run([BALANCE, { reqId: "later" }])).toMatchObject({ faults: [], twice: [] });
  expect(await run([{ reqId: "early" }, { reqId: "later" }])).toMatchObject({ faults: [], twice });
});

test("no balance is written while an event that it holds could still be applied", async () => {
  const { run, post, balanceAt } = await takingOver();
  await run([BALANCE, line(1, 10, { reqId: "early" })], { transactions: 1 });
  expect([(await post(EARLY)).outcomes, await balanceAt(START)]).toMatchObject([
    [{ outcome: "duplicate" }],
    0,
  ]);
});

test.each([
  [line(1, 5, { occurredAt: null }), "occurredAt is required"],
  [line(3, 5), "or 1 for ADD or 2 for DEDUCT"],
  [line("REFUND", 5), "or ADD or DEDUCT for a line of history"],
  [line(1, 5, { expiresAt: "2030-01-01" }), "expiresAt has no meaning for a line of history"],
  [line(1, 5, { statementTitle: { fr: "Cadeau" } }), "statementTitle must be text"],
  [line(1, 5, { statementTitle: "长".repeat(201) }), "statementTitle must be text of up to 200"],
])("the line of history %j is refused", (fields, message) => {
  expect(() => decoder.read(fields)).toThrow(message);
});
