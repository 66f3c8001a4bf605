import ms, { type StringValue } from "ms";
import * as z from "zod";
import { urlPerHost, wantedSession } from "./database-url.js";

// No message here repeats the value: it may hold a password.

export const text = z.string({ error: "is required" });

/** AMQP carries names in at most 255 bytes. */
export const amqpName = text.refine((name) => Buffer.byteLength(name) <= 255, "must be at most 255 bytes");

export function oneOf<const T extends readonly string[]>(values: T): z.ZodType<T[number], string> {
  return text.pipe(z.enum(values, `must be one of ${values.join(", ")}`));
}

function isUrl(value: string, schemes: string[]): boolean {
  return URL.canParse(value) && schemes.some((scheme) => value.startsWith(`${scheme}://`));
}

function notUrl(schemes: string[]): string {
  return `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")} (percent-encode any / ? # in a password)`;
}

export function url(...schemes: string[]): z.ZodType<string, string> {
  return text.refine((value) => isUrl(value, schemes), notUrl(schemes));
}

const POSTGRES_SCHEMES = ["postgres", "postgresql"];

/** It may list several hosts. */
export const postgresUrl: z.ZodType<string, string> = text
  .refine(
    (value) => !/,\s*postgres(ql)?:\/\//.test(value),
    "must be one URL: list several hosts as postgres://user:password@a:5432,b:5432/database",
  )
  .refine((value) => urlPerHost(value).every((one) => isUrl(one, POSTGRES_SCHEMES)), notUrl(POSTGRES_SCHEMES))
  .refine(
    (value) =>
      urlPerHost(value).length === 1 || ["any", "read-write", "primary"].includes(wantedSession(value)),
    "must have read-write, primary or any as its target_session_attrs: of several hosts, the writable one is used",
  );

export function list<T>(item: z.ZodType<T, string>, separator: RegExp = /,/): z.ZodType<T[], string> {
  return text
    .transform((value) => value.split(separator).flatMap((part) => part.trim() || []))
    .pipe(z.array(item).min(1, "is required"));
}

/** Only a comma before a scheme parts URLs, because a password may hold one. */
export const BETWEEN_URLS = /,(?=\s*(?:\w+:\/\/|$))/;

export function urls(...schemes: string[]): z.ZodType<string[], string> {
  return list(url(...schemes), BETWEEN_URLS);
}

export function wholeNumber(min: number, max: number): z.ZodType<number, string> {
  return text
    .refine(
      (value) => /^\d+$/.test(value) && +value >= min && +value <= max,
      `must be a whole number from ${min} to ${max}`,
    )
    .transform(Number);
}

export function duration(longest: StringValue): z.ZodType<number, string> {
  const message = `must be a duration with a unit, such as 500ms, 5s, 15m, 3h or 7d, from 1ms to ${longest}`;
  return text
    .regex(/^[\d.]+ ?[a-z]+$/, message)
    .transform((value) => Math.round(ms(value as StringValue)))
    .pipe(z.number(message).min(1, message).max(ms(longest), message));
}

export const listenAddress: z.ZodType<{ host: string; port: number }, string> = text
  .transform((value) => /^\[?(.+?)\]?:(\d+)$/.exec(value))
  .refine((parts) => parts && Number(parts[2]) <= 65_535, "must be HOST:PORT, such as 127.0.0.1:8080")
  .transform((parts) => ({ host: String(parts?.[1]), port: Number(parts?.[2]) }));

export const mailAddress = text.regex(/^[^\p{Cc}@]+@[^\p{Cc}@]+$/u, "must hold e-mail addresses");
