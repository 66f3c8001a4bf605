import Big from "big.js";
import { isLosslessNumber } from "lossless-json";
import * as z from "zod";
import type { JsonObject } from "./json.js";
import { readTime } from "./time.js";

/** Drops what senders write for "absent", and the spaces around values. A timer's payload is not ours to tidy. */
export function tidy(object: JsonObject): JsonObject {
  const fields: JsonObject = {};
  for (const name of Object.keys(object)) {
    const raw = object[name];
    const value = typeof raw === "string" && name !== "payload" ? raw.trim() : raw;
    if (value !== null && (value !== "" || name === "payload") && name !== "__proto__") fields[name] = value;
  }
  return fields;
}

/**
 * A field that may arrive as a JSON string or number. `read` gets its text, and answers undefined to refuse it.
 * `expected` is both the error message and the field's OpenAPI description.
 */
export function field<T>(
  expected: string,
  read: (text: string, wasNumber: boolean) => T | undefined,
  type: string[] = ["string", "number"],
): z.ZodType<T> {
  return z
    .transform((raw: unknown, context): T => {
      const wasNumber = typeof raw === "number" || isLosslessNumber(raw);
      const text = wasNumber || typeof raw === "string" ? String(raw) : undefined;
      const value = text === undefined ? undefined : read(text, wasNumber);
      if (value !== undefined) return value;
      const message = raw === undefined ? "is required" : `must be ${expected}${shown(text)}`;
      context.issues.push({ code: "custom", input: raw, message });
      return z.NEVER;
    })
    .meta({ description: expected, type });
}

function shown(text: string | undefined): string {
  return text === undefined
    ? ""
    : `, not ${JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text)}`;
}

export function id(longest: number): z.ZodType<string> {
  const plain = new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${longest}}$`, "u");
  return field(
    `text of 1 to ${longest} characters with no control characters, or an integer`,
    (text, wasNumber) => {
      // `7.0` is how Gson writes 7. An exponent is refused: that number has been a float, and may have lost digits.
      const value = wasNumber ? /^(-?\d+)(?:\.0+)?$/.exec(text)?.[1] : text;
      return value !== undefined && plain.test(value) ? value : undefined;
    },
    ["string", "integer"],
  );
}

/** The bounds on length and exponent keep `1e999999999` from being spelled out. */
function readNumber(text: string): Big | undefined {
  return /^[+-]?(\d{1,40}(\.\d{0,60})?|\.\d{1,60})(e[+-]?\d{1,2})?$/i.test(text)
    ? new Big(text.replace(/^\+/, ""))
    : undefined;
}

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  return field(
    `a whole number from ${min.toLocaleString("en")} to ${max.toLocaleString("en")}`,
    (text) => {
      const value = /^\d{1,15}$/.test(text) ? text : readNumber(text)?.toFixed();
      if (value === undefined || value.includes(".")) return undefined;
      return +value >= min && +value <= max ? +value : undefined;
    },
    ["integer", "string"],
  );
}

export const MAX_POINTS = 1_000_000_000;

export const point = wholeNumber(0, MAX_POINTS);

/** In range and in need of no rounding, as nearly all are. The groups leave out its trailing zeros. */
const PLAIN_DECIMAL = /^(0|[1-9]\d{0,11})(?:(\.\d{0,5}[1-9])0{0,6}|\.0{1,6})?$/;

/** To six decimals, which removes a sender's float residue: 114.99999999999999 is 115. */
export function rounded(value: string | Big): string {
  const plain = typeof value === "string" && PLAIN_DECIMAL.exec(value);
  if (plain) return plain[1] + (plain[2] ?? "");
  // Adding 0 drops the sign of what was a hair below zero.
  return new Big(value).round(6, Big.roundHalfUp).plus(0).toFixed();
}

export const decimal = field("a decimal from 0 to 1,000,000,000,000, such as 19.99", (text) => {
  if (PLAIN_DECIMAL.test(text)) return rounded(text);
  const number = readNumber(text);
  const value = number && rounded(number);
  return value && +value >= 0 && new Big(value).lte(1e12) ? value : undefined;
});

/** True or absent: a Java boolean that was never set arrives as false. */
export const flag = z
  .union([z.boolean(), z.stringbool({ truthy: ["true"], falsy: ["false"] })], "must be true")
  .transform((value) => value || undefined);

/** A bare date is the start of that day, or with `bareDate: "end"` the first instant after it. */
export function time(zone: string, bareDate?: "start" | "end"): z.ZodType<number> {
  return field(
    "a time from the year 2000 on: ISO 8601, epoch milliseconds (not seconds), or like 2026-01-31 08:00:00",
    (text) => readTime(text, zone, bareDate),
    ["string", "integer"],
  );
}

/** PostgreSQL's text holds no NUL or lone surrogate. Neither is worth losing an event, or the record of one, for. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}

export const note = field("text", storable, ["string"]);
