import { describeRule, describeWarning, PLAIN_ENGLISH } from "@points-ledger/words";
import { expect, test } from "vitest";
import { parseDraft } from "./parse.js";
import { warningsOf } from "./warnings.js";

const BASE = `payMethods: [BALANCE, CARD]
rules:
  - { name: charging, on: CHARGING, unless: { payMethod: BALANCE }, earn: { points: 1, perAmount: 1 } }
  - { name: spring, on: CHARGING, when: { until: 2026-03-31 }, earn: { points: 7 } }
  - { name: echo, on: CHARGING, earn: { times: 1, of: spring } }
  - { name: launch, on: CHARGING, earn: { points: 10 }, budget: 1000 }
`;
const CHINESE = { ...PLAIN_ENGLISH, language: "zh" };

function warningsIn(source) {
  const warnings = warningsOf(parseDraft(source), {
    inForce: parseDraft(BASE),
    // A Friday.
    today: "2027-01-01",
    given: new Map([
      ["charging", 5_000],
      ["launch", 1_000],
    ]),
    stations: ["SH-001", "Airport 1"],
  });
  for (const warning of warnings) expect(describeWarning(warning, CHINESE)).toMatch(/^“\w+”\p{sc=Han}/u);
  return warnings.map((warning) => describeWarning(warning));
}

const withRule = (keys) =>
  `${BASE}  - { name: r, on: CHARGING, ${keys.includes("earn") ? "" : "earn: { points: 5 },"} ${keys} }`;

test.each([
  ["when: { stationId: 【SH-001】 }", 'takes "【SH-001】" as one name'],
  ["when: { stationId: [a；b] }", 'takes "a；b" as one name'],
  ["unless: { stationId: [a b] }", 'takes "a b" as one name'],
  ["when: { attributes: { tier: 【GOLD】 } }", 'takes "【GOLD】" as one name'],
  ["when: { stationId: [sh-００1] }", "can never match charges at SH-001"],
  ["when: { until: 2026-12-31 }", "its days are over"],
  ["unless: { from: 2027-01-01 }", "its days are over"],
  ["when: { until: 2027-01-03, weekdays: MON }", "its days are over"],
  ["when: { from: 2027-01-04, until: 2027-01-08, weekdays: [SAT, SUN] }", "none of the days that it allows"],
  ["budget: 0", "its budget is 0"],
  ["dailyCap: 0", "its daily cap is 0"],
  ["earn: { points: 0.0, perKwh: 1 }", "it gives 0 points"],
  ["unless: { payMethod: [BALANCE, CARD] }", "exclude every event"],
  ["when: { minAmount: 50 }, unless: { minAmount: 20 }", "exclude every event"],
  ['when: { hours: "23:00-01:00" }, unless: { hours: "22:00-06:00" }', "exclude every event"],
  ["when: { attributes: { a: x, b: y } }, unless: { attributes: { a: [x, z] } }", "exclude every event"],
  [
    "when: { payMethod: BALANCE }, earn: { times: 1, of: charging }",
    "the rules that it multiplies give nothing",
  ],
  ["earn: { times: 1, of: [spring, launch] }", "the rules that it multiplies give nothing"],
])("a rule with %s is warned of", (keys, message) => {
  expect(warningsIn(withRule(keys))).toEqual([expect.stringContaining(message)]);
});

test.each([
  "when: { stationId: [Airport 1, SH-001, NEW-2] }",
  "when: { until: 2027-01-01, weekdays: FRI }",
  "when: { from: 2030-01-01, until: 9999-12-31 }",
  "unless: { from: 2026-01-01, until: 2027-06-01 }",
  "when: { payMethod: CARD }, unless: { payMethod: CARD, first: true }",
  "when: { minAmount: 20 }, unless: { minAmount: 50 }",
  'when: { hours: "20:00-24:00" }, unless: { hours: "19:00-23:59" }',
  "when: { attributes: { constructor: [x, y] } }, unless: { attributes: { constructor: x } }",
  "earn: { times: 1, of: [spring, charging] }",
])("a rule with %s can pay, and campaigns that ended earlier are no news", (keys) => {
  expect(warningsIn(withRule(keys))).toEqual([]);
});

test("a budget below what has been given is spent, and one under a new name starts again", () => {
  expect(warningsIn(BASE.replace("perAmount: 1 }", "perAmount: 1 }, budget: 4000"))).toEqual([
    "charging stops at once: it has given 5,000 points already, so its budget of 4,000 is spent",
  ]);
  expect(warningsIn(BASE.replace("launch", "opening"))).toEqual([
    "opening starts again from 0: limits count by name, so the 1,000 points given as launch no longer count against them",
  ]);
});

test.each([
  [
    "earn: { times: 2, of: charging }, when: { weekdays: [SAT, SUN] }, budget: 5000",
    "A charge earns 3 × in all on the points of “charging” when the day is Saturday or Sunday. Budget: 5,000 points for all users together. The points never expire.",
    "每次充电，若当天是周六或周日，“charging”的积分合计按 3 倍发放。总预算：所有用户合计 5,000 积分。积分永久有效。",
  ],
  [
    "unless: { payMethod: BALANCE, first: false }, oncePer: day, usableAfter: 7 days, expiresAfter: 1 year, expiresAtEndOf: year",
    "A charge earns 5 points, unless paid by Balance and also it is not the user's first. At most once a day per user. The points are usable after 7 days, and expire after 1 year, at the end of that year.",
    "每次充电，得 5 积分；但若支付方式为余额，且不是该用户的首次，则不适用。次数限制：每位用户每天一次。积分 7 天后生效，在 1 年后的当年年底过期。",
  ],
])("a rule with %s reads as a sentence", (keys, english, chinese) => {
  const rule = parseDraft(withRule(keys)).rules.at(-1);
  expect([PLAIN_ENGLISH, CHINESE].map((reader) => describeRule(rule, reader, String))).toEqual([
    english,
    chinese,
  ]);
});
