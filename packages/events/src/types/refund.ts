import * as z from "zod";
import { decimal, field, flag, point } from "../fields.js";
import type { RefundableType } from "../input.js";
import { type OfUser, reqId } from "./common.js";
import type { Definition } from "./definition.js";

const REFUNDABLE_TYPES: RefundableType[] = [
  "ADD",
  "DEDUCT",
  "CAPTURE",
  "RECHARGE",
  "CHARGING",
  "INVITE",
  "VERIFY",
  "ACTION",
];

const refType = field(
  `one of ${REFUNDABLE_TYPES.join(", ")}`,
  (text) => REFUNDABLE_TYPES.find((type) => type === text.toUpperCase()),
  ["string"],
);

/** Has `refReqId` or `orderNo`, and exactly one of `amount`, `point` and `all`. */
export interface Refund extends OfUser {
  type: "REFUND";
  refReqId?: string;
  /** With `orderNo`: the type of what it undoes. */
  refType?: RefundableType;
  amount?: string;
  point?: number;
  all?: true;
  /** It undoes only spends, whatever it names. The API adds this to a refund from a `spend` token. */
  spendsOnly?: true;
  /** The same for events that the rules decide, and an `earn` token. With both, it undoes either kind. */
  earnsOnly?: true;
}

export const REFUND: Definition<Refund> = {
  schema: ({ ofUser }) =>
    z
      .object({
        type: z.literal("REFUND"),
        ...ofUser,
        refReqId: reqId.optional(),
        refType: refType.optional(),
        amount: decimal.optional(),
        point: point.optional(),
        all: flag.optional(),
        spendsOnly: flag.optional(),
        earnsOnly: flag.optional(),
      })
      .refine((event) => event.refReqId ?? event.orderNo, "a REFUND needs refReqId or orderNo")
      .refine((event) => event.refReqId !== event.reqId, "refReqId must differ from the REFUND's own reqId")
      .refine(
        (event) => [event.amount, event.point, event.all].filter((part) => part !== undefined).length === 1,
        "a REFUND needs exactly one of amount, point and all: true",
      )
      .refine(
        (event) => event.point === undefined || event.refReqId !== undefined || event.refType !== undefined,
        "a REFUND of points by orderNo needs refType, such as DEDUCT or CHARGING, to say which way they go",
      ),
  terms: ({ refReqId, orderNo, refType, amount, point, all, spendsOnly, earnsOnly }) => ({
    ...(refReqId === undefined ? { orderNo, refType } : { refReqId }),
    amount,
    point,
    all,
    // Only for a whole order does it change what is undone.
    spendsOnly: refReqId === undefined && refType === undefined ? spendsOnly : undefined,
    earnsOnly: refReqId === undefined && refType === undefined && all ? earnsOnly : undefined,
  }),
};
