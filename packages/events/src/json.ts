import { isLosslessNumber, parse } from "lossless-json";
import type { Fault } from "./fault.js";

export const MAX_MESSAGE_BYTES = 64 * 1024;
const MAX_DEPTH = 16;
const TOO_DEEP = `the JSON is nested more than ${MAX_DEPTH} levels deep`;

export class InvalidEventError extends Error {
  override name = "InvalidEventError";

  constructor(
    message: string,
    readonly fault?: Fault,
  ) {
    super(message);
  }
}

export type JsonObject = Record<string, unknown>;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** The JSON object in a message. Its numbers stay as they were written, so a 64-bit id keeps every digit. */
export function readObject(bytes: Uint8Array): JsonObject {
  if (bytes.length > MAX_MESSAGE_BYTES) {
    throw new InvalidEventError(`the message is too large: ${bytes.length} bytes, and the limit is 64 KiB`, {
      kind: "too_large",
    });
  }
  const outer = parseJson(readText(bytes));
  // Java's message converters often serialise text that is already JSON.
  const value = typeof outer === "string" ? parseJson(outer) : outer;
  if (!isNested(value) || Array.isArray(value))
    throw new InvalidEventError("the JSON must be one object", { kind: "not_an_object" });
  if (deeperThan(value, MAX_DEPTH)) throw new InvalidEventError(TOO_DEEP, { kind: "too_deep" });
  return value;
}

function readText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InvalidEventError("the JSON must be UTF-8 text, and these bytes are not", { kind: "not_utf8" });
  }
}

function parseJson(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof RangeError) throw new InvalidEventError(TOO_DEEP, { kind: "too_deep" });
    throw new InvalidEventError(`not valid JSON: ${(error as Error).message}`, { kind: "not_json" });
  }
}

export function isNested(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !isLosslessNumber(value);
}

function deeperThan(value: unknown, levels: number): boolean {
  if (!isNested(value)) return false;
  if (levels === 0) return true;
  for (const name in value) if (deeperThan(value[name], levels - 1)) return true;
  return false;
}
