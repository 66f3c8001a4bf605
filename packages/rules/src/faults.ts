/** What is wrong with a key of a rules file. packages/words words it. */
export type Fault =
  | { kind: "not_yaml"; code: string; message: string }
  | { kind: "wide_character"; character: string }
  | { kind: "not_closed"; closer: string }
  | { kind: "no_space"; after: string }
  | { kind: "unknown_alias"; alias: string }
  | { kind: "alias_in_itself"; alias: string }
  | { kind: "unknown_key"; keys: string[] }
  | { kind: "not_a_mapping"; keys: string[] }
  | { kind: "not_one_of"; choices: readonly string[] }
  | { kind: "not_like"; examples: string[] }
  | { kind: "cannot_stand_beside"; keys: string[] }
  | { kind: "not_listed"; name: string; list: "actions" | "payMethods" }
  | { kind: "name_taken"; name: string }
  | { kind: "no_such_rule"; name: string }
  | { kind: "later_rule"; name: string }
  | { kind: "named_twice"; name: string }
  | { kind: "rule_of_other_type"; name: string; on: string; wanted: string }
  | { kind: "wrong_type"; fits: string[]; on: string }
  | { kind: "silent_on_expiry"; name: string }
  | { kind: "silent_on_waiting"; name: string }
  | { kind: "never_usable"; day: string }
  | { [Kind in PlainFault]: { kind: Kind } }[PlainFault];

type PlainFault =
  | "bad_merge"
  | "required"
  | "empty"
  | "not_single"
  | "not_a_name"
  | "not_a_number"
  | "zero"
  | "not_whole"
  | "fixed_fraction"
  | "not_a_day"
  | "no_hours"
  | "too_long"
  | "comma"
  | "not_a_list"
  | "not_rules"
  | "not_attributes"
  | "before_from"
  | "no_actions"
  | "never_expires";

export interface Mistake {
  line: number;
  /** Null if it concerns the file as a whole, or its syntax. */
  key: string | null;
  /** From the top of the file to the key, such as `["rules", 2, "earn", "points"]`. */
  path: (string | number)[];
  fault: Fault;
}

/** zod carries only text, so a fault travels through a schema as JSON. */
export function asMessage(fault: Fault | PlainFault): string {
  return JSON.stringify(typeof fault === "string" ? { kind: fault } : fault);
}
