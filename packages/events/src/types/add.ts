import * as z from "zod";
import { type Captions, captions } from "../captions.js";
import { point } from "../fields.js";
import type { OfUser } from "./common.js";
import type { Definition } from "./definition.js";

export interface Add extends OfUser, Captions {
  type: "ADD";
  point: number;
  expiresAt?: number;
}

export const ADD: Definition<Add> = {
  schema: ({ ofUser, deadline }) =>
    z.object({ type: z.literal("ADD"), ...ofUser, point, expiresAt: deadline.optional(), ...captions }),
  terms: ({ point }) => ({ point }),
};
