import * as z from "zod";
import { type Captions, captions } from "../captions.js";
import { point } from "../fields.js";
import { type OfUser, stationId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Deduct extends OfUser, Captions {
  type: "DEDUCT";
  point: number;
  stationId?: string;
}

export const DEDUCT: Definition<Deduct> = {
  schema: ({ ofUser }) =>
    z.object({ type: z.literal("DEDUCT"), ...ofUser, point, stationId: stationId.optional(), ...captions }),
  terms: ({ point }) => ({ point }),
};
