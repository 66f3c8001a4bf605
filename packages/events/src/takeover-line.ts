// The lines of `points import`.
import * as z from "zod";
import type { StatementTitle } from "./captions.js";
import { check } from "./check.js";
import { createDecoder, type Dialect } from "./decode.js";
import { EARNING_TYPES, type Earning, type EventOf, eventSchemas } from "./event.js";
import { fieldsOf } from "./field-names.js";
import { field, MAX_POINTS, point, tidy, time, wholeNumber } from "./fields.js";
import { InvalidEventError, type JsonObject } from "./json.js";
import { businessKeyOf } from "./meaning.js";
import { ids, type OfUser } from "./types/common.js";

export type TakeoverLine =
  | { kind: "balance"; userId: string; balance: number; expiresAt?: number }
  /** An earn that the older system has paid. Without `hasReqId`, its reqId is one that was made up for it. */
  | { kind: "paid"; event: Earning; point: number; hasReqId: boolean }
  /** A line of the older system's history. `point` is signed. */
  | ({
      kind: "history";
      userId: string;
      point: number;
      occurredAt: number;
      statementTitle?: StatementTitle;
    } & Pick<Partial<OfUser>, "reqId" | "orderNo" | "note">)
  /** A reqId that the older system has applied. */
  | { kind: "reqId"; reqId: string };

export interface TakeoverDecoder {
  fields: Set<string>;
  /** Throws an `InvalidEventError` that names the field. */
  read(object: JsonObject): TakeoverLine;
}

const KINDS =
  "a line needs userId and balance, or type, userId and point for a paid order or a line of history, or only reqId";
/** Stands in for a field that an event needs, and that the older system may not have kept. */
const UNSTATED = "?";
/** Any number, so that the decoder can say what is wrong with one that is no code. */
const HISTORY_TYPE = /^(ADD$|DEDUCT$|-?\d)/i;
const OF_HISTORY = new Set([
  "type",
  "userId",
  "point",
  "occurredAt",
  "reqId",
  "orderNo",
  "note",
  "statementTitle",
]);

export function createTakeoverDecoder(dialect: Dialect): TakeoverDecoder {
  const decoder = createDecoder(dialect);
  const schemas = eventSchemas(dialect.TIME_ZONE);
  const balance = z.object({
    userId: ids.userId,
    balance: wholeNumber(-1e15, 1e15),
    expiresAt: time(dialect.TIME_ZONE, "end").optional(),
  });
  const applied = z.object({ reqId: ids.reqId });
  const paid = z.object({
    type: field(
      `one of ${EARNING_TYPES.join(", ")} for a paid order, or ADD or DEDUCT for a line of history`,
      (text) => EARNING_TYPES.find((type) => type === text.toUpperCase()),
    ),
    point,
  });
  const signed = z.object({ point: wholeNumber(-MAX_POINTS, MAX_POINTS) });
  const [ofBalance, ofReqId] = [fieldsOf([balance]), fieldsOf([applied])];
  const ofPaid = new Map(EARNING_TYPES.map((type) => [type, fieldsOf([schemas[type], paid])]));
  // No rule is applied to it, now or later.
  for (const fields of ofPaid.values()) for (const name of ["deliverAt", "attributes"]) fields.delete(name);

  function readBalance(fields: JsonObject): TakeoverLine {
    allowOnly(ofBalance, fields, "a balance");
    const { userId, balance: points, expiresAt } = check(balance, fields);
    if (expiresAt !== undefined && (points < 0 || points > MAX_POINTS))
      throw new InvalidEventError(
        `a balance with expiresAt must be from 0 to ${MAX_POINTS.toLocaleString("en")}`,
      );
    return { kind: "balance", userId, balance: points, expiresAt };
  }

  function readPaid(fields: JsonObject): TakeoverLine {
    const { type, point } = check(paid, fields);
    allowOnly(ofPaid.get(type) as Set<string>, fields, `a paid ${type}`);
    const [hasReqId, hasPayMethod] = ["reqId" in fields, "payMethod" in fields];
    fields.reqId ??= UNSTATED;
    fields.payMethod ??= UNSTATED;
    const event = decoder.read(fields) as Earning;
    if (!hasPayMethod && "payMethod" in event) Object.assign(event, { payMethod: undefined });
    if (!hasReqId) {
      const businessKey = businessKeyOf(event);
      if (businessKey === undefined) throw new InvalidEventError(`reqId is required for a paid ${type}`);
      // The user comes first, so that an import, which goes user by user, fills the index in order.
      event.reqId = `PAID:${event.userId}:${businessKey}`;
    }
    return { kind: "paid", event, point, hasReqId };
  }

  /** Some systems keep what a DEDUCT took as a negative number, and some as a positive one. */
  function readHistory(fields: JsonObject): TakeoverLine {
    allowOnly(OF_HISTORY, fields, "a line of history");
    const hasReqId = "reqId" in fields;
    const stated = check(signed, fields).point;
    fields.point = Math.abs(stated);
    fields.reqId ??= UNSTATED;
    const event = decoder.read(fields) as EventOf<"ADD" | "DEDUCT">;
    const { userId, occurredAt, orderNo, note, statementTitle } = event;
    if (occurredAt === undefined) throw new InvalidEventError("occurredAt is required for a line of history");
    const point = event.type === "ADD" ? stated : 0 - event.point;
    const reqId = hasReqId ? event.reqId : undefined;
    return { kind: "history", userId, point, occurredAt, reqId, orderNo, note, statementTitle };
  }

  return {
    fields: new Set([...ofBalance, ...OF_HISTORY, ...[...ofPaid.values()].flatMap((fields) => [...fields])]),
    read(object) {
      const fields = tidy(object);
      if ("balance" in fields) return readBalance(fields);
      if ("type" in fields)
        return HISTORY_TYPE.test(String(fields.type)) ? readHistory(fields) : readPaid(fields);
      if (!("reqId" in fields)) throw new InvalidEventError(KINDS);
      allowOnly(ofReqId, fields, "an applied reqId");
      return { kind: "reqId", reqId: check(applied, fields).reqId };
    },
  };
}

/** Whoever wrote a field expects it to count, so none is passed over in silence. */
function allowOnly(allowed: Set<string>, fields: JsonObject, kind: string): void {
  for (const name in fields)
    if (!allowed.has(name))
      throw new InvalidEventError(
        `${name} has no meaning for ${kind}: leave it empty, or add --ignore ${name}`,
      );
}
