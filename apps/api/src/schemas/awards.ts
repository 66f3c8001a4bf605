import type { Award } from "@points-ledger/rules";
import * as z from "zod";
import { time, whole } from "./common.js";

export const award = z.object({
  rule: z.string(),
  points: whole,
  beforeCap: whole.optional().describe("What it would have been, if a limit cuts it short"),
  limit: z.string().optional().describe("The key of the rule that cuts it short"),
  usableAt: time.optional().describe("Its points would be pending until then"),
  expiresAt: time.optional(),
});

const iso = (epochMs?: number): string | undefined =>
  epochMs === undefined ? undefined : new Date(epochMs).toISOString();

export function viewAward(found: Award): z.infer<typeof award> {
  return { ...found, usableAt: iso(found.usableAt), expiresAt: iso(found.expiresAt) };
}
