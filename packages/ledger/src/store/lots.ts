import { bulk, type Columns, epochMs, lateralLookup } from "@points-ledger/postgres";
import type { Lot } from "../decide/facts.js";
import type { EntryName, Reach } from "../decide/needs.js";
import { byEntry } from "./names.js";

/** A late debit looks at no more than this many lots that have expired since it happened, or were earned since. */
const MOST_SINCE = 2_000;

export const LOT = `user_id AS "userId", seq, ${epochMs("expires_at")} AS "expiresAt",
  ${epochMs("earned_at")} AS "earnedAt", points, remaining, expired, waived`;

const reachColumns: Columns<Reach> = {
  user_id: ["text", (reach) => reach.userId],
  need: ["bigint", (reach) => reach.points],
  since: ["timestamptz", (reach) => reach.from],
  before_seq: ["bigint", (reach) => reach.seq],
};

/**
 * Each user's soonest lots, until those that every debit would take first cover the need. It walks the index one
 * lot at a time and stops there, so a user with thousands of lots costs no more than one with few.
 */
export const liveLots = bulk<Reach, Lot>(
  reachColumns,
  `SELECT ${LOT} FROM (
     WITH RECURSIVE walk AS (
       SELECT user_id, ${Number.MAX_SAFE_INTEGER}::bigint AS seq, $now AS expires_at, NULL::timestamptz AS earned_at,
              0 AS points, 0 AS remaining, 0 AS expired, 0 AS waived, need, since, before_seq, 0 AS passed FROM given
       UNION ALL
       SELECT walk.user_id, next.seq, next.expires_at::timestamptz, next.earned_at::timestamptz, next.points,
              next.remaining, next.expired, next.waived,
              walk.need - CASE WHEN next.came_later AND passed < ${MOST_SINCE} THEN 0 ELSE next.remaining END,
              since, before_seq, passed + next.came_later::int
       FROM walk, LATERAL (
         SELECT *, lot.seq >= before_seq OR coalesce(lot.earned_at > since, false) AS came_later FROM point_lot AS lot
         WHERE lot.user_id = walk.user_id AND lot.remaining > 0
           AND (lot.expires_at, lot.seq) > (walk.expires_at, walk.seq)
         ORDER BY lot.expires_at, lot.seq LIMIT 1) AS next
       WHERE walk.need > 0)
     SELECT * FROM walk WHERE points > 0) AS lots`,
);

/** Lots that have been written off, but were still valid when a debit happened. */
export const expiredLots = bulk<Reach, Lot>(
  { user_id: ["text", (reach) => reach.userId], since: ["timestamptz", (reach) => reach.from] },
  `SELECT found.* FROM ${lateralLookup(`SELECT ${LOT} FROM point_lot
     WHERE user_id = given.user_id AND expired > waived AND expires_at > since ORDER BY expires_at LIMIT ${MOST_SINCE}`)}`,
);

export const lotsOfEntries = bulk<EntryName, Lot>(
  byEntry,
  `SELECT found.* FROM ${lateralLookup(`SELECT ${LOT} FROM point_lot WHERE user_id = given.user_id AND seq = given.seq`)}`,
);

const columns: Columns<Lot> = {
  user_id: ["text", (lot) => lot.userId],
  seq: ["bigint", (lot) => lot.seq],
  expires_at: ["timestamptz", (lot) => lot.expiresAt],
  earned_at: ["timestamptz", (lot) => lot.earnedAt],
  points: ["bigint", (lot) => lot.points],
  remaining: ["bigint", (lot) => lot.remaining],
  expired: ["bigint", (lot) => lot.expired],
  waived: ["bigint", (lot) => lot.waived],
};

export const saveLots = bulk(
  columns,
  `INSERT INTO point_lot (${Object.keys(columns)}) SELECT * FROM given ON CONFLICT (user_id, seq, expires_at)
   DO UPDATE SET remaining = excluded.remaining, expired = excluded.expired, waived = excluded.waived RETURNING 1`,
);
