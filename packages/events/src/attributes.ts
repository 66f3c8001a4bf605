import * as z from "zod";
import { field, tidy } from "./fields.js";
import { isNested } from "./json.js";

/** What the sender knows of the user or the occasion, for rules to test: `{ tier: "GOLD" }`. */
export type Attributes = Record<string, string>;

const MOST_ATTRIBUTES = 20;
const SHORT = /^[^\p{Cc}\p{Cs}]{1,64}$/u;

const value = field(
  "text of up to 64 characters with no control characters, a number, or true or false",
  (text, wasNumber) => {
    // `3.0` is how Gson writes 3.
    const plain = wasNumber ? text.replace(/\.0+$/, "") : text;
    return SHORT.test(plain) ? plain : undefined;
  },
  ["string", "number", "boolean"],
);

const EXPECTED = `a flat object of up to ${MOST_ATTRIBUTES} short values, such as {"tier":"GOLD"}`;

/** Every value becomes text, which is how a rules file holds it. */
export const attributes: z.ZodType<Attributes> = z
  .transform((raw: unknown, context): Attributes => {
    const refuse = (message: string, ...path: string[]): never => {
      context.issues.push({ code: "custom", input: raw, message, path });
      return z.NEVER;
    };
    if (!isNested(raw) || Array.isArray(raw)) return refuse(`must be ${EXPECTED}`);
    const given = Object.entries(tidy(raw));
    if (given.length > MOST_ATTRIBUTES)
      return refuse(`has ${given.length} values, and the limit is ${MOST_ATTRIBUTES}`);
    const read: Attributes = {};
    for (const [name, written] of given) {
      if (!SHORT.test(name))
        return refuse("must have names of 1 to 64 characters with no control characters");
      const { data, error } = value.safeParse(typeof written === "boolean" ? String(written) : written);
      if (error) return refuse(error.issues[0]?.message ?? "", name);
      read[name] = data;
    }
    return read;
  })
  .meta({
    description: EXPECTED,
    type: "object",
    additionalProperties: { type: ["string", "number", "boolean"] },
  });
