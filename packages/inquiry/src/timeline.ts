import type { pointKey, scheduledTask } from "@points-ledger/ledger";
import type { FailureRow } from "@points-ledger/retry";
import { describeCause, type Explanation, inOneLine, type Remark } from "@points-ledger/words";
import type { ExplainedEntry } from "./history.js";
import { type StoredRecord, storedEntryOf } from "./stored-record.js";
import { type Asked, askedIn } from "./support/asked.js";

/** A scheduler that is running takes a due task within a second or so. */
const LATE_AFTER_MS = 60_000;

export const TIMELINE_STATES = [
  "applied",
  "duplicate",
  "refused",
  "scheduled",
  "released",
  "cancelled",
  // In `retry_message`: to be sent, to be tried again, sent on, out of retries, or given up by a person.
  "queued",
  "waiting",
  "sent",
  "failed",
  "discarded",
] as const;

/** One line of a timeline. Times are ISO 8601. */
export interface TimelineItem {
  time: string;
  state: (typeof TIMELINE_STATES)[number];
  type: string | null;
  reqId: string | null;
  userId: string | null;
  orderNo: string | null;
  /** Who posted it, where the record says. */
  actor: string | null;
  explanation: Explanation;
  /** The explanation, in English. */
  why: string;
  basis: StoredRecord;
  /** On an event that has no entry. */
  asked?: Asked;
  /** On an entry: what it changed of the balance, of the held points and of the pending points. */
  point?: number;
  held?: number;
  pending?: number;
  balanceAfter?: number;
  /** When a task is due, or a row's next try. */
  dueTime?: string;
  /** The row of `retry_message`. One that a service inserted has it too, though it may never have failed. */
  failureId?: number;
}

type Subject = Pick<TimelineItem, "type" | "reqId" | "userId" | "orderNo" | "actor">;

function subjectOf({
  type,
  reqId,
  userId,
  orderNo,
  actor = null,
}: Omit<Subject, "actor"> & Partial<Subject>): Subject {
  return { type, reqId, userId, orderNo, actor };
}

export function explained(...explanation: Explanation): Pick<TimelineItem, "explanation" | "why"> {
  return { explanation, why: inOneLine(explanation) };
}

/** For an event that has no entry: its line also says what it was for. */
export function unapplied(
  asked: Asked,
  ...remarks: Explanation
): Pick<TimelineItem, "asked" | "explanation" | "why"> {
  const { terms, note } = asked;
  if (Object.keys(terms).length > 0) remarks.push({ kind: "asked", terms });
  if (note) remarks.push({ kind: "note", note });
  return { asked, ...explained(...remarks) };
}

export function itemOfEntry(entry: ExplainedEntry): TimelineItem {
  const { createTime, point, balanceAfter, note } = entry;
  return {
    time: createTime.toISOString(),
    state: "applied",
    ...subjectOf(entry),
    point,
    held: entry.held ?? 0,
    pending: entry.pending ?? 0,
    balanceAfter,
    ...explained(...entry.explanation, ...(note ? [{ kind: "note", note } as const] : [])),
    basis: storedEntryOf(entry),
  };
}

export function itemOfKey(key: typeof pointKey.$inferSelect): TimelineItem {
  const item = (state: TimelineItem["state"], remark: Remark, basis: StoredRecord): TimelineItem => ({
    time: key.createTime.toISOString(),
    state,
    ...subjectOf(key),
    // A cancel's remark names all that it has.
    ...(key.kind === "cancel" ? explained(remark) : unapplied(askedIn(key.terms), remark)),
    basis,
  });
  const { kind } = key;
  const detail = key.detail ?? "";
  switch (kind) {
    case "repeat":
      return item("duplicate", { kind: "already_earned", firstReqId: detail }, { kind, firstReqId: detail });
    case "refused": {
      const cause = JSON.parse(detail);
      return item("refused", { kind: "checkout_refused", cause }, { kind, error: describeCause(cause) });
    }
    case "cancel": {
      const { refReqId } = JSON.parse(key.terms);
      return item("applied", { kind: "cancels", refReqId }, { kind, refReqId });
    }
    case "imported":
      return item("applied", { kind: "applied_by_older_system" }, { kind });
    case "erased":
      return item("applied", { kind: "after_closing" }, { kind });
  }
}

export function itemsOfTask(task: typeof scheduledTask.$inferSelect, now: number): TimelineItem[] {
  const dueTime = task.deliverAt?.toISOString();
  const items: TimelineItem[] = [];
  const add = (time: Date, state: TimelineItem["state"], remark: Remark): number =>
    items.push({
      time: time.toISOString(),
      state,
      ...subjectOf(task),
      ...(state === "released" ? explained(remark) : unapplied(askedIn(task.content ?? task.terms), remark)),
      basis: { kind: "task" },
      dueTime,
    });
  const isLate = task.status === "pending" && Number(task.deliverAt) + LATE_AFTER_MS < now;
  if (dueTime) add(task.createTime, "scheduled", { kind: isLate ? "overdue" : "due", time: dueTime });
  if (task.status === "released") add(task.updateTime, "released", { kind: "fell_due" });
  if (task.status === "cancelled")
    add(task.updateTime, "cancelled", {
      kind: dueTime ? "cancelled_before_due" : "cancelled_before_arrival",
    });
  return items;
}

export function itemOfRow(row: FailureRow): TimelineItem {
  const { reason, lastError, retriedTimes, retryLimit, handled } = row;
  const [state, standing] = standingOf(row);
  const remarks: Remark[] = reason === null ? [] : [{ kind: "failed", reason, lastError, cause: row.cause }];
  if (handled) remarks.push({ kind: "handled", action: handled.action, by: handled.by, time: handled.time });
  // "Discarded by …" has said it already.
  if (!(state === "discarded" && handled?.action === "discard")) remarks.push(standing);
  return {
    time: row.createTime,
    state,
    ...subjectOf(row),
    ...unapplied(askedIn(row.content), ...remarks),
    basis: { kind: "row", reason, lastError, retriedTimes, retryLimit, handled },
    dueTime: row.nextRetryTime ?? undefined,
    failureId: row.id,
  };
}

function standingOf(row: FailureRow): [TimelineItem["state"], Remark] {
  switch (row.status) {
    case "pending": {
      if (row.reason === null) return ["queued", { kind: "to_be_sent" }];
      const time = row.nextRetryTime ?? row.updateTime;
      return ["waiting", { kind: "next_retry", number: row.retriedTimes + 1, limit: row.retryLimit, time }];
    }
    case "sent":
      return ["sent", { kind: "sent_on", time: row.updateTime }];
    case "applied":
      return ["applied", { kind: "reached_ledger" }];
    case "exhausted":
      return ["failed", { kind: "needs_person", failureId: row.id }];
    case "discarded":
      return ["discarded", { kind: "discarded" }];
    case "replaced":
      return ["discarded", { kind: "replaced" }];
  }
}
