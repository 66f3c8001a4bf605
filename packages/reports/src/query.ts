import type { EntryType } from "@points-ledger/ledger";
import * as z from "zod";
import { ENTRY_TYPES, REPORT_GROUPS } from "./figures.js";

const day = z.iso
  .date({ error: "must be a day such as 2027-01-31", abort: true })
  .refine((value) => value >= "1970", "must be from 1970 on");

const days = z.object({
  from: day.describe("The first day, in TIME_ZONE"),
  to: day.describe("The last day, which is included"),
});
const isInOrder = ({ from, to }: { from?: string; to?: string }): boolean => !from || !to || from <= to;
const OUT_OF_ORDER = { path: ["to"], error: "must not be before from" };

/** Whole days. */
export const dayRange = days.refine(isInOrder, OUT_OF_ORDER);

/** The same, but either end may be left open. */
export const someDays = days.partial().refine(isInOrder, OUT_OF_ORDER);

export const entryTypes = z
  .string()
  .transform((list) => list.toUpperCase().split(/ *, */) as EntryType[])
  .refine(
    (types) => types.every((type) => ENTRY_TYPES.includes(type)),
    `must be among ${ENTRY_TYPES.join(", ")}`,
  );

export const reportQuery = dayRange.safeExtend({
  by: z.enum(REPORT_GROUPS, `must be one of ${REPORT_GROUPS.join(", ")}`).default("day"),
});

export type ReportQuery = z.output<typeof reportQuery>;
