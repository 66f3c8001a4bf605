import { createHash } from "node:crypto";
import Big from "big.js";
import { isLosslessNumber, parse, stringify } from "lossless-json";
import * as z from "zod";
import { id } from "../fields.js";
import { isNested } from "../json.js";
import type { Definition } from "./definition.js";

export interface Timer {
  type: "TIMER";
  reqId: string;
  topic: string;
  deliverAt: number;
  /** JSON text. */
  payload?: string;
}

/** A timer's reqId and topic become its message id and routing key. */
const amqpText = id(200).refine(
  (text) => Buffer.byteLength(text) <= 255,
  "must be at most 255 bytes in a TIMER",
);

export const TIMER: Definition<Timer> = {
  schema: ({ time }) =>
    z.object({
      type: z.literal("TIMER"),
      reqId: amqpText,
      topic: amqpText,
      deliverAt: time,
      payload: z
        .unknown()
        .transform((value) => stringify(value))
        .optional(),
    }),
  terms: ({ topic, payload }) => ({ topic, payloadHash: payload && hashOf(payload) }),
};

function hashOf(json: string): string {
  return createHash("sha256")
    .update(canonical(parse(json)))
    .digest("base64url");
}

/** One spelling for each JSON value: keys in order, and `1.0` as `1`. */
function canonical(value: unknown): string {
  if (isLosslessNumber(value)) return new Big(value.value).toExponential();
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isNested(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}
