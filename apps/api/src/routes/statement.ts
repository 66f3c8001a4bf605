import { STATEMENT_CURSOR, statementOf } from "@points-ledger/inquiry";
import type { Language } from "@points-ledger/words";
import type { FastifyRequest } from "fastify";
import Negotiator from "negotiator";
import * as z from "zod";
import type { Routes } from "../parts.js";
import { errors, key, page, text, time, whole } from "../schemas/common.js";
import { entry } from "../schemas/ledger.js";

const query = z.object({
  month: z
    .string()
    .regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "must be a month, such as 2027-03")
    .optional()
    .describe("In TIME_ZONE. This month if it is left out"),
  direction: z.enum(["earned", "spent"]).optional().describe("Only the lines above 0, or those below"),
  limit: page.shape.limit,
  before: z
    .string()
    .regex(STATEMENT_CURSOR, "must be the next of the page before")
    .optional()
    .describe("The `next` of the page before"),
});

const line = z
  .object({
    title: z.string().describe("In English or Chinese, by Accept-Language"),
    point: whole,
    time,
    type: entry.shape.type,
    orderNo: text,
    amount: text.describe("In a refund, the amount refunded"),
    kwh: text,
    payMethod: text,
    stationId: text,
    awards: z
      .array(
        z.object({
          title: z.string(),
          point: whole,
          usableAt: time.nullable().describe("Null unless the points are still pending"),
          expiresAt: time.nullable(),
        }),
      )
      .describe("What each rule gave"),
  })
  .meta({ id: "StatementLine" });

const statement = z
  .object({
    earned: whole.describe("The sum of the whole month's lines above 0"),
    spent: whole.describe("The sum of those below 0, without its sign"),
    lines: z.array(line).describe("The latest first"),
    next: text.describe("Pass it as `before` for the next page. Null on the last"),
  })
  .meta({ id: "Statement", description: "One page of a month" });

export const statementRoutes: Routes = async (app, { parts: { db, clock, settings } }) => {
  app.get(
    "/users/:id/statement",
    {
      schema: {
        operationId: "getStatement",
        tags: ["users"],
        summary: "A month of a user's points, as the user reads them",
        params: z.object({ id: key }),
        querystring: query,
        response: { 200: statement, ...errors },
      },
    },
    (request, reply) => {
      const language = languageOf(request);
      reply.headers({ "content-language": language, vary: "Accept-Language" });
      return statementOf(db, request.params.id, { ...request.query, language }, clock(), settings.TIME_ZONE);
    },
  );
};

/** The first that the reader wants of our two, in any regional form. */
function languageOf(request: FastifyRequest): Language {
  const wanted = new Negotiator(request).languages().map((tag) => tag.toLowerCase().split("-")[0]);
  return wanted.find((language) => language === "en" || language === "zh") ?? "en";
}
