import { EARNING_TYPES } from "@points-ledger/events";
import { type BulkStatement, bulk, type Columns, epochMs, lateralLookup } from "@points-ledger/postgres";
import type { Entry } from "../decide/facts.js";
import { type EntryName, MOST_PER_ORDER, type OrderName } from "../decide/needs.js";
import { judgementIn, restOf, withJudgement } from "./judgement.js";
import { byEntry, byOrder, byReqId, OF_ORDER } from "./names.js";

export const ENTRY: string = `user_id AS "userId", seq, req_id AS "reqId", type, terms, point, held, pending,
  balance_after AS "balanceAfter", once_key AS "businessKey", order_no AS "orderNo", ref_seq AS "refSeq", detail, judgement,
  actor, ${epochMs("event_time")} AS "eventTime", ${epochMs("create_time")} AS "createTime"`;

/** SQL for whether an entry is of a type that the rules decide. */
export const IS_EARNING: string = `type IN (${EARNING_TYPES.map((type) => `'${type}'`)})`;

function entriesWhere<Name>(columns: Columns<Name>, ...conditions: string[]): BulkStatement<Name, Entry> {
  const selects = conditions.map(
    (condition) =>
      `SELECT found.* FROM ${lateralLookup(`SELECT ${ENTRY} FROM points_change_record WHERE ${condition}`)}`,
  );
  const select = bulk<Name, Entry>(columns, selects.join(" UNION ALL "));
  return async (sql, names) => (await select(sql, names)).map(withJudgement);
}

export const entriesByReqId = entriesWhere<string>(byReqId, "req_id = given.req_id");

export const entriesByBusinessKey = entriesWhere<string>(
  { once_key: ["text", (key) => key] },
  "once_key = given.once_key",
);

export const entriesAt = entriesWhere<EntryName>(byEntry, "user_id = given.user_id AND seq = given.seq");

/** One more earn or spend than a refund may undo, the latest holds, and the refunds of the whole order. */
export const entriesOfOrder = entriesWhere<OrderName>(
  byOrder,
  `${OF_ORDER} AND type NOT IN ('REFUND', 'HOLD', 'RELEASE', 'MATURE', 'CORRECT') LIMIT ${MOST_PER_ORDER + 1}`,
  `${OF_ORDER} AND type = 'HOLD' ORDER BY seq + 0 DESC LIMIT ${MOST_PER_ORDER}`,
  `${OF_ORDER} AND type = 'REFUND' AND detail ? 'wholeOrder' LIMIT ${MOST_PER_ORDER}`,
);

/** Today the latest refund and the latest correction say all. For an earn that 0.2 refunded they are all needed, and it allowed this many. */
const MOST_FOLLOWERS = 1_001;

export const followersOf = entriesWhere<EntryName>(
  byEntry,
  `user_id = given.user_id AND ref_seq = given.seq ORDER BY seq DESC LIMIT ${MOST_FOLLOWERS}`,
  "user_id = given.user_id AND ref_seq = given.seq AND type = 'CORRECT' ORDER BY seq DESC LIMIT 1",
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
    detail: ["jsonb", (entry) => restOf(entry.detail)],
    judgement: ["text", (entry) => judgementIn(entry.detail)],
  },
  `INSERT INTO points_change_record (user_id, seq, req_id, type, terms, point, held, pending, balance_after, event_time,
                                     once_key, order_no, note, actor, ref_seq, detail, judgement, create_time)
   SELECT user_id, seq, coalesce(req_id, type || '-' || gen_random_uuid()), type, terms, point, held, pending, balance_after,
          event_time, once_key, order_no, note, actor, ref_seq, detail, judgement, ${WRITTEN_AT} FROM given RETURNING 1`,
);
