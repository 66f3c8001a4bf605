import { addDays, fitsType, weekdayOf, weekFrom } from "@points-ledger/rules/edit";
import type { Draft, Rule, SampleEvent } from "../../api-types";

export interface SampleValues {
  type: Rule["on"];
  /** `2027-01-31T12:00`, in the ledger's zone. */
  time: string;
  amount: string;
  kwh: string;
  payMethod: string;
  stationId: string;
  action: string;
  first: boolean;
  attributes: Record<string, string>;
}

/** An ordinary charge, or as near to one as meets the rule's conditions. */
export function sampleFor(rule: Rule | undefined, file: Draft, today: string): SampleValues {
  const { on: type = "CHARGING", when = {} } = rule ?? {};
  const excluded = file.rules.flatMap(({ unless }) => unless?.payMethod ?? []);
  const methods = when.payMethod ?? file.payMethods;
  const earliest = when.from && when.from > today ? when.from : today;
  const start = when.until && when.until < today ? (when.from ?? addDays(when.until, -6)) : earliest;
  const day = weekFrom(start).find((day) => when.weekdays?.includes(weekdayOf(day))) ?? start;
  return {
    type,
    time: `${day}T${when.hours?.slice(0, 5) ?? "12:00"}`,
    amount: Number(when.minAmount) > 100 ? (when.minAmount as string) : "100.00",
    kwh: "50",
    payMethod: methods.find((method) => !excluded.includes(method)) ?? methods[0] ?? "",
    stationId: when.stationId?.[0] ?? "",
    action: (when.action ?? file.actions)?.[0] ?? "",
    first: when.first ?? false,
    attributes: Object.fromEntries(
      Object.entries(when.attributes ?? {}).map(([name, [value = ""]]) => [name, value]),
    ),
  };
}

/** Each field goes with the key of a rule that looks at it. */
const FIELDS = {
  amount: "minAmount",
  kwh: "perKwh",
  payMethod: "payMethod",
  stationId: "stationId",
  action: "action",
} as const;
export type SampleField = keyof typeof FIELDS;

export function fieldsOf(type: string): SampleField[] {
  return (Object.keys(FIELDS) as SampleField[]).filter((field) => fitsType(FIELDS[field], type));
}

export function eventOf(sample: SampleValues): SampleEvent {
  const given = (entries: [string, string][]): Record<string, string> =>
    Object.fromEntries(entries.filter(([, value]) => value !== ""));
  return {
    type: sample.type,
    ...given([
      ["occurredAt", sample.time],
      ...fieldsOf(sample.type).map((field): [string, string] => [field, sample[field]]),
    ]),
    attributes: given(Object.entries(sample.attributes)),
  };
}
