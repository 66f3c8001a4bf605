// Changes to one rule that must reach further than the key that was changed, if the file is to stay valid.
import { FITS, fitsType } from "../fits.js";
import { type FileValues, listAt, type Mapping, textAt, valueAt, withValue } from "./values.js";

export const nameOf = (rule: Mapping): string => textAt(rule, "name");
export const typeOf = (rule: Mapping): string => textAt(rule, "on").toUpperCase();
export const basesOf = (rule: Mapping): string[] => listAt(rule, "earn", "of");

export function isMultiple(rule: Mapping): boolean {
  return (valueAt(rule, "earn", "times") ?? valueAt(rule, "earn", "of")) !== undefined;
}

export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let count = 2; taken.includes(name); count++) name = `${wanted}-${count}`;
  return name;
}

/** A `place` past the end adds the rule. The file's lists gain the pay methods and actions that it names. */
export function withRuleAt(file: FileValues, place: number, rule: Mapping): FileValues {
  const named = (key: string): string[] => ["when", "unless"].flatMap((part) => listAt(rule, part, key));
  const accepted = file.payMethods.map((method) => method.toUpperCase());
  const methods = named("payMethod").filter((method) => !accepted.includes(method.toUpperCase()));
  const [was, is] = [nameOf(file.rules[place] ?? rule), nameOf(rule)];
  const followRename = (other: Mapping): Mapping =>
    was !== is && basesOf(other).includes(was)
      ? withValue(
          other,
          ["earn", "of"],
          basesOf(other).map((base) => (base === was ? is : base)),
        )
      : other;
  return {
    payMethods: [...file.payMethods, ...new Set(methods)],
    actions: [...new Set([...file.actions, ...named("action")])],
    rules: file.rules.map(followRename).toSpliced(place, 1, rule),
  };
}

/** Drops what means nothing for the new type. */
export function withType(rule: Mapping, type: string): Mapping {
  let changed: Mapping = { ...rule, on: type };
  for (const key of Object.keys(FITS) as (keyof typeof FITS)[])
    for (const part of fitsType(key, type) ? [] : ["when", "unless", "earn"])
      changed = withValue(changed, [part, key], "");
  return isMultiple(changed) ? { ...changed, earn: { points: "10" } } : changed;
}

/** The rules that a multiple at `place` may name. */
export function possibleBases({ rules }: FileValues, place: number, type: string): Mapping[] {
  return rules.slice(0, place).filter((rule) => typeOf(rule) === type);
}

/** Of those, the ones that give the ordinary points, and are no promotion themselves. */
export function usualBases(file: FileValues, place: number, type: string): Mapping[] {
  const rates = possibleBases(file, place, type).filter((rule) => !isMultiple(rule));
  const ordinary = rates.filter((rule) => ["when", "budget", "oncePer"].every((key) => !valueAt(rule, key)));
  return ordinary.length > 0 ? ordinary : rates.slice(0, 1);
}

/** The extra points wait and expire as those that they multiply do, unless the rule has said otherwise. */
export function withBases(rule: Mapping, names: string[], { rules }: FileValues): Mapping {
  const bases = rules.filter((base) => names.includes(nameOf(base)));
  let changed = withValue(rule, ["earn", "of"], names);
  for (const keys of [["usableAfter"], ["expiresAfter", "expiresAtEndOf"]]) {
    const model = [rule, ...bases].find((other) => keys.some((key) => textAt(other, key)));
    for (const key of model && model !== rule ? keys : [])
      changed = withValue(changed, [key], textAt(model, key));
  }
  return changed;
}
