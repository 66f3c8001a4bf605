import {
  csvOf,
  type Headings,
  REPORT_GROUPS,
  type Report,
  reportOf,
  reportQuery,
  reportWithDays,
} from "@points-ledger/reports";
import { nameOfType, PLAIN_ENGLISH, REPORT_IN_CHINESE as zh } from "@points-ledger/words";
import * as z from "zod";
import type { Routes } from "../parts.js";
import { errors, text, time, whole } from "../schemas/common.js";

const movements = {
  imported: whole.describe("Opening balances from an older system"),
  earned: whole.describe("By the rules and by ADD, pending points too"),
  adjusted: whole.describe("By ADJUST, either way"),
  redeemed: whole.describe("Spent. Negative"),
  returned: whole.describe("Given back by refunds of spends"),
  takenBack: whole.describe("By refunds of earns. Negative"),
  expired: whole.describe("Negative, less what was given back for events that came late"),
};

const row = z
  .object({
    key: text.describe("The day, rule, station, category or type. Null is none"),
    opening: whole.optional().describe("Only by day"),
    ...movements,
    closing: whole.optional().describe("Only by day"),
  })
  .meta({ id: "ReportRow" });

const report = z
  .object({
    from: z.string(),
    to: z.string(),
    by: z.enum(REPORT_GROUPS),
    timeZone: z.string(),
    closed: z.boolean().describe("Every one of its days is closed, so it can no longer change"),
    opening: whole,
    ...movements,
    closing: whole.describe("`opening` plus the other figures. What is owed: balances, held and pending"),
    rows: z.array(row).describe("A key under which nothing moved has no row"),
    days: z.array(row).optional().describe("For `withDays`: the same report by day"),
    asOf: time.optional().describe("For `withDays`: when both were read"),
  })
  .meta({ id: "Report" }) satisfies z.ZodType<Report>;

const IN_CHINESE: Headings = {
  column: (name) => ({ ...zh.groups, ...zh.columns, ...zh.movements })[name],
  row(key, by) {
    if (key === null) return zh.none[by];
    return by === "type" ? nameOfType(key, { ...PLAIN_ENGLISH, language: "zh" }) : key;
  },
  total: zh.total,
};

export const reportRoutes: Routes = async (app, { parts: { reportsDb, clock, settings } }) => {
  app.get(
    "/reports",
    {
      schema: {
        operationId: "getReport",
        tags: ["reports"],
        summary: "What was owed before and after a period, and what changed it",
        querystring: reportQuery.safeExtend({
          format: z
            .enum(["json", "csv"])
            .optional()
            .describe("Without it, CSV for `Accept: text/csv`, or else JSON"),
          language: z.enum(["en", "zh"]).optional().describe("Of the CSV's headings"),
          withDays: z.enum(["true"]).optional().describe("Adds the rows by day, read at the same moment"),
        }),
        response: {
          200: {
            description: "The report",
            content: { "application/json": { schema: report }, "text/csv": { schema: z.string() } },
          },
          ...errors,
        },
      },
    },
    async ({ query: { format, language, withDays, ...query }, headers }, reply) => {
      const found = withDays
        ? {
            asOf: new Date(clock()).toISOString(),
            ...(await reportWithDays(reportsDb, query, settings.TIME_ZONE)),
          }
        : await reportOf(reportsDb, query, settings.TIME_ZONE);
      if (!(format ? format === "csv" : headers.accept?.startsWith("text/csv"))) return found;
      const name = `points-${query.from}-to-${query.to}-by-${query.by}.csv`;
      reply.type("text/csv; charset=utf-8").header("content-disposition", `attachment; filename="${name}"`);
      return csvOf(found, language === "zh" ? IN_CHINESE : undefined);
    },
  );
};
