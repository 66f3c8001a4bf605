// The kinds of value that a rules file holds.
// Every scalar arrives as text, so `0.1` stays exact and station `007` keeps its zeros.
import Big from "big.js";
import * as z from "zod";
import { WEEKDAYS, type Weekday } from "./days.js";
import { asMessage } from "./faults.js";
import type { Lifetime, Rule, Wait } from "./rule.js";
import { tidyDay, tidyHours, tidyWeekday } from "./spellings.js";

const IN_A_CENTURY = { hours: 876_000, days: 36_500, months: 1_200, years: 100 };

export const text: z.ZodString = z
  .string({ error: ({ input }) => asMessage(input === undefined ? "required" : "not_single") })
  .trim();
export const name: z.ZodString = text.regex(/^[^\p{Cc}\p{Cs}]{1,64}$/u, asMessage("not_a_name"));
export const decimal: z.ZodType<string> = text
  .regex(/^\d{1,12}(\.\d{1,12})?$/, asMessage("not_a_number"))
  .transform((value) => new Big(value).toFixed());
export const divisor: z.ZodType<string> = decimal.refine((value) => value !== "0", asMessage("zero"));
export const points: z.ZodType<number> = text.regex(/^\d{1,15}$/, asMessage("not_whole")).transform(Number);

export const day: z.ZodType<string> = text.transform(tidyDay).pipe(z.iso.date(asMessage("not_a_day")));

export const hours: z.ZodType<string> = text
  .transform(tidyHours)
  .refine(
    (value) => /^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$/.test(value),
    asMessage({ kind: "not_like", examples: ["23:00-07:00"] }),
  )
  .refine((value) => value.slice(0, 5) !== value.slice(6), asMessage("no_hours"));

/** Null if it is written as `none`. */
function duration<Unit extends Wait["unit"]>(
  units: Unit[],
  none: RegExp,
  examples: string[],
): z.ZodType<{ count: number; unit: Unit } | null> {
  const unit = units.map((plural) => plural.slice(0, -1)).join("|");
  const some = new RegExp(`^[1-9]\\d* *(${unit})s?$`);
  return text
    .toLowerCase()
    .refine((value) => some.test(value) || none.test(value), asMessage({ kind: "not_like", examples }))
    .transform((value) =>
      none.test(value) ? null : { count: Number.parseInt(value, 10), unit: `${value.match(unit)}s` as Unit },
    )
    .refine((length) => !length || length.count <= IN_A_CENTURY[length.unit], asMessage("too_long"));
}

export const lifetime: z.ZodType<Lifetime | null> = duration(["days", "months", "years"], /^never$/, [
  "90 days",
  "12 months",
  "2 years",
  "never",
]);
export const wait: z.ZodType<Wait | null> = duration(
  ["hours", "days", "months", "years"],
  /^0( *(hour|day|month|year)s?)?$/,
  ["48 hours", "7 days", "1 month", "0 days"],
);

/** In any case of letters. */
export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word, string> {
  return text
    .transform((value) => words.find((word) => word.toLowerCase() === value.toLowerCase()) as unknown)
    .pipe(z.enum(words, asMessage({ kind: "not_one_of", choices: words })));
}

export const title: z.ZodType<Rule["title"]> = z.preprocess(
  (value) => (typeof value === "string" ? { en: value.trim() || undefined } : value),
  mapping({ en: name.optional(), zh: name.optional() })
    .refine(({ en, zh }) => en ?? zh, asMessage("empty"))
    .transform(({ en, zh }) => ({ en: (en ?? zh) as string, zh: (zh ?? en) as string })),
);

export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: ({ code, input }) => {
      if (code === "unrecognized_keys") return asMessage({ kind: "unknown_key", keys });
      return asMessage(input === undefined ? "required" : { kind: "not_a_mapping", keys });
    },
  });
}

/** `CARD` alone means `[CARD]`. Commas without brackets would be one name that never matches. */
export function names<Name extends string>(item: z.ZodType<Name, string>): z.ZodType<Name[]> {
  return z.preprocess(
    (value) => (typeof value === "string" ? [value] : value),
    z
      .array(
        text.refine((value) => !/[,，、]/.test(value), asMessage("comma")).pipe(item),
        asMessage("not_a_list"),
      )
      .min(1, asMessage("empty")),
  );
}

export const payMethods: z.ZodType<string[]> = names(name.toUpperCase());

export const weekdays: z.ZodType<Weekday[]> = names(text.transform(tidyWeekday).pipe(oneOf(WEEKDAYS)));

export const trueOrFalse: z.ZodType<boolean> = oneOf(["true", "false"]).transform((word) => word === "true");

export const attributeValues: z.ZodType<Record<string, string[]>> = z
  .record(name, names(name), asMessage("not_attributes"))
  .refine((wanted) => Object.keys(wanted).length > 0, asMessage("empty"));
