import { changesBetween, listMistakes } from "@points-ledger/words";
import { expect, test } from "vitest";
import { parseDraft } from "./parse.js";

const FILE = `payMethods: [BALANCE, CARD]
rules:
  - name: night
    on: CHARGING
    when:
      hours: "23:00-07:00"
      from: 2027-01-01
      payMethod: [CARD]
    earn: { points: 2, perKwh: 1 }
    dailyCap: 200
    expiresAfter: 90 days
  - name: invite
    on: INVITE
    earn: { points: 50 }
`;

function mistakesIn(source) {
  try {
    parseDraft(source);
    return "";
  } catch (error) {
    return listMistakes(error.mistakes).join("\n");
  }
}

test.each([
  ["dailyCap: 200", "dailycap: 200", "line 10: dailycap is not a known key"],
  ["dailyCap: 200", "dailyCap: -1", "line 10: dailyCap must be a whole number"],
  ["dailyCap: 200", "dailyCap:", "line 10: dailyCap"],
  ["dailyCap: 200", "dailyCap: 1\n    dailyCap: 2", "line 11: not valid YAML"],
  ["    dailyCap", "\tdailyCap", "line 10: not valid YAML"],
  ["dailyCap: 200", "dailyCap：200", "line 10: not valid YAML: it has a full-width ："],
  ["dailyCap: 200", "dailyCap:\u00a0200", "line 10: not valid YAML: it has a no-break"],
  ["90 days", "90", "line 11: expiresAfter must look like"],
  ["23:00-07:00", "23:00-25:00", "line 6: hours must look like"],
  ["23:00-07:00", "07:00-07:00", "line 6: hours must not start and end"],
  ["2027-01-01", "2027-02-30", "line 7: from must be a date"],
  ["2027-01-01", "2027-01-01\n      until: 2026-01-01", "line 8: until is before from"],
  ["[CARD]", "[CASH]", "line 8: payMethod names CASH, which is not in payMethods"],
  ["payMethod: [CARD]", "stationId: A, B", "line 8: stationId holds a comma"],
  ["perKwh: 1", "perKwh: 0", "line 9: perKwh must be above 0"],
  ["perKwh: 1", "perKwh: 1, perAmount: 1", "line 9: perKwh cannot stand beside perAmount"],
  ["points: 50", "points: 50, perAmount: 1", "line 14: perAmount applies only to RECHARGE and CHARGING"],
  ["points: 50", "points: 0.5", "line 14: points must be a whole number"],
  ["    earn: { points: 50 }\n", "", "line 12: earn is required"],
  ["name: invite", "name: night", "line 12: name is night, like an earlier rule's"],
  ["on: INVITE", "on: ADD", "line 13: on must be RECHARGE"],
  ["dailyCap: 200", "budget: 1,000", "line 10: budget must be a whole number"],
  ["dailyCap: 200", "oncePer: hour", "line 10: oncePer must be day, week, month, year or user"],
  ["dailyCap: 200", "expiresAtEndOf: week", "line 10: expiresAtEndOf must be month or year"],
  ["dailyCap: 200", "usableAfter: 7", "line 10: usableAfter must look like"],
  ["dailyCap: 200", "usableAfter: 4 months", "line 10: usableAfter is too long"],
  ["dailyCap: 200", "usableAfter: never", "line 10: usableAfter must look like"],
  ["90 days", "0 days", 'line 11: expiresAfter must look like "90 days", "12 months", "2 years" or "never"'],
  [
    "90 days",
    "never\n    expiresAtEndOf: year",
    "line 12: expiresAtEndOf cannot stand beside expiresAfter: never",
  ],
  ["dailyCap: 200", "title: { fr: Nuit }", "line 10: fr is not a known key; here there are en, zh"],
  ["payMethod: [CARD]", "weekdays: [SAT, SON]", "line 8: weekdays must be MON, TUE"],
  ["payMethod: [CARD]", "weekdays: SAT, SUN", "line 8: weekdays holds a comma"],
  ["payMethod: [CARD]", "first: 1", "line 8: first must be true or false"],
  ["payMethod: [CARD]", "attributes: GOLD", "line 8: attributes must be a mapping"],
  ["payMethod: [CARD]", "attributes: { tier: GOLD, PLATINUM }", "line 8: PLATINUM"],
  ["payMethod: [CARD]", "action: review", "line 8: action applies only to ACTION"],
  ["on: INVITE", "on: ACTION", "line 13: on is ACTION, but the file lists no actions"],
  [
    "points: 50 }",
    "points: 50 }\n    when: { action: b }\nactions: [a]",
    "line 15: action names b, which is not in actions",
  ],
  ["points: 50", "times: 2", "line 14: of is required"],
  ["points: 50", "points: 5, times: 2, of: night", "line 14: points cannot stand beside times"],
  ["points: 50", "times: 2, of: nite", "line 14: of names nite, and no rule has that name"],
  ["points: 50", "times: 2, of: invite", "line 14: of names invite, which must come earlier"],
  ["points: 50", "times: 2, of: night", "line 14: of names night, which is on CHARGING"],
  ["[CARD]", "*cards", "line 8: *cards is an alias, and no &cards comes before it"],
  ["[CARD]", "&cards [*cards]", "line 8: *cards stands inside"],
  ["dailyCap: 200", "<<: 200", "line 10: << must be followed by a mapping"],
  ["2027-01-01", "1/2/2027", "line 7: from must be a date"],
  ["perKwh: 1 }", "perKwh: 1", "line 9: not valid YAML: a closing } is missing"],
  ["points: 50 }", "points: 50", "line 14: not valid YAML: a closing } is missing"],
  ["[BALANCE, CARD]", "[BALANCE, CARD", "line 1: not valid YAML: a closing ] is missing"],
  ["points: 50", "times: 1, of: [night", "line 14: not valid YAML: a closing ] is missing"],
  ['07:00"', "07:00", 'line 6: not valid YAML: a closing " is missing'],
  ["dailyCap: 200", "title: { en: 'Night }", "line 10: not valid YAML: a closing ' is missing"],
  ["dailyCap: 200", "budget:5000", "line 10: not valid YAML: a space is missing after budget:"],
  ["expiresAfter: 90 days", "budget:5000", "line 11: not valid YAML: a space is missing after budget:"],
  ["points: 50", "points:50", "line 14: not valid YAML: a space is missing after points:"],
  ["name: invite", "name:invite", "line 12: not valid YAML: a space is missing after name:"],
  ["{ points: 50 }", "｛ points: 50 ｝", "line 14: not valid YAML: it has a full-width ｛"],
  ["perKwh: 1 }", "perKwh: 1 ｝", "line 9: not valid YAML: it has a full-width ｝"],
  ["payMethod: [CARD]", "weekdays: 【SAT】", "line 8: not valid YAML: it has a full-width 【"],
  ["payMethod: [CARD]", "payMethod: 【CARD】", "line 8: not valid YAML: it has a full-width 【"],
  ['"23:00-07:00"', "“23:00-07:00”", "line 6: not valid YAML: it has a full-width “"],
  ["    dailyCap", "     dailyCap", "line 10: not valid YAML: this line is not indented like"],
  [FILE, "", "line 1: the file must be a mapping"],
])("%j written as %j", (right, wrong, message) => {
  expect(mistakesIn(FILE.replace(right, wrong))).toContain(message);
});

test.each([
  ["\n", "\r\n"],
  ["\n", "\r"],
  ["[CARD]", "card"],
  ["on: INVITE", "on: invite"],
  ['"23:00-07:00"', "23:00 - 7:00"],
  ["2027-01-01", '"2027-01-01"'],
  ["points: 2,", 'points: "2.0",'],
  ["90 days", "90 Days"],
  ["on: INVITE", "on: INVITE\n    expiresAfter: Never\n    usableAfter: 0 days"],
  ["on: INVITE", "on: INVITE\n    usableAfter: 0 hours"],
  ["on: INVITE", "on: INVITE\n    usableAfter: 0"],
  ["2027-01-01", "2027/1/1"],
  ["2027-01-01", "2027.01.1"],
])("%j may be written %j", (usual, variant) => {
  expect(parseDraft(FILE.replaceAll(usual, variant))).toStrictEqual(parseDraft(FILE));
});

test.each([
  ["payMethod: [CARD]", "weekdays: [6, 7]"],
  ["dailyCap: 200", "title:"],
])("%j written as %j is one mistake", (right, wrong) => {
  expect(mistakesIn(FILE.replace(right, wrong))).toMatch(/^line .*$/);
});

test("aliases of aliases are refused at once, and with a line", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`);
  expect(mistakesIn(`k0: &k0 x\n${levels.join("\n")}`)).toMatch(/^line 31: .*alias/);
});

test("changes name what differs, and nothing else", () => {
  expect(changesBetween(parseDraft(FILE), parseDraft(FILE.replace("points: 50", "points: 60")))).toEqual([
    "- rule invite: INVITE earns 50",
    "+ rule invite: INVITE earns 60",
  ]);
});
