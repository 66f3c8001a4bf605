// The recipes of docs/rules.md, fitted to the file that they are added to.
import { addDays, weekdayOf, weekFrom } from "../days.js";
import { basesOf, freeName, isMultiple, nameOf, usualBases, withBases, withRuleAt } from "./changes.js";
import type { FileValues, Mapping } from "./values.js";

const CHARGING: Mapping = {
  name: "charging",
  on: "CHARGING",
  unless: { payMethod: ["BALANCE"] },
  earn: { points: "1", perAmount: "1" },
};

function campaign(today: string): Mapping {
  const from = weekFrom(addDays(today, 1)).find((day) => weekdayOf(day) === "SAT") as string;
  return {
    name: `campaign-${from}`,
    on: "CHARGING",
    when: { from, until: addDays(from, 2) },
    earn: { times: "2" },
    budget: "100000",
  };
}

const forAction = (name: string, action: string, points: string, oncePer: string) => (): Mapping => ({
  name,
  on: "ACTION",
  when: { action: [action] },
  earn: { points },
  oncePer,
});

/** One with no name has keys for the ordinary points of charging, and for each rule that multiplies them. */
const RECIPES = {
  campaign,
  weekend: () => ({
    name: "weekend",
    on: "CHARGING",
    when: { weekdays: ["SAT", "SUN"] },
    earn: { times: "1" },
  }),
  firstCharge: () => ({
    name: "first-charge",
    on: "CHARGING",
    when: { first: "true" },
    earn: { points: "200" },
  }),
  gold: () => ({
    name: "gold",
    on: "CHARGING",
    when: { attributes: { tier: ["GOLD", "PLATINUM"] } },
    earn: { times: "0.5" },
  }),
  checkIn: forAction("check-in", "check-in", "5", "day"),
  birthday: forAction("birthday", "birthday", "100", "year"),
  invitee: forAction("welcome", "was-invited", "30", "user"),
  refundWindow: () => ({ usableAfter: "7 days" }),
  yearEnd: () => ({ expiresAfter: "1 year", expiresAtEndOf: "year" }),
  blank: () => ({ name: "rule", on: "CHARGING", earn: { points: "10" } }),
} satisfies Record<string, (today: string) => Mapping>;

export type Recipe = keyof typeof RECIPES;
export const RECIPE_NAMES = Object.keys(RECIPES) as Recipe[];

export interface Cooking {
  today: string;
  title?: Mapping;
  /** Those that have ever given points. A rule that reused one would carry on from its count. */
  usedNames: string[];
}

/** `name` is that of the rule to look at next. */
export function withRecipe(
  before: FileValues,
  recipe: Recipe,
  { today, title, usedNames }: Cooking,
): { file: FileValues; name: string } {
  const keys: Mapping = RECIPES[recipe](today);
  let file = before;
  const add = (rule: Mapping, taken: string[]): string => {
    const name = freeName(nameOf(rule), [...taken, ...file.rules.map(nameOf)]);
    file = withRuleAt(file, file.rules.length, { ...rule, name });
    return name;
  };
  const ordinary = (): string[] => {
    const found = usualBases(file, file.rules.length, "CHARGING").map(nameOf);
    return found.length > 0 ? found : [add(CHARGING, [])];
  };

  if (nameOf(keys)) {
    const rule = isMultiple(keys) ? withBases(keys, ordinary(), file) : keys;
    const name = add({ ...rule, ...(title && { title }) }, usedNames);
    return { file, name };
  }
  const reached = ordinary();
  const rules = file.rules.map((rule) => {
    if (![nameOf(rule), ...basesOf(rule)].some((name) => reached.includes(name))) return rule;
    reached.push(nameOf(rule));
    return { ...rule, ...keys };
  });
  return { file: { ...file, rules }, name: reached[0] as string };
}
