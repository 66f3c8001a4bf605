import { eventSchemas } from "@points-ledger/events";
import type { Result } from "@points-ledger/intake";
import { within } from "@points-ledger/runtime";
import * as z from "zod";
import { withinDailyLimit } from "../daily-limit.js";
import { ApiError } from "../errors.js";
import { bytesOf, takeEventBodies } from "../event-body.js";
import { eventGuard } from "../event-guard.js";
import { anyEvent } from "../openapi.js";
import type { Routes } from "../parts.js";
import { cause, errors, time, whole } from "../schemas/common.js";

/** Longer than the wait for a held lock, and shorter than a checkout's own timeout is likely to be. */
const DECIDE_WITHIN_MS = 5_000;

const NOT_THEIRS_TO_REFUND: (string | undefined)[] = ["not_a_spend", "not_an_earn"];

const receipt = z
  .object({ point: whole.describe("Signed"), balance: whole.describe("The balance now") })
  .partial();
const schedule = z.object({ deliverAt: time, cancelled: z.boolean() });
const answers = {
  200: z
    .object({
      outcome: z.literal("duplicate"),
      firstReqId: z.string(),
      ended: z
        .literal(true)
        .optional()
        .describe("The hold has since been captured or released, or the spend refunded in full"),
      ...receipt.shape,
      ...schedule.partial().shape,
    })
    .describe("Seen before: nothing changed, and this is the first result"),
  201: z.object({ outcome: z.literal("applied"), ...receipt.shape }).describe("Applied"),
  202: z
    .union([
      z.object({ outcome: z.literal("scheduled"), ...schedule.shape }),
      z.object({ outcome: z.literal("waiting"), message: z.string(), cause: cause.optional() }),
    ])
    .describe("Stored: until its deliverAt, or, for a REFUND, until what it undoes has arrived"),
};
type Status = keyof typeof answers;

export const eventRoutes: Routes = async (app, { parts }) => {
  const { intake, log, settings } = parts;
  const admit = eventGuard(settings, log);
  takeEventBodies(app);

  app.post(
    "/events",
    {
      config: { needs: "postEvents" },
      // The decoder applies these same schemas, after it has read the bytes.
      validatorCompiler: () => () => true,
      schema: {
        operationId: "postEvent",
        tags: ["events"],
        summary: "Decide one event now",
        description:
          "Needs the role `write` or `operate`; `earn`, `spend` and `support` may post some types. Any content type, at most 64 KiB. `type` may be in any letter case, or the " +
          "number for ADD or DEDUCT. A REFUND needs `refReqId` or `orderNo`, and one of `amount`, `point` and " +
          "`all`. Declined events answer 400 `invalid`, 409 `conflict` or 422 `refused`. After a 503 the result " +
          "is unknown: send the event again with the same reqId.",
        body: anyEvent(eventSchemas(settings.TIME_ZONE)),
        response: { ...answers, ...errors },
      },
    },
    async ({ body, caller }, reply) => {
      const { bytes, adjustment } = admit(caller, bytesOf(body));
      // Once the caller has had a 503, or has hung up, an event that is still in line must not be applied.
      const signal = { aborted: false };
      reply.raw.once("close", () => {
        signal.aborted = true;
      });
      const decide = (): Promise<Result | undefined> =>
        intake.submit({ via: "http", bytes, actor: caller.name, signal });
      const result = await within(
        DECIDE_WITHIN_MS,
        adjustment ? withinDailyLimit(parts, caller, adjustment, decide) : decide(),
      );
      if (!result) {
        signal.aborted = true;
        throw new ApiError("undecided", "the result is unknown: send the event again with the same reqId");
      }
      if (!caller.isUnbounded && "cause" in result && NOT_THEIRS_TO_REFUND.includes(result.cause?.kind))
        throw new ApiError("forbidden", result.error, { outcome: "refused", cause: result.cause });
      const [status, answer] = answerTo(result);
      return reply.status(status).send(answer);
    },
  );
};

function answerTo(result: Result): [Status, z.infer<(typeof answers)[Status]>] {
  const iso = (epochMs: number): string => new Date(epochMs).toISOString();
  switch (result.outcome) {
    case "applied":
      return [201, result];
    case "scheduled":
      return [202, { ...result, deliverAt: iso(result.deliverAt) }];
    case "duplicate":
      return [
        200,
        { ...result, deliverAt: result.deliverAt === undefined ? undefined : iso(result.deliverAt) },
      ];
    case "waiting":
      return [202, { outcome: "waiting", message: result.error, cause: result.cause }];
    case "invalid":
    case "conflict":
    case "refused":
      throw new ApiError(result.outcome, result.error, { outcome: result.outcome, cause: result.cause });
    case "failed":
      // PostgreSQL's own error goes to the log, and is not shown to the caller.
      throw new ApiError("failed", "the event broke its transaction and was not applied", {
        outcome: "failed",
      });
  }
}
