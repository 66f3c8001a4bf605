import { bulk, type Columns, epochMs, lateralLookup } from "@points-ledger/postgres";
import type { Withheld } from "../decide/facts.js";
import { type EntryName, MOST_WITHHELD, type Since } from "../decide/needs.js";
import { byEntry, byUser } from "./names.js";

function withheldWhere(condition: string): string {
  return `SELECT found.* FROM ${lateralLookup(
    `SELECT user_id AS "userId", seq, req_id AS "reqId", order_no AS "orderNo", kind, ${epochMs("until")} AS until,
            points, draws, lapsed
     FROM point_withheld AS row WHERE user_id = given.user_id AND ${condition}`,
  )}`;
}

/** Spelt so that it does not fit the index of everybody's deadlines, which a plan from an empty table would take. */
export const NOT_LAPSED = "lapsed < true";
const SOONEST = `ORDER BY lapsed, row.until LIMIT ${MOST_WITHHELD}`;

export const withheldDue = bulk<string, Withheld>(
  byUser,
  withheldWhere(`${NOT_LAPSED} AND row.until <= $now ${SOONEST}`),
);

export const lapsedSince = bulk<Since, Withheld>(
  { user_id: ["text", (since) => since.userId], since: ["timestamptz", (since) => since.from] },
  withheldWhere(`lapsed AND row.until > since ${SOONEST}`),
);

export const withheldOfEntries = bulk<EntryName, Withheld>(byEntry, withheldWhere("seq = given.seq"));

const keyColumns: Columns<Withheld> = { ...byEntry, until: ["timestamptz", (row) => row.until] };

export const saveWithheld = bulk<Withheld>(
  {
    ...keyColumns,
    req_id: ["text", (row) => row.reqId],
    order_no: ["text", (row) => row.orderNo],
    kind: ["text", (row) => row.kind],
    points: ["bigint", (row) => row.points],
    draws: ["jsonb", (row) => JSON.stringify(row.draws)],
    lapsed: ["bigint", (row) => Number(row.lapsed)],
  },
  `INSERT INTO point_withheld (user_id, seq, until, req_id, order_no, kind, points, draws, lapsed)
   SELECT user_id, seq, until, req_id, order_no, kind, points, draws, lapsed = 1 FROM given
   ON CONFLICT (user_id, seq, until)
   DO UPDATE SET points = excluded.points, draws = excluded.draws, lapsed = excluded.lapsed RETURNING 1`,
);

export const deleteWithheld = bulk(
  keyColumns,
  `DELETE FROM point_withheld AS row USING ${lateralLookup(
    "SELECT ctid FROM point_withheld WHERE user_id = given.user_id AND seq = given.seq AND until = given.until",
  )} WHERE row.ctid = found.ctid RETURNING 1`,
);
