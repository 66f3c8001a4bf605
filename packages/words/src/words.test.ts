import { explainEntry } from "@points-ledger/ledger";
import { parseRules } from "@points-ledger/rules";
import { expect, test } from "vitest";
import { changesBetween, inOneLine, inSentences, nameOfType, PLAIN_ENGLISH } from "./index.js";

const CHINESE = { ...PLAIN_ENGLISH, language: "zh" };
const MAY = Date.parse("2027-05-01T00:00:00Z");

test.each([
  [
    "CHARGING",
    { orderNo: "o", amount: "60", payMethod: "CARD" },
    {
      rulesVersion: 3,
      awards: [{ rule: "bonus", points: 1200, beforeCap: 4000, expiresAt: MAY }],
      skipped: [
        ["base", "unless.payMethod+from+until"],
        ["nights", "when.hours"],
        ["energy", "no kwh"],
      ],
    },
    "amount 60, payMethod CARD, under rules version 3; " +
      "rule bonus gave 1,200 points, cut from 4,000 by its daily cap, expiring 2027-05-01T00:00:00.000Z; " +
      "rule base did not apply (unless.payMethod+from+until): it excludes this pay method and date; " +
      "rule nights did not apply (when.hours): it is for other hours; rule energy did not apply: the event has no kWh",
    "规则“base”排除了该支付方式和日期。规则“nights”不适用：不在指定时段。规则“energy”不适用：事件没有电量。",
  ],
  [
    "INVITE",
    {},
    { rulesVersion: 0, awards: [{ rule: "invite", points: 0, beforeCap: 50, expiresAt: MAY }] },
    "under rules version 0; rule invite gave 0 points, cut from 50 by its daily cap",
    "按规则“invite”获得 0 积分。原为 50 积分，受每日上限限制。",
  ],
  [
    "REFUND",
    { point: 10 },
    { of: "r1", expired: 70, refunded: { amount: "0", points: 10, posted: 0, lasting: 0 } },
    "refunds 10 points of r1; 70 points of that earn had expired, and expired points are not taken back",
    "对 r1 退款，涉及 10 积分。原单已有 70 积分过期，已过期的积分不再收回。",
  ],
  [
    "REFUND",
    { point: 10 },
    { of: "r1", expired: 10, refunded: { amount: "0", points: 10 } },
    "refunds 10 points of r1; it would have taken 10 more points, but expired points are not taken back",
    "另有应收回的 10 积分已过期，不再收回。",
  ],
  ["ADD", { point: 1 }, null, "credited directly", "直接发放。"],
])("a stored %s is explained in both languages", (type, terms, detail, english, chinese) => {
  const explanation = explainEntry({
    type,
    terms: JSON.stringify(terms),
    detail,
    point: 0,
    balanceAfter: 0,
    eventTime: new Date(MAY),
  });
  expect(inOneLine(explanation)).toBe(english);
  expect(inSentences(explanation, CHINESE)).toContain(chinese);
});

test("the reader's way of writing times leaves a time in a user's note alone", () => {
  const time = new Date(MAY).toISOString();
  const explanation = [
    { kind: "due", time },
    { kind: "note", note: time },
  ];
  expect(inSentences(explanation, { ...PLAIN_ENGLISH, time: () => "noon" })).toBe(
    `Due at noon. Note: ${time}.`,
  );
});

test("what a newer release or another program wrote is left out, or shown as it was written", () => {
  const explanation = [
    { kind: "constructor" },
    { kind: "rule_skipped", rule: "r", obstacle: { kind: "unmet", condition: "moon" } },
    { kind: "failed", reason: "toString", lastError: "oops", cause: { kind: "from_the_future" } },
  ];
  expect(inOneLine(explanation)).toBe("rule r did not apply (when.moon): moon; toString: oops");
  expect(nameOfType("constructor", CHINESE)).toBe("constructor");
});

test("a change to any value of a rule shows in the changes", () => {
  const file = `payMethods: [CARD, WECHAT]
rules:
  - name: r
    on: CHARGING
    when: { payMethod: [CARD], stationId: [A], minAmount: 11, hours: "01:00-02:00", from: 2027-01-01, until: 2027-12-31 }
    unless: { stationId: [B] }
    earn: { points: 3, perKwh: 4 }
    dailyCap: 55
    expiresAfter: 66 days`;
  const edits = [
    ["[CARD]", "[WECHAT]"],
    ["[A]", "[A, C]"],
    ["11,", "12,"],
    ["02:00", "03:00"],
    ["01-01", "01-02"],
    ["12-31", "12-30"],
    ["[B]", "[C]"],
    ["points: 3", "points: 4"],
    ["perKwh", "perAmount"],
    ["55", "56"],
    ["66 days", "66 months"],
    ["CARD, WECHAT", "CARD"],
  ];
  for (const [was, is] of edits)
    expect.soft(changesBetween(parseRules(file), parseRules(file.replace(was, is))), is).toHaveLength(2);
});
