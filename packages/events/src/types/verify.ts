import * as z from "zod";
import type { OfEarning } from "./common.js";
import type { Definition } from "./definition.js";

export interface Verify extends OfEarning {
  type: "VERIFY";
}

export const VERIFY: Definition<Verify> = {
  schema: ({ ofEarning }) => z.object({ type: z.literal("VERIFY"), ...ofEarning }),
  terms: () => ({}),
  businessId: (event) => event.userId,
};
