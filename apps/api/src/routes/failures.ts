import { viewFailure } from "@points-ledger/inquiry";
import { groupByError, listFailures, selected, summarize } from "@points-ledger/retry";
import * as z from "zod";
import { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import { errors, next, page, whole } from "../schemas/common.js";
import { errorGroup, failure, filter, rowId, summary } from "../schemas/failures.js";

export const failureRoutes: Routes = async (app, { parts }) => {
  // Adding up millions of failures takes as long as a report does.
  const { db, reportsDb, logLook } = parts;
  const tags = ["failures"];

  app.get(
    "/failures",
    {
      schema: {
        operationId: "listFailures",
        tags,
        summary: "Failed events, newest first",
        querystring: filter.extend(page.shape),
        response: { 200: z.object({ failures: z.array(failure), next }).describe("One page"), ...errors },
      },
    },
    ({ query: { limit, before, ...selection } }) => listFailures(db, selection, { limit, before }),
  );

  app.get(
    "/failures/summary",
    {
      schema: {
        operationId: "summarizeFailures",
        tags,
        summary: "Rows, users and points at stake, in all and by reason",
        querystring: filter,
        response: { 200: summary, ...errors },
      },
    },
    ({ query }) => summarize(reportsDb, selected(query)),
  );

  app.get(
    "/failures/errors",
    {
      schema: {
        operationId: "groupFailures",
        tags,
        summary: "What is at stake, by error",
        querystring: filter,
        response: {
          200: z
            .object({
              groups: z.array(errorGroup),
              more: whole.describe("How many smaller groups there are"),
            })
            .describe("The 50 largest"),
          ...errors,
        },
      },
    },
    ({ query }) => groupByError(reportsDb, selected(query)),
  );

  app.get(
    "/failures/:id",
    {
      schema: {
        operationId: "getFailure",
        tags,
        summary: "One row, in any status",
        params: rowId,
        response: { 200: failure, ...errors },
      },
    },
    async (request) => {
      const { id } = request.params;
      const row = await viewFailure(parts, id);
      if (!row) throw new ApiError("not_found", `there is no row ${id}; sent rows are purged after 7 days`);
      if (row.userId) logLook(request, row.userId);
      return row;
    },
  );
};
