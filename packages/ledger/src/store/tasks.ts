import { bulk, type Columns, epochMs, lateralLookup, type Sql } from "@points-ledger/postgres";
import type { Task } from "../decide/facts.js";
import { MOST_PER_ORDER, type OrderName } from "../decide/needs.js";
import { byOrder, byReqId, byUser, OF_ORDER } from "./names.js";

const LOCKED = `(SELECT * FROM scheduled_task WHERE req_id = ANY(ARRAY(SELECT req_id FROM given))
                 ORDER BY req_id OFFSET 0 FOR UPDATE) AS locked`;

const task = (
  content: string,
): string => `req_id AS "reqId", status, CASE WHEN type IS NOT NULL THEN json_build_object(
  'type', type, 'userId', user_id, 'terms', terms, 'orderNo', order_no, 'deliverAt', ${epochMs("deliver_at")},
  'actor', actor, 'sentAt', ${epochMs("coalesce(sent_at, create_time)")} ${content}) END AS event`;

export const lockTasks = bulk<string, Task>(byReqId, `SELECT ${task("")} FROM ${LOCKED}`);

export const readTasks = bulk<string, Task>(
  byReqId,
  `SELECT found.* FROM ${lateralLookup(`SELECT ${task("")} FROM scheduled_task WHERE req_id = given.req_id`)}`,
);

export const tasksOfOrder = bulk<OrderName, Task>(
  byOrder,
  `SELECT found.* FROM ${lateralLookup(
    `SELECT ${task("")} FROM scheduled_task WHERE ${OF_ORDER} AND status <> 'released' LIMIT ${MOST_PER_ORDER + 1}`,
  )}`,
);

/** More are read once these have run. */
const NEXT_PENDING = 20;

export const pendingTasksOf = bulk<string, Task>(
  byUser,
  `SELECT found.* FROM ${lateralLookup(`SELECT ${task(", 'content', content")} FROM scheduled_task
     WHERE user_id = given.user_id AND status = 'pending' ORDER BY deliver_at LIMIT ${NEXT_PENDING}`)}`,
);

const columns: Columns<Task> = {
  req_id: ["text", (task) => task.reqId],
  status: ["text", (task) => task.status],
  deliver_at: ["timestamptz", (task) => task.event?.deliverAt],
  sent_at: ["timestamptz", (task) => task.event?.sentAt],
  type: ["text", (task) => task.event?.type],
  user_id: ["text", (task) => task.event?.userId],
  terms: ["text", (task) => task.event?.terms],
  order_no: ["text", (task) => task.event?.orderNo],
  actor: ["text", (task) => task.event?.actor],
  content: ["text", (task) => task.event?.content],
};

/** A plain insert, so that a task and its CANCEL cannot both think that they came first. */
export const insertTasks = bulk(
  columns,
  `INSERT INTO scheduled_task (${Object.keys(columns)}, create_time, update_time)
   SELECT *, $now, $now FROM given ORDER BY req_id RETURNING 1`,
);

export const updateTasks = bulk(
  columns,
  `UPDATE scheduled_task AS task
   SET status = given.status, deliver_at = given.deliver_at, sent_at = given.sent_at, type = given.type, user_id = given.user_id,
       terms = given.terms, order_no = coalesce(task.order_no, given.order_no),
       actor = given.actor, content = coalesce(task.content, given.content), update_time = $now
   FROM ${lateralLookup("SELECT ctid FROM scheduled_task WHERE req_id = given.req_id")} WHERE task.ctid = found.ctid RETURNING 1`,
);

/** Marks tasks as handed on, and returns those that were still pending: the caller alone may act on them. */
export const releaseTasks = bulk<string, { reqId: string }>(
  byReqId,
  `UPDATE scheduled_task SET status = 'released', update_time = $now
   WHERE req_id = ANY(ARRAY(SELECT req_id FROM ${LOCKED} WHERE status = 'pending')) RETURNING req_id AS "reqId"`,
);

export interface DueTask {
  reqId: string;
  deliverAt: number;
  content: string;
}

/** The same, but it passes over a task whose row another transaction holds. */
export const releaseFreeTasks = bulk<string, { reqId: string }>(
  byReqId,
  `UPDATE scheduled_task SET status = 'released', update_time = $now
   WHERE req_id = ANY(ARRAY(SELECT req_id FROM ${lateralLookup(
     "SELECT status FROM scheduled_task WHERE req_id = given.req_id FOR UPDATE SKIP LOCKED",
   )} WHERE status = 'pending')) RETURNING req_id AS "reqId"`,
);

/** The two are read apart, so that neither waits behind a mass of the other. */
export type TaskKind = "timers" | "events";

const PENDING: Record<TaskKind, string> = {
  timers: "status = 'pending' AND type = 'TIMER'",
  events: "status = 'pending' AND type <> 'TIMER'",
};

/** Oldest first. It takes no lock: acting on a task does. */
export function dueTasks(
  tx: Sql,
  kind: TaskKind,
  now: number,
  limit: number,
  except: string[],
): Promise<DueTask[]> {
  return tx.query(
    `SELECT req_id AS "reqId", ${epochMs("deliver_at")} AS "deliverAt", content FROM scheduled_task
     WHERE ${PENDING[kind]} AND deliver_at <= $1 AND req_id NOT IN (SELECT unnest($2::text[]))
     ORDER BY deliver_at LIMIT $3`,
    [new Date(now), except, limit],
  );
}

/** When the first task falls due after `now` and by `until`, if any does. */
export async function nextDueTime(
  tx: Sql,
  kind: TaskKind,
  now: number,
  until: number,
): Promise<number | undefined> {
  const [first] = await tx.query<{ time: number }>(
    `SELECT ${epochMs("deliver_at")} AS time FROM scheduled_task
     WHERE ${PENDING[kind]} AND deliver_at > $1 AND deliver_at <= $2 ORDER BY deliver_at LIMIT 1`,
    [new Date(now), new Date(until)],
  );
  return first?.time;
}
