// What a valid file says, and its author may not have meant. A warning stops nothing: a budget of 0 is one way to pause a rule.
import { canApply, FIRST_DAY } from "./can-apply.js";
import { CAP_NAMES, type Limit, scopesOf } from "./limits.js";
import type { Rule, Rules } from "./rule.js";

/** packages/words words it. */
export type Warning = { rule: string } & (
  | { kind: "gives_zero" }
  | { kind: "zero_limit"; limit: Limit }
  | { kind: "no_such_weekday" }
  | { kind: "all_excluded" }
  | { kind: "nothing_to_multiply" }
  | { kind: "dates_over" }
  | { kind: "spent"; budget: number; given: number }
  | { kind: "odd_name"; name: string }
  | { kind: "near_station"; name: string; known: string }
  | { kind: "starts_again"; was: string; given: number }
);

/** What the ledger knows, and a file does not. */
export interface Present {
  inForce: Rules;
  today: string;
  /** What each rule's name has given everybody. */
  given: Map<string, number>;
  /** Those at which somebody has charged lately. */
  stations: string[];
}

/** What somebody who meant a list may have written in place of `[a, b]`. */
const LIST_PUNCTUATION = /[[\]【】［］｛｝“”‘’;；]/;

export function warningsOf(draft: Rules, present: Present): Warning[] {
  const inForce = new Map(present.inForce.rules.map((rule) => [rule.name, rule]));
  const gone = present.inForce.rules.filter(({ name }) => !draft.rules.some((rule) => rule.name === name));
  const stations = new Map(present.stations.map((station) => [folded(station), station]));
  const known = new Set(present.stations);
  const paying = new Map<string, Rule>();
  return draft.rules.flatMap((rule) => {
    const isNew = !inForce.has(rule.name);
    const standstill = standstillOf(rule, draft, paying, present);
    if (!standstill) paying.set(rule.name, rule);
    // A campaign that has run its course is no news, for as long as it stays in the file.
    const isOldNews =
      JSON.stringify(rule) === JSON.stringify(inForce.get(rule.name)) &&
      (standstill?.kind === "dates_over" || standstill?.kind === "spent" || isEcho(rule, draft, present));
    return [
      ...(standstill && !isOldNews ? [standstill] : []),
      ...doubtfulNames(rule, known, stations),
      ...(isNew ? restartOf(rule, gone, present) : []),
    ];
  });
}

/** Why the rule will give nothing from today on. `paying` has the earlier rules that will give something. */
function standstillOf(
  rule: Rule,
  file: Rules,
  paying: Map<string, Rule>,
  { today, given: totals }: Present,
): Warning | undefined {
  const { name, earn, budget, when } = rule;
  const limit = CAP_NAMES.find((cap) => rule[cap] === 0);
  const given = totals.get(name) ?? 0;
  if (limit) return { rule: name, kind: "zero_limit", limit };
  if ("points" in earn && earn.points === "0") return { rule: name, kind: "gives_zero" };
  if (!canApply([rule], file, today)) {
    if (canApply([rule], file, FIRST_DAY)) return { rule: name, kind: "dates_over" };
    const onAnyWeekday = { ...rule, when: { ...when, weekdays: undefined } };
    return {
      rule: name,
      kind: canApply([onAnyWeekday], file, FIRST_DAY) ? "no_such_weekday" : "all_excluded",
    };
  }
  if (budget !== undefined && given >= budget) return { rule: name, kind: "spent", budget, given };
  if (!("of" in earn)) return undefined;
  const bases = earn.of.flatMap((base) => paying.get(base) ?? []);
  return bases.some((base) => canApply([rule, base], file, today))
    ? undefined
    : { rule: name, kind: "nothing_to_multiply" };
}

/** It multiplies only rules that the draft leaves alone, and that it could once have multiplied. */
function isEcho(rule: Rule, draft: Rules, { inForce }: Present): boolean {
  const basesIn = ({ rules }: Rules): Rule[] =>
    rules.filter(({ name }) => "of" in rule.earn && rule.earn.of.includes(name));
  const bases = basesIn(draft);
  return (
    JSON.stringify(bases) === JSON.stringify(basesIn(inForce)) &&
    bases.some((base) => canApply([rule, base], draft, FIRST_DAY))
  );
}

const folded = (name: string): string => name.normalize("NFKC").toLowerCase();

function doubtfulNames(rule: Rule, known: Set<string>, stations: Map<string, string>): Warning[] {
  const parts = [rule.when ?? {}, rule.unless ?? {}];
  const unseen = new Set(parts.flatMap(({ stationId = [] }) => stationId).filter((id) => !known.has(id)));
  const values = new Set(parts.flatMap(({ attributes = {} }) => Object.values(attributes).flat()));
  return [
    ...[...unseen].flatMap((name): Warning[] => {
      const twin = stations.get(folded(name));
      if (twin) return [{ rule: rule.name, kind: "near_station", name, known: twin }];
      return LIST_PUNCTUATION.test(name) || /\s/.test(name)
        ? [{ rule: rule.name, kind: "odd_name", name }]
        : [];
    }),
    ...[...values]
      .filter((name) => LIST_PUNCTUATION.test(name))
      .map((name): Warning => ({ rule: rule.name, kind: "odd_name", name })),
  ];
}

/** Limits count by name, so a renamed rule forgets what it has given. */
function restartOf(rule: Rule, gone: Rule[], { given }: Present): Warning[] {
  if (scopesOf(rule).length === 0) return [];
  const sameIn = (key: "earn" | "when" | "title") => (old: Rule) =>
    rule[key] !== undefined && JSON.stringify(old[key]) === JSON.stringify(rule[key]);
  const alike = gone.filter(({ name, on }) => on === rule.on && (given.get(name) ?? 0) > 0);
  const was =
    alike.find(sameIn("title")) ??
    alike.find(sameIn("when")) ??
    alike.find(sameIn("earn")) ??
    alike.find((old) => scopesOf(old).length > 0);
  return was
    ? [{ rule: rule.name, kind: "starts_again", was: was.name, given: given.get(was.name) ?? 0 }]
    : [];
}
