// Each try of an adjustment reserves its points before it is decided, and frees them if it moved none. So whatever is
// in flight, in whichever process, already counts against ADJUST_DAILY_LIMIT.
import { hash, randomUUID } from "node:crypto";
import { notTaken, pointAdjustReservation } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { eq } from "drizzle-orm";

/** With the hash of a name. Any number that no other user of the database takes as an advisory lock. */
const RESERVING_LOCK = 1_886_351_988;

/** Of the tries of one reqId, at most one applies. */
const RESERVED_BY_OTHER_EVENTS = `SELECT coalesce(sum(points), 0) AS points FROM (
  SELECT max(points) AS points FROM point_adjust_reservation
  WHERE principal = $1 AND day = $2 AND req_digest <> $3 GROUP BY req_digest) AS events`;
/** Yesterday's stay, since another process may not have reached midnight yet. */
const RESERVE = `WITH purged AS (DELETE FROM point_adjust_reservation WHERE principal = $1 AND day < $2::date - 1)
  INSERT INTO point_adjust_reservation (principal, day, req_digest, points, id) VALUES ($1, $2, $3, $4, $5)`;

interface Wanted {
  principal: string;
  day: string;
  reqId: string;
  point: number;
  limit: number;
}

type Reserved =
  | { outcome: "reserved"; id: string }
  /** The ledger has this reqId already, so it can move no points. */
  | { outcome: "repeat" }
  | { outcome: "over"; left: number };

export function reserveAdjustment(
  db: Database,
  { principal, day, reqId, point, limit }: Wanted,
): Promise<Reserved> {
  const [event, points] = [[principal, day, hash("sha256", reqId)], Math.abs(point)];
  return db.transaction(async (tx): Promise<Reserved> => {
    const [, unknown, [others]] = await Promise.all([
      tx.query("SELECT pg_advisory_xact_lock($1, hashtext($2))", [RESERVING_LOCK, principal]),
      notTaken(tx, [reqId]),
      tx.query<{ points: number }>(RESERVED_BY_OTHER_EVENTS, event),
    ]);
    if (!unknown.has(reqId)) return { outcome: "repeat" };
    const left = Math.max(0, limit - (others?.points ?? 0));
    if (points > left) return { outcome: "over", left };
    const id = randomUUID();
    tx.withCommit(tx.query(RESERVE, [...event, points, id]));
    return { outcome: "reserved", id };
  });
}

export async function freeReservation(db: Database, id: string): Promise<void> {
  await db.orm.delete(pointAdjustReservation).where(eq(pointAdjustReservation.id, id));
}
