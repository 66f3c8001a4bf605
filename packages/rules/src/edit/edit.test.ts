import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseDraft } from "../parse.js";
import {
  editFile,
  merge,
  RECIPE_NAMES,
  valuesOf,
  withRecipe,
  withRuleAt,
  withType,
  withValue,
} from "./index.js";

const read = (path) => readFileSync(new URL(`../../../../${path}`, import.meta.url), "utf8");
const EXAMPLE = read("examples/rules.yaml");

const change = (source, name, edit) =>
  editFile(source, (file) => {
    const place = file.rules.findIndex((rule) => rule.name === name);
    return withRuleAt(file, place, edit(file.rules[place]));
  });
const set = (source, name, path, value) =>
  change(source, name, (rule) => withValue(rule, path.split("."), value));
const remove = (source, name) =>
  editFile(source, (file) => ({ ...file, rules: file.rules.filter((rule) => rule.name !== name) }));
const add = (source, recipe, usedNames = []) =>
  editFile(source, (file) => withRecipe(file, recipe, { today: "2027-04-28", usedNames }).file);
const namesIn = (source) => parseDraft(source).rules.map(({ name }) => name);
const commentsIn = (source) => source.match(/#.*/g);

test.each([
  ["charging", "monthlyCap", "4000", "monthlyCap: 3000 #", "monthlyCap: 4000 #"],
  ["charging", "title.zh", "充电, 奖励: #1", "zh: 充电奖励 }", 'zh: "充电, 奖励: #1" }'],
  ["check-in", "when.weekdays", ["SAT"], "[check-in] }", "[check-in], weekdays: [SAT] }"],
  ["check-in", "oncePer", "", "    oncePer: day\n", ""],
  ["invite", "when.first", "true", "on: INVITE\n", "on: INVITE\n    when: { first: true }\n"],
  ["first-depot-charge", "when.stationId", ["DEPOT-1", "007"], "[DEPOT-1]", "[DEPOT-1, 007]"],
])("setting %s's %s changes nothing else in the file", (name, path, value, was, is) => {
  expect(set(EXAMPLE, name, path, value)).toBe(EXAMPLE.replace(was, is));
});

test("a change to each rule in turn keeps every comment", () => {
  const changed = namesIn(EXAMPLE).reduce(
    (source, name) => set(source, name, "when.until", "2030-01-01"),
    EXAMPLE,
  );
  expect(commentsIn(changed)).toEqual(commentsIn(EXAMPLE));
  expect(parseDraft(changed).rules.every(({ when }) => when.until === "2030-01-01")).toBe(true);
});

test("a new name reaches the rules that multiply it, a new action the file's list, and a new type drops what does not fit", () => {
  expect(set(EXAMPLE, "charging", "name", "base")).toBe(
    EXAMPLE.replace("name: charging", "name: base").replace("of: [charging]", "of: [base]"),
  );
  expect(set(EXAMPLE, "review", "when.action", ["share"])).toBe(
    EXAMPLE.replace("[check-in, review]", "[check-in, review, share]").replace("[review]", "[share]"),
  );
  expect(
    parseDraft(change(EXAMPLE, "airport-nights", (rule) => withType(rule, "INVITE"))).rules[3],
  ).toMatchObject({
    when: { hours: "22:00-06:00" },
    earn: { points: "3" },
  });
});

test.each([
  ["no rules", "# none yet\npayMethods: [CARD, BALANCE]\nrules: []"],
  ["JSON", '{"payMethods":["CARD","BALANCE"],"rules":[{"name":"v","on":"VERIFY","earn":{"points":1}}]}'],
  [
    "dashes in the margin",
    "rules:\n# one\n- name: v\n  on: VERIFY\n  earn:\n    points: 1\n# two\npayMethods:\n- CARD # three\n- BALANCE\n",
  ],
  [
    "deep indents",
    "---\npayMethods: [CARD, BALANCE]\nrules:\n    -   name: v\n        on: VERIFY\n        earn: { points: 1 }\n        # end",
  ],
  [
    "an explicit key",
    "payMethods: [CARD, BALANCE]\n? rules\n: - { name: v, on: VERIFY, earn: { points: 1 } }\n...",
  ],
  [
    "rules over several lines",
    "payMethods: [CARD, BALANCE]\nrules: &all # one\n  - # two\n    name: >-\n      v\n    on: VERIFY\n    earn: {\n      points: 1 # three\n    }\n\n\n# four\n  -\n    { name: charging, on: CHARGING,\n      earn: { points: 1 } }  # five\n",
  ],
  ["the example", EXAMPLE],
])("every recipe can be added to a file with %s, and every rule taken out again", (_, source) => {
  const all = RECIPE_NAMES.reduce((file, recipe) => add(file, recipe), source);
  expect(parseDraft(all).rules.length).toBeGreaterThanOrEqual(parseDraft(source).rules.length + 8);
  expect(commentsIn(all)).toEqual(commentsIn(source));
  expect(namesIn(namesIn(all).reduce(remove, all))).toEqual([]);
});

test("the recipes are the manual's", () => {
  const section = read("docs/rules.md").split("\n## Recipes\n")[1].split("\n## ")[0];
  const [base, ...recipes] = [...section.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => yaml);
  const meanings = (sources) =>
    new Set(sources.map((source) => ({ ...parseDraft(source).rules.at(-1), name: "", title: "" })));
  const ours = RECIPE_NAMES.filter((name) => name !== "blank").map((name) => add(base, name));
  expect(meanings(ours)).toEqual(meanings(recipes.map((recipe) => base + recipe)));
});

test("a recipe waits and expires as its base does, and takes a name that has never given points", () => {
  const source = add(
    add(add("payMethods: [BALANCE, CARD]\nrules: []", "yearEnd"), "weekend", ["weekend"]),
    "refundWindow",
  );
  const terms = { usableAfter: { count: 7 }, expiresAfter: { count: 1 }, expiresAtEndOf: "year" };
  expect(parseDraft(source).rules).toMatchObject([
    { name: "charging", ...terms },
    { name: "weekend-2", ...terms },
  ]);
});

test("a rule that is removed takes its own comment along, and leaves a heading", () => {
  const source = EXAMPLE.replace(
    "  - name: check-in",
    "  # Actions\n\n  # asked for by the app's team\n  - name: check-in",
  );
  expect(remove(source, "check-in")).toBe(
    remove(EXAMPLE, "check-in").replace("  - name: review", "  # Actions\n\n  - name: review"),
  );
});

const ALIASED = `payMethods: [CARD]
rules:
  - &a { name: a, on: CHARGING, when: { stationId: &depots [D1] }, earn: { points: 1 }, dailyCap: 5 } # first
  - { name: b, on: CHARGING, when: { stationId: *depots }, earn: { points: 2 } }
  - <<: *a
    name: c # last
`;

test("an alias stays until a change would reach another rule through it", () => {
  expect(set(ALIASED, "b", "earn.points", "3")).toBe(ALIASED.replace("points: 2", "points: 3"));
  expect(set(ALIASED, "c", "dailyCap", "6")).toBe(`${ALIASED}    dailyCap: 6\n`);
  const [a, b, c] = parseDraft(ALIASED).rules;
  const moved = set(ALIASED, "a", "when.stationId", ["D2"]);
  expect(parseDraft(moved).rules).toEqual([{ ...a, when: { stationId: ["D2"] } }, b, c]);
  expect(commentsIn(moved)).toEqual(["# first", "# last"]);
  expect(parseDraft(remove(ALIASED, "a")).rules).toEqual([b, c]);
  expect(parseDraft(set(ALIASED, "c", "dailyCap", "")).rules).toEqual([a, b, { ...c, dailyCap: undefined }]);
});

test.each([
  "rules: [",
  "",
  "rules: 5",
  "rules: [5]",
  "rules: [*a]",
  "a: &a [{}]\nrules: *a",
  "rules: &a [{ b: *a }]",
])("%j has no forms", (source) => {
  expect(valuesOf(source)).toBeUndefined();
});

const merged = (mine, theirs, choices) => merge({ base: EXAMPLE, mine, theirs }, choices && new Map(choices));

test("two people who each add a rule at the end both keep it, with its action", () => {
  const { source, clashes } = merged(add(EXAMPLE, "birthday"), add(EXAMPLE, "invitee"));
  expect(clashes).toEqual([]);
  expect(source).toBe(add(add(EXAMPLE, "invitee"), "birthday"));
});

test("two people who start from one recipe can keep both their rules", () => {
  const [mine, theirs] = ["7", "8"].map((points) =>
    set(add(EXAMPLE, "blank"), "rule", "earn.points", points),
  );
  const { source, clashes } = merged(mine, theirs, [["rule", "both"]]);
  expect(clashes).toMatchObject([{ name: "rule", isNew: true }]);
  expect(source).toBe(set(add(theirs, "blank"), "rule-2", "earn.points", "7"));
});

test.each([
  ["neighbouring rules", (s) => set(s, "invite", "budget", "9"), (s) => set(s, "verify", "name", "v")],
  ["a removal and a change", (s) => remove(s, "review"), (s) => set(s, "check-in", "earn.points", "6")],
  ["the same change", (s) => set(s, "invite", "budget", "9"), (s) => set(s, "invite", "budget", "9")],
  [
    "a comment and a list",
    (s) => s.replace("What each", "What an"),
    (s) => s.replace("CARD]", "CARD, CASH]"),
  ],
  ["two comments", (s) => `# mine\n${s}`, (s) => `${s}# theirs\n`],
  ["a list from both ends", (s) => s.replace("WECHAT, ", ""), (s) => s.replace("CARD]", "CARD, CASH]")],
])("%s do not clash", (_, mine, theirs) => {
  expect(merged(mine(EXAMPLE), theirs(EXAMPLE))).toEqual({ source: mine(theirs(EXAMPLE)), clashes: [] });
});

test.each([
  ["two changes", (s) => set(s, "invite", "budget", "9"), (s) => set(s, "invite", "earn.points", "6")],
  ["a change and a removal", (s) => set(s, "invite", "budget", "9"), (s) => remove(s, "invite")],
  ["a removal and a change", (s) => remove(s, "invite"), (s) => set(s, "invite", "budget", "9")],
  ["a new name and a change", (s) => set(s, "invite", "name", "i"), (s) => set(s, "invite", "budget", "9")],
  ["two new names", (s) => set(s, "invite", "name", "i"), (s) => set(s, "invite", "name", "j")],
])("%s of one rule clash, and either can be chosen", (_, mine, theirs) => {
  const sources = { mine: mine(EXAMPLE), theirs: theirs(EXAMPLE) };
  for (const side of ["mine", "theirs"])
    expect(merged(sources.mine, sources.theirs, [["invite", side]])).toMatchObject({
      source: sources[side],
      clashes: [{ name: "invite" }],
    });
});
