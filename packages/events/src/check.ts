import type * as z from "zod";
import type { FieldFault } from "./fault.js";
import { storable } from "./fields.js";
import { InvalidEventError, isNested, type JsonObject } from "./json.js";

const LONGEST_QUOTE = 40;
/** A message may have thousands of wrong attributes. */
const MOST_FAULTS = 10;

/** Throws with every wrong field by name. */
export function check<T>(schema: z.ZodType<T>, fields: JsonObject): T {
  const result = schema.safeParse(fields);
  if (result.success) return result.data;
  const { issues } = result.error;
  throw new InvalidEventError(issues.map(({ path, message }) => [...path, message].join(" ")).join("; "), {
    kind: "bad_fields",
    fields: issues.slice(0, MOST_FAULTS).map((issue) => faultOf(issue, fields)),
  });
}

function faultOf({ path: [key], message }: z.core.$ZodIssue, fields: JsonObject): FieldFault {
  if (key === undefined) return { problem: "together", rule: storable(message) };
  const name = storable(String(key));
  const value = fields[String(key)];
  if (value === undefined) return { problem: "missing", name };
  if (isNested(value)) return { problem: "wrong", name };
  const text = String(value);
  const quoted = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  return { problem: "wrong", name, value: storable(quoted) };
}
