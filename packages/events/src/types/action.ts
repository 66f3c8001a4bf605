import * as z from "zod";
import { id } from "../fields.js";
import type { OfEarning } from "./common.js";
import type { Definition } from "./definition.js";

export interface Action extends OfEarning {
  type: "ACTION";
  /** One of those that the rules list under `actions`. */
  action: string;
}

export const ACTION: Definition<Action> = {
  schema: ({ ofEarning }) => z.object({ type: z.literal("ACTION"), ...ofEarning, action: id(64) }),
  terms: ({ action }) => ({ action }),
};
