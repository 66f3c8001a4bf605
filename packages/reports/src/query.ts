import { z } from "zod";
import { REPORT_GROUPS } from "./figures.js";

const day = z.iso
  .date({ error: "must be a day such as 2027-01-31", abort: true })
  .refine((value) => value >= "1970", "must be from 1970 on");

/** Whole days. */
export const dayRange = z
  .object({
    from: day.describe("The first day, in TIME_ZONE"),
    to: day.describe("The last day, which is included"),
  })
  .refine(({ from, to }) => from <= to, { path: ["to"], error: "must not be before from" });

export const reportQuery = dayRange.safeExtend({
  by: z.enum(REPORT_GROUPS, `must be one of ${REPORT_GROUPS.join(", ")}`).default("day"),
});

export type ReportQuery = z.output<typeof reportQuery>;
