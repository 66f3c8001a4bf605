import { hash } from "node:crypto";
import {
  businessKeyOf,
  createDecoder,
  type Dialect,
  eventSchemas,
  fieldsOf,
  InvalidEventError,
  type JsonObject,
  type PointEvent,
} from "@points-ledger/events";
import type { LineKind } from "./read-file.js";

export interface EventLine {
  line: number;
  event: PointEvent;
  /** What to send. */
  fields: JsonObject;
  /** False if its reqId was made from its business key. */
  hasOwnReqId: boolean;
}

/** `Repeats` may keep each in memory: about 100 bytes, and twice that with a business key. */
const MOST_EVENTS = 5_000_000;
const NO_REQ_ID =
  "reqId is required, and is what makes a file safe to send twice: add a column, " +
  "or make one from others, as in --set 'reqId=spring-gift-{userId}'";
const LONGEST_REQ_ID = 200;
const UNNAMED = "reconcile:";

/** Lines that are events. With `reqIds: "optional"`, one that has a business key is named after it. */
export function eventLines(dialect: Dialect, reqIds: "required" | "optional"): LineKind<EventLine> {
  const decoder = createDecoder(dialect);
  let count = 0;

  function read(fields: JsonObject, line: number): EventLine {
    if (++count > MOST_EVENTS)
      throw new Error(`the file has more than ${MOST_EVENTS.toLocaleString("en")} events: split it`);
    const isUnnamed = String(fields.reqId ?? "").trim() === "";
    if (isUnnamed && reqIds === "required") throw new InvalidEventError(NO_REQ_ID);
    if (isUnnamed) fields.reqId = UNNAMED;
    const event = decoder.read(fields);
    if (isUnnamed) fields.reqId = event.reqId = reqIdFor(event);
    return { line, event, fields, hasOwnReqId: !isUnnamed };
  }

  return { fields: fieldsOf(Object.values(eventSchemas(dialect.TIME_ZONE))), refusesOtherKeys: false, read };
}

/** The same on every run, so that sending twice is safe. */
function reqIdFor(event: PointEvent): string {
  const key = businessKeyOf(event);
  if (key === undefined) throw new InvalidEventError(NO_REQ_ID);
  return UNNAMED + (UNNAMED.length + key.length > LONGEST_REQ_ID ? hash("sha256", key) : key);
}
