import type { Sql } from "@points-ledger/postgres";
import { isoTime } from "../reads/exported-entry.js";

/** Times are ISO 8601. One user's correction loses its period and its note when that user is erased. */
export interface ListedCorrection {
  /** −1 for the first, and so on. */
  version: number;
  author: string;
  createTime: string;
  from: string | null;
  to: string | null;
  userId: string | null;
  note: string | null;
}

/** Those that were made while this version of the rules was in force, newest first. */
export function correctionsDuring(db: Sql, version: number): Promise<ListedCorrection[]> {
  const appliedAt = (which: string): string =>
    `(SELECT create_time FROM point_rules WHERE version = ${which})`;
  return db.query(
    `SELECT version, author, ${isoTime("create_time")} AS "createTime", ${isoTime("lower(corrects)")} AS "from",
            ${isoTime("upper(corrects)")} AS "to", user_id AS "userId", note
     FROM point_rules WHERE version < 0 AND create_time >= coalesce(${appliedAt("$1")}, '-infinity')
       AND create_time < coalesce(${appliedAt("$1 + 1")}, 'infinity') ORDER BY version`,
    [version],
  );
}
