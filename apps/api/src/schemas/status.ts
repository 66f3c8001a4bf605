import { ROLE_NAMES } from "@points-ledger/health";
import { type Overview, PROBLEMS, ROLE_STATES } from "@points-ledger/inquiry";
import * as z from "zod";
import { text, time, whole } from "./common.js";

const role = z
  .object({
    role: z.enum(ROLE_NAMES),
    host: z.string(),
    pid: whole,
    state: z
      .enum(ROLE_STATES)
      .describe("`stalled` has held work for 10 s; `silent` has left no heartbeat for 10 s"),
    why: text.describe("What is in its way, in English"),
    held: whole.describe("The work that it had taken and not committed, at its last heartbeat"),
    heldSince: time.nullable(),
    startTime: time,
    seenTime: time,
  })
  .meta({ id: "RoleView", description: "One role of one process" });

const outbox = z
  .object({
    name: z.string().describe("Its URL without the user and password"),
    problem: text.describe("What is wrong, in English. Null while all is well"),
    waiting: whole.nullable().describe("Pending rows, counted up to 50,000. Null while it cannot be asked"),
    oldest: time.nullable().describe("Since when the oldest of them has waited"),
  })
  .meta({ id: "OutboxView", description: "A service's database, as the retry jobs last saw it" });

export const overview = z
  .object({
    time,
    problems: z.array(z.enum(PROBLEMS)).describe("Empty when all is well"),
    details: z
      .partialRecord(z.enum(PROBLEMS), z.string())
      .describe("The evidence for some of them, in English"),
    queue: z.union([
      z.object({ state: z.literal("ready"), messages: whole, consumers: whole }),
      z.object({ state: z.enum(["missing", "forbidden", "unreachable"]) }),
    ]),
    shadow: z
      .boolean()
      .nullable()
      .describe("Whether the ledger is a shadow of an older system. `queue` is then its own"),
    roles: z.array(role).nullable(),
    outboxes: z.array(outbox).nullable(),
    rows: z
      .object({
        pending: whole,
        retrying: whole.describe("Those of the pending rows that have failed before"),
        exhausted: whole,
        oldestPending: time.nullable(),
        oldestExhausted: time.nullable(),
      })
      .nullable(),
    activity: z
      .object({ stepMinutes: whole, steps: z.array(z.object({ start: time, applied: whole })) })
      .nullable(),
    recovered: z
      .object({
        events: whole,
        latest: time.nullable(),
        reqIds: z.array(z.string()).describe("Up to 20 of them"),
      })
      .nullable()
      .describe("Events that went missing and were sent again, in the last 24 hours"),
  })
  .meta({
    id: "Overview",
    description: "The state of the system. What only PostgreSQL knows is null while it is unavailable",
  }) satisfies z.ZodType<Overview>;
