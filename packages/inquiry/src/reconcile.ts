// What should have happened, against what did.
import {
  agree,
  businessKeyOf,
  describeOther,
  EARNING_TYPES,
  meaningOf,
  type PointEvent,
  sameMeaning,
} from "@points-ledger/events";
import { epochMs, pagesOf, type Sql } from "@points-ledger/postgres";
import type { Found } from "./whereabouts.js";

export const STANDINGS = ["applied", "scheduled", "failed", "different", "missing"] as const;
export type Standing = (typeof STANDINGS)[number];

const OF_STATE: Record<Found["state"], { standing: Standing; why?: string }> = {
  applied: { standing: "applied" },
  imported: { standing: "applied" },
  scheduled: { standing: "scheduled" },
  failed: { standing: "failed" },
  refused: { standing: "failed", why: "it was refused at the checkout" },
  // Neither of these is missing: somebody decided against them, and sending them again would overrule that.
  discarded: { standing: "failed", why: "on-call discarded it" },
  cancelled: { standing: "different", why: "it was cancelled" },
};

/** A list of orders need not state every field that their events had, such as `kwh`. */
export function standingOf(
  event: PointEvent,
  found: Found | undefined,
): { standing: Standing; why?: string } {
  if (!found) return { standing: "missing" };
  const { standing, why = found.error ?? undefined } = OF_STATE[found.state];
  const conflict =
    standing !== "failed" && conflictWith(event, found, businessKeyOf(event) ? agree : sameMeaning);
  return conflict ? { standing: "different", why: conflict } : { standing, why };
}

/** How what the ledger has differs from the event, if it does. */
export function conflictWith(event: PointEvent, found: Found, isSame = sameMeaning): string | undefined {
  const meaning = meaningOf(event);
  if (found.meaning && !isSame(found.meaning, meaning))
    return `the ledger has ${describeOther(found.meaning, meaning)}, under reqId ${found.reqId}`;
  const orderNo = "orderNo" in event ? event.orderNo : undefined;
  return orderNo && found.orderNo && orderNo !== found.orderNo && found.reqId === event.reqId
    ? `the ledger has orderNo ${found.orderNo}, not ${orderNo}, under reqId ${found.reqId}`
    : undefined;
}

export interface Earn {
  reqId: string;
  type: string;
  userId: string;
  orderNo: string | null;
  point: number;
  time: number;
}

/**
 * The earns that happened from one time until just before another. `tx` must be a transaction.
 * An entry is written after its event, give or take a wrong clock, and it is that time which has an index.
 */
export async function* earnsBetween(tx: Sql, from: number, until: number): AsyncGenerator<Earn[]> {
  await tx.query("SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on");
  yield* pagesOf<Earn>(
    tx,
    `SELECT req_id AS "reqId", type, user_id AS "userId", order_no AS "orderNo", point + coalesce(pending, 0) AS point,
            ${epochMs("event_time")} AS time
     FROM points_change_record WHERE type = ANY($1) AND event_time >= $2 AND event_time < $3
       AND create_time >= $2::timestamptz - interval '1 day'
       AND NOT coalesce(detail ?| '{imported,erased}', false) ORDER BY event_time`,
    [EARNING_TYPES, new Date(from), new Date(until)],
  );
}
