import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
  customType,
  date,
  index,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  smallint,
  text,
  timestamp,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { Detail, EntryType, Key, Task } from "./decide/facts.js";
import type { UpgradeDifference } from "./older/upgrade-account.js";

/** Ids compare as bytes: much faster than a language's rules, and the same on every server. */
const id = customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });
const bytes = customType<{ data: Buffer }>({ dataType: () => "bytea" });
const period = customType<{ data: string }>({ dataType: () => "tstzrange" });
const instant = { withTimezone: true, precision: 3 } as const;
const whole = { mode: "number" } as const;

export const pointAccount = pgTable(
  "point_account",
  {
    userId: id("user_id").primaryKey(),
    balance: bigint("balance", whole).notNull().default(0),
    /** The `seq` of the latest entry. */
    seq: bigint("seq", whole).notNull().default(0),
    /** When points next expire, mature or are released. */
    dueAt: timestamp("due_at", instant),
    /** Expiry dates, withheld points, tallies and the journal's latest steps: see decide/account-state.ts. */
    state: bytes("state").notNull().default(sql`''`),
    upgradeDifference: jsonb("upgrade_difference").$type<UpgradeDifference>(),
  },
  (table) => [
    check("point_account_exact_in_json", sql`abs(balance) <= 9007199254740991`),
    index("point_account_due").on(table.dueAt, table.userId).where(sql`due_at IS NOT NULL`),
  ],
);

/** What an account's row has no room for: see `PagedList`. */
export const pointAccountPage = pgTable(
  "point_account_page",
  {
    list: smallint("list").notNull(),
    userId: id("user_id").notNull(),
    firstKey: bigint("first_key", whole).array().notNull(),
    page: bytes("page").notNull(),
  },
  (table) => [
    primaryKey({ name: "point_account_page_pkey", columns: [table.userId, table.list, table.firstKey] }),
  ],
);

/** The statement reads this many of an account's entries faster than it is worth indexing them. */
export const STATEMENT_STRIDE = 250;

/** The entries that people make by hand. A query must spell it so to use their index. */
export const IS_STAFF_ENTRY = sql`type IN ('ADJUST', 'FREEZE', 'UNFREEZE', 'CLOSE')`;

/** Append-only: a trigger in the migrations refuses UPDATE, DELETE and TRUNCATE. Only erase/ gets past it. */
export const pointsChangeRecord = pgTable(
  "points_change_record",
  {
    /** Its place in the account: 1, 2, 3… */
    seq: bigint("seq", whole).notNull(),
    point: bigint("point", whole).notNull(),
    balanceAfter: bigint("balance_after", whole).notNull(),
    eventTime: timestamp("event_time", instant).notNull(),
    createTime: timestamp("create_time", instant).notNull(),
    /** For a refund, the `seq` of what it undoes. For the end of a hold, that of the hold. */
    refSeq: bigint("ref_seq", whole),
    reqId: id("req_id").notNull(),
    userId: id("user_id").notNull(),
    type: text("type").$type<EntryType>().notNull(),
    terms: text("terms").notNull(),
    businessKey: id("once_key"),
    orderNo: id("order_no"),
    note: text("note"),
    detail: jsonb("detail").$type<Detail>(),
    /** What it changes of the points that are held, and of those that are pending. Null is none. */
    held: bigint("held", whole),
    pending: bigint("pending", whole),
    /** Who posted it: a token's name, or a command's `--by`. Null for an event that a service sent to the queue. */
    actor: text("actor"),
    /** For an earn, what the rules made of it: see store/judgement.ts. */
    judgement: text("judgement"),
  },
  (table) => [
    primaryKey({ name: "points_change_record_pkey", columns: [table.userId, table.seq] }),
    uniqueIndex("points_change_record_req").on(table.reqId),
    uniqueIndex("points_change_record_once").on(table.businessKey).where(sql`once_key IS NOT NULL`),
    index("points_change_record_order").on(table.orderNo, table.userId).where(sql`order_no IS NOT NULL`),
    index("points_change_record_refund")
      .on(table.userId, table.refSeq, table.seq)
      .where(sql`ref_seq IS NOT NULL`),
    // How the statement's index finds the accounts that have grown.
    index("points_change_record_stride")
      .on(table.createTime, table.userId)
      .where(sql.raw(`seq % ${STATEMENT_STRIDE} = 0`)),
    index("points_change_record_staff")
      .on(table.createTime, table.actor, table.type, table.point)
      .where(IS_STAFF_ENTRY),
    // For reports. A block range index costs an insert next to nothing. This kind stays selective although
    // PostgreSQL puts a few new rows into the gaps in old pages.
    index("points_change_record_time")
      .using("brin", table.createTime.op("timestamptz_minmax_multi_ops"))
      .with({ autosummarize: "on", pages_per_range: 256 }),
  ],
);

/** Events that wait for the one that they refer to. The messages are in `retry_message` or `scheduled_task`. */
export const pointEarlyEvent = pgTable(
  "point_early_event",
  { awaited: id("awaited").notNull(), userId: id("user_id").notNull(), reqId: id("req_id").notNull() },
  (table) => [
    primaryKey({ name: "point_early_event_pkey", columns: [table.awaited, table.userId, table.reqId] }),
    index("point_early_event_user").on(table.userId),
  ],
);

/** ReqIds that are spoken for but have no entry. */
export const pointKey = pgTable(
  "point_key",
  {
    reqId: id("req_id").primaryKey(),
    kind: text("kind").$type<Key["kind"]>().notNull(),
    type: text("type").notNull(),
    userId: id("user_id"),
    terms: text("terms").notNull(),
    orderNo: id("order_no"),
    /** For a repeat, the reqId of the entry. For a refusal, its `Cause` as JSON. */
    detail: text("detail"),
    createTime: timestamp("create_time", instant).notNull(),
  },
  (table) => [
    index("point_key_user").on(table.userId, table.createTime).where(sql`user_id IS NOT NULL`),
    index("point_key_order").on(table.orderNo).where(sql`order_no IS NOT NULL`),
  ],
);

/** What a rule has given all users is the sum of its rows. */
export const pointRuleTotal = pgTable(
  "point_rule_total",
  { rule: id("rule").notNull(), part: uuid("part").notNull(), points: bigint("points", whole).notNull() },
  (table) => [primaryKey({ name: "point_rule_total_pkey", columns: [table.rule, table.part] })],
);

export const pointRules = pgTable("point_rules", {
  version: integer("version").primaryKey(),
  source: text("yaml").notNull(),
  author: text("author").notNull(),
  createTime: timestamp("create_time", instant).notNull(),
  /** A correction has a version below 0. It decides the earns that happened in this time: one user's, or everybody's. */
  corrects: period("corrects"),
  userId: id("user_id"),
  note: text("note"),
});

/** A row made by a CANCEL that came first has only `req_id` and `status`, until its event arrives. */
export const scheduledTask = pgTable(
  "scheduled_task",
  {
    reqId: id("req_id").primaryKey(),
    status: text("status").$type<Task["status"]>().notNull(),
    deliverAt: timestamp("deliver_at", instant),
    type: text("type"),
    userId: id("user_id"),
    terms: text("terms"),
    orderNo: id("order_no"),
    content: text("content"),
    createTime: timestamp("create_time", instant).notNull(),
    updateTime: timestamp("update_time", instant).notNull(),
    /** When its sender sent it. Null stands for `create_time`. */
    sentAt: timestamp("sent_at", instant),
    actor: text("actor"),
  },
  (table) => [
    index("scheduled_task_user_due")
      .on(table.userId, table.deliverAt)
      .where(sql`status = 'pending' AND user_id IS NOT NULL`),
    index("scheduled_task_due").on(table.deliverAt).where(sql`status = 'pending'`),
    index("scheduled_task_due_timers").on(table.deliverAt).where(sql`status = 'pending' AND type = 'TIMER'`),
    index("scheduled_task_user").on(table.userId, table.createTime).where(sql`user_id IS NOT NULL`),
    index("scheduled_task_order").on(table.orderNo).where(sql`order_no IS NOT NULL`),
  ],
);

/** Each try of an `ADJUST` that counts against `ADJUST_DAILY_LIMIT`. It names no user, and so needs no erasing. */
export const pointAdjustReservation = pgTable(
  "point_adjust_reservation",
  {
    id: uuid("id").primaryKey(),
    day: date("day").notNull(),
    points: integer("points").notNull(),
    /** The token, or the person who signed on. */
    principal: id("principal").notNull(),
    reqDigest: id("req_digest").notNull(),
  },
  (table) => [index("point_adjust_reservation_day").on(table.principal, table.day)],
);

/** Each run of `points erase`. Append-only, by a trigger. */
export const pointErasure = pgTable(
  "point_erasure",
  {
    createTime: timestamp("create_time", instant).notNull(),
    userId: id("user_id").notNull(),
    actor: text("actor").notNull(),
  },
  (table) => [index("point_erasure_user").on(table.userId)],
);

/** Events applied per minute, so that no chart counts the ledger. Each connection has its own row and never waits. */
export const pointActivity = pgTable(
  "point_activity",
  {
    minute: timestamp("minute", instant).notNull(),
    writer: integer("writer").notNull(),
    applied: integer("applied").notNull(),
  },
  (table) => [primaryKey({ name: "point_activity_pkey", columns: [table.minute, table.writer] })],
);

/** The days that are over, for reports. No entry is dated before the latest `ends_at`. */
export const pointDay = pgTable(
  "point_day",
  {
    day: date("day").primaryKey(),
    endsAt: timestamp("ends_at", instant).notNull(),
    /** What was owed at its end. Null until its totals have been written. */
    closing: bigint("closing", whole),
  },
  (table) => [index("point_day_open").on(table.day).where(sql`closing IS NULL`)],
);

/** A closed day's entries, added up by rule, station, category and type. */
export const pointDayTotal = pgTable(
  "point_day_total",
  {
    points: bigint("points", whole).notNull(),
    day: date("day").notNull(),
    groupedBy: text("grouped_by").notNull(),
    key: id("key").notNull(),
    movement: text("movement").notNull(),
  },
  (table) => [
    primaryKey({
      name: "point_day_total_pkey",
      columns: [table.groupedBy, table.day, table.key, table.movement],
    }),
  ],
);

/** One row while the change feed is on, and none while it is off. */
export const pointFeed = pgTable(
  "point_feed",
  {
    sole: boolean("sole").primaryKey().default(true),
    exchange: text("exchange").notNull(),
    /** How far the search for points that are owed a notice has got, in the order of `point_account_due`. */
    sweptTo: timestamp("swept_to", instant).notNull().default(sql`'epoch'`),
    sweptUser: id("swept_user").notNull().default(""),
  },
  () => [check("point_feed_one_row", sql`sole`)],
);

/** The entries of one transaction, until the change feed has published them. */
export const pointFeedBatch = pgTable("point_feed_batch", {
  id: bigint("id", whole).primaryKey().generatedAlwaysAsIdentity(),
  createTime: timestamp("create_time", instant).notNull(),
  leasedUntil: timestamp("leased_until", instant),
  size: integer("size").notNull(),
  userIds: text("user_ids").array().notNull(),
  seqs: bigint("seqs", whole).array().notNull(),
});

/** That a user has been told, or is about to be, of the points whose last valid day is `day`. */
export const pointExpiryNotice = pgTable(
  "point_expiry_notice",
  {
    /** Null once it has been sent. */
    unsentSince: timestamp("unsent_since", instant),
    leasedUntil: timestamp("leased_until", instant),
    day: date("day").notNull(),
    userId: id("user_id").notNull(),
    /** The points that the user has been told of. */
    told: bigint("told", whole),
  },
  (table) => [
    primaryKey({ name: "point_expiry_notice_pkey", columns: [table.day, table.userId] }),
    index("point_expiry_notice_unsent").on(table.unsentSince).where(sql`unsent_since IS NOT NULL`),
  ],
);

/** When a user's first points beyond the notice window expire, if their account is due sooner than that. */
export const pointExpiryWatch = pgTable(
  "point_expiry_watch",
  { expiresAt: timestamp("expires_at", instant).notNull(), userId: id("user_id").primaryKey() },
  (table) => [index("point_expiry_watch_due").on(table.expiresAt)],
);

/** A long account's entries are in the next two tables up to this `seq`. Emptied together, all three fill again. */
export const pointStatement = pgTable("point_statement", {
  userId: id("user_id").primaryKey(),
  indexedTo: bigint("indexed_to", whole).notNull(),
});

export const pointStatementLine = pgTable(
  "point_statement_line",
  {
    time: timestamp("time", instant).notNull(),
    seq: bigint("seq", whole).notNull(),
    point: bigint("point", whole).notNull(),
    userId: id("user_id").notNull(),
  },
  (table) => [
    primaryKey({ name: "point_statement_line_pkey", columns: [table.userId, table.time, table.seq] }),
    index("point_statement_line_direction")
      .on(table.userId, sql`(point > 0)`, table.time, table.seq)
      .where(sql`point <> 0`),
  ],
);

export const pointStatementTotal = pgTable(
  "point_statement_total",
  {
    quarterHour: timestamp("quarter_hour", instant).notNull(),
    earned: bigint("earned", whole).notNull(),
    spent: bigint("spent", whole).notNull(),
    userId: id("user_id").notNull(),
  },
  (table) => [primaryKey({ name: "point_statement_total_pkey", columns: [table.userId, table.quarterHour] })],
);
