import { createHash } from "node:crypto";
import type { Labels } from "@points-ledger/events";
import { bulk, type Database, lateralLookup, type Sql } from "@points-ledger/postgres";
import { type StoredRow, writeSteps } from "../advance.js";
import { contentColumns, labelColumns, ROW_STATE } from "../columns.js";
import { BULK_PAGE } from "../housekeeping.js";
import type { Status } from "../status.js";
import { next } from "../transitions.js";
import { type ActionKind, happeningOf } from "./kinds.js";
import { ROW_VERSION, type Shown } from "./preview.js";

export const LONGEST_NOTE = 1_000;

export type Request = {
  by: string;
  /** Why. */
  note?: string;
  now: number;
  /** If any row has changed, none is touched. For up to `BULK_PAGE` rows. */
  allOrNone?: boolean;
} & (
  | { kind: "replay" | "discard" }
  | { kind: "undo"; discardId: number }
  /** Of one row. */
  | { kind: "edit"; bytes: Buffer; labels: Labels }
);

export interface Taken {
  /** Null if no row was touched, and then nothing is recorded. */
  id: number | null;
  action: ActionKind;
  by: string;
  /** ISO 8601. No two actions have the same. */
  time: string;
  rows: number;
  /** Rows that had changed since they were shown. */
  leftAlone: number;
  /** The action that an earlier confirmation of the same preview caused. */
  repeatOf?: number;
}

interface Recorded {
  id: number;
  time: number;
}

/** Takes the action on those of the rows that are still as they were shown, and records it, a page to a commit. */
export async function takeAction(
  db: Database,
  request: Request,
  shown: Shown[] | AsyncIterable<Shown[]>,
): Promise<Taken> {
  let action: Recorded | undefined;
  let [seen, touched] = [0, 0];
  // Pages with nothing to touch, until there is an action to record them under.
  let unrecorded: number[] = [];
  for await (const page of pagesOf(shown)) {
    seen += page.length;
    await db.transaction(async (tx) => {
      const rows = await lockUnchanged(tx, request, page);
      if (request.allOrNone && rows.length < page.length) return;
      const ids = new Set(rows.map(({ id }) => id));
      unrecorded.push(...page.flatMap(({ id }) => (ids.has(id) ? [] : id)));
      if (!action && rows.length === 0) return;
      action ??= await insertAction(tx, request);
      await touch(tx, request, action, rows, unrecorded);
      touched += rows.length;
      unrecorded = [];
    });
  }
  return {
    id: action?.id ?? null,
    action: request.kind,
    by: request.by,
    time: new Date(action?.time ?? request.now).toISOString(),
    rows: touched,
    leftAlone: seen - touched,
  };
}

async function* pagesOf(shown: Shown[] | AsyncIterable<Shown[]>): AsyncIterable<Shown[]> {
  for await (const rows of Array.isArray(shown) ? [shown] : shown)
    for (let start = 0; start < rows.length; start += BULK_PAGE) yield rows.slice(start, start + BULK_PAGE);
}

type Locked = StoredRow & { version: number; discardedFrom: Status | null };

async function lockUnchanged(tx: Sql, request: Request, page: Shown[]): Promise<Locked[]> {
  const versions = new Map(page.map(({ id, version }) => [id, version]));
  const rows = await tx.query<Locked>(
    `SELECT ${ROW_STATE}, ${ROW_VERSION} AS version,
            (SELECT status FROM retry_action_row WHERE action_id = $2 AND row_id = row.id) AS "discardedFrom"
     FROM retry_message AS row WHERE id = ANY($1) ORDER BY id FOR UPDATE`,
    [[...versions.keys()], request.kind === "undo" ? request.discardId : null],
  );
  const happening = happeningOf(request.kind, request.now);
  return rows.filter((row) => row.version === versions.get(row.id) && next(row, happening));
}

/** A row names its last action by `handled_time`, so an action that finds its millisecond taken has the next one. */
async function insertAction(tx: Sql, request: Request): Promise<Recorded> {
  const undoes = request.kind === "undo" ? request.discardId : null;
  for (let time = Math.floor(request.now); ; time++) {
    const [action] = await tx.query<{ id: number }>(
      `INSERT INTO retry_action (kind, actor, note, undoes, create_time) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (create_time) DO NOTHING RETURNING id`,
      [request.kind, request.by, request.note || null, undoes, new Date(time)],
    );
    if (action) return { id: action.id, time };
  }
}

async function touch(
  tx: Sql,
  request: Request,
  { id: actionId, time: now }: Recorded,
  rows: Locked[],
  leftAlone: number[],
): Promise<void> {
  const { kind, by } = request;
  const [replacement] =
    request.kind === "edit"
      ? await insertReplacement(
          tx,
          rows.map(({ id }) => ({ ...request, id })),
          now,
        )
      : [];
  await recordRows(tx, [
    ...rows.map(({ id }) => ({ actionId, id, leftAlone: false, replacementId: replacement?.id })),
    ...leftAlone.map((id) => ({ actionId, id, leftAlone: true })),
  ]);
  await writeSteps(
    tx,
    rows.flatMap((row) => {
      const step = next(row, happeningOf(kind, now, row.discardedFrom));
      return step ? { id: row.id, step, now, handled: { action: kind, by } } : [];
    }),
  );
}

/** Before the rows are changed, since it keeps them as they were. A row that was left alone may be gone. */
const recordRows = bulk<{ actionId: number; id: number; leftAlone: boolean; replacementId?: number }>(
  {
    action_id: ["bigint", ({ actionId }) => actionId],
    id: ["bigint", ({ id }) => id],
    left_alone: ["bigint", ({ leftAlone }) => Number(leftAlone)],
    replacement_id: ["bigint", ({ replacementId }) => replacementId],
  },
  `INSERT INTO retry_action_row
     (action_id, row_id, left_alone, replacement_id, req_id, status, reason, last_error, cause, update_time)
   SELECT action_id, id, left_alone = 1, replacement_id, found.* FROM given LEFT JOIN LATERAL (
     SELECT req_id, status, reason, last_error, cause, update_time FROM retry_message WHERE id = given.id OFFSET 0
   ) AS found ON true`,
);

const messageColumns = { ...contentColumns, ...labelColumns };

/**
 * The corrected message is due now, on the retry job's own route, and keeps the time at which the original was sent.
 * With its hash from the start, it stays in this row if it fails. Whoever edited it is its actor.
 */
const insertReplacement = bulk<{ id: number; bytes: Buffer; labels: Labels; by: string }, { id: number }>(
  {
    ...messageColumns,
    content_hash: ["bytea", ({ bytes }) => createHash("sha256").update(bytes).digest()],
    handled_by: ["text", ({ by }) => by],
    id: ["bigint", ({ id }) => id],
  },
  `INSERT INTO retry_message (${Object.keys(messageColumns)}, content_hash, actor, handled_by, handled_action, retry_limit,
     message_time, handled_time, create_time, update_time, next_retry_time)
   SELECT ${Object.keys(messageColumns)}, content_hash, handled_by, handled_by, 'edit', found.*, $now, $now, $now, $now
   FROM ${lateralLookup("SELECT retry_limit, coalesce(message_time, create_time) FROM retry_message WHERE id = given.id")}
   RETURNING id`,
);
