import { listMistakes } from "@points-ledger/words";
import { expect, test } from "vitest";
import { Calendar } from "./calendar.js";
import { parseDraft, parseRules } from "./parse.js";

const fileOf = (...rules) =>
  `payMethods: [CARD]\nrules:\n${rules.map((keys) => `  - { on: CHARGING, ${keys} }\n`).join("")}`;
const base = (keys, name = "base") => `name: ${name}, earn: { points: 1 }, ${keys}`;
const bonus = (keys, of = "base") => `name: bonus, earn: { times: 1, of: [${of}] }, ${keys}`;

function mistakesIn(source) {
  try {
    parseDraft(source);
    return [];
  } catch (error) {
    return error.mistakes;
  }
}
const faultsIn = (source) => mistakesIn(source).map(({ fault }) => fault);

const BOTH = "usableAfter: 7 days, expiresAfter: 1 year";

test.each([
  ["", "", []],
  ["usableAfter: 0 days, expiresAfter: never", "", []],
  ["usableAfter: 7 days", "", ["silent_on_waiting"]],
  ["expiresAfter: 1 year", "", ["silent_on_expiry"]],
  ["expiresAtEndOf: year", "", ["silent_on_expiry"]],
  [BOTH, "", ["silent_on_waiting", "silent_on_expiry"]],
  [BOTH, "expiresAfter: never", ["silent_on_waiting"]],
  [BOTH, "usableAfter: 0 days", ["silent_on_expiry"]],
  [BOTH, "usableAfter: 0 days, expiresAfter: never", []],
  [BOTH, "usableAfter: 0 days, expiresAtEndOf: month", []],
  [BOTH, "usableAfter: 1 hour, expiresAfter: 3 days", []],
  ["", BOTH, []],
])("a rule with %j, and a bonus on it with %j: %j", (ofBase, ofBonus, kinds) => {
  expect(faultsIn(fileOf(base(ofBase), bonus(ofBonus)))).toEqual(
    kinds.map((kind) => ({ kind, name: "base" })),
  );
});

test("a silent bonus is told which of its rules waits and which expires, and what to write", () => {
  const source = fileOf(
    base("", "plain"),
    base("usableAfter: 1 day", "slow"),
    base("expiresAfter: 1 day", "short"),
    bonus("", "plain, slow, short"),
  );
  expect(listMistakes(mistakesIn(source))).toEqual([
    expect.stringMatching(/^line 6: of names slow, .* usableAfter: 0 days$/),
    expect.stringMatching(/^line 6: of names short, .* expiresAfter: never$/),
  ]);
});

test.each([
  ["usableAfter: 7 days, expiresAtEndOf: year", "2027-12-25"],
  ["usableAfter: 1 hour, expiresAtEndOf: month", "2027-01-31"],
  ["usableAfter: 7 days, expiresAfter: 6 days, expiresAtEndOf: year", "2027-12-25"],
  ["usableAfter: 7 days, expiresAfter: 7 days, expiresAtEndOf: year", undefined],
  ["usableAfter: 7 days, expiresAfter: never", undefined],
  ["usableAfter: 0 days, expiresAtEndOf: month", undefined],
  ["usableAfter: 24 hours, expiresAfter: 1 day", undefined],
  ["usableAfter: 25 hours, expiresAfter: 1 day", "2027-01-01"],
  ["usableAfter: 1 month, expiresAfter: 30 days", "2027-01-01"],
  ["usableAfter: 29 days, expiresAfter: 1 month", "2027-01-31"],
  ["usableAfter: 1 year, expiresAfter: 365 days", "2027-03-01"],
  ["usableAfter: 12 months, expiresAfter: 1 year", undefined],
  ["usableAfter: 7 days, expiresAtEndOf: year, when: { from: 2031-05-01, until: 2031-12-24 }", undefined],
  ["usableAfter: 7 days, expiresAtEndOf: year, when: { from: 2031-05-01, until: 2031-12-25 }", "2031-12-25"],
  ["usableAfter: 7 days, expiresAtEndOf: year, when: { from: 2040-05-01 }", "2040-12-25"],
  ["usableAfter: 7 days, expiresAtEndOf: year, when: { until: 2026-05-01 }", "2022-12-25"],
])("with %j, points can expire unusable on %s", (keys, day) => {
  expect(faultsIn(fileOf(base(keys)))).toEqual(day ? [{ kind: "never_usable", day }] : []);
});

test("a day is refused exactly if the ledger would make its last points usable too late", () => {
  const calendar = new Calendar("Asia/Shanghai");
  const days = [
    "2027-01-30",
    "2027-01-31",
    "2027-02-28",
    "2027-11-30",
    "2027-12-31",
    "2028-01-30",
    "2028-02-29",
  ];
  const lifetimes = ["1 day", "29 days", "1 month", "365 days", "1 year"].map(
    (time) => `expiresAfter: ${time}`,
  );
  const ends = ["expiresAtEndOf: month", "expiresAtEndOf: year"];
  const expiries = [...lifetimes, ...ends, ...ends.map((end) => `${lifetimes[2]}, ${end}`)];
  const waits = ["24 hours", "25 hours", "29 days", "31 days", "1 month", "2 months", "1 year"];
  const terms = waits.flatMap((wait) =>
    expiries.flatMap((expiry) =>
      days.map((day) => `usableAfter: ${wait}, ${expiry}, when: { from: ${day}, until: ${day} }`),
    ),
  );
  const source = fileOf(...terms.map((keys, place) => base(keys, `r${place}`)));
  const tooLate = parseRules(source).rules.flatMap((rule, place) => {
    const usableAt = calendar.after(Date.parse(`${rule.when.from}T23:59:59.999+08:00`), rule.usableAfter);
    return usableAt >= calendar.expiry(rule.when.from, rule) ? terms[place] : [];
  });
  expect(tooLate).not.toEqual([]);
  expect(mistakesIn(source).map(({ line }) => terms[line - 3])).toEqual(tooLate);
});

test("a stored version with both mistakes is still read, and means what it meant", () => {
  const stored = fileOf(base("usableAfter: 7 days, expiresAtEndOf: year"), bonus(""));
  expect(faultsIn(stored)).toHaveLength(3);
  expect(parseRules(stored).rules).toStrictEqual([
    {
      name: "base",
      on: "CHARGING",
      earn: { points: "1" },
      usableAfter: { count: 7, unit: "days" },
      expiresAtEndOf: "year",
    },
    { name: "bonus", on: "CHARGING", earn: { times: "1", of: ["base"] } },
  ]);
});
