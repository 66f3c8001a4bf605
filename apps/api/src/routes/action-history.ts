import { resultOf, rowsOfAction } from "@points-ledger/inquiry";
import { type ActionRecord, findAction, listActions } from "@points-ledger/retry";
import * as z from "zod";
import { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import { actionName, actionRecord, actionResult, actionRow } from "../schemas/actions.js";
import { errors, next, page, positive } from "../schemas/common.js";

export const actionHistoryRoutes: Routes = async (app, { parts }) => {
  const tags = ["failures"];

  async function named(name: string): Promise<ActionRecord> {
    const action = await findAction(parts.db, /^\d+$/.test(name) ? Number(name) : new Date(name));
    if (!action) throw new ApiError("not_found", "no action has this id or time");
    return action;
  }

  app.get(
    "/failures/actions",
    {
      schema: {
        operationId: "listActions",
        tags,
        summary: "What people have done to failures, newest first",
        querystring: page.extend({ rowId: positive.optional().describe("Only actions on this row") }),
        response: { 200: z.object({ actions: z.array(actionRecord), next }).describe("One page"), ...errors },
      },
    },
    ({ query }) => listActions(parts.db, query),
  );

  app.get(
    "/failures/actions/:action",
    {
      schema: {
        operationId: "getEnding",
        tags,
        summary: "One action, and how it ended",
        params: actionName,
        response: { 200: actionResult, ...errors },
      },
    },
    async ({ params }) => resultOf(parts, await named(params.action)),
  );

  app.get(
    "/failures/actions/:action/rows",
    {
      schema: {
        operationId: "listActionRows",
        tags,
        summary: "Exactly which rows an action was for, and what came of each",
        params: actionName,
        querystring: page.extend({ outcome: z.enum(["failedAgain", "leftAlone"]).optional() }),
        response: { 200: z.object({ rows: z.array(actionRow), next }).describe("One page"), ...errors },
      },
    },
    async ({ params, query }) => rowsOfAction(parts, (await named(params.action)).id, query),
  );
};
