import * as z from "zod";
import { check } from "./check.js";
import { EVENT_TYPES, type EventType, eventSchemas, type PointEvent } from "./event.js";
import { decimal, field, point, tidy } from "./fields.js";
import { InvalidEventError, type JsonObject, readObject } from "./json.js";
import { ids } from "./types/common.js";

/** What differs between deployments in how an event is spelled. */
export interface Dialect {
  /** It has no default: a wrong guess would turn every debit into a credit. */
  TYPE_CODES?: { ADD: number; DEDUCT: number };
  TIME_ZONE: string;
}

/** Whatever can be read of a message, valid or not, so that people can find it and see what is at stake. */
export interface Labels {
  type?: string;
  reqId?: string;
  userId?: string;
  orderNo?: string;
  point?: number;
  amount?: string;
}

export interface Decoder {
  /** Throws an `InvalidEventError` that names the field. */
  decode(bytes: Uint8Array): PointEvent;
  /** The same, for a message that has been parsed already. */
  read(object: JsonObject): PointEvent;
  label(bytes: Uint8Array): Labels;
}

const NO_TYPE_CODES =
  "type is a number, and nothing says what the numbers mean: set TYPE_CODES (in a producer, typeCodes), " +
  "such as ADD:1,DEDUCT:2, and replay or send it again";

export function createDecoder({ TYPE_CODES: codes, TIME_ZONE: zone }: Dialect): Decoder {
  const schemas = eventSchemas(zone);
  const spellings = new Map<unknown, EventType>(EVENT_TYPES.map((name) => [name, name]));
  if (codes) spellings.set(String(codes.ADD), "ADD").set(String(codes.DEDUCT), "DEDUCT");
  const type = field(
    `one of ${EVENT_TYPES.join(", ")}${codes ? `, or ${codes.ADD} for ADD or ${codes.DEDUCT} for DEDUCT` : ""}`,
    (text) => spellings.get(text.toUpperCase().replace(/^(-?\d+)\.0+$/, "$1")),
  );
  const typed = z.object({ type });
  const labelFields = Object.entries({ type, ...ids, point, amount: decimal });

  function typeOf(fields: JsonObject): EventType {
    if (!codes && /^-?\d/.test(String(fields.type)))
      throw new InvalidEventError(NO_TYPE_CODES, { kind: "no_type_codes" });
    return check(typed, fields).type;
  }

  function read(object: JsonObject): PointEvent {
    const fields = tidy(object);
    const name = spellings.get(fields.type) ?? typeOf(fields);
    fields.type = name;
    return check<PointEvent>(schemas[name], fields);
  }

  return {
    read,
    decode: (bytes) => read(readObject(bytes)),
    label(bytes) {
      const fields = readableFields(bytes);
      const labels: Record<string, unknown> = {};
      for (const [name, schema] of labelFields)
        if (name in fields) labels[name] = schema.safeParse(fields[name]).data;
      return labels;
    },
  };
}

/** None, if the message is no JSON object. */
export function readableFields(bytes: Uint8Array): JsonObject {
  try {
    return tidy(readObject(bytes));
  } catch (error) {
    if (error instanceof InvalidEventError) return {};
    throw error;
  }
}
