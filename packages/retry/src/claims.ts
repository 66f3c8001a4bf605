import { randomUUID } from "node:crypto";
import type { Labels } from "@points-ledger/events";
import { binaryArray, bulk, lateralLookup, type Sql } from "@points-ledger/postgres";
import type { StoredRow } from "./advance.js";
import { labelColumns, MESSAGE_TIME, SENDABLE_BYTES, SET_LABELS_AND_STEP, stepColumns } from "./columns.js";
import type { Route } from "./copies.js";
import type { Failure } from "./reasons.js";
import { statusIs } from "./status.js";
import { newRow, next, type Step, statusesChangedBy } from "./transitions.js";

/** A row that one sender has the right to send, until its lease ends. */
export interface Claim extends Pick<StoredRow, "id" | "reason" | "retriedTimes" | "retryLimit"> {
  lease: string;
  bytes: Buffer;
  reqId: string | null;
  exchange: string | null;
  routingKey: string | null;
  timestamp: number;
  actor: string | null;
  /** A person has acted on it, and will ask what came of that. */
  handled: boolean;
}

const CLAIM = `id, reason, retried_times AS "retriedTimes", retry_limit AS "retryLimit", lease, ${SENDABLE_BYTES} AS bytes,
  req_id AS "reqId", actor, exchange, handled_time IS NOT NULL AS handled, routing_key AS "routingKey", ${MESSAGE_TIME} AS timestamp`;

const CLAIMABLE = statusIs(...statusesChangedBy({ kind: "claimed", now: 0, leaseMs: 0 }));

/** A claim changes only when a row is due, and alike for every row, so one statement can choose rows and claim them. */
function dueAfterClaim(now: number, leaseMs: number): number {
  return (next(newRow(1, now), { kind: "claimed", now, leaseMs }) as Step).nextRetryTime;
}

function claimWhere(condition: string, order = "next_retry_time, id"): string {
  return `UPDATE retry_message SET lease = $1, next_retry_time = $2
    WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM retry_message WHERE ${CLAIMABLE} AND next_retry_time <= $3 AND ${condition}
      ORDER BY ${order} LIMIT $4 FOR UPDATE SKIP LOCKED))
    RETURNING ${CLAIM}`;
}

/** Of the rows that are due: those that have never failed, or those that fell due at this time or later. */
export type Among = "neverFailed" | { since?: number };

// In the order of `retry_message_failed`, so that it reads none of the rows that have failed.
const CLAIM_NEVER_FAILED = claimWhere("reason IS NULL", "reason, status, id");
const CLAIM_SINCE = claimWhere("next_retry_time >= $5");

/** Without `since` it passes over an index entry for every row that was sent since the last VACUUM. */
export async function claimDue(
  tx: Sql,
  limit: number,
  now: number,
  leaseMs: number,
  among: Among = {},
): Promise<Claim[]> {
  const leaseEnd = new Date(dueAfterClaim(now, leaseMs));
  const values = [randomUUID(), leaseEnd, new Date(now), limit];
  const claims = await (among === "neverFailed"
    ? tx.query<Claim>(CLAIM_NEVER_FAILED, values)
    : tx.query<Claim>(CLAIM_SINCE, [
        ...values,
        among.since === undefined ? "-infinity" : new Date(among.since),
      ]));
  return claims.sort((a, b) => a.id - b.id);
}

/** Far cheaper than a claim that finds nothing. */
export async function anyFellDue(db: Sql, since: number, now: number): Promise<boolean> {
  const due = await db.query(
    `SELECT FROM retry_message WHERE ${CLAIMABLE} AND next_retry_time BETWEEN $1 AND $2 ORDER BY next_retry_time LIMIT 1`,
    [new Date(since), new Date(now)],
  );
  return due.length > 0;
}

/** `send` and `sendInTransaction` stamp every event, so such a row needs no timestamp beside it. */
const WRITTEN_BY_A_PRODUCER = `content_hash IS NULL AND req_id IS NOT NULL AND strpos(content, '"occurredAt"') > 0`;

/** For a producer: claims the rows of its route that were due by `dueBy`. Its pool may give a bigint as text. */
export async function claimOverdue(
  db: Sql,
  { exchange, routingKey }: Route,
  { dueBy, limit, now, leaseMs }: { dueBy: number; limit: number; now: number; leaseMs: number },
): Promise<(Claim & { reqId: string })[]> {
  const claims = await db.query<Claim & { reqId: string }>(
    claimWhere(
      `${WRITTEN_BY_A_PRODUCER} AND exchange IS NOT DISTINCT FROM $5 AND routing_key IS NOT DISTINCT FROM $6`,
    ),
    [randomUUID(), new Date(dueAfterClaim(now, leaseMs)), new Date(dueBy), limit, exchange, routingKey],
  );
  return claims.map((claim) => ({ ...claim, id: Number(claim.id) })).sort((a, b) => a.id - b.id);
}

/** `settleClaims` for rows that were confirmed and need no labels. That step is alike for all, so only their ids travel. */
export async function markConfirmed(db: Sql, claims: Claim[], now: number, copied = false): Promise<void> {
  if (claims.length === 0) return;
  const step = next(newRow(1, now), { kind: "confirmed", copied, now }) as Step;
  await db.query(
    `UPDATE retry_message SET status = $3, next_retry_time = $4, update_time = $5, receipt_time = $6, lease = NULL
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM retry_message WHERE id = ANY($1) AND lease = ANY($2) FOR UPDATE SKIP LOCKED))`,
    [
      binaryArray(
        "bigint",
        claims.map(({ id }) => id),
      ),
      [...new Set(claims.map(({ lease }) => lease))],
      step.status,
      new Date(step.nextRetryTime),
      new Date(now),
      step.receipted ? new Date(now) : null,
    ],
  );
}

export interface DueTimer {
  reqId: string;
  exchange: string;
  routingKey: string;
  content: string;
  retryLimit: number;
  now: number;
  leaseMs: number;
}

/** Stores timers that have fallen due, already claimed by the caller, who sends them once it has committed. */
export const storeClaimedTimers = bulk<DueTimer, Claim>(
  {
    req_id: ["text", (row) => row.reqId],
    exchange: ["text", (row) => row.exchange],
    routing_key: ["text", (row) => row.routingKey],
    content: ["text", (row) => row.content],
    retry_limit: ["bigint", (row) => row.retryLimit],
    create_time: ["timestamptz", (row) => row.now],
    next_retry_time: ["timestamptz", (row) => dueAfterClaim(row.now, row.leaseMs)],
  },
  `INSERT INTO retry_message
     (req_id, exchange, routing_key, content, retry_limit, create_time, next_retry_time, update_time, type, lease)
   SELECT *, create_time, 'TIMER', gen_random_uuid() FROM given RETURNING ${CLAIM}`,
);

export interface Settlement {
  claim: Claim;
  labels: Labels;
  step: Step;
  failure?: Failure;
  now: number;
}

/**
 * Changes only rows whose lease is still the sender's, so a late "sent" never overwrites a newer failure.
 * A row that is locked is being taken from us; waiting for it could deadlock with the consumer.
 */
export const settleClaims = bulk<Settlement>(
  {
    id: ["bigint", ({ claim }) => claim.id],
    lease: ["text", ({ claim }) => claim.lease],
    ...labelColumns,
    ...stepColumns,
  },
  `UPDATE retry_message AS row SET ${SET_LABELS_AND_STEP}
   FROM ${lateralLookup("SELECT ctid, lease FROM retry_message WHERE id = given.id FOR UPDATE SKIP LOCKED")}
   WHERE row.ctid = found.ctid AND found.lease = given.lease`,
);
