import * as z from "zod";
import { DECLINING_OUTCOMES, type ErrorCode, STATUS_OF } from "../errors.js";

/** A page of failures carries their messages, of up to 64 KiB each. */
const MOST_PER_PAGE = 200;
const DEFAULT_PER_PAGE = 50;
/** The longest reqId or order number. */
const LONGEST_KEY = 200;
const KEY = new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${LONGEST_KEY}}$`, "u");

export const time = z.string().meta({ format: "date-time" });
/** An integer. `z.int()` would write its minimum and maximum into the OpenAPI document at every use. */
export const whole = z.number().meta({ type: "integer" });
export const text = z.string().nullable();

/**
 * A member of one of the unions that packages/words words. The document leaves the kinds open, because releases add to
 * them, and a client generated from a closed list would fail on a new one.
 */
export function tagged<Union extends { kind: string }>(id: string, description: string): z.ZodType<Union> {
  const schema: z.ZodType = z.looseObject({ kind: z.string() }).meta({
    id,
    description: `${description}. Its other fields depend on \`kind\`, and later releases add kinds`,
  });
  return schema as z.ZodType<Union>;
}

/** Trimmed, as it is in an event. */
export const key = z
  .string()
  .trim()
  .refine((value) => KEY.test(value), `must be 1 to ${LONGEST_KEY} characters, with no control characters`)
  .describe("Percent-encoded, slashes too");

export const positive = z.coerce.number().int().min(1);

export const page = z.object({
  limit: positive.max(MOST_PER_PAGE).default(DEFAULT_PER_PAGE),
  before: positive.optional().describe("The `next` of the page before"),
});

export const next = whole.nullable().describe("Pass it as `before` for the next page. Null on the last");

export const cause = tagged("Cause", "Why the ledger did not apply an event, as data");

export const error = z
  .object({
    code: z.enum(Object.keys(STATUS_OF) as ErrorCode[]),
    message: z.string().describe("For people. Its wording may change"),
    outcome: z.enum(DECLINING_OUTCOMES).optional().describe("When an event was decided"),
    cause: cause.optional(),
  })
  .meta({ id: "Error", description: "Every error has this shape" });

export const errors = { "4xx": error, "5xx": error };
