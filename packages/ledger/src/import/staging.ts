// The file, as a temporary table: PostgreSQL sorts and compares it on disk, so the command's memory stays small.
import { asPaid, businessKeyOf, meaningOf, type TakeoverLine } from "@points-ledger/events";
import { bulk, epochMs, type Sql } from "@points-ledger/postgres";
import { type Opening, openingKeyOf } from "../decide/opening.js";

export type NumberedLine = TakeoverLine & { line: number };

/** A row of `import_line`. It is a balance if its type is IMPORT, and only a reqId if it has none. */
export interface Staged {
  line: number;
  type: string | null;
  userId: string;
  points: number;
  /** When a balance expires, or when an order happened. */
  time: number | null;
  reqId: string;
  hasReqId: boolean;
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

export const stage = bulk<NumberedLine>(
  {
    line: ["bigint", ({ line }) => line],
    points: ["bigint", (it) => (it.kind === "paid" ? it.point : it.kind === "balance" ? it.balance : null)],
    time: [
      "timestamptz",
      (it) => (it.kind === "paid" ? it.event.occurredAt : it.kind === "balance" ? it.expiresAt : null),
    ],
    has_req_id: ["bigint", (it) => Number(it.kind === "paid" && it.hasReqId)],
    type: ["text", (it) => (it.kind === "paid" ? it.event.type : it.kind === "balance" ? "IMPORT" : null)],
    user_id: [
      "text",
      (it) => (it.kind === "paid" ? it.event.userId : it.kind === "balance" ? it.userId : null),
    ],
    req_id: ["text", (it) => (it.kind === "paid" ? it.event.reqId : it.kind === "reqId" ? it.reqId : null)],
    once_key: [
      "text",
      (it) =>
        it.kind === "paid" ? businessKeyOf(it.event) : it.kind === "balance" ? openingKeyOf(it) : null,
    ],
    terms: ["text", (it) => (it.kind === "paid" ? asPaid(meaningOf(it.event), it.point).terms : null)],
    order_no: ["text", (it) => (it.kind === "paid" ? it.event.orderNo : null)],
    note: ["text", (it) => (it.kind === "paid" ? it.event.note : null)],
  },
  `INSERT INTO import_line SELECT line, points, time, has_req_id = 1, type, user_id, req_id, once_key, terms, order_no, note
   FROM given`,
);

/** Adds a balance line to its user's opening. A user's lines come in order of time. */
export function addTo(opening: Opening, { time, points }: Staged): void {
  const latest = opening.dated.at(-1);
  if (time === null) opening.lasting = points;
  else if (latest?.[0] === time) latest[1] += points;
  else opening.dated.push([time, points]);
}
