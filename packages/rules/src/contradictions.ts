import { mistakesInCondition, namesIn } from "./conditions.js";
import type { Fault } from "./faults.js";
import { FITS } from "./fits.js";
import type { Multiple, Rate, WrittenRule, WrittenRules } from "./rule.js";

export interface PlacedFault {
  path: PropertyKey[];
  fault: Fault;
}

/** What is well formed, but could never do what its author meant. */
export function contradictionsIn(file: WrittenRules): PlacedFault[] {
  const { rules } = file;
  return rules.flatMap((rule, index) => {
    const mistakes = [...contradictionsInRule(rule, file)];
    if (rules.findIndex(({ name }) => name === rule.name) < index) {
      mistakes.push({
        path: ["name"],
        fault: { kind: "name_taken", name: rule.name },
      });
    }
    return mistakes.map(({ path, fault }) => ({ path: ["rules", index, ...path], fault }));
  });
}

function* contradictionsInRule(rule: WrittenRule, file: WrittenRules): Generator<PlacedFault> {
  for (const part of ["when", "unless"] as const) {
    const conditions = rule[part];
    if (!conditions) continue;
    const names = namesIn(conditions);
    if (names.length === 0) yield { path: [part], fault: { kind: "empty" } };
    for (const name of names) {
      const faults = [...misfit(name, rule), ...mistakesInCondition(name, conditions, file)];
      yield* faults.map((fault) => ({ path: [part, name], fault }));
    }
  }
  if (rule.on === "ACTION" && !file.actions)
    yield {
      path: ["on"],
      fault: { kind: "no_actions" },
    };
  if (rule.expiresAfter === null && rule.expiresAtEndOf)
    yield { path: ["expiresAtEndOf"], fault: { kind: "never_expires" } };
  yield* "of" in rule.earn
    ? contradictionsInMultiple(rule.earn, rule, file)
    : contradictionsInRate(rule.earn, rule);
}

function* contradictionsInMultiple(
  { of }: Multiple,
  rule: WrittenRule,
  { rules }: WrittenRules,
): Generator<PlacedFault> {
  for (const [place, name] of of.entries()) {
    const path = ["earn", "of", place];
    const base = rules.find((other) => other.name === name);
    if (!base) yield { path, fault: { kind: "no_such_rule", name } };
    else if (rules.indexOf(base) >= rules.indexOf(rule)) yield { path, fault: { kind: "later_rule", name } };
    else if (base.on !== rule.on)
      yield { path, fault: { kind: "rule_of_other_type", name, on: base.on, wanted: rule.on } };
    else if (of.indexOf(name) < place) yield { path, fault: { kind: "named_twice", name } };
  }
}

function* contradictionsInRate(rate: Rate, rule: WrittenRule): Generator<PlacedFault> {
  for (const key of Object.keys(rate) as (keyof Rate)[])
    yield* misfit(key, rule).map((fault) => ({ path: ["earn", key], fault }));
  const { points, perAmount, perKwh } = rate;
  if (perAmount && perKwh)
    yield { path: ["earn", "perKwh"], fault: { kind: "cannot_stand_beside", keys: ["perAmount"] } };
  if (!perAmount && !perKwh && points.includes(".")) {
    yield { path: ["earn", "points"], fault: { kind: "fixed_fraction" } };
  }
}

function misfit(key: keyof typeof FITS, { on }: WrittenRule): Fault[] {
  const fits = FITS[key];
  return fits === "all" || fits.includes(on) ? [] : [{ kind: "wrong_type", fits, on }];
}
