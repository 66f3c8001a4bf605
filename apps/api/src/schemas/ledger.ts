import { type EntryView, type StoredRecord, TIMELINE_STATES, type Trace } from "@points-ledger/inquiry";
import type { Balance } from "@points-ledger/ledger";
import { ENTRY_TYPES } from "@points-ledger/reports";
import * as z from "zod";
import { tagged, text, time, whole } from "./common.js";
import { failure } from "./failures.js";

export const balance = z
  .object({
    userId: z.string(),
    status: z.enum(["active", "frozen", "closed"]).describe("Only an active account can spend"),
    balance: whole.describe("What can be spent now. 0 for an unknown user. Negative if the user is in debt"),
    held: whole.describe("Reserved by holds, and no part of the balance"),
    pending: whole.describe("Earned but not yet usable, and no part of the balance"),
    expiring: whole.describe("How much of the balance will expire some day"),
    nextExpiries: z.array(z.object({ points: whole, expiresAt: time })).describe("Soonest first"),
  })
  .meta({ id: "Balance", description: "A user's points" }) satisfies z.ZodType<Balance>;

const explanation = z
  .array(tagged<EntryView["explanation"][number]>("Remark", "One clause of an explanation"))
  .describe("What `why` says, as data");
const actor = text.describe("Who posted it: a token's name, or a command's `--by`");
const why = z.string().describe("In English. Its wording may change");

export const entry = z
  .object({
    seq: whole.describe("Its place in the account, from 1"),
    reqId: z.string(),
    userId: z.string(),
    type: z.enum(ENTRY_TYPES),
    point: whole.describe("Signed: what it changed of the balance"),
    held: whole.describe("Signed: what it changed of the held points"),
    pending: whole.describe("Signed: what it changed of the pending points"),
    balanceAfter: whole,
    orderNo: text,
    note: text,
    actor,
    eventTime: time,
    createTime: time,
    rulesVersion: whole.nullable().describe("Below 0 if a correction decided it"),
    awards: z.array(
      z.object({ rule: z.string(), points: whole, beforeCap: whole.nullable(), expiresAt: time.nullable() }),
    ),
    explanation,
    why,
  })
  .meta({ id: "Entry" }) satisfies z.ZodType<EntryView>;

const basis = z
  .discriminatedUnion("kind", [
    entry.pick({ note: true, eventTime: true, rulesVersion: true, awards: true }).extend({
      kind: z.literal("entry"),
      terms: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
      skipped: z.array(z.object({ rule: z.string(), condition: z.string() })),
      expiresAt: time.nullable(),
      fromExpiring: whole,
      refundOf: z.object({ reqId: z.string(), expired: whole }).nullable(),
    }),
    z.object({ kind: z.literal("repeat"), firstReqId: z.string() }),
    z.object({ kind: z.literal("refused"), error: z.string() }),
    z.object({ kind: z.literal("cancel"), refReqId: z.string() }),
    z.object({ kind: z.literal("imported") }),
    z
      .object({ kind: z.literal("erased") })
      .describe("An event of an erased user's, which left only its reqId"),
    z.object({ kind: z.literal("lot") }).describe("The part of an expiry that belongs to one earn"),
    z
      .object({ kind: z.literal("unwritten"), refReqId: text })
      .describe("An entry that the balance counts already, and the scheduler has yet to write"),
    z.object({ kind: z.literal("task") }),
    z.object({ kind: z.literal("copy") }).describe("The sender's copy of an event that the broker confirmed"),
    z
      .object({ kind: z.literal("outbox") })
      .describe("A row that a service inserted, and no job has read yet"),
    failure
      .pick({ reason: true, lastError: true, retriedTimes: true, retryLimit: true, handled: true })
      .extend({ kind: z.literal("row") }),
  ])
  .describe(
    "Which kind of record this comes from, and what is stored there",
  ) satisfies z.ZodType<StoredRecord>;

export const timelineItem = z
  .object({
    time,
    state: z.enum(TIMELINE_STATES),
    type: text,
    reqId: text,
    userId: text,
    orderNo: text,
    actor,
    explanation,
    why,
    basis,
    asked: z
      .object({ terms: z.record(z.string(), z.string()), note: text })
      .optional()
      .describe("What an event that has no entry was for, as its message has it"),
    point: whole.optional(),
    held: whole.optional(),
    pending: whole.optional(),
    balanceAfter: whole.optional(),
    dueTime: time.optional().describe("When a task is due, or a row's next try"),
    failureId: whole.optional(),
  })
  .meta({ id: "Moment" });

export const timeline = z
  .object({
    key: z.string(),
    users: z.array(balance),
    timeline: z.array(timelineItem).describe("Oldest first"),
    truncated: z.boolean().describe("Older items have been left out"),
    unreadOutboxes: z
      .array(z.object({ outbox: z.string(), error: z.string() }))
      .describe("Services' databases that could not be searched. An event may be waiting in one of them"),
  })
  .meta({ id: "Trace", description: "Everything known under a key" }) satisfies z.ZodType<Trace>;
