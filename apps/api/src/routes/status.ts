import { overviewOf } from "@points-ledger/inquiry";
import { TOKEN_ROLES, type TokenRole } from "@points-ledger/runtime";
import * as z from "zod";
import type { Routes } from "../parts.js";
import { PERMISSIONS } from "../permissions.js";
import { errors, whole } from "../schemas/common.js";
import { overview } from "../schemas/status.js";

export const statusRoutes: Routes = async (app, { parts: { db, clock, queue, settings, shadow } }) => {
  const tags = ["status"];

  app.get(
    "/overview",
    {
      schema: {
        operationId: "getOverview",
        tags,
        summary: "Is anything wrong?",
        querystring: z.object({ range: z.enum(["hour", "day", "week"]).default("hour") }),
        response: { 200: overview, ...errors },
      },
    },
    ({ query: { range } }) => overviewOf({ db, clock, queue, settings }, range),
  );

  app.get(
    "/me",
    {
      schema: {
        operationId: "getCaller",
        tags,
        summary: "The caller's name and roles, what it may do, and the ledger's time zone",
        response: {
          200: z
            .object({
              name: z.string(),
              role: z.enum(TOKEN_ROLES).describe("The last of `roles`"),
              roles: z.array(z.enum(TOKEN_ROLES)).describe("A person may have several"),
              signedOn: z.boolean().describe("Whether the token is a JWT of OIDC_ISSUER"),
              may: z.array(z.enum(PERMISSIONS)),
              eventTypes: z.array(z.string()).describe("The types of event that it may post"),
              adjustLimit: whole
                .nullable()
                .describe("The most that its ADJUST may be, either way. Null if its role has no limit"),
              adjustDailyLimit: whole.nullable().describe("The most that it may give and take in a day"),
              timeZone: z.string(),
              shadow: z
                .literal(true)
                .optional()
                .describe("Present while the ledger is a shadow of an older system"),
            })
            .describe("The caller"),
          ...errors,
        },
      },
    },
    async ({ caller }) => {
      const isLimited = !caller.isUnbounded && caller.eventTypes.includes("ADJUST");
      return {
        ...caller,
        role: caller.roles.at(-1) as TokenRole,
        adjustLimit: isLimited ? settings.ADJUST_LIMIT : null,
        adjustDailyLimit: isLimited ? settings.ADJUST_DAILY_LIMIT : null,
        timeZone: settings.TIME_ZONE,
        shadow: shadow?.run && (true as const),
      };
    },
  );
};
