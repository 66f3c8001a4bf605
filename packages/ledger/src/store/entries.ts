import { bulk, epochMs, lateralLookup } from "@points-ledger/postgres";
import type { Entry } from "../decide/facts.js";
import { type EntryName, MOST_PER_ORDER, type OrderName } from "../decide/needs.js";
import { byEntry, byOrder, byReqId, OF_ORDER } from "./names.js";

function entriesWhere(condition: string): string {
  return `SELECT found.* FROM ${lateralLookup(
    `SELECT user_id AS "userId", seq, req_id AS "reqId", type, terms, point, held, pending, balance_after AS "balanceAfter",
            once_key AS "businessKey", order_no AS "orderNo", ref_seq AS "refSeq", detail, actor,
            ${epochMs("event_time")} AS "eventTime"
     FROM points_change_record WHERE ${condition}`,
  )}`;
}

export const entriesByReqId = bulk<string, Entry>(byReqId, entriesWhere("req_id = given.req_id"));

export const entriesByBusinessKey = bulk<string, Entry>(
  { once_key: ["text", (key) => key] },
  entriesWhere("once_key = given.once_key"),
);

/** The entries that these reqIds turned out to repeat. */
export const entriesRepeatedBy = bulk<string, Entry>(
  byReqId,
  entriesWhere(
    "req_id = (SELECT key.detail FROM point_key AS key WHERE key.req_id = given.req_id AND kind = 'repeat')",
  ),
);

/** One more earn or spend than a refund may undo, and the refunds of the whole order. */
export const entriesOfOrder = bulk<OrderName, Entry>(
  byOrder,
  `${entriesWhere(`${OF_ORDER} AND type NOT IN ('REFUND', 'HOLD', 'RELEASE', 'MATURE') LIMIT ${MOST_PER_ORDER + 1}`)} UNION ALL
   ${entriesWhere(`${OF_ORDER} AND type = 'REFUND' AND detail ? 'wholeOrder' LIMIT ${MOST_PER_ORDER}`)}`,
);

export const latestRefundsOf = bulk<EntryName, Entry>(
  byEntry,
  entriesWhere("user_id = given.user_id AND ref_seq = given.seq ORDER BY seq DESC LIMIT 1"),
);

/** A transaction that was held up across midnight must not add to a day that has been closed meanwhile. */
const WRITTEN_AT = "greatest($now, (SELECT ends_at FROM point_day ORDER BY day DESC LIMIT 1))";

export const insertEntries = bulk<Entry>(
  {
    user_id: ["text", (entry) => entry.userId],
    seq: ["bigint", (entry) => entry.seq],
    req_id: ["text", (entry) => entry.reqId],
    type: ["text", (entry) => entry.type],
    terms: ["text", (entry) => entry.terms],
    point: ["bigint", (entry) => entry.point],
    held: ["bigint", (entry) => entry.held || null],
    pending: ["bigint", (entry) => entry.pending || null],
    balance_after: ["bigint", (entry) => entry.balanceAfter],
    event_time: ["timestamptz", (entry) => entry.eventTime],
    once_key: ["text", (entry) => entry.businessKey],
    order_no: ["text", (entry) => entry.orderNo],
    note: ["text", (entry) => entry.note],
    actor: ["text", (entry) => entry.actor],
    ref_seq: ["bigint", (entry) => entry.refSeq],
    detail: ["jsonb", (entry) => entry.detail && JSON.stringify(entry.detail)],
  },
  `INSERT INTO points_change_record (user_id, seq, req_id, type, terms, point, held, pending, balance_after, event_time,
                                     once_key, order_no, note, actor, ref_seq, detail, create_time)
   SELECT user_id, seq, coalesce(req_id, type || '-' || gen_random_uuid()), type, terms, point, held, pending, balance_after,
          event_time, once_key, order_no, note, actor, ref_seq, detail, ${WRITTEN_AT} FROM given RETURNING 1`,
);
