// Runs the recipes of docs/rules.md, as that page has them.
import { readFileSync } from "node:fs";
import { CONDITION_NAMES, parseDraft } from "@points-ledger/rules";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { MemoryLedger, postingOf } from "./testing/memory-ledger.js";

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
const PAGE = read("docs/rules.md");
const SECTION = PAGE.split("\n## Recipes\n")[1].split("\n## ")[0];
const BASE = /```yaml\n(.*?)```/s.exec(SECTION)[1];
const RECIPES = new Map(
  [...SECTION.matchAll(/^### (.+?)\n.*?```yaml\n(.*?)```/gms)].map(([, title, yaml]) => [title, yaml]),
);

/** A recipe is a rule for the end of the page's file, or keys for `charging` and the rules that multiply it. */
function fileWith(...recipes) {
  const file = parse(BASE);
  const parts = recipes.map((recipe) => parse(recipe));
  const keys = Object.assign({}, ...parts.filter((part) => !Array.isArray(part)));
  const rules = [...file.rules, ...parts.filter(Array.isArray).flat()].map((rule) =>
    rule.name === "charging" || rule.earn.of?.includes("charging") ? { ...rule, ...keys } : rule,
  );
  return stringify({ ...file, rules });
}

function play(source, story) {
  const ledger = new MemoryLedger(source);
  const results = story.map(([time, fields], step) => {
    ledger.now = Date.parse(`${time}+08:00`);
    const [outcome] = ledger.post([
      postingOf({ reqId: `r${step}`, userId: "u", orderNo: `o${step}`, occurredAt: ledger.now, ...fields }),
    ]);
    return outcome.outcome === "applied" ? outcome.point : outcome.outcome;
  });
  expect(results).toEqual(story.map(([, , result]) => result));
}

const charge = (amount, more) => ({ type: "CHARGING", amount, payMethod: "WECHAT", ...more });
const action = (action, more) => ({ type: "ACTION", action, ...more });
const refund = (step, part = { all: true }) => ({ type: "REFUND", refReqId: `r${step}`, ...part });
const spend = (point) => ({ type: "DEDUCT", point, via: "http" });

/** When, in Shanghai; the event; and its points, or its outcome if it is not applied. 2027-03-06 is a Saturday. */
const STORIES = {
  "Double points at weekends": [
    ["2027-03-05 23:59", charge(40), 40],
    ["2027-03-06 00:00", charge(40.9), 80],
    ["2027-03-07 23:59", charge(40, { payMethod: "BALANCE" }), 0],
    ["2027-03-08 00:00", charge(40), 40],
    ["2027-03-09 12:00", refund(1, { amount: 10 }), -20],
  ],
  "A first-charge bonus": [
    ["2027-03-01 12:00", charge(30), 230],
    ["2027-03-01 13:00", refund(0), -230],
    ["2027-03-02 12:00", charge(30), 230],
    ["2027-03-02 13:00", refund(2, { amount: 10 }), -10],
    ["2027-03-03 12:00", charge(30), 30],
  ],
  "A check-in": [
    ["2027-03-01 00:00", action("check-in"), 5],
    ["2027-03-01 23:59", action("check-in"), 0],
    ["2027-03-02 00:00", action("check-in"), 5],
    ["2027-03-02 00:01", action("checkin"), "invalid"],
  ],
  "A birthday": [
    ["2027-01-01 09:00", action("birthday"), 100],
    ["2027-12-31 09:00", action("birthday"), 0],
    ["2028-01-01 09:00", action("birthday"), 100],
  ],
  "Gold members": [
    ["2027-03-01 12:00", charge(41, { attributes: { tier: "GOLD" } }), 61],
    ["2027-03-01 12:01", charge(41, { attributes: { tier: "SILVER" } }), 41],
    ["2027-03-01 12:02", charge(41), 41],
    ["2027-03-01 12:03", refund(0, { amount: 21 }), -31],
  ],
  "A reward for the invitee": [
    ["2027-03-01 12:00", action("was-invited"), 30],
    ["2029-03-01 12:00", action("was-invited"), 0],
    ["2029-03-01 12:00", action("was-invited", { userId: "other" }), 30],
  ],
  "A refund window": [
    ["2027-03-01 12:00", charge(40), 0],
    ["2027-03-02 12:00", refund(0, { amount: 10 }), 0],
    ["2027-03-08 11:59", spend(1), "refused"],
    ["2027-03-08 12:00", spend(31), "refused"],
    ["2027-03-08 12:00", spend(30), -30],
  ],
  "Year-end expiry": [
    ["2027-01-01 00:00", charge(40), 40],
    ["2027-12-31 23:59", charge(40), 40],
    ["2028-12-31 23:59", spend(50), -50],
    ["2029-01-01 00:00", spend(1), "refused"],
  ],
  "A campaign with a budget": [
    ["2027-04-30 23:59", charge(10), 10],
    ["2027-05-01 00:00", charge(49_990, { userId: "fleet" }), 149_970],
    ["2027-05-02 12:00", charge(30), 50],
    ["2027-05-02 13:00", charge(30), 30],
    ["2027-05-02 14:00", refund(2), -50],
    ["2027-05-03 23:59", charge(5), 15],
    ["2027-05-04 00:00", charge(5), 5],
  ],
};

test("every recipe has a story", () => {
  expect([...RECIPES.keys()]).toEqual(Object.keys(STORIES));
});

test.each(Object.entries(STORIES))("%s", (title, story) => {
  play(fileWith(RECIPES.get(title)), story);
});

test("any two recipes, and all of them, make a file that can be applied", () => {
  const recipes = [...RECIPES.values()];
  const pairs = recipes.flatMap((one, place) => recipes.slice(place + 1).map((other) => [one, other]));
  for (const source of [...pairs, recipes].map((chosen) => fileWith(...chosen)))
    expect(() => parseDraft(source), source).not.toThrow();
});

test("with all recipes together, the bonuses wait and expire as the charge's own points do", () => {
  const gold = { attributes: { tier: "GOLD" } };
  // A Saturday of the campaign: 40, with 40 for the weekend, 20 for gold and 80 for May Day.
  play(fileWith(...RECIPES.values()), [
    ["2027-05-01 12:00", charge(40, gold), 200],
    ["2027-05-08 11:59", spend(201), "refused"],
    ["2027-05-08 12:00", spend(381), "refused"],
    ["2027-05-08 12:00", spend(1), -1],
    ["2029-01-01 00:00", spend(201), "refused"],
    ["2029-01-01 00:00", spend(200), -200],
  ]);
});

test("the Chinese page has the same recipes", () => {
  const blocksOf = (page) => [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => parse(yaml));
  expect(blocksOf(read("docs/rules.zh-CN.md"))).toEqual(blocksOf(PAGE));
});

test("the page describes every key, and the example file uses every key", () => {
  const keysAfter = (mistake) => {
    try {
      parseDraft(mistake);
    } catch ({ mistakes }) {
      return mistakes.find(({ fault }) => fault.kind === "unknown_key").fault.keys;
    }
  };
  const keys = ["x: 1", "rules: [{ x: 1 }]", "rules: [{ earn: { x: 1 } }]"].flatMap(keysAfter);
  expect(keys).toEqual(expect.arrayContaining(["actions", "budget", "times"]));
  const example = JSON.stringify(parseDraft(read("examples/rules.yaml")));
  for (const key of [...keys, ...CONDITION_NAMES]) {
    expect.soft(example).toContain(`"${key}":`);
    if (key !== "rules") expect.soft(PAGE).toContain(`\`${key}\``);
  }
});
