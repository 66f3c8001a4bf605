import * as z from "zod";
import { type OfEarning, userId } from "./common.js";
import type { Definition } from "./definition.js";

export interface Invite extends OfEarning {
  type: "INVITE";
  inviteeId: string;
}

export const INVITE: Definition<Invite> = {
  schema: ({ ofEarning }) =>
    z
      .object({ type: z.literal("INVITE"), ...ofEarning, inviteeId: userId })
      .refine((event) => event.inviteeId !== event.userId, "inviteeId must be another user than userId"),
  terms: ({ inviteeId }) => ({ inviteeId }),
  businessId: (event) => event.inviteeId,
};
