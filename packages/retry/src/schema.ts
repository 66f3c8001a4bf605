import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
  customType,
  index,
  integer,
  jsonb,
  numeric,
  pgSequence,
  pgTable,
  primaryKey,
  smallint,
  text,
  timestamp,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { ActionKind } from "./actions/kinds.js";
import type { Reason } from "./reasons.js";
import { Status, statusIs } from "./status.js";

const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });
const instant = { withTimezone: true } as const;

export const retryMessage = pgTable(
  "retry_message",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    type: text("type"),
    content: text("content").notNull(),
    /** The message's bytes, if they are not valid text or are too many. `content` then holds a readable approximation. */
    rawContent: bytea("raw_content"),
    retriedTimes: integer("retried_times").notNull().default(0),
    retryLimit: integer("retry_limit").notNull().default(5),
    createTime: timestamp("create_time", instant).notNull().defaultNow(),
    updateTime: timestamp("update_time", instant).notNull().defaultNow(),
    status: smallint("status").$type<Status>().notNull().default(Status.pending),
    /** Null until the row first fails. */
    reason: text("reason").$type<Reason>(),
    lastError: text("last_error"),
    /** `last_error` as data, if it is one of the ledger's own, so that it can be shown in another language. */
    cause: jsonb("cause").$type<{ kind: string }>(),
    /** While the row is leased, when the lease ends. */
    nextRetryTime: timestamp("next_retry_time", instant).notNull().defaultNow(),
    lease: text("lease"),

    // Read from the content, for searching and summing.
    reqId: text("req_id"),
    userId: text("user_id"),
    orderNo: text("order_no"),
    point: integer("point"),
    amount: numeric("amount"),

    // Where it goes. Null means the retry job's own setting.
    exchange: text("exchange"),
    routingKey: text("routing_key"),
    /** The timestamp that the message first came with. Resends carry it, or else `create_time`. */
    messageTime: timestamp("message_time", instant),
    /** Who posted it: a token's name, or a command's `--by`. Resends carry it. */
    actor: text("actor"),
    /** SHA-256 of the message, once the consumer has set it aside: how it finds this row again. */
    contentHash: bytea("content_hash"),

    /** Exhausted rows are numbered in order, so that "reported up to here" is one number per recipient. */
    alertNo: bigint("alert_no", { mode: "number" }),
    /** The last action on it. `handled_time` is that action's `create_time`. */
    handledAction: text("handled_action").$type<ActionKind>(),
    handledBy: text("handled_by"),
    handledTime: timestamp("handled_time", instant),

    /** When the ledger was seen to have a sent row's event, or a copy took over that question. */
    receiptTime: timestamp("receipt_time", instant),
  },
  (table) => [
    check("retry_message_status", sql.raw(`status BETWEEN ${Status.pending} AND ${Status.replaced}`)),
    index("retry_message_due")
      .on(table.nextRetryTime, table.id)
      .where(sql.raw(statusIs("pending"))),
    index("retry_message_closed")
      .on(table.status, table.updateTime)
      .where(sql.raw(statusIs("sent", "discarded", "replaced"))),
    index("retry_message_unreceipted")
      .on(table.updateTime)
      .where(sql.raw(`${statusIs("sent")} AND receipt_time IS NULL`)),
    index("retry_message_exhausted")
      .on(table.alertNo)
      .where(sql.raw(statusIs("exhausted"))),
    index("retry_message_failed")
      .on(table.reason, table.status, table.id)
      .where(sql.raw(statusIs("pending", "exhausted"))),
    uniqueIndex("retry_message_content").on(table.contentHash).where(sql`content_hash IS NOT NULL`),
    index("retry_message_req").on(table.reqId).where(sql`req_id IS NOT NULL`),
    index("retry_message_user").on(table.userId).where(sql`user_id IS NOT NULL`),
    index("retry_message_order").on(table.orderNo).where(sql`order_no IS NOT NULL`),
    index("retry_message_handled").on(table.handledTime).where(sql`handled_time IS NOT NULL`),
  ],
);

/** What a person did to failed rows. Append-only, by a trigger. */
export const retryAction = pgTable(
  "retry_action",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    kind: text("kind").$type<ActionKind>().notNull(),
    actor: text("actor").notNull(),
    note: text("note"),
    /** Of an undo: the discard. */
    undoes: bigint("undoes", { mode: "number" }),
    createTime: timestamp("create_time", instant).notNull().unique(),
  },
  (table) => [index("retry_action_undoes").on(table.undoes).where(sql`undoes IS NOT NULL`)],
);

/** Exactly which rows an action was for. Append-only too, and kept when the row itself is purged. */
export const retryActionRow = pgTable(
  "retry_action_row",
  {
    actionId: bigint("action_id", { mode: "number" }).notNull(),
    rowId: bigint("row_id", { mode: "number" }).notNull(),
    /** It had changed since the preview. */
    leftAlone: boolean("left_alone").notNull(),
    /** Of an edit: the row of the corrected message. */
    replacementId: bigint("replacement_id", { mode: "number" }),

    // The row as the action found it. For an action of 0.1, the status and the time are not known.
    reqId: text("req_id"),
    status: smallint("status").$type<Status>(),
    reason: text("reason"),
    lastError: text("last_error"),
    cause: jsonb("cause"),
    updateTime: timestamp("update_time", instant),
  },
  (table) => [
    primaryKey({ name: "retry_action_row_pkey", columns: [table.actionId, table.rowId] }),
    index("retry_action_row_of_row").on(table.rowId, table.actionId),
    index("retry_action_row_replacement").on(table.replacementId).where(sql`replacement_id IS NOT NULL`),
  ],
);

/** The rows that a preview showed, each with its `ROW_VERSION`. */
export const retryPreview = pgTable("retry_preview", {
  id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
  /** Who asked. Empty for a preview of 0.2. */
  actor: text("actor").notNull().default(""),
  selection: text("selection").notNull(),
  rowIds: bigint("row_ids", { mode: "number" }).array().notNull(),
  versions: integer("versions").array().notNull(),
  createTime: timestamp("create_time", instant).notNull(),
});

/** Events that the broker has confirmed, many to a row, kept in case it loses them. */
export const messageCopy = pgTable(
  "message_copy",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    messages: bytea("messages").array().notNull(),
    /** In the same order. Null where a message has none that can be read. */
    reqIds: text("req_ids").array().notNull(),
    /** In the same order. Null where a message was sent with no timestamp. */
    messageTimes: timestamp("message_times", instant).array().notNull(),
    /** As in `retry_message`. */
    exchange: text("exchange"),
    routingKey: text("routing_key"),
    actor: text("actor"),
    /** Never earlier than the last of the confirms. */
    createTime: timestamp("create_time", instant).notNull().defaultNow(),
    /** When every event was found in the ledger or given a row of `retry_message`. In a service's database, as there. */
    receiptTime: timestamp("receipt_time", instant),
  },
  (table) => [
    index("message_copy_unreceipted").on(table.createTime).where(sql`receipt_time IS NULL`),
    index("message_copy_time").on(table.createTime),
  ],
);

/** Events that went missing and were sent again: one row for those that were found together. */
export const retryRecovery = pgTable("retry_recovery", {
  /** From the same sequence as `retry_message.alert_no`. */
  alertNo: bigint("alert_no", { mode: "number" }).primaryKey(),
  events: integer("events").notNull(),
  /** The first few. */
  reqIds: text("req_ids").array().notNull(),
  createTime: timestamp("create_time", instant).notNull(),
});

export const alertNumbers = pgSequence("retry_alert_no");

/** What each recipient of alerts has been told. */
export const retryAlert = pgTable("retry_alert", {
  recipient: text("recipient").primaryKey(),
  reportedThrough: bigint("reported_through", { mode: "number" }).notNull().default(0),
  /** No digest of failures before this. */
  nextTime: timestamp("next_time", instant).notNull(),
  troubles: jsonb("troubles").notNull().default({}),
  /** No alert before this: a job is sending one, or the last one failed. */
  leaseEnd: timestamp("lease_end", instant).notNull().default(sql`'epoch'`),
  /** How many tries in a row have failed. */
  failures: integer("failures").notNull().default(0),
});
