import type { Database } from "@points-ledger/postgres";
import { and, desc, eq, getTableColumns, inArray, lt, type SQL, sql } from "drizzle-orm";
import type { ActionKind } from "./actions/kinds.js";
import { ERROR_KEY } from "./error-key.js";
import { retryAction, retryMessage } from "./schema.js";
import { nameOfStatus, Status, type StatusName, statusIs } from "./status.js";

/** A row of `retry_message` as people see it. Times are ISO 8601. */
export interface FailureRow {
  id: number;
  /** `applied` is stored as `sent`: it had failed, and the ledger has since been seen to have its event. */
  status: StatusName | "applied";
  reason: string | null;
  lastError: string | null;
  /** `lastError` as data, if it is one of the ledger's own. */
  cause: { kind: string } | null;
  type: string | null;
  reqId: string | null;
  userId: string | null;
  orderNo: string | null;
  point: number | null;
  amount: string | null;
  /** Cut short past the size of a valid message. Bytes that are not text show as U+FFFD. */
  content: string;
  retriedTimes: number;
  retryLimit: number;
  createTime: string;
  updateTime: string;
  /** Null unless the row is pending. */
  nextRetryTime: string | null;
  /** The last thing a person did to it. */
  handled: { id: number | null; action: ActionKind; by: string; time: string; note: string | null } | null;
}

/** Which failures. With no field set, it is all of them. */
export interface Selection {
  ids?: number[];
  reason?: string;
  /** By default, exhausted rows and pending rows that have failed; with `ids`, any pending or discarded row too. */
  status?: Exclude<StatusName, "sent">;
  /** From an `ErrorGroup`. */
  errorKey?: string;
  /** The rows that this discard gave up, and that nothing has touched since. `ids` may narrow them. */
  discardId?: number;
}

const { id, reason, updateTime, handledTime } = retryMessage;

export function selected(selection: Selection): SQL | undefined {
  const { discardId, errorKey } = selection;
  if (discardId !== undefined) {
    const time = sql`(SELECT create_time FROM retry_action WHERE id = ${discardId} AND kind = 'discard')`;
    return and(
      sql.raw(statusIs("discarded")),
      eq(handledTime, time),
      selection.ids && inArray(id, selection.ids),
    );
  }
  const byDefault: StatusName[] = selection.ids
    ? ["pending", "exhausted", "discarded", "replaced"]
    : ["pending", "exhausted"];
  return and(
    selection.ids
      ? inArray(id, selection.ids)
      : sql.raw(`(reason IS NOT NULL OR NOT ${statusIs("pending")})`),
    sql.raw(selection.status === undefined ? statusIs(...byDefault) : statusIs(selection.status)),
    selection.reason === undefined ? undefined : eq(sql`coalesce(${reason}, 'unknown')`, selection.reason),
    errorKey === undefined ? undefined : eq(sql.raw(ERROR_KEY), errorKey),
  );
}

/** Newest first, and closed rows by when they were closed. `before` is the `next` of the page before, and `next` is null on the last page. */
export async function listFailures(
  db: Database,
  selection: Selection,
  { limit, before }: { limit: number; before?: number },
): Promise<{ failures: FailureRow[]; next: number | null }> {
  const byTime = selection.status === "discarded" || selection.status === "replaced";
  const restByTime = sql`(update_time, id) < (SELECT update_time, id FROM retry_message WHERE id = ${before})`;
  const rest = before === undefined ? undefined : byTime ? restByTime : lt(id, before);
  const found = await readRows(db, and(selected(selection), rest), limit + 1, byTime);
  const failures = found.slice(0, limit);
  return { failures, next: found.length > limit ? (failures.at(-1)?.id ?? null) : null };
}

export async function findRow(db: Database, rowId: number): Promise<FailureRow | undefined> {
  return (await readRows(db, eq(id, rowId), 1))[0];
}

/** Newest first. */
export async function findRows(db: Database, ids: number[]): Promise<FailureRow[]> {
  return ids.length === 0 ? [] : readRows(db, inArray(id, ids), ids.length);
}

export async function readRows(
  db: Database,
  where: SQL | undefined,
  limit: number,
  byTime = false,
): Promise<FailureRow[]> {
  // `+ 0` keeps the planner off the primary key, where old failures lie behind a week of sent rows.
  const order = [...(byTime ? [desc(updateTime)] : []), desc(sql`${id} + 0`)];
  const newest = db.orm
    .select({ id })
    .from(retryMessage)
    .where(where)
    .orderBy(...order)
    .limit(limit);
  const rows = await db.orm
    .select({
      ...shownColumns,
      content: sql<string>`left(${retryMessage.content}, 65536)`,
      actionId: retryAction.id,
      note: retryAction.note,
    })
    .from(retryMessage)
    .leftJoin(retryAction, eq(retryAction.createTime, handledTime))
    .where(inArray(id, newest))
    .orderBy(...order);
  return rows.map(({ handledAction, handledBy, handledTime, actionId, note, receiptTime, ...row }) => ({
    ...row,
    status: receiptTime && wasForLedger(row) && row.reason !== null ? "applied" : nameOfStatus(row.status),
    createTime: row.createTime.toISOString(),
    updateTime: row.updateTime.toISOString(),
    nextRetryTime: row.status === Status.pending ? row.nextRetryTime.toISOString() : null,
    handled:
      handledAction && handledTime
        ? { id: actionId, action: handledAction, by: handledBy ?? "", time: handledTime.toISOString(), note }
        : null,
  }));
}

/** A fired timer, or another team's message, gets its receipt without the ledger having applied anything. */
function wasForLedger({ type, reqId }: Pick<FailureRow, "type" | "reqId">): boolean {
  return type !== "TIMER" && reqId !== null;
}

const {
  rawContent: _raw,
  contentHash: _hash,
  lease: _lease,
  alertNo: _alert,
  exchange: _exchange,
  routingKey: _key,
  messageTime: _time,
  ...shownColumns
} = getTableColumns(retryMessage);
