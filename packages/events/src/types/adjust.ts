import * as z from "zod";
import { type Captions, captions } from "../captions.js";
import { MAX_POINTS, note, wholeNumber } from "../fields.js";
import type { OfUser } from "./common.js";
import type { Definition } from "./definition.js";

export interface Adjust extends OfUser, Captions {
  type: "ADJUST";
  /** Signed. */
  point: number;
  note: string;
}

const point = wholeNumber(-MAX_POINTS, MAX_POINTS);

export const ADJUST: Definition<Adjust> = {
  schema: ({ ofUser }) => z.object({ type: z.literal("ADJUST"), ...ofUser, point, note, ...captions }),
  terms: ({ point }) => ({ point }),
};
