// The entries that have yet to be published. A transaction names all of its entries in one row, which commits with them.
import { bulk, type Sql } from "@points-ledger/postgres";
import type { EntryName } from "../decide/needs.js";
import { EXPORTED_ENTRIES, type ExportedEntry } from "../reads/exported-entry.js";

/** The most rows that one claim looks at. */
export const MOST_BATCHES_CLAIMED = 250;

export interface FeedBatch {
  id: number;
  changes: ExportedEntry[];
}

export const insertFeedBatch = bulk<EntryName>(
  { user_id: ["text", (entry) => entry.userId], seq: ["bigint", (entry) => entry.seq] },
  `INSERT INTO point_feed_batch (size, user_ids, seqs, create_time)
   SELECT count(*), array_agg(user_id), array_agg(seq), $now FROM given RETURNING 1`,
);

/** A plain read, so that a feed with nothing to do costs no transaction. */
export async function hasFeedBatches(db: Sql): Promise<boolean> {
  return (await db.query("SELECT id FROM point_feed_batch ORDER BY id LIMIT 1")).length > 0;
}

/** Leases the oldest batches: whole ones, until they hold `entries` entries. */
export function claimFeedBatches(
  tx: Sql,
  entries: number,
  now: number,
  leaseMs: number,
): Promise<FeedBatch[]> {
  return tx.query(
    `WITH free AS (
       SELECT id, size FROM point_feed_batch WHERE leased_until IS NULL OR leased_until <= $1
       ORDER BY id LIMIT ${MOST_BATCHES_CLAIMED} FOR UPDATE SKIP LOCKED),
     claimed AS (
       UPDATE point_feed_batch SET leased_until = $2 WHERE id = ANY(ARRAY(
         SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS ahead FROM free) AS line WHERE ahead < $3))
       RETURNING id, user_ids, seqs)
     SELECT id, (
       SELECT coalesce(json_agg(found ORDER BY place), '[]')
       FROM unnest(user_ids, seqs) WITH ORDINALITY AS named (user_id, seq, place), LATERAL (
         ${EXPORTED_ENTRIES} WHERE user_id = named.user_id AND seq = named.seq OFFSET 0) AS found) AS changes
     FROM claimed ORDER BY id`,
    [new Date(now), new Date(now + leaseMs), entries],
  );
}

/** Leaves in each batch only the changes given, which the broker has not confirmed, and frees it for the next try. */
export async function settleFeedBatches(tx: Sql, rest: FeedBatch[]): Promise<void> {
  const done = rest.filter(({ changes }) => changes.length === 0).map(({ id }) => id);
  await Promise.all([
    tx.query("DELETE FROM point_feed_batch WHERE id = ANY($1)", [done]),
    keepOnly(
      tx,
      rest.flatMap(({ id, changes }) => changes.map(({ userId, seq }) => ({ id, userId, seq }))),
    ),
  ]);
}

const keepOnly = bulk<EntryName & { id: number }>(
  {
    id: ["bigint", ({ id }) => id],
    user_id: ["text", ({ userId }) => userId],
    seq: ["bigint", ({ seq }) => seq],
  },
  `UPDATE point_feed_batch AS batch SET (leased_until, size, user_ids, seqs) = (
     SELECT NULL::timestamptz, count(*), array_agg(user_id), array_agg(seq) FROM given WHERE given.id = batch.id)
   WHERE id = ANY(ARRAY(SELECT DISTINCT id FROM given))`,
);
