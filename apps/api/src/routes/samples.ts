import { createDecoder, EARNING_TYPES, type Earning, InvalidEventError } from "@points-ledger/events";
import { givenByRule, rulesCacheOf, trySample } from "@points-ledger/ledger";
import { Calendar, type Obstacle, parseDraft, type Rules } from "@points-ledger/rules";
import * as z from "zod";
import { source, takesDraft } from "../drafts.js";
import { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import { award, viewAward } from "../schemas/awards.js";
import { cause, errors, tagged, whole } from "../schemas/common.js";

const field = z.string().optional();

const event = z.strictObject({
  type: z.enum(EARNING_TYPES),
  occurredAt: field.describe("Now, if it is left out. It may be in the future"),
  amount: field,
  kwh: field,
  payMethod: field,
  stationId: field,
  action: field,
  attributes: z.record(z.string(), z.string()).optional(),
});

/** No rule looks at these. */
const IDS = { reqId: "sample", userId: "sample", orderNo: "sample", inviteeId: "invitee" };

const result = z
  .object({
    point: whole,
    awards: z.array(award),
    skipped: z.array(
      z.object({ rule: z.string(), obstacle: tagged<Obstacle>("Obstacle", "Why a rule did not apply") }),
    ),
    cause: cause.optional(),
  })
  .meta({ id: "SampleResult" });

export const sampleRoutes: Routes = async (app, { parts: { db, clock, settings } }) => {
  const decoder = createDecoder(settings);
  const calendar = new Calendar(settings.TIME_ZONE);

  function earningOf(fields: z.infer<typeof event>): Earning {
    try {
      return decoder.read({ ...fields, ...IDS }) as Earning;
    } catch (error) {
      throw error instanceof InvalidEventError ? new ApiError("invalid", error.message) : error;
    }
  }

  app.post(
    "/rules/sample",
    {
      ...takesDraft,
      schema: {
        operationId: "trySample",
        tags: ["rules"],
        summary: "What an event would earn under the rules in force, and under a draft",
        description:
          "Needs the role `programme`. The event's user has been given nothing yet, and budgets stand as they do now.",
        body: z.strictObject({
          source,
          event,
          first: z.boolean().default(false).describe("It is the user's first event of its type"),
        }),
        response: {
          200: z.object({ inForce: result, draft: result }).describe("The two results"),
          ...errors,
        },
      },
    },
    async ({ body }) => {
      const earning = earningOf(body.event);
      const sample = { event: earning, time: earning.occurredAt ?? clock(), first: body.first };
      const [{ rules }, given] = await Promise.all([rulesCacheOf(db).inForce(db), givenByRule(db)]);
      const under = (rules: Rules): z.infer<typeof result> => {
        const found = trySample(rules, sample, given, calendar);
        return { ...found, awards: found.awards.map(viewAward) };
      };
      return { inForce: under(rules), draft: under(parseDraft(body.source)) };
    },
  );
};
