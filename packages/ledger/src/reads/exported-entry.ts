// An entry as it leaves the ledger, in an export and on the change feed. Its fields are promised: see docs/reports.md.
import type { StatementTitle } from "@points-ledger/events";
import type { EntryType } from "../decide/facts.js";

export interface ExportedEntry {
  userId: string;
  seq: number;
  type: EntryType;
  /** What the user gained or lost: the next three together. */
  change: number;
  point: number;
  held: number;
  pending: number;
  balance: number;
  reqId: string;
  orderNo: string | null;
  refReqId: string | null;
  time: string;
  writtenAt: string;
  actor: string | null;
  amount: string | null;
  kwh: string | null;
  payMethod: string | null;
  stationId: string | null;
  action: string | null;
  statementTitle: StatementTitle | null;
  reportCategory: string | null;
  imported: number | null;
}

/** SQL for what an entry changes of what is owed. */
export const OWED = "(point + coalesce(held, 0) + coalesce(pending, 0))";

/** SQL for the entry that `entry` refers to: for a refund, what it undoes. */
export const TARGET =
  "points_change_record AS target WHERE target.user_id = entry.user_id AND target.seq = entry.ref_seq";

function stationOf(entry: string): string {
  return `CASE ${entry}.type WHEN 'CHARGING' THEN ${entry}.terms::json ->> 'stationId'
    ELSE ${entry}.detail ->> 'stationId' END`;
}

/** SQL for the station of `entry`. A refund or a correction has that of what it changes. */
export const STATION: string = `CASE WHEN entry.type IN ('REFUND', 'CORRECT') THEN (SELECT ${stationOf("target")} FROM ${TARGET})
  ELSE ${stationOf("entry")} END`;

/** SQL for the category of `entry`. A refund has that of what it undoes, and the end of a hold that of the hold. */
export const CATEGORY: string = `CASE WHEN entry.ref_seq IS NULL THEN entry.detail ->> 'reportCategory'
  ELSE (SELECT target.detail ->> 'reportCategory' FROM ${TARGET}) END`;

/** SQL for a time as an export spells it. */
export function isoTime(column: string): string {
  return `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}

function term(name: string, ...types: EntryType[]): string {
  return `CASE WHEN type IN (${types.map((type) => `'${type}'`)}) THEN terms::json ->> '${name}' END`;
}

const FIELDS: Record<keyof ExportedEntry, string> = {
  userId: "user_id",
  seq: "seq",
  type: "type",
  change: OWED,
  point: "point",
  held: "coalesce(held, 0)",
  pending: "coalesce(pending, 0)",
  balance: "balance_after",
  reqId: "req_id",
  orderNo: "order_no",
  refReqId: "detail ->> 'of'",
  time: isoTime("event_time"),
  writtenAt: isoTime("create_time"),
  actor: "actor",
  amount: term("amount", "CHARGING", "RECHARGE", "REFUND"),
  kwh: term("kwh", "CHARGING"),
  payMethod: term("payMethod", "CHARGING"),
  stationId: STATION,
  action: term("action", "ACTION"),
  statementTitle: "detail -> 'statementTitle'",
  reportCategory: CATEGORY,
  imported: "(detail -> 'imported')::bigint",
};

export const EXPORTED_FIELDS = Object.keys(FIELDS) as (keyof ExportedEntry)[];

/** SQL that selects rows of `ExportedEntry`, to which a WHERE can be added. */
export const EXPORTED_ENTRIES: string = `SELECT ${Object.entries(FIELDS).map(([name, value]) => `${value} AS "${name}"`)}
  FROM points_change_record AS entry`;
