import { bulk, lateralLookup } from "@points-ledger/postgres";
import type { TakeBack } from "../decide/facts.js";
import { type EntryName, MOST_TAKE_BACKS } from "../decide/needs.js";
import { byEntry, byUser } from "./names.js";

function takeBacksWhere(condition: string): string {
  return `SELECT found.* FROM ${lateralLookup(
    `SELECT user_id AS "userId", seq, last_seq AS "lastSeq", unclaimed, claims FROM point_take_back WHERE ${condition}`,
  )}`;
}

export const takeBacksOf = bulk<EntryName, TakeBack>(
  byEntry,
  takeBacksWhere("user_id = given.user_id AND seq = given.seq"),
);

export const latestTakeBacks = bulk<string, TakeBack>(
  byUser,
  takeBacksWhere(`user_id = given.user_id ORDER BY last_seq DESC LIMIT ${MOST_TAKE_BACKS}`),
);

export const saveTakeBacks = bulk<TakeBack>(
  {
    ...byEntry,
    last_seq: ["bigint", (row) => row.lastSeq],
    unclaimed: ["jsonb", (row) => row.unclaimed && JSON.stringify(row.unclaimed)],
    claims: ["jsonb", (row) => JSON.stringify(row.claims)],
  },
  `INSERT INTO point_take_back (user_id, seq, last_seq, unclaimed, claims) SELECT * FROM given
   ON CONFLICT (user_id, seq) DO UPDATE SET last_seq = excluded.last_seq, claims = excluded.claims RETURNING 1`,
);
