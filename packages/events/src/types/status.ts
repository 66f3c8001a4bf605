import * as z from "zod";
import { note } from "../fields.js";
import type { OfUser } from "./common.js";
import type { Definition } from "./definition.js";

/** It changes what an account may do. The note says why. */
export interface StatusChange<Type> extends OfUser {
  type: Type;
  note: string;
}

function statusChange<Type extends "FREEZE" | "UNFREEZE" | "CLOSE">(
  type: Type,
): Definition<StatusChange<Type>> {
  return {
    schema: ({ ofUser }) => z.object({ type: z.literal(type), ...ofUser, note }),
    terms: () => ({}),
  };
}

export const FREEZE = statusChange("FREEZE");
export const UNFREEZE = statusChange("UNFREEZE");
export const CLOSE = statusChange("CLOSE");
