import { createHash } from "node:crypto";
import type { Labels } from "@points-ledger/events";
import { bulk, lateralLookup, type Sql } from "@points-ledger/postgres";
import type { Settings } from "@points-ledger/runtime";
import { advance, type StoredRow, writeSteps } from "./advance.js";
import { labelColumns, ROW_STATE, SET_LABELS_AND_STEP, STORED_BYTES, stepColumns } from "./columns.js";
import { insertRows, type NewRow } from "./new-rows.js";
import type { Failure } from "./reasons.js";
import { Status, statusIs } from "./status.js";
import { newRow, next, type Step } from "./transitions.js";

/** A message that the ledger cannot apply, or not yet. */
export interface Unapplied {
  bytes: Buffer;
  labels: Labels;
  failure: Failure;
  timestamp?: number;
  actor?: string;
  /** The row that a retry job sent it from. It may be an id in another service's table. */
  resentFrom?: number;
}

type Row = StoredRow & { hash: string };
type EarlierSending = StoredRow & { laterId: number; laterHash: string };
type FailedStep = Unapplied & { hash: string; step: Step; now: number };

/**
 * Gives each message one row and one count, however often it comes round. Call it in the transaction that decided
 * the messages, and acknowledge them after the commit. If two transactions race for a new row, one must run again.
 */
export async function setAside(
  tx: Sql,
  messages: Unapplied[],
  { RETRY_LIMIT, RETRY_DELAYS }: Pick<Settings, "RETRY_LIMIT" | "RETRY_DELAYS">,
  now: number,
): Promise<void> {
  if (messages.length === 0) return;
  const byHash = new Map(
    messages.map((message) => [createHash("sha256").update(message.bytes).digest("hex"), message]),
  );
  const rows = await lockRows(tx, byHash);
  const created: (NewRow & FailedStep)[] = [];
  const changed: (FailedStep & { id: number })[] = [];
  for (const [hash, message] of byHash) {
    const row = rows.get(hash);
    const step = next(row ?? newRow(RETRY_LIMIT, now), {
      kind: "setAside",
      reason: message.failure.reason,
      ownResend: row !== undefined && message.resentFrom === row.id,
      delays: RETRY_DELAYS,
      now,
    });
    if (!step) continue;
    if (row) changed.push({ ...message, hash, step, now, id: row.id });
    else created.push({ ...message, hash, step, now, retryLimit: RETRY_LIMIT });
  }
  const reopened = changed.filter(({ hash }) => rows.get(hash)?.status === Status.discarded);
  const opened = new Map([...created, ...reopened].map((row) => [row.hash, row]));
  const [, , earlier] = await Promise.all([
    insertRows(tx, created),
    updateRows(tx, changed),
    lockEarlierSendings(
      tx,
      [...opened.values()].filter(({ labels }) => labels.reqId),
    ),
  ]);
  await carryTriesOver(tx, earlier, opened, now);
  await advance(tx, [...new Map(earlier.map((row) => [row.id, row])).values()], { kind: "replaced", now });
}

/** Or an event that its service keeps sending would never run out of tries, and nobody would be told. */
async function carryTriesOver(
  tx: Sql,
  earlier: EarlierSending[],
  opened: Map<string, FailedStep>,
  now: number,
): Promise<void> {
  // Of several, the one that has come furthest is put in last.
  const byProgress = earlier.toSorted((a, b) => a.status - b.status || a.retriedTimes - b.retriedTimes);
  const furthest = new Map(byProgress.map((row) => [row.laterId, row]));
  await writeSteps(
    tx,
    [...furthest].flatMap(([id, row]) => {
      const later = { ...newRow(row.retryLimit, now), ...opened.get(row.laterHash)?.step };
      const step = next(later, { kind: "replacing", earlier: row, now });
      return step ? { id, step, now } : [];
    }),
  );
}

/** A sender that gives everything the same reqId must not make each failure read all the others. */
const MOST_COMPARED = 10;
const unstamped = (row: string): string => `regexp_replace(${row}.content, '"occurredAt":"[^"]*"', '')`;

/**
 * The open rows that hold the same event as one of these that have just opened, and failed for the same reason. The producer stamps
 * each sending with its own `occurredAt`, so an event that is sent twice is two messages.
 */
const lockEarlierSendings = bulk<FailedStep, EarlierSending>(
  { hash: ["bytea", ({ hash }) => Buffer.from(hash, "hex")] },
  `SELECT found.*, (SELECT id FROM retry_message WHERE content_hash = given.hash) AS "laterId",
     encode(given.hash, 'hex') AS "laterHash"
   FROM ${lateralLookup(`SELECT ${ROW_STATE} FROM retry_message WHERE id = ANY(ARRAY(
     SELECT earlier.id FROM retry_message AS later, LATERAL (
       SELECT * FROM (SELECT id, status, reason, content, content_hash FROM retry_message
                      WHERE req_id = later.req_id OFFSET 0) AS named
       WHERE ${statusIs("pending", "exhausted")} LIMIT ${MOST_COMPARED}) AS earlier
     WHERE later.content_hash = given.hash AND later.raw_content IS NULL AND earlier.content_hash IS NOT NULL
       AND earlier.id < later.id AND earlier.reason = later.reason AND ${unstamped("earlier")} = ${unstamped("later")}))
     FOR UPDATE SKIP LOCKED`)}`,
);

/** SQL on `retry_message AS row`. Of a reqId's rows that have not been replaced, the last to change stands for the event. */
const SUCCESSOR_DISCARDED = `${statusIs("replaced")} AND handled_action IS DISTINCT FROM 'edit' AND (
  SELECT ${statusIs("discarded")} FROM (SELECT status, update_time FROM retry_message WHERE req_id = row.req_id OFFSET 0) AS named
  WHERE NOT ${statusIs("replaced")} ORDER BY update_time DESC LIMIT 1)`;

async function lockRows(tx: Sql, byHash: Map<string, Unapplied>): Promise<Map<string, Row>> {
  const hashes = [...byHash.keys()].map((hash) => Buffer.from(hash, "hex"));
  const ids = [...byHash.values()].flatMap((message) => message.resentFrom ?? []);
  const rows = await tx.query<Row>(
    `SELECT ${ROW_STATE}, ${SUCCESSOR_DISCARDED} AS "successorDiscarded",
            encode(coalesce(content_hash, sha256(${STORED_BYTES})), 'hex') AS hash
     FROM retry_message AS row
     WHERE id = ANY(ARRAY(SELECT id FROM retry_message WHERE content_hash = ANY($1)) || $2::bigint[])
     ORDER BY id FOR UPDATE`,
    [hashes, ids],
  );
  // Where a producer's row and an earlier set-aside hold the same bytes, the later entry of the map wins.
  rows.sort((a, b) => Number(a.setAsideBefore) - Number(b.setAsideBefore));
  return new Map(rows.map((row) => [row.hash, row]));
}

const updateRows = bulk<FailedStep & { id: number }>(
  {
    ...labelColumns,
    ...stepColumns,
    content_hash: ["bytea", ({ hash }) => Buffer.from(hash, "hex")],
    actor: ["text", ({ actor }) => actor],
    id: ["bigint", ({ id }) => id],
  },
  `UPDATE retry_message AS row SET ${SET_LABELS_AND_STEP}, content_hash = given.content_hash,
     actor = coalesce(row.actor, given.actor)
   FROM ${lateralLookup("SELECT ctid FROM retry_message WHERE id = given.id")} WHERE row.ctid = found.ctid`,
);
