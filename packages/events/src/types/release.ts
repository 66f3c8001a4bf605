import * as z from "zod";
import { type OfUser, reqId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Release extends OfUser {
  type: "RELEASE";
  refReqId: string;
}

export const RELEASE: Definition<Release> = {
  schema: ({ ofUser }) =>
    z
      .object({ type: z.literal("RELEASE"), ...ofUser, refReqId: reqId })
      .refine((event) => event.refReqId !== event.reqId, "refReqId must differ from the RELEASE's own reqId"),
  terms: ({ refReqId }) => ({ refReqId }),
};
