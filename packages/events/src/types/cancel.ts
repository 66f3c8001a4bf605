import * as z from "zod";
import { reqId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Cancel {
  type: "CANCEL";
  reqId: string;
  refReqId: string;
}

export const CANCEL: Definition<Cancel> = {
  schema: () =>
    z
      .object({ type: z.literal("CANCEL"), reqId, refReqId: reqId })
      .refine((event) => event.refReqId !== event.reqId, "refReqId must differ from the CANCEL's own reqId"),
  terms: ({ refReqId }) => ({ refReqId }),
};
