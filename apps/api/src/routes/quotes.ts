import {
  createDecoder,
  EARNING_TYPES,
  type Earning,
  eventSchemas,
  InvalidEventError,
  newReqId,
  readObject,
} from "@points-ledger/events";
import { quote } from "@points-ledger/ledger";
import { Calendar } from "@points-ledger/rules";
import { describeCause } from "@points-ledger/words";
import * as z from "zod";
import { ApiError } from "../errors.js";
import { bytesOf, takeEventBodies } from "../event-body.js";
import { anyEvent } from "../openapi.js";
import type { Routes } from "../parts.js";
import { award, viewAward } from "../schemas/awards.js";
import { errors, whole } from "../schemas/common.js";

const answer = z
  .object({
    point: whole.describe("All that it would earn, pending points included"),
    awards: z.array(award),
    firstReqId: z.string().optional().describe("If it would be a duplicate, and so earn nothing more"),
  })
  .meta({ id: "Quote", description: "What it would earn now" });

export const quoteRoutes: Routes = async (app, { parts: { db, clock, settings } }) => {
  const decoder = createDecoder(settings);
  const quoting = {
    db,
    calendar: new Calendar(settings.TIME_ZONE),
    maxEventAge: settings.MAX_EVENT_AGE,
    decode: decoder.decode,
  };
  const schemas = eventSchemas(settings.TIME_ZONE);
  takeEventBodies(app);

  function earningOf(bytes: Buffer): Earning {
    try {
      const fields = readObject(bytes);
      const hasReqId = String(fields.reqId ?? "").trim() !== "";
      const event = decoder.read(hasReqId ? fields : { ...fields, reqId: newReqId("quote-") });
      if (EARNING_TYPES.some((type) => type === event.type)) return event as Earning;
      throw new InvalidEventError(`type must be one that earns: ${EARNING_TYPES.join(", ")}`);
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      throw new ApiError("invalid", error.message, { outcome: "invalid" });
    }
  }

  app.post(
    "/quotes",
    {
      config: { needs: "read" },
      validatorCompiler: () => () => true,
      schema: {
        operationId: "getQuote",
        tags: ["events"],
        summary: "What an event would earn",
        description:
          "An earning event, as `POST /v1/events` takes it, with or without `reqId`. Nothing is written, locked or " +
          "reserved. An event that would be declined gets the error that it would get there.",
        body: anyEvent(Object.fromEntries(EARNING_TYPES.map((type) => [type, schemas[type]])), ["reqId"]),
        response: { 200: answer, ...errors },
      },
    },
    async ({ body }) => {
      const quoted = await quote(quoting, earningOf(bytesOf(body)), clock());
      if (quoted.outcome === "deferred")
        throw new ApiError("busy", "this user's expired points are being written off: try again");
      if (quoted.outcome !== "quoted") {
        // Only a refund or the end of a hold ever waits.
        const outcome = quoted.outcome as Exclude<typeof quoted.outcome, "waiting">;
        throw new ApiError(outcome, describeCause(quoted.cause), { outcome, cause: quoted.cause });
      }
      return { ...quoted, awards: quoted.awards.map(viewAward) };
    },
  );
};
