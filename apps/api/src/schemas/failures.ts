import { ACTION_KINDS, type ErrorGroup, type FailureRow, type FailureSummary } from "@points-ledger/retry";
import * as z from "zod";
import { cause, positive, text, time, whole } from "./common.js";

export const actionKind = z.enum(ACTION_KINDS);

export const filter = z.object({
  // Other programs write to `reason` too, so this accepts any text that PostgreSQL can hold.
  reason: z
    .string()
    .refine((reason) => !reason.includes("\0"), "must not hold NUL")
    .optional(),
  errorKey: z
    .string()
    .regex(/^[0-9a-f]{1,32}$/, "must be an errorKey")
    .optional()
    .describe("From `/v1/failures/errors`"),
  status: z
    .enum(["pending", "exhausted", "discarded", "replaced"])
    .optional()
    .describe("By default, exhausted rows and pending rows that have failed"),
});

export const rowId = z.object({ id: positive });

export const failure = z
  .object({
    id: whole,
    status: z
      .enum(["pending", "sent", "applied", "exhausted", "discarded", "replaced"])
      .describe(
        "`applied`: it had failed, and the ledger has its event after all. `replaced`: it was edited",
      ),
    reason: text,
    lastError: text,
    cause: cause.nullable(),
    type: text,
    reqId: text,
    userId: text,
    orderNo: text,
    point: whole.nullable(),
    amount: text,
    content: z.string().describe("The message. Bytes that are not text show as U+FFFD"),
    retriedTimes: whole,
    retryLimit: whole,
    createTime: time,
    updateTime: time,
    nextRetryTime: time.nullable(),
    handled: z
      .object({ id: whole.nullable(), action: actionKind, by: z.string(), time, note: text })
      .nullable()
      .describe("The last thing a person did to it"),
  })
  .meta({ id: "Failure", description: "A row of retry_message" }) satisfies z.ZodType<FailureRow>;

const stake = {
  rows: whole,
  users: whole,
  points: whole.describe("The sum of the rows' `point` fields"),
  credits: whole.describe("The part of `points` that would be given"),
  debits: whole.describe("The part that would be taken. The rest, such as a refund's, may go either way"),
  amount: z.string().describe("The sum of their `amount` fields: money not yet turned into points"),
  oldest: time.nullable(),
};

export const summary = z
  .object({ ...stake, reasons: z.array(z.object({ reason: z.string(), ...stake })) })
  .meta({ id: "FailureSummary", description: "What is at stake" }) satisfies z.ZodType<FailureSummary>;

export const errorGroup = z
  .object({
    errorKey: z.string().describe("Selects these rows"),
    reason: z.string(),
    lastError: text.describe("The newest row's"),
    cause: cause.nullable(),
    identical: z.boolean().describe("Whether the others' errors are the same to the letter"),
    ...stake,
  })
  .meta({
    id: "ErrorGroup",
    description: "Rows whose errors differ only in the ids and figures that they quote",
  }) satisfies z.ZodType<ErrorGroup>;
