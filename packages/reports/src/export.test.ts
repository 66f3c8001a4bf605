import { readFileSync } from "node:fs";
import { applyRules, balanceOf } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { createDatabase } from "@points-ledger/test-kit/database";
import { expect, test } from "vitest";
import { onPostgres } from "../../ledger/src/testing/deployment.js";
import { postingOf, ZONE } from "../../ledger/src/testing/memory-ledger.js";
import { cellsOf, csvLines } from "./csv.js";
import { EXPORT_COLUMNS, type ExportQuery, exportRows } from "./export.js";
import { reportOf } from "./report.js";
import { closeDays } from "./testing/closed-days.js";

const at = (local: string) => Date.parse(`2027-${local}+08:00`);
const iso = (local: string) => new Date(at(local)).toISOString();

async function rowsOf(
  db: Database,
  query: ExportQuery,
  now: number,
  zone = ZONE,
  meanwhile = async () => {},
) {
  const rows = [];
  await exportRows(db, query, { zone, now }, async (pages) => {
    for await (const page of pages) {
      if (rows.length === 0) await meanwhile();
      rows.push(...page);
    }
  });
  return rows;
}

const RULES = `
payMethods: [CARD]
rules:
  - { name: base, on: CHARGING, earn: { points: 1, perAmount: 1 } }
  - { name: invite, on: INVITE, earn: { points: 50 }, usableAfter: 7 days }
`;
const CHARGE = { type: "CHARGING", orderNo: "C1", amount: 40.5, kwh: 30, payMethod: "CARD", stationId: "S7" };
const HISTORY: [time: string, event: Record<string, unknown>][] = [
  ["02-28T23:59:59.999", { type: "ADD", reqId: "gift", point: 1000, expiresAt: "2027-03-31" }],
  ["03-01T00:00", { type: "HOLD", reqId: "plug", point: 1000, orderNo: "C1", stationId: "S7" }],
  ["03-01T01:00", { type: "CAPTURE", reqId: "pay", refReqId: "plug", point: 820 }],
  ["03-01T02:00", { ...CHARGE, reqId: "earn", occurredAt: at("02-27T10:00") }],
  ["03-01T03:00", { type: "REFUND", reqId: "back", refReqId: "earn", amount: 10 }],
  ["03-01T23:59:59.999", { type: "INVITE", reqId: "friend", inviteeId: "d" }],
  ["03-02T00:00", { type: "ADD", reqId: "next", point: 5, expiresAt: "2027-04-01" }],
];

async function smallLedger() {
  const db = await createDatabase();
  await applyRules(db, RULES, { author: "test", now: at("01-01T00:00") });
  const ledger = onPostgres(db);
  for (const [time, event] of HISTORY) {
    const posting = postingOf({ ...event, userId: "a" });
    await ledger.post([{ ...posting, actor: event.type === "ADD" ? "shop" : undefined }], at(time));
  }
  return db;
}

test("a day's entries are those of its report, also once it is closed and TIME_ZONE has changed", async () => {
  const db = await smallLedger();
  const [day, now] = [{ from: "2027-03-01", to: "2027-03-01" }, at("03-02T09:00")];
  const rows = await rowsOf(db, { of: "entries", ...day }, now);
  expect(rows).toMatchObject([
    { type: "HOLD", change: 0, point: -1000, held: 1000, balance: 0 },
    {
      type: "CAPTURE",
      change: -820,
      point: 180,
      held: -1000,
      refReqId: "plug",
      orderNo: "C1",
      stationId: "S7",
    },
    { ...CHARGE, amount: "40.5", kwh: "30", time: iso("02-27T10:00"), writtenAt: iso("03-01T02:00") },
    { type: "REFUND", change: -10, amount: "10", refReqId: "earn", stationId: "S7" },
    { type: "INVITE", change: 50, point: 0, pending: 50, seq: 6, actor: null },
  ]);
  const { opening, closing } = await reportOf(db, { ...day, by: "day" }, ZONE);
  expect(rows.reduce((sum, { change }) => sum + change, 0)).toBe(closing - opening);

  await closeDays(db, now);
  expect(await rowsOf(db, { of: "entries", ...day }, now, "UTC")).toEqual(rows);
  const reqIds = async (query) =>
    (await rowsOf(db, { of: "entries", ...query }, now)).map(({ reqId }) => reqId);
  expect(await reqIds({ actor: "shop" })).toEqual(["gift", "next"]);
  expect(await reqIds({ type: ["ADD", "REFUND"], from: day.from })).toEqual(["back", "next"]);
  expect(await reqIds({ to: "2027-02-28" })).toEqual(["gift"]);
  expect(await reqIds({ to: "2020-01-01" })).toEqual([]);
});

test("balances and expiries count what has matured or expired, before the scheduler has written it", async () => {
  const db = await smallLedger();
  const read = (query: ExportQuery, time: string) => rowsOf(db, query, at(time));
  expect(await read({ of: "balances" }, "03-03T00:00")).toMatchObject([
    { userId: "a", balance: 215, held: 0, pending: 50, expiring: 185, seq: 7 },
  ]);
  expect(await read({ of: "balances" }, "04-01T00:00")).toMatchObject([
    { balance: 85, pending: 0, expiring: 5 },
  ]);

  const march = { userId: "a", points: 180, expiresAt: iso("04-01T00:00") };
  const april = { userId: "a", points: 5, expiresAt: iso("04-02T00:00") };
  expect(await read({ of: "expiries" }, "03-20T00:00")).toEqual([march, april]);
  expect(await read({ of: "expiries", to: "2027-03-31" }, "03-20T00:00")).toEqual([march]);
  expect(await read({ of: "expiries", from: "2027-04-01" }, "03-20T00:00")).toEqual([april]);
  expect(await read({ of: "expiries", from: "2027-01-01" }, "04-01T00:00")).toEqual([april]);
});

test.each(["entries", "balances", "expiries"] as const)(
  "%s are of one moment, and hold up no event",
  async (of) => {
    const db = await createDatabase();
    const ledger = onPostgres(db);
    const now = at("03-01T00:00");
    const add = (userId: string, n: number) =>
      postingOf({ type: "ADD", reqId: `${userId}-${n}`, userId, point: 1, expiresAt: now + 1000 * (n + 1) });
    // The last account is read after the first page, and its dates are too many for its row.
    const many = <Item>(count: number, make: (n: number) => Item) =>
      Array.from({ length: count }, (_, n) => make(n));
    await ledger.post([...many(2_100, (n) => add(`u${n}`, 0)), ...many(900, (n) => add("z", n))], now);

    const rows = await rowsOf(db, { of }, now, ZONE, async () => {
      await ledger.post([postingOf({ type: "DEDUCT", reqId: "spend", userId: "z", point: 700 })], now);
    });
    expect(rows.reduce((sum, row) => sum + (row.change ?? row.points ?? row.balance), 0)).toBe(3_000);
    expect((await balanceOf(db, "z", now)).balance).toBe(200);
    expect(Object.keys(rows[0])).toEqual(EXPORT_COLUMNS[of]);
  },
);

test.each([
  [["42", "13800138000", "C1001", "20270301-0001", "西湖站"], ""],
  [["123456789012", "007", "1E5", "1.10", "3-1", "2027/3/1", "12:30", "5%", "'a"], "'"],
])("in a spreadsheet, %j get the mark %j", (ids, mark) => {
  expect(ids.flatMap((orderNo) => cellsOf({ orderNo }, ["orderNo"]))).toEqual(ids.map((id) => mark + id));
});

test("a title in two languages is one cell", () => {
  expect(csvLines([[{ en: "a", zh: "甲" }, 0, null, "＝1"]])).toBe(
    '"{""en"":""a"",""zh"":""甲""}",0,,\'＝1\r\n',
  );
});

test("a repeat with another title or category is a duplicate", async () => {
  const db = await createDatabase();
  const add = (statementTitle: string, reportCategory: string) =>
    postingOf({ type: "ADD", reqId: "a", userId: "u", point: 1, statementTitle, reportCategory });
  const now = at("03-01T00:00");
  const { outcomes } = await onPostgres(db).post([add("Gift", "gifts"), add("Other", "others")], now);
  expect(outcomes).toMatchObject([{ outcome: "applied" }, { outcome: "duplicate" }]);
  expect(await rowsOf(db, { of: "entries" }, now)).toMatchObject([
    { statementTitle: "Gift", reportCategory: "gifts" },
  ]);
});

test("the manual has every column", () => {
  const page = readFileSync(new URL("../../../docs/reports.md", import.meta.url), "utf8");
  const section = page.split("\n## Exporting\n")[1];
  const documented = [...section.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) => cell.match(/\w+/g));
  expect(documented).toEqual(Object.values(EXPORT_COLUMNS).flat());
});
