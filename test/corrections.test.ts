import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  applyRules,
  balanceOf,
  correctEarns,
  EXPORTED_ENTRIES,
  Ledger,
  simulate,
} from "@points-ledger/ledger";
import { openDatabase } from "@points-ledger/postgres";
import { reportOf } from "@points-ledger/reports";
import { parseRules } from "@points-ledger/rules";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { times } from "@points-ledger/test-kit/events";
import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { POINTS_BIN } from "@points-ledger/test-kit/points-process";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { apiOf } from "../apps/api/src/testing/running-api.js";

const DAY = 86_400_000;
const ZONE = "Asia/Shanghai";
const rulesOf = (points, more = "") =>
  `payMethods: [CARD, CASH]\nrules:\n  - { name: charging, on: CHARGING, earn: { points: ${points}, perAmount: 1 }, ${more} }\n`;
const charge = (id, amount, more) => ({
  type: "CHARGING",
  reqId: id,
  orderNo: id,
  amount,
  payMethod: "CARD",
  ...more,
});
const refund = (of, part) => ({ type: "REFUND", refReqId: of, ...part });

async function ledgerUnder(source) {
  const site = await createSite();
  const { clock } = site.context;
  const db = openDatabase(site.db.url, { patient: true });
  onTestFinished(() => db.close());
  const apply = (rules) => applyRules(db, rules, { author: "test", now: clock() });
  await apply(source);
  const intake = await site.openIntake();
  const start = clock() - 60_000;
  let count = 0;
  const post = (...events) =>
    Promise.all(
      events.map((event) =>
        intake.submit({ via: "queue", bytes: bytesOf({ reqId: `r${++count}`, userId: "u", ...event }) }),
      ),
    );
  const correct = (rules, more, onProgress) =>
    correctEarns(
      { db, clock, zone: ZONE, ledger: new Ledger(ZONE, clock), onProgress },
      { source: rules, start, end: clock() + 1, actor: "ops", note: "a typo", ...more },
    );
  const days = { from: "2020-01-01", to: "2099-01-01" };
  return {
    ...{ site, db, apply, post, correct, days, start },
    report: (by) => reportOf(db, { ...days, by }, ZONE),
    async state(userId = "u") {
      const { balance, pending, nextExpiries } = await balanceOf(db, userId, clock());
      expect(await site.mismatches()).toEqual([]);
      return { balance, pending, expiring: nextExpiries.map(({ points }) => points) };
    },
  };
}

test("a corrected earn is refunded by its corrected awards, and is reported and simulated as corrected", async () => {
  const { site, db, post, correct, state, report, days } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 100, { stationId: "S" }));
  expect(await correct(rulesOf(1))).toMatchObject({ correction: 1, judged: 1, earns: 1, change: -9_900 });
  expect((await state()).balance).toBe(100);
  for (const [by, key] of [
    ["rule", "charging"],
    ["station", "S"],
  ])
    expect((await report(by)).rows).toMatchObject([{ key, earned: 100, takenBack: 0 }]);
  expect(await post(refund("c", { amount: 50 }), refund("c", { amount: 50 }))).toMatchObject([
    { balance: 50 },
    { balance: 0 },
  ]);
  expect(await simulate(db, parseRules(rulesOf(1)), days, ZONE)).toMatchObject({
    before: 100,
    after: 100,
    takenBack: { before: 100, after: 100 },
  });
  expect(await site.mismatches()).toEqual([]);
});

test("a cap that a wrong reading used up goes to the user's other charges, and nobody else is touched", async () => {
  const rules = rulesOf(1, "monthlyCap: 1000");
  const { post, correct, state } = await ledgerUnder(rules);
  for (const userId of ["u", "v"])
    await post(
      ...[1_200, 60, 50].map((amount) => charge(userId + amount, amount, { userId })),
      refund(`${userId}1200`, { amount: 1_190, userId }),
    );
  expect(await correct(rules, { userId: "u" })).toMatchObject({ judged: 3, earns: 2, change: 110 });
  expect([(await state()).balance, (await state("v")).balance]).toEqual([120, 10]);
  expect(await post(charge("next", 2_000))).toMatchObject([{ point: 880 }]);
});

test.each([
  ["half its amount", [{ amount: 50 }], 50],
  ["all of it", [{ all: true }], 0],
  ["the excess, by points", [{ point: 9_900 }], 0],
  ["some amount and some points", [{ amount: 20 }, { point: 30 }], 50],
])("an earn is corrected net of a refund of %s, and can be corrected again", async (_, parts, balance) => {
  const { post, correct, state } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 100), ...parts.map((part) => refund("c", part)));
  await correct(rulesOf(2));
  await correct(rulesOf(1));
  expect((await state()).balance).toBe(balance);
  expect(await post(refund("c", { all: true }))).toMatchObject([{ outcome: "applied", balance: 0 }]);
});

test("a correction that was itself a mistake does not make refunded points forgotten", async () => {
  const { post, correct, state } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 100), refund("c", { point: 5_000 }));
  await correct(rulesOf(1));
  await correct(rulesOf(100));
  expect((await state()).balance).toBe(5_000);
});

test("the statement and the trace of an earn have its corrected dates", async () => {
  const { site, post, correct } = await ledgerUnder(rulesOf(100));
  const api = await apiOf(site);
  const month = new Date(site.context.clock()).toLocaleDateString("sv", { timeZone: ZONE }).slice(0, 7);
  await post(charge("c", 100, { orderNo: "order" }));
  await correct(rulesOf(2));
  await correct(rulesOf(1, "title: Charged, usableAfter: 2 days, expiresAfter: 5 days"));
  const { lines } = (await api.get(`users/u/statement?month=${month}&direction=earned`)).body;
  expect(lines).toMatchObject([
    { point: 10_000, awards: [{ title: "Charged", point: 100, usableAt: expect.any(String) }] },
  ]);

  const traced = async () => (await api.get("trace/c")).body.timeline;
  const story = async () => (await traced()).map(({ type, point }) => `${type} ${point}`).join();
  const corrected = "CHARGING 10000,CORRECT -9800,CORRECT -200";
  expect((await traced()).at(-1).explanation[1]).toMatchObject({ ruleTitle: { en: "Charged" } });
  site.context.jump(4 * DAY);
  expect(await story()).toBe(`${corrected},MATURE 100`);
  await post({ type: "ADD", point: 1 });
  site.context.jump(3 * DAY);
  expect(await story()).toBe(`${corrected},MATURE 100,EXPIRE -100`);
  expect((await traced()).at(-1).time).toBe(lines[0].awards[0].expiresAt);
  expect((await api.get("rules/versions/-2")).body).toMatchObject({ version: -2, author: "ops" });
});

test("waiting and expiry go by the corrected awards", async () => {
  const { site, post, correct, state } = await ledgerUnder(rulesOf(1, "expiresAfter: 1 day"));
  await post(charge("c", 100));
  site.context.jump(3 * DAY);
  expect((await state()).balance).toBe(0);
  await correct(rulesOf(1, "usableAfter: 7 days, expiresAfter: 20 days"));
  await post(refund("c", { amount: 10 }));
  expect(await state()).toEqual({ balance: 0, pending: 90, expiring: [] });
  site.context.jump(5 * DAY);
  expect(await state()).toEqual({ balance: 90, pending: 0, expiring: [90] });
  await correct(rulesOf(1, "usableAfter: 30 days"));
  expect(await state()).toEqual({ balance: 0, pending: 90, expiring: [] });
  await correct(rulesOf(1, "expiresAfter: 1 day"));
  expect(await state()).toEqual({ balance: 0, pending: 0, expiring: [] });
});

test("a budget that the mistake used up goes to those who came next", async () => {
  const { apply, post, correct, state } = await ledgerUnder(rulesOf(100, "budget: 250"));
  for (const userId of ["a", "b", "c"]) await post(charge(userId, 100, { userId }));
  await apply(rulesOf(1, "budget: 250"));
  await correct(rulesOf(1, "budget: 250"));
  expect(await Promise.all(["a", "b", "c"].map(state))).toMatchObject([
    { balance: 100 },
    { balance: 100 },
    { balance: 50 },
  ]);
});

test("what a closed account was given stays given, so a correction does not hand out its part of a budget again", async () => {
  const { db, post, correct } = await ledgerUnder(rulesOf(100, "budget: 250"));
  await post(charge("a", 2, { userId: "a" }), { type: "CLOSE", userId: "a", note: "asked" });
  for (const userId of ["b", "c"]) await post(charge(userId, 40, { userId }));
  expect((await correct(rulesOf(1, "budget: 250"))).largest).toMatchObject([
    { userId: "b", change: -10 },
    { userId: "c", change: 10 },
  ]);
  expect(await db.query("SELECT sum(points)::int AS given FROM point_rule_total")).toEqual([{ given: 250 }]);
});

test("a refund that comes after the CLOSE still says what it is of", async () => {
  const { site, post } = await ledgerUnder(rulesOf(1));
  await post(charge("c", 10), { type: "CLOSE", note: "asked" }, refund("c", { all: true }));
  expect((await site.db.query(`${EXPORTED_ENTRIES} ORDER BY seq`)).at(-1)).toMatchObject({
    type: "REFUND",
    change: 0,
    refReqId: "c",
  });
});

test("the file decides late events of its time, and no others", async () => {
  const { site, post, correct, start } = await ledgerUnder(rulesOf(100));
  await correct(rulesOf(1).replace(", CASH", ""));
  site.context.jump(1_000);
  const late = { occurredAt: start };
  expect(
    await post(
      charge("late", 7, late),
      charge("before", 7, { occurredAt: start - 1 }),
      charge("now", 7),
      charge("cash", 7, { ...late, payMethod: "CASH" }),
      refund("late", { amount: 2 }),
    ),
  ).toMatchObject([7, 700, 700, 700, -2].map((point) => ({ point })));
});

test("a dry run foresees the debts and changes nothing, and a closed account stays at 0", async () => {
  const { site, post, correct, state } = await ledgerUnder(rulesOf(100));
  await post(...["spender", "saver", "gone"].map((userId, n) => charge(userId, 10 - n, { userId })));
  await post(
    { type: "DEDUCT", userId: "spender", point: 600 },
    { type: "CLOSE", userId: "gone", note: "asked" },
  );
  const totals = {
    ...{ judged: 2, earns: 2, users: 2, change: -1_881, rules: [{ name: "charging", change: -1_881 }] },
    largest: [
      { userId: "spender", earns: 1, change: -990 },
      { userId: "saver", earns: 1, change: -891 },
    ],
    debts: { users: 1, points: 590 },
  };
  expect([await correct(rulesOf(1), { dryRun: true }), await site.entryCount()]).toEqual([totals, 5]);
  expect(await correct(rulesOf(1))).toEqual({ ...totals, correction: 1 });
  expect([(await state("spender")).balance, (await state("gone")).balance]).toEqual([-590, 0]);
});

test("after an interruption, twice at once, and past a locked account, each earn is corrected once", async () => {
  const { site, post, correct } = await ledgerUnder(rulesOf(100));
  await post(...times(900, (n) => charge(`c${n}`, 1, { userId: `u${n % 600}` })));
  const span = { end: site.context.clock() + 1 };
  const interrupt = (step) => {
    if (step === "correcting") throw new Error("killed");
  };
  await expect(correct(rulesOf(1), span, interrupt)).rejects.toThrow("killed");
  const done = (await site.entryCount()) - 900;
  expect([done > 0, done < 900]).toEqual([true, true]);

  const held = await lockAccount(site, "u99");
  const twice = Promise.all([correct(rulesOf(1), span), correct(rulesOf(1), span)]);
  await expect.poll(() => site.balance("u98")).toBe(2);
  await held.release();
  expect((await twice).map(({ correction }) => correction)).toEqual([1, 1]);
  expect([await site.entryCount(), await site.balance("u99"), await site.mismatches()]).toEqual([
    1_800,
    2,
    [],
  ]);
});

test("it gives up on an account that stays locked for a minute, and the next run corrects it", async () => {
  const { site, db, post, correct, start } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 1));
  const end = site.context.clock() + 1;
  const held = await lockAccount(site, "u");
  let ahead = 0;
  const clock = () => site.context.clock() + 60_000 * ahead++;
  const stalled = correctEarns(
    { db, clock, zone: ZONE, ledger: new Ledger(ZONE, site.context.clock) },
    { source: rulesOf(1), start, end, actor: "ops", note: "a typo" },
  );
  await expect(stalled).rejects.toThrow("held the account of user u for a minute");
  await held.release();
  expect(await correct(rulesOf(1), { end })).toMatchObject({ correction: 1, earns: 1 });
  expect(await site.balance("u")).toBe(1);
});

test("a wrong call changes nothing, and says why", async () => {
  const { site, db, post } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 1, { payMethod: "CASH" }));
  const calls = [
    ["--note n", rulesOf("many"), 1, "line 3"],
    ["--note n", rulesOf(1).replace(", CASH", ""), 1, "cannot decide 1 of those earns"],
    ["--note n --user nobody", rulesOf(1), 1, "user nobody has no account"],
    ["--note n --to 2019-01-01", rulesOf(1), 2, "--to must be later than --from"],
    ["--note n --from yesterday", rulesOf(1), 2, "--from must be a time"],
    ["--json", rulesOf(1), 2, "--note must say why"],
  ];
  for (const [options, input, code, why] of calls) {
    const args = `rules correct - --from 2020-01-01 --to 2099-01-01 ${options}`.split(" ");
    expect(await callPoints(args, site.env, { input })).toMatchObject({
      code,
      stderr: expect.stringContaining(why),
    });
  }
  expect([await site.entryCount(), await db.query("SELECT version FROM point_rules")]).toEqual([
    1,
    [{ version: 1 }],
  ]);
});

/** Runs the shell blocks of one section of the runbook, in a folder with these files. */
async function runbookOf(site, heading, files, variables, afterBlock) {
  const blocksIn = (text) => [...text.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const read = (name) => readFileSync(new URL(`../docs/${name}.md`, import.meta.url), "utf8");
  const blocks = blocksIn(read("runbook").split(`\n## ${heading}\n`)[1].split("\n## ")[0]);
  expect(blocksIn(read("runbook.zh-CN"))).toEqual(expect.arrayContaining(blocks));
  const cwd = await mkdtemp(join(tmpdir(), "runbook-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
  const points = `points() { "${process.execPath}" "${POINTS_BIN}" "$@"; }\n`;
  const env = { ...site.env, ...variables, FROM: "2020-01-01", TO: "2099-01-01", WHY: "ticket 7" };
  let stdout = "";
  for (const block of blocks) {
    stdout += (await promisify(execFile)("/bin/sh", ["-ec", points + block], { cwd, env })).stdout;
    await afterBlock?.(block);
  }
  return { stdout, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

test("a bonus that the mended version has paid is not paid again by a correction that reaches until now", async () => {
  const bonus = (points) =>
    `${rulesOf(1)}  - { name: bonus, on: CHARGING, earn: { points: ${points}, perAmount: 1 }, oncePer: user }\n`;
  const { site, apply, post, correct, state } = await ledgerUnder(rulesOf(1));
  await post(charge("first", 10));
  site.context.jump(2_000);
  await apply(bonus(5));
  await post(charge("second", 20));
  await correct(bonus(5));
  expect((await state()).balance).toBe(10 + 50 + 20);
});

test("the runbook: a rule paid the wrong amount", async () => {
  const { site, post, state } = await ledgerUnder(rulesOf(100));
  await post(charge("c", 100), { type: "DEDUCT", point: 500 });
  const { stdout } = await runbookOf(site, "A rule paid the wrong amount", { "rules.yaml": rulesOf(1) });
  expect(stdout).toMatch(
    /It would leave 1 user in debt, by 400 points.*Nothing was changed.*This is correction 1/s,
  );
  expect((await state()).balance).toBe(-400);
  const [trace, file, history] = await Promise.all(
    [
      ["trace", "c"],
      ["rules", "show", "-1"],
      ["rules", "history", "--json"],
    ].map((args) => callPoints(args, site.env)),
  );
  expect(trace.stdout).toMatch(
    /CORRECT.*c is decided again, under correction 1.*rule charging gave 100 points.*ticket 7/s,
  );
  expect(file.stdout).toBe(rulesOf(1));
  expect(JSON.parse(history.stdout)).toMatchObject([
    { version: 2 },
    { version: 1 },
    { version: 0, changes: [] },
  ]);
});

test("points rules history shows each correction among the versions, and its JSON is still a list of versions", async () => {
  const { site, apply, correct } = await ledgerUnder(rulesOf(100));
  const [start, end] = ["2026-03-01T01:30:00.000Z", "2026-03-01T03:05:00.000Z"];
  const period = { start: Date.parse(start), end: Date.parse(end) };
  await correct(rulesOf(1), period);
  site.context.jump(1_000);
  await apply(rulesOf(1));
  await correct(rulesOf(2), { ...period, userId: "u", note: "ticket 7" });
  const [text, json] = await Promise.all(
    [[], ["--json"]].map((more) => callPoints(["rules", "history", ...more], site.env)),
  );
  expect(text.stdout.match(/^\w+ \d|^ .* until .*/gm)).toEqual([
    "Correction 2",
    "  the earns of user u from 2026-03-01 09:30:00 until 2026-03-01 11:05:00: ticket 7",
    "Version 2",
    "Correction 1",
    "  everybody's earns from 2026-03-01 09:30:00 until 2026-03-01 11:05:00: a typo",
    "Version 1",
    "Version 0",
  ]);
  expect(JSON.parse(json.stdout)).toMatchObject([
    { version: 2, corrections: [{ version: -2, author: "ops", userId: "u", note: "ticket 7" }] },
    { version: 1, corrections: [{ version: -1, from: start, to: end, userId: null }] },
    { version: 0, corrections: [] },
  ]);
});

test("the runbook: a service sent wrong events", async () => {
  const { site, post, state } = await ledgerUnder(rulesOf(1, "monthlyCap: 1000"));
  await consumerOf(site);
  await post(charge("wrong", 1_200), charge("right", 60), charge("phantom", 5, { userId: "v" }));
  const { read } = await runbookOf(
    site,
    "A service sent wrong events",
    { "wrong.csv": "userId,refReqId,all,amount\nu,wrong,,1190\nv,phantom,true,\n" },
    { DAY: new Date().toLocaleDateString("sv", { timeZone: ZONE }), WHO: "u" },
    (block) => block.includes("points send") && expect.poll(() => site.entryCount()).toBe(5),
  );
  expect(read("suspects.jsonl").trim().split("\n")).toHaveLength(3);
  expect([(await state()).balance, (await state("v")).balance]).toEqual([70, 0]);
});
