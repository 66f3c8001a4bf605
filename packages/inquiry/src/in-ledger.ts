import { type Decoder, InvalidEventError, type Meaning, meaningOf, sameMeaning } from "@points-ledger/events";
import { bulk, lateralLookup, type Sql } from "@points-ledger/postgres";
import type { InLedger, ReceiptParts } from "@points-ledger/retry";

/**
 * Where a reqId is once the ledger has taken its event, the likeliest first. A refused checkout was not taken, and a
 * released task has only been handed on: it may since have been set aside, sent again and lost.
 */
const PLACES = [
  "points_change_record WHERE true",
  "point_key WHERE kind <> 'refused'",
  "scheduled_task WHERE (status <> 'released' OR type = 'TIMER')",
];

/** OFFSET keeps each to one probe of an index. Without it, the planner may read a whole table into a hash. */
function inAnyOf(places: string[]): InLedger {
  return (reqId) =>
    `(${places.map((place) => `EXISTS (SELECT FROM ${place} AND req_id = ${reqId} COLLATE "C" OFFSET 0)`).join(" OR ")})`;
}

export const inLedger = inAnyOf(PLACES);

const takenOf = bulk<string, { reqIds: string[] | null }>(
  { req_id: ["text", (reqId) => reqId] },
  `SELECT json_agg(req_id) AS "reqIds" FROM given WHERE ${inLedger("given.req_id")}`,
);

/** Those of the reqIds that the ledger has taken. */
export async function takenReqIds(tx: Sql, reqIds: string[]): Promise<string[]> {
  const [taken] = await takenOf(tx, reqIds);
  return taken?.reqIds ?? [];
}

type Known = Meaning & { reqId: string; orderNo: string | null };

const findKnown = bulk<string | null, Known>(
  { req_id: ["text", (reqId) => reqId] },
  `SELECT given.req_id AS "reqId", type, user_id AS "userId", terms, order_no AS "orderNo"
   FROM ${lateralLookup(
     `${PLACES.map(
       (place) => `SELECT type, user_id, terms, order_no FROM ${place} AND req_id = given.req_id COLLATE "C"`,
     ).join(" UNION ALL ")} LIMIT 1`,
   )}`,
);

/** How `packages/retry`, which knows no ledger, asks it about messages. */
export function ledgerLookUp(decoder: Decoder): Omit<ReceiptParts, "settings"> {
  function isSame(known: Known, bytes: Buffer): boolean {
    try {
      const event = decoder.decode(bytes);
      const orderNo = "orderNo" in event ? event.orderNo : undefined;
      const sameOrder = !orderNo || !known.orderNo || orderNo === known.orderNo;
      return event.reqId === known.reqId && sameOrder && sameMeaning(known, meaningOf(event));
    } catch (error) {
      if (error instanceof InvalidEventError) return false;
      throw error;
    }
  }

  return {
    inLedger,
    fellDue: inAnyOf(["scheduled_task WHERE status = 'released'"]),
    label: decoder.label,
    async sameInLedger(tx, messages) {
      const found = await findKnown(
        tx,
        messages.map(({ reqId }) => reqId),
      );
      const byReqId = new Map<string | null, Known>(found.map((known) => [known.reqId, known]));
      return messages.map(({ reqId, bytes }) => {
        const known = byReqId.get(reqId);
        return known !== undefined && isSame(known, bytes);
      });
    },
  };
}

/** False in a sending service's own database. */
export async function hasLedger(db: Sql): Promise<boolean> {
  const [table] = await db.query<{ found: boolean }>(
    "SELECT to_regclass('points_change_record') IS NOT NULL AS found",
  );
  return table?.found ?? false;
}
