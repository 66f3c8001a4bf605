import type { Account } from "@points-ledger/inquiry";
import { MOVEMENTS, type Movements } from "@points-ledger/reports";
import { z } from "zod";
import { page, text, time, whole } from "./common.js";
import { balance, ENTRY_TYPES, timelineItem } from "./ledger.js";

const totals = Object.fromEntries(MOVEMENTS.map((name) => [name, whole])) as Record<
  keyof Movements,
  typeof whole
>;

export const account = balance
  .extend({
    entries: whole,
    totals: z
      .object(totals)
      .describe(
        "Signed, as in a report, of the entries written on those days. Over all days, they add up to `balance`, `held` and `pending` together",
      ),
    withheld: z
      .array(
        z.object({
          kind: z.enum(["held", "pending"]),
          points: whole,
          until: time,
          reqId: z.string(),
          orderNo: text,
        }),
      )
      .describe("What the held and the pending points belong to, soonest to come back first"),
    underWay: z
      .array(timelineItem)
      .describe("Events that are scheduled, on their way or failed. Oldest first"),
    truncated: z.boolean().describe("`withheld` or `underWay` is cut short"),
  })
  .meta({
    id: "Account",
    description: "A user's points, and how they came about",
  }) satisfies z.ZodType<Account>;

const day = z.iso
  .date({ error: "must be a day such as 2027-01-31", abort: true })
  .refine((value) => value >= "1970", "must be from 1970 on");

export const historyPage = page.extend({
  type: z
    .string()
    .transform((list) => list.toUpperCase().split(","))
    .pipe(z.array(z.enum(ENTRY_TYPES)))
    .optional()
    .describe("Only these types, with commas between them"),
  from: day.optional().describe("The first day, in TIME_ZONE, by when entries were written"),
  to: day.optional().describe("The last day, which is included"),
});
