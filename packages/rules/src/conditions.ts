// What a rule may test under `when` and `unless`. docs/architecture.md says how to add a condition.
import Big from "big.js";
import * as z from "zod";
import { WEEKDAYS } from "./days.js";
import type { Fault } from "./faults.js";
import {
  attributeValues,
  day,
  decimal,
  hours,
  name,
  names,
  payMethods,
  trueOrFalse,
  weekdays,
} from "./file-values.js";
import type { Occasion } from "./occasion.js";

/** The rest of the file, as far as a condition can contradict it. */
interface Surroundings {
  payMethods: string[];
  actions?: string[];
  /** The `when` or `unless` that the condition stands in. */
  beside: Record<string, unknown>;
}

interface Condition<Value> {
  /** Reads it from a rules file. */
  written: z.ZodType<Value>;
  /** Describes the result of that, for the API. */
  parsed: z.ZodType<Value>;
  /** What it looks at that is not in the event, and that an entry must therefore keep. */
  reads?: "local" | "first";
  holds(value: Value, occasion: Occasion): boolean;
  /** Why a well-formed value could never do what its author meant. */
  mistakes?(value: Value, surroundings: Surroundings): Fault[];
}

const condition = <Value>(row: Condition<Value>): Condition<Value> => row;

/** They are tested in this order, and an explanation names the first that fails. */
const TABLE = {
  action: condition({
    written: names(name),
    parsed: z.array(z.string()),
    holds: (actions, { event }) => actions.includes(event.action ?? ""),
    mistakes: (actions, file) =>
      actions
        .filter((action) => file.actions && !file.actions.includes(action))
        .map((name) => ({ kind: "not_listed", name, list: "actions" })),
  }),
  payMethod: condition({
    written: payMethods,
    parsed: z.array(z.string()),
    holds: (methods, { event }) => methods.includes(event.payMethod ?? ""),
    mistakes: (methods, file) =>
      methods
        .filter((method) => !file.payMethods.includes(method))
        .map((name) => ({ kind: "not_listed", name, list: "payMethods" })),
  }),
  stationId: condition({
    written: names(name),
    parsed: z.array(z.string()),
    holds: (stations, { event }) => stations.includes(event.stationId ?? ""),
  }),
  from: condition({
    written: day,
    parsed: z.string(),
    reads: "local",
    holds: (first, { local }) => local.day >= first,
  }),
  until: condition({
    written: day,
    parsed: z.string(),
    reads: "local",
    holds: (last, { local }) => local.day <= last,
    mistakes: (last, { beside: { from } }) =>
      typeof from === "string" && last < from ? [{ kind: "before_from" }] : [],
  }),
  weekdays: condition({
    written: weekdays,
    parsed: z.array(z.enum(WEEKDAYS)),
    reads: "local",
    holds: (days, { local }) => days.includes(local.weekday),
  }),
  /** `23:00-07:00`: the start is included, the end is not. */
  hours: condition({
    written: hours,
    parsed: z.string(),
    reads: "local",
    holds(span, { local: { clock } }) {
      const [start, end] = [span.slice(0, 5), span.slice(6)];
      return start < end ? start <= clock && clock < end : start <= clock || clock < end;
    },
  }),
  minAmount: condition({
    written: decimal,
    parsed: z.string(),
    holds: (least, { event }) => new Big(event.amount ?? 0).gte(least),
  }),
  attributes: condition({
    written: attributeValues,
    parsed: z.record(z.string(), z.array(z.string())),
    holds: (wanted, { event }) =>
      Object.entries(wanted).every(([name, values]) => values.includes(event.attributes?.[name] ?? "")),
  }),
  first: condition({
    written: trueOrFalse,
    parsed: z.boolean(),
    reads: "first",
    holds: (wanted, { first }) => first === wanted,
  }),
};

export type ConditionName = keyof typeof TABLE;
export type ConditionValues = { [Name in ConditionName]: z.output<(typeof TABLE)[Name]["parsed"]> };
/** They hold when every one that is given holds. */
export type Conditions = Partial<ConditionValues>;

/** Typed by name, so that the compiler can pair a row with its own value. */
export const CONDITIONS: { [Name in ConditionName]: Condition<ConditionValues[Name]> } = TABLE;
export const CONDITION_NAMES = Object.keys(TABLE) as ConditionName[];

type Schemas = { [Name in ConditionName]: z.ZodType<ConditionValues[Name]> };

export function conditionSchemas(form: "written" | "parsed"): Schemas {
  return Object.fromEntries(CONDITION_NAMES.map((name) => [name, TABLE[name][form]])) as Schemas;
}

const named = new WeakMap<Conditions, ConditionName[]>();

export function namesIn(conditions: Conditions): ConditionName[] {
  let names = named.get(conditions);
  if (!names) {
    names = CONDITION_NAMES.filter((name) => conditions[name] !== undefined);
    named.set(conditions, names);
  }
  return names;
}

export function firstUnmet(conditions: Conditions, occasion: Occasion): ConditionName | undefined {
  for (const name of namesIn(conditions)) if (!holds(name, conditions, occasion)) return name;
  return undefined;
}

function holds<Name extends ConditionName>(name: Name, conditions: Conditions, occasion: Occasion): boolean {
  return CONDITIONS[name].holds(conditions[name] as ConditionValues[Name], occasion);
}

export function mistakesInCondition<Name extends ConditionName>(
  name: Name,
  conditions: Conditions,
  { payMethods, actions }: Omit<Surroundings, "beside">,
): Fault[] {
  const value: ConditionValues[Name] | undefined = conditions[name];
  if (value === undefined) return [];
  return CONDITIONS[name].mistakes?.(value, { payMethods, actions, beside: conditions }) ?? [];
}
