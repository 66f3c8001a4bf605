import type { Account } from "@points-ledger/inquiry";
import { entryTypes, MOVEMENTS, type Movements, someDays } from "@points-ledger/reports";
import * as z from "zod";
import { page, text, time, whole } from "./common.js";
import { balance, timelineItem } from "./ledger.js";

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

export const historyPage = page.extend({
  type: entryTypes.optional().describe("Only these types, with commas between them"),
  from: someDays.shape.from.describe("The first day, in TIME_ZONE, by when entries were written"),
  to: someDays.shape.to,
});
