import * as z from "zod";
import { decimal, id } from "../fields.js";
import { type OfEarning, orderNo, stationId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Charging extends OfEarning {
  type: "CHARGING";
  orderNo: string;
  amount: string;
  payMethod: string;
  kwh?: string;
  stationId?: string;
}

export const CHARGING: Definition<Charging> = {
  schema: ({ ofEarning }) =>
    z.object({
      type: z.literal("CHARGING"),
      ...ofEarning,
      orderNo,
      amount: decimal,
      payMethod: id(64).transform((name) => name.toUpperCase()),
      kwh: decimal.optional(),
      stationId: stationId.optional(),
    }),
  terms: ({ orderNo, amount, payMethod, kwh, stationId }) => ({ orderNo, amount, payMethod, kwh, stationId }),
  businessId: (event) => event.orderNo,
};
