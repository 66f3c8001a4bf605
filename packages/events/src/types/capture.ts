import * as z from "zod";
import { point } from "../fields.js";
import { type OfUser, reqId, stationId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Capture extends OfUser {
  type: "CAPTURE";
  refReqId: string;
  point: number;
  stationId?: string;
}

export const CAPTURE: Definition<Capture> = {
  schema: ({ ofUser }) =>
    z
      .object({
        type: z.literal("CAPTURE"),
        ...ofUser,
        refReqId: reqId,
        point,
        stationId: stationId.optional(),
      })
      .refine((event) => event.refReqId !== event.reqId, "refReqId must differ from the CAPTURE's own reqId"),
  terms: ({ refReqId, point }) => ({ refReqId, point }),
};
