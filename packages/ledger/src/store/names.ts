// The ways in which a read names the rows that it wants.
import type { Columns } from "@points-ledger/postgres";
import type { EntryName, OrderName } from "../decide/needs.js";

export const byUser: Columns<string> = { user_id: ["text", (userId) => userId] };

export const byReqId: Columns<string> = { req_id: ["text", (reqId) => reqId] };

export const byEntry: Columns<EntryName> = {
  user_id: ["text", (entry) => entry.userId],
  seq: ["bigint", (entry) => entry.seq],
};

export const byOrder: Columns<OrderName> = {
  user_id: ["text", (order) => order.userId],
  order_no: ["text", (order) => order.orderNo],
};

/** Entries, keys and tasks each have an index on the order number. */
export const OF_ORDER = "order_no = given.order_no AND user_id = given.user_id";
