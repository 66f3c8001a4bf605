import { PassThrough } from "node:stream";
import type { Simulation } from "@points-ledger/ledger";
import { dayAt, dayRange } from "@points-ledger/reports";
import * as z from "zod";
import { source, takesDraft } from "../drafts.js";
import type { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import { error, errors, whole } from "../schemas/common.js";
import { Simulator } from "../simulations/simulator.js";

const LINES = "application/x-ndjson";
/** Also while nothing changes, so that no proxy takes the connection for idle. */
const PROGRESS_EVERY_MS = 250;

const comparison = {
  before: whole.describe("As it was or, in an estimate, under the rules in force"),
  after: whole.describe("Under the draft"),
};

const simulation = z
  .object({
    events: whole,
    users: whole,
    ...comparison,
    rules: z.array(z.object({ name: z.string(), ...comparison })),
    takenBack: z.object(comparison).optional().describe("What refunds have taken back of that, if anything"),
    declined: whole.optional().describe("How many events the draft would not have applied, if any"),
    days: z
      .object({ from: z.string(), to: z.string() })
      .optional()
      .describe("Of an estimate: the days that it judged"),
  })
  .meta({ id: "Simulation", description: "The points awarded" }) satisfies z.ZodType<Simulation>;

const line = z
  .object({
    progress: z
      .object({ done: whole, total: whole })
      .nullable()
      .describe("Null until the events are counted"),
    result: simulation,
    error,
  })
  .partial()
  .meta({ id: "SimulationLine", description: "Has one of its fields. The last has `result` or `error`" });

export const simulationRoutes: Routes = async (app, { parts: { db, log, clock, settings } }) => {
  const simulator = new Simulator(log);
  app.addHook("preClose", () => simulator.close());

  app.post(
    "/rules/simulate",
    {
      ...takesDraft,
      schema: {
        operationId: "simulateRules",
        tags: ["rules"],
        summary: "What a draft would have awarded",
        description:
          "Needs the role `programme`. It runs the draft over the earns that happened on those days, and writes " +
          `nothing. With \`Accept: ${LINES}\` the answer is a line of JSON for each step of progress. Hanging up stops it.`,
        body: dayRange
          .safeExtend({
            source,
            estimate: z
              .boolean()
              .optional()
              .describe(
                "Compare with the rules in force, and let the latest comparable days stand in for days to come",
              ),
          })
          .strict(),
        response: {
          200: {
            description: "The result",
            content: { "application/json": { schema: simulation }, [LINES]: { schema: line } },
          },
          ...errors,
        },
      },
    },
    async ({ body, headers }, reply) => {
      const gone = new AbortController();
      reply.raw.once("close", () => gone.abort());
      let progress: z.infer<typeof line>["progress"] = null;
      const running = simulator.run(
        { ...body, url: db.url, zone: settings.TIME_ZONE, today: dayAt(clock(), settings.TIME_ZONE) },
        gone.signal,
        (latest) => {
          progress = latest;
        },
      );
      if (!headers.accept?.startsWith(LINES)) return running;

      const lines = new PassThrough();
      const write = (value: object): boolean => lines.write(`${JSON.stringify(value)}\n`);
      const ticker = setInterval(() => write({ progress }), PROGRESS_EVERY_MS);
      lines.once("close", () => clearInterval(ticker));
      write({ progress });
      void running
        .then(
          (result) => ({ result }),
          (error: ApiError) => ({ error: error.body() }),
        )
        .then((last) => {
          clearInterval(ticker);
          write(last);
          lines.end();
        });
      // nginx would otherwise hold the lines back until it had a bufferful.
      return reply
        .type(LINES)
        .header("x-accel-buffering", "no")
        .send(lines as never);
    },
  );
};
