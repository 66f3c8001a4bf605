import type * as z from "zod";
import { type Attributes, attributes } from "../attributes.js";
import { id, note, time } from "../fields.js";

/** What every event about one user has. Times are epoch milliseconds. */
export interface OfUser {
  reqId: string;
  userId: string;
  occurredAt?: number;
  deliverAt?: number;
  orderNo?: string;
  note?: string;
}

/** What every event that earns by the rules has. */
export interface OfEarning extends OfUser {
  attributes?: Attributes;
}

export const reqId = id(200);
export const userId = id(64);
export const orderNo = id(200);
export const stationId = id(64);

/** The ids by which people look for a message. */
export const ids = { reqId, userId, orderNo };

/** The parts of a schema that depend on `TIME_ZONE`. */
export interface Common {
  time: z.ZodType<number>;
  /** A time at which something ends. A bare date is its last day. */
  deadline: z.ZodType<number>;
  ofUser: {
    [Name in keyof OfUser]-?: undefined extends OfUser[Name]
      ? z.ZodOptional<z.ZodType<NonNullable<OfUser[Name]>>>
      : z.ZodType<OfUser[Name]>;
  };
  ofEarning: Common["ofUser"] & { attributes: z.ZodOptional<z.ZodType<Attributes>> };
}

export function commonIn(zone: string): Common {
  const when = time(zone);
  const ofUser = {
    reqId,
    userId,
    occurredAt: when.optional(),
    deliverAt: when.optional(),
    orderNo: orderNo.optional(),
    note: note.optional(),
  };
  return {
    time: when,
    deadline: time(zone, "end"),
    ofUser,
    ofEarning: { ...ofUser, attributes: attributes.optional() },
  };
}
