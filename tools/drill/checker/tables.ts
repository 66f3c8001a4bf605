import type pg from "pg";

export interface Entry {
  reqId: string;
  userId: string;
  type: string;
  seq: number;
  refSeq: number | null;
  point: number;
  held: number;
  pending: number;
  orderNo: string | null;
  balanceAfter: number;
  time: number;
  eventTime: number;
}

/** A row of `retry_message` that has not been sent. */
export interface Failure {
  id: number;
  /** Its bytes, in hex. */
  hex: string;
  exhausted: boolean;
  reason: string | null;
  error: string | null;
  retries: number;
  time: number;
  /** The retry job counts it as told to every recipient. */
  reported: boolean;
}

export interface Tables {
  /** By user, oldest first. */
  entries: Entry[];
  balances: Map<string, number>;
  /** The reqIds that were decided without an entry of their own. */
  keys: Map<string, string>;
  tasks: Map<string, { status: string; deliverAt: number | null }>;
  failures: Failure[];
  /** How many events the retry job has found missing, and sent again. */
  recovered: number;
  /** For the reqIds that were asked for, when the last message under each got its receipt. */
  receipts: Map<string, number>;
}

const ms = (column: string): string => `floor(extract(epoch FROM ${column}) * 1000)::float8`;

/** Call it in a transaction that sees one snapshot. */
export async function readTables(db: pg.ClientBase, receiptsOf: string[]): Promise<Tables> {
  const rows = async <Row extends object>(text: string, ...values: unknown[]): Promise<Row[]> =>
    (await db.query<Row>(text, values)).rows;
  const entries = await rows<Entry>(`
    SELECT req_id AS "reqId", user_id AS "userId", type, seq::float8, ref_seq::float8 AS "refSeq", point::float8,
           coalesce(held, 0)::float8 AS held, coalesce(pending, 0)::float8 AS pending, order_no AS "orderNo",
           balance_after::float8 AS "balanceAfter", ${ms("create_time")} AS time, ${ms("event_time")} AS "eventTime"
    FROM points_change_record AS entry ORDER BY entry.user_id, entry.seq`);
  const accounts = await rows<{ id: string; balance: number }>(
    "SELECT user_id AS id, balance::float8 FROM point_account",
  );
  const keys = await rows<{ id: string; kind: string }>("SELECT req_id AS id, kind FROM point_key");
  const tasks = await rows<{ id: string; status: string; deliverAt: number }>(
    `SELECT req_id AS id, status, ${ms("deliver_at")} AS "deliverAt" FROM scheduled_task`,
  );
  const failures = await rows<Failure>(`
    SELECT id::float8, encode(coalesce(raw_content, convert_to(content, 'UTF8')), 'hex') AS hex,
           status = 2 AS exhausted, reason, last_error AS error, retried_times AS retries,
           ${ms("update_time")} AS time,
           coalesce(alert_no <= (SELECT min(reported_through) FROM retry_alert), false) AS reported
    FROM retry_message WHERE status <> 1`);
  const [recoveries] = await rows<{ events: number }>(
    "SELECT coalesce(sum(events), 0)::float8 AS events FROM retry_recovery",
  );
  const receipts = await rows<{ id: string; time: number }>(
    `SELECT id, ${ms("max(coalesce(receipt_time, now()))")} AS time FROM (
       SELECT unnest(req_ids) AS id, receipt_time FROM message_copy
       UNION ALL SELECT req_id, receipt_time FROM retry_message WHERE status = 1
     ) AS sent WHERE id IN (SELECT unnest($1::text[])) GROUP BY id`,
    receiptsOf,
  );
  return {
    entries,
    balances: new Map(accounts.map(({ id, balance }) => [id, balance])),
    keys: new Map(keys.map(({ id, kind }) => [id, kind])),
    tasks: new Map(tasks.map((task) => [task.id, task])),
    failures,
    recovered: recoveries?.events ?? 0,
    receipts: new Map(receipts.map(({ id, time }) => [id, time])),
  };
}
