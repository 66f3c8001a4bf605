import {
  expiriesOf,
  type HistoryPage,
  historyOf,
  periodOf,
  timelineOfUser,
  trace,
  viewAccount,
} from "@points-ledger/inquiry";
import { balancesOf } from "@points-ledger/ledger";
import { someDays } from "@points-ledger/reports";
import { gathered } from "@points-ledger/runtime";
import * as z from "zod";
import type { Routes } from "../parts.js";
import { account, historyPage } from "../schemas/account.js";
import { errors, key, next, page, time } from "../schemas/common.js";
import { balance, entry, timeline, timelineItem } from "../schemas/ledger.js";

/** More than one, so that a slow account does not hold up every reader. More would only make each read smaller. */
const BALANCE_READS_AT_ONCE = 3;

export const userRoutes: Routes = async (app, { parts: { db, clock, settings, logLook } }) => {
  const tags = ["users"];
  const user = z.object({ id: key });
  const balanceOf = gathered(BALANCE_READS_AT_ONCE, (userIds: string[]) => balancesOf(db, userIds, clock()));
  const pageOf = ({ type, limit, before, ...days }: z.output<typeof historyPage>): HistoryPage => ({
    limit,
    before,
    types: type,
    ...periodOf(days, settings.TIME_ZONE),
  });

  app.get(
    "/users/:id",
    {
      schema: {
        operationId: "getBalance",
        tags,
        summary: "A user's points, and what expires next",
        params: user,
        response: { 200: balance, ...errors },
      },
    },
    ({ params }) => balanceOf(params.id),
  );

  app.get(
    "/users/:id/entries",
    {
      schema: {
        operationId: "listEntries",
        tags,
        summary: "A user's entries, newest first",
        params: user,
        querystring: historyPage,
        response: {
          200: z.object({ userId: z.string(), entries: z.array(entry), next }).describe("One page"),
          ...errors,
        },
      },
    },
    ({ params, query }) => historyOf(db, params.id, pageOf(query)),
  );

  app.get(
    "/users/:id/account",
    {
      schema: {
        operationId: "getAccount",
        tags,
        summary:
          "A user's points, totals for some days or for all, holds, and events that are not applied yet",
        params: user,
        querystring: someDays,
        response: { 200: account, ...errors },
      },
    },
    ({ params, query }) => viewAccount(db, params.id, clock(), periodOf(query, settings.TIME_ZONE)),
  );

  app.get(
    "/users/:id/expiries",
    {
      schema: {
        operationId: "listExpiries",
        tags,
        summary: "Every time at which some of a user's points expire, soonest first",
        params: user,
        querystring: page
          .pick({ limit: true })
          .extend({ after: z.iso.datetime().optional().describe("The `next` of the page before") }),
        response: {
          200: z.object({ expiries: balance.shape.nextExpiries, next: time.nullable() }).describe("One page"),
          ...errors,
        },
      },
    },
    ({ params, query }) => expiriesOf(db, params.id, clock(), query),
  );

  app.get(
    "/users/:id/timeline",
    {
      schema: {
        operationId: "listTimeline",
        tags,
        summary: "A user's entries, and among them the events that were turned down, newest first",
        params: user,
        querystring: historyPage,
        response: {
          200: z
            .object({
              timeline: z.array(timelineItem).describe("`limit` counts only the entries"),
              next,
              truncated: z
                .boolean()
                .describe("Over 200 events were turned down in this page's time, and the older are left out"),
            })
            .describe("One page"),
          ...errors,
        },
      },
    },
    ({ params, query }) => timelineOfUser(db, params.id, pageOf(query), clock()),
  );

  app.get(
    "/trace/:key",
    {
      schema: {
        operationId: "trace",
        tags,
        summary: "What happened to a reqId, an order number or a user",
        params: z.object({ key }),
        response: { 200: timeline, ...errors },
      },
    },
    async (request) => {
      const found = await trace(db, request.params.key, clock(), settings.OUTBOX_URLS);
      for (const { userId } of found.timeline) if (userId) logLook(request, userId);
      return found;
    },
  );
};
