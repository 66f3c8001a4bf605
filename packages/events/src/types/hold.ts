import * as z from "zod";
import { type Captions, captions } from "../captions.js";
import { flag, point } from "../fields.js";
import { type OfUser, stationId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Hold extends OfUser, Captions {
  type: "HOLD";
  point: number;
  /** As many as there are, if that is fewer. */
  upTo?: true;
  releaseAt?: number;
  stationId?: string;
}

export const HOLD: Definition<Hold> = {
  schema: ({ ofUser, deadline }) =>
    z.object({
      type: z.literal("HOLD"),
      ...ofUser,
      point,
      upTo: flag.optional(),
      releaseAt: deadline.optional(),
      stationId: stationId.optional(),
      ...captions,
    }),
  terms: ({ point, upTo }) => ({ point, upTo }),
};
