import { isActor } from "@points-ledger/events";
import { staffDays, staffEntries } from "@points-ledger/inquiry";
import { dayRange } from "@points-ledger/reports";
import * as z from "zod";
import type { Routes } from "../parts.js";
import { errors, next, page, text, whole } from "../schemas/common.js";
import { timelineItem } from "../schemas/ledger.js";

const MOST_DAYS = 366;
const DAY_MS = 86_400_000;

const querystring = dayRange
  .safeExtend({
    ...page.shape,
    actor: z
      .string()
      .refine((name) => name === "" || isActor(name), "is no actor's name")
      .transform((name) => name || null)
      .optional()
      .describe("Only this actor's. Empty for the entries that name nobody"),
  })
  // The day after the last is worked out too.
  .refine(({ to }) => !(to >= "9999"), { path: ["to"], error: "must be before the year 9999" })
  .refine(
    ({ from, to }) => !(Date.parse(to) - Date.parse(from) >= MOST_DAYS * DAY_MS),
    `ask for at most ${MOST_DAYS} days`,
  );

const figures = z
  .object({
    adjustments: whole,
    given: whole.describe("Points that adjustments gave"),
    taken: whole.describe("Points that adjustments took, as a positive number"),
    freezes: whole,
    unfreezes: whole,
    closings: whole,
  })
  .meta({ id: "StaffFigures" });

export const staffRoutes: Routes = async (app, { parts: { reportsDb, settings, logLook } }) => {
  const tags = ["staff"];

  app.get(
    "/staff/days",
    {
      schema: {
        operationId: "listStaffDays",
        tags,
        summary: "Adjustments, freezes and closings by person and day, the latest day first",
        querystring,
        response: {
          200: z
            .object({
              totals: figures,
              days: z.array(figures.extend({ day: z.string(), actor: text })),
              next,
            })
            .describe("One page, and the totals of all pages"),
          ...errors,
        },
      },
    },
    ({ query }) => staffDays(reportsDb, query, settings.TIME_ZONE),
  );

  app.get(
    "/staff/entries",
    {
      schema: {
        operationId: "listStaffEntries",
        tags,
        summary: "Each adjustment, freeze and closing, newest first",
        querystring,
        response: {
          200: z.object({ timeline: z.array(timelineItem), next }).describe("One page"),
          ...errors,
        },
      },
    },
    async (request) => {
      const found = await staffEntries(reportsDb, request.query, settings.TIME_ZONE);
      for (const { userId } of found.timeline) if (userId) logLook(request, userId);
      return found;
    },
  );
};
