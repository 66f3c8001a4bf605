import * as z from "zod";
import { decimal } from "../fields.js";
import { type OfEarning, orderNo } from "./common.js";
import type { Definition } from "./definition.js";

export interface Recharge extends OfEarning {
  type: "RECHARGE";
  orderNo: string;
  amount: string;
}

export const RECHARGE: Definition<Recharge> = {
  schema: ({ ofEarning }) =>
    z.object({ type: z.literal("RECHARGE"), ...ofEarning, orderNo, amount: decimal }),
  terms: ({ orderNo, amount }) => ({ orderNo, amount }),
  businessId: (event) => event.orderNo,
};
