// Whether any event at all could get past some rules' conditions. It tries the values at which a condition can change its
// answer on the conditions themselves, so that it cannot disagree with them.
import { localTimeAt } from "./calendar.js";
import { type ConditionName, type Conditions, firstUnmet } from "./conditions.js";
import { addDays, weekFrom } from "./days.js";
import type { Occasion } from "./occasion.js";
import type { Rule, Rules } from "./rule.js";

/** Something about an event that varies whatever the rest is: the conditions on it, and the values worth trying. */
interface Aspect {
  partOf(conditions: Conditions): Conditions;
  tries: Partial<Occasion>[];
}

export const FIRST_DAY = "1970-01-01";
/** A week later is still a day with a year of four digits. */
const LAST_DAY = "9999-12-01";

/** The rules are of one type, and must all apply to the same event, on the day `since` or later. */
export function canApply(rules: Rule[], file: Rules, since: string): boolean {
  const whens = rules.flatMap(({ when }) => when ?? []);
  const unlesses = rules.flatMap(({ unless }) => unless ?? []);
  // Each bit of a number stands for an `unless` that the event has escaped, by failing one of its conditions.
  let escapes = [0];
  for (const { partOf, tries } of aspectsOf(rules[0] as Rule, [...whens, ...unlesses], file, since)) {
    const [required, excluded] = [whens.map(partOf), unlesses.map(partOf)];
    const more = new Set(
      (tries as Occasion[])
        .filter((occasion) => required.every((part) => !firstUnmet(part, occasion)))
        .map((occasion) =>
          excluded.reduce(
            (bits, part, place) => (firstUnmet(part, occasion) ? bits | (1 << place) : bits),
            0,
          ),
        ),
    );
    escapes = [...new Set(escapes.flatMap((bits) => [...more].map((others) => bits | others)))];
  }
  return escapes.includes(2 ** unlesses.length - 1);
}

function aspectsOf({ on: type }: Rule, all: Conditions[], file: Rules, since: string): Aspect[] {
  const only =
    (...names: ConditionName[]) =>
    (conditions: Conditions): Conditions =>
      Object.fromEntries(names.map((name) => [name, conditions[name]]));
  const events = (field: string, values: unknown[]): Partial<Occasion>[] =>
    values.map((value) => ({ event: { type, [field]: value } }));
  const at = (day: string, clock = "00:00"): Partial<Occasion> => ({
    local: localTimeAt(Date.parse(`${day}T${clock}Z`), 0),
  });
  const turningDays = all.flatMap(({ from, until }) => [from ?? since, until ? addDays(until, 1) : since]);
  const days = [since, ...turningDays].filter((day) => day >= since && day <= LAST_DAY).flatMap(weekFrom);
  const clocks = ["00:00", ...all.flatMap(({ hours }) => hours?.split("-") ?? [])];
  const attributeNames = new Set(all.flatMap(({ attributes = {} }) => Object.keys(attributes)));
  const valuesOf = (name: string, { attributes = {} }: Conditions): string[] =>
    Object.hasOwn(attributes, name) ? (attributes[name] as string[]) : [];
  return [
    { partOf: only("payMethod"), tries: events("payMethod", file.payMethods) },
    { partOf: only("action"), tries: events("action", file.actions ?? [""]) },
    {
      partOf: only("stationId"),
      tries: events("stationId", oneOfEachKind(all.map(({ stationId = [] }) => stationId))),
    },
    {
      partOf: only("minAmount"),
      tries: events("amount", ["0", ...all.flatMap(({ minAmount }) => minAmount ?? [])]),
    },
    // A user is verified once.
    { partOf: only("first"), tries: [{ first: true }, { first: type === "VERIFY" }] },
    { partOf: only("from", "until", "weekdays"), tries: days.map((day) => at(day)) },
    { partOf: only("hours"), tries: clocks.map((clock) => at(FIRST_DAY, clock)) },
    ...[...attributeNames].map((name) => ({
      partOf(conditions: Conditions): Conditions {
        const values = valuesOf(name, conditions);
        return values.length > 0 ? { attributes: { [name]: values } } : {};
      },
      tries: events(
        "attributes",
        oneOfEachKind(all.map((conditions) => valuesOf(name, conditions))).map((value) => ({
          [name]: value,
        })),
      ),
    })),
  ];
}

/** Names that are in just the same lists fare alike, and a list may have thousands. The empty name is in none. */
function oneOfEachKind(lists: string[][]): string[] {
  const sets = lists.map((list) => new Set(list));
  const kinds = new Map(["", ...lists.flat()].map((name) => [sets.map((set) => set.has(name)).join(), name]));
  return [...kinds.values()];
}
