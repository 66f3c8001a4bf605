import { bulk, type Columns, lateralLookup } from "@points-ledger/postgres";
import type { Key } from "../decide/facts.js";
import { MOST_PER_ORDER, type OrderName } from "../decide/needs.js";
import { byOrder, byReqId, OF_ORDER } from "./names.js";

function keysWhere(condition: string): string {
  return `SELECT found.* FROM ${lateralLookup(
    `SELECT req_id AS "reqId", kind, type, user_id AS "userId", terms, order_no AS "orderNo", detail
     FROM point_key WHERE ${condition}`,
  )}`;
}

export const keysByReqId = bulk<string, Key>(byReqId, keysWhere("req_id = given.req_id"));

export const refusalsOfOrder = bulk<OrderName, Key>(
  byOrder,
  keysWhere(`${OF_ORDER} AND kind = 'refused' LIMIT ${MOST_PER_ORDER}`),
);

const columns: Columns<Key> = {
  req_id: ["text", (key) => key.reqId],
  kind: ["text", (key) => key.kind],
  type: ["text", (key) => key.type],
  user_id: ["text", (key) => key.userId],
  terms: ["text", (key) => key.terms],
  order_no: ["text", (key) => key.orderNo],
  detail: ["text", (key) => key.detail],
};

export const insertKeys = bulk(
  columns,
  `INSERT INTO point_key (${Object.keys(columns)}, create_time) SELECT *, $now FROM given RETURNING 1`,
);

/** Makes duplicates of reqIds that an older system has applied. Returns a row for each that is new. */
export const recordAppliedElsewhere = bulk<string, unknown>(
  byReqId,
  `INSERT INTO point_key (req_id, kind, type, terms, create_time)
   SELECT req_id, 'imported', 'IMPORT', '{}', $now FROM given ORDER BY req_id
   ON CONFLICT DO NOTHING RETURNING 1`,
);
