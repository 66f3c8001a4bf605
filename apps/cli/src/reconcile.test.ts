import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { POINTS_BIN } from "@points-ledger/test-kit/points-process";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

const charge = (orderNo, more = {}) => ({
  type: "CHARGING",
  reqId: `own-${orderNo}`,
  userId: "u",
  orderNo,
  amount: "30",
  kwh: "20",
  payMethod: "WECHAT",
  occurredAt: "2026-03-01 23:59:59",
  ...more,
});

test("reconcile sorts a day's orders, lists what the file lacks, and sends only what is missing", async () => {
  const site = await createSite();
  const intake = await site.openIntake();
  for (const event of [
    charge("applied"),
    charge("different"),
    charge("scheduled", { deliverAt: "2099-01-01" }),
    charge("failed", { payMethod: "BARTER" }),
    charge("discarded", { payMethod: "BARTER" }),
    charge("unlisted"),
    charge("next-day", { occurredAt: "2026-03-02" }),
  ])
    await intake.submit({ via: "queue", bytes: bytesOf(event) });
  await site.db.query("UPDATE retry_message SET status = 3 WHERE order_no = 'discarded'");
  const input = ["applied,30.00", "different,31", "scheduled,30", "failed,30", "discarded,30", "missing,30"]
    .map((row) => `\n${row},u,2026/3/1 8:00`)
    .reduce((file, row) => file + row, "orderNo,amount,userId,occurredAt");
  const reconcile = (more, added = "") =>
    callPoints(`reconcile - --set type=CHARGING --set payMethod=WECHAT ${more}`.split(" "), site.env, {
      input: input + added,
    });

  await consumerOf(site);
  const [ofApplied, ofMissing] = await Promise.all([
    reconcile("--json", "\napplied,29,u,2026/3/1"),
    reconcile("--send", "\nmissing,29,u,2026/3/1"),
  ]);
  expect(JSON.parse(ofApplied.stdout).lines.at(-1)).toMatchObject({ line: 8, status: "different" });
  expect(ofMissing).toMatchObject({ stdout: "", stderr: expect.stringContaining("also on line 7") });

  const first = await reconcile("--json --from 2026-03-01 --to 2026-03-01 --send");
  expect(first.code).toBe(1);
  expect(JSON.parse(first.stdout)).toMatchObject({
    ...{ applied: 1, scheduled: 1, failed: 2, different: 1, missing: 1, sent: 1 },
    lines: [
      { line: 3, status: "different", why: expect.stringContaining("amount 30, not 31") },
      { line: 4, status: "scheduled", reqId: "own-scheduled" },
      { line: 5, status: "failed", why: expect.stringContaining("BARTER") },
      { line: 6, status: "failed", why: "on-call discarded it" },
      { line: 7, status: "missing", orderNo: "missing" },
    ],
    unlisted: [{ orderNo: "unlisted", point: 30 }],
  });
  await expect.poll(() => site.balance("u")).toBe(150);
  expect((await reconcile("--send")).stdout).toMatch(/6 lines: 2 applied, .* 0 missing\.\n$/);
});

test("a grant from a spreadsheet is safe to send twice, and cannot be sent again with other points", async () => {
  const site = await createSite();
  await consumerOf(site);
  const grant = (more) =>
    callPoints(
      `send - --map 用户=userId --set type=ADD --set reqId=gift-{userId} ${more}`.split(" "),
      site.env,
      {
        input: "用户\r\n1\r\n2\r\n\r\n1\r\n",
      },
    );
  expect((await grant("--set point=100 --dry-run")).stdout).toMatch(/count once: 1\..*ADD +2 +200/s);
  await grant("--set point=100");
  await expect.poll(site.entryCount).toBe(2);
  const [same, other] = await Promise.all([grant("--set point=100"), grant("--set point=50")]);
  expect(same).toMatchObject({ code: 0, stdout: expect.stringContaining("not counted again: 2") });
  expect(other).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("line 3: the ledger has point 100, not 50, under reqId gift-2"),
  });
  expect([await site.balance("1"), await site.balance("2"), await site.retryRows()]).toEqual([100, 100, []]);
});

test("a line that never ends is refused while its sender is still writing", async () => {
  const { env } = await createSite();
  const child = spawn(process.execPath, [POINTS_BIN, "send", "-"], { env });
  child.stdin.on("error", () => {}).write("x".repeat(70_000));
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("line 1: it is longer than the limit")]);
});

test("another system's balances are compared with balance, held and pending points together", async () => {
  const site = await createSite();
  const rules =
    "payMethods: [CARD]\nrules:\n  - { name: wait, on: VERIFY, earn: { points: 7 }, usableAfter: 3 days }\n";
  expect(await callPoints(["rules", "apply", "-"], site.env, { input: rules })).toMatchObject({ code: 0 });
  const intake = await site.openIntake();
  for (const [reqId, event] of [
    { type: "ADD", userId: "a", point: 100 },
    { type: "HOLD", userId: "a", point: 40 },
    { type: "VERIFY", userId: "a" },
    { type: "ADJUST", userId: "b", point: -5, note: "debt" },
  ].entries())
    await intake.submit({ via: "queue", bytes: bytesOf({ reqId, ...event }) });
  const reconcile = (input) => callPoints(["reconcile", "-", "--json"], site.env, { input });
  const [same, other] = await Promise.all([
    reconcile("userId\tbalance\na\t107\nb\t-5\nunknown\t0\n"),
    reconcile('{"userId":"a","balance":60}\n{"userId":"unknown","balance":3}'),
  ]);
  expect([same.code, JSON.parse(same.stdout)]).toMatchObject([0, { applied: 3, different: 0 }]);
  expect([other.code, JSON.parse(other.stdout).lines]).toMatchObject([
    1,
    [
      {
        line: 1,
        status: "different",
        userId: "a",
        why: "the ledger has 107, not 60, with 40 held and 7 pending",
      },
      { line: 2, status: "different", userId: "unknown", why: "the ledger has 0, not 3" },
    ],
  ]);
});
