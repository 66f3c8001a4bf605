// Gathers the facts from which `diagnose` says what is wrong. It only reads.
import type { BrokerView, QueueWatch } from "@points-ledger/broker";
import { type Database, epochMs, type Sql } from "@points-ledger/postgres";
import { statusIs } from "@points-ledger/retry";
import { type Clock, describeError, type SettingsOf, type ShadowRun, within } from "@points-ledger/runtime";
import { type Heartbeat, readHeartbeats } from "./heartbeat-rows.js";
import { readShadowRun } from "./shadow-record.js";

export const SURVEY_SETTINGS = ["AMQP_EXCHANGE", "AMQP_ROUTING_KEY", "OUTBOX_URLS"] as const;

const ANSWER_WITHIN_MS = 4_000;

/** Times are epoch milliseconds. */
export interface Survey extends BrokerView {
  time: number;
  postgres: { state: "writable" } | { state: "no_writes" | "unavailable"; why: string };
  /** Absent while PostgreSQL is unavailable. */
  stored?: StoredFacts;
  /** Whether the process that asks has `OUTBOX_URLS`. */
  expectsOutboxes: boolean;
}

interface StoredFacts {
  heartbeats: Heartbeat[];
  shadow?: ShadowRun;
  /** When the earliest pending row of `retry_message` is due. */
  rowDue: number | null;
  /** The latest send to the ledger's queue that the broker turned down, among those that are still unsent. */
  refusal?: { time: number; reason: "unroutable" | "nacked" | "confirm_timeout"; error: string };
  /** Something has been sent since any consumer last reported. It is the only sign of what waits in a Redis list. */
  hasUnreadSends: boolean;
  /** Absent in a sending service's database. */
  ledger?: { taskDue: number | null; feedDue: number | null; activeMinute: number | null };
}

/** This package knows no ledger, so the caller says how to ask it. */
type AskLedger = (tx: Sql) => Promise<StoredFacts["ledger"]>;

export interface SurveyParts {
  db: Database;
  clock: Clock;
  queue: QueueWatch;
  settings: SettingsOf<typeof SURVEY_SETTINGS>;
}

/** Never rejects: a server that does not answer is one of the facts. */
export async function survey(parts: SurveyParts, askLedger: AskLedger): Promise<Survey> {
  const [broker, database] = await Promise.all([
    parts.queue.look(),
    surveyDatabase(parts, askLedger).catch((error) => ({
      time: parts.clock(),
      postgres: { state: "unavailable" as const, why: describeError(error) },
    })),
  ]);
  return { ...broker, ...database, expectsOutboxes: parts.settings.OUTBOX_URLS !== undefined };
}

async function surveyDatabase(
  { db, clock, settings }: SurveyParts,
  askLedger: AskLedger,
): Promise<Pick<Survey, "time" | "postgres" | "stored">> {
  const server = await within(ANSWER_WITHIN_MS, askServer(db));
  if (!server) throw new Error(`no answer within ${ANSWER_WITHIN_MS / 1000} s`);
  // Taken before the reads, so that a slow read does not make what it finds look old.
  const time = clock();
  // In a transaction for its time limits: behind a locked table, bare statements would pile up.
  const [heartbeats, shadow, rowDue, refusal, hasUnreadSends, ledger] = await db.transaction((tx) =>
    Promise.all([
      readHeartbeats(tx),
      readShadowRun(tx),
      earliestRow(tx),
      latestRefusal(tx, settings),
      anyUnreadSend(tx, settings),
      askLedger(tx),
    ]),
  );
  return {
    time,
    postgres: server.obstacle ? { state: "no_writes", why: server.obstacle } : { state: "writable" },
    stored: { heartbeats, shadow, rowDue, refusal, hasUnreadSends, ledger },
  };
}

/** A commit that waits for a standby never times out, so it is looked for, not tried. Heartbeats see that there is one. */
async function askServer(db: Sql): Promise<{ obstacle: string | null } | undefined> {
  const [server] = await db.query<{ obstacle: string | null }>(
    `SELECT CASE
       WHEN pg_is_in_recovery() THEN 'the server is a standby'
       WHEN current_setting('transaction_read_only')::boolean THEN 'default_transaction_read_only is on'
       WHEN EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query_start < now() - interval '3 s')
         THEN 'commits are waiting for a synchronous standby'
     END AS obstacle`,
  );
  return server;
}

async function earliestRow(tx: Sql): Promise<number | null> {
  const [row] = await tx.query<{ due: number | null }>(
    `SELECT ${epochMs("min(next_retry_time)")} AS due FROM retry_message
     WHERE ${statusIs("pending")} AND isfinite(next_retry_time)`,
  );
  return row?.due ?? null;
}

/** AMQP cannot be asked whether a queue is bound, so the sends that came back are the evidence. */
async function latestRefusal(tx: Sql, settings: SurveyParts["settings"]): Promise<StoredFacts["refusal"]> {
  const [refusal] = await tx.query<NonNullable<StoredFacts["refusal"]>>(
    `SELECT ${epochMs("update_time")} AS time, reason, coalesce(last_error, reason) AS error FROM retry_message
     WHERE ${statusIs("pending", "exhausted")} AND reason IN ('unroutable', 'nacked', 'confirm_timeout')
       AND coalesce(exchange, $1) = $1 AND coalesce(routing_key, $2) = $2
     ORDER BY update_time DESC LIMIT 1`,
    [settings.AMQP_EXCHANGE, settings.AMQP_ROUTING_KEY],
  );
  return refusal;
}

/** Fired timers and other teams' rows have copies too, and wait for no consumer. */
async function anyUnreadSend(tx: Sql, settings: SurveyParts["settings"]): Promise<boolean> {
  const unread = await tx.query(
    `SELECT FROM message_copy WHERE receipt_time IS NULL AND coalesce(exchange, $1) = $1 AND create_time >
       (SELECT coalesce(max(seen_time), '-infinity') FROM role_heartbeat WHERE report ? 'progress') LIMIT 1`,
    [settings.AMQP_EXCHANGE],
  );
  return unread.length > 0;
}
