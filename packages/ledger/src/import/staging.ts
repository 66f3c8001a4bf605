// The file, as a temporary table: PostgreSQL sorts and compares it on disk, so the command's memory stays small.
import { asPaid, businessKeyOf, meaningOf, type TakeoverLine } from "@points-ledger/events";
import { bulk, epochMs, type Sql } from "@points-ledger/postgres";
import { type Opening, openingKeyOf } from "../decide/opening.js";

export type NumberedLine = TakeoverLine & { line: number };

/** A row of `import_line`. It is a balance if its type is IMPORT, a line of history if it is HISTORY, and only a reqId if it has none. */
export interface Staged {
  line: number;
  type: string | null;
  userId: string;
  points: number;
  /** When a balance expires, or when anything else happened. */
  time: number | null;
  reqId: string;
  hasReqId: boolean;
  /** For a line of history, its title as JSON. */
  terms: string;
  orderNo: string | null;
  note: string | null;
}

export const STAGED = `line.line, line.type, line.user_id AS "userId", line.points, ${epochMs("line.time")} AS time,
  line.req_id AS "reqId", line.has_req_id AS "hasReqId", line.terms, line.order_no AS "orderNo", line.note`;

/** A transaction here is set up for look-ups by index, and this one reads whole tables, for as long as it takes. */
export async function openStaging(tx: Sql): Promise<void> {
  await tx.query(`SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on; SET LOCAL work_mem = '128MB';
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    CREATE TEMPORARY TABLE import_line (
      line bigint, points bigint, time timestamptz, has_req_id boolean, type text, user_id text COLLATE "C",
      req_id text COLLATE "C", once_key text COLLATE "C", terms text, order_no text, note text) ON COMMIT DROP`);
}

type Row = Partial<Staged> & { onceKey?: string };

function rowOf(it: NumberedLine): Row {
  const { line } = it;
  switch (it.kind) {
    case "reqId":
      return it;
    case "balance": {
      const { userId, balance: points, expiresAt: time } = it;
      return { line, type: "IMPORT", userId, points, time, onceKey: openingKeyOf(it) };
    }
    case "paid": {
      const { event, point: points, hasReqId } = it;
      const { type, userId, occurredAt: time, reqId, orderNo, note } = event;
      const { terms } = asPaid(meaningOf(event), points);
      return {
        line,
        type,
        userId,
        points,
        time,
        reqId,
        hasReqId,
        terms,
        orderNo,
        note,
        onceKey: businessKeyOf(event),
      };
    }
    case "history": {
      const { userId, point: points, occurredAt: time, reqId, orderNo, note, statementTitle } = it;
      return {
        line,
        type: "HISTORY",
        userId,
        points,
        time,
        reqId,
        terms: JSON.stringify(statementTitle),
        orderNo,
        note,
      };
    }
  }
}

const insertRows = bulk<Row>(
  {
    line: ["bigint", (row) => row.line],
    points: ["bigint", (row) => row.points],
    time: ["timestamptz", (row) => row.time],
    has_req_id: ["bigint", (row) => Number(row.hasReqId ?? false)],
    type: ["text", (row) => row.type],
    user_id: ["text", (row) => row.userId],
    req_id: ["text", (row) => row.reqId],
    once_key: ["text", (row) => row.onceKey],
    terms: ["text", (row) => row.terms],
    order_no: ["text", (row) => row.orderNo],
    note: ["text", (row) => row.note],
  },
  `INSERT INTO import_line SELECT line, points, time, has_req_id = 1, type, user_id, req_id, once_key, terms, order_no, note
   FROM given`,
);

export function stage(tx: Sql, lines: NumberedLine[]): Promise<unknown> {
  return insertRows(tx, lines.map(rowOf));
}

/**
 * SQL for the lines of history, each with its `key`, which is made of its reqId, user, time and points. Lines that are
 * equal in those are numbered, since the older system did apply each of them. The spelling is stored.
 */
export const HISTORY = `(
  SELECT *, row_number() OVER (PARTITION BY user_id, req_id ORDER BY time, points, line) = 1 AS "isFirst",
    concat_ws(':', 'HISTORY', coalesce(req_id, ''), user_id, ${epochMs("time")}, points,
      row_number() OVER (PARTITION BY user_id, req_id, time, points ORDER BY line)) COLLATE "C" AS key
  FROM import_line WHERE type = 'HISTORY') AS line`;

/** Adds a balance line to its user's opening. A user's lines come in order of time. */
export function addTo(opening: Opening, { time, points }: Staged): void {
  const latest = opening.dated.at(-1);
  if (time === null) opening.lasting = points;
  else if (latest?.[0] === time) latest[1] += points;
  else opening.dated.push([time, points]);
}
