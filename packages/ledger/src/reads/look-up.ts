import { type Decoder, InvalidEventError, type Meaning, meaningOf, sameMeaning } from "@points-ledger/events";
import { bulk, epochMs, lateralLookup, type Sql } from "@points-ledger/postgres";
import { areErased } from "../erase/erased.js";

/**
 * Where a reqId is once the ledger has taken its event, the likeliest first. A refused checkout was not taken, and a
 * released task has only been handed on: it may since have been set aside, sent again and lost.
 */
const PLACES = [
  "points_change_record WHERE true",
  "point_key WHERE kind <> 'refused'",
  "scheduled_task WHERE (status <> 'released' OR type = 'TIMER')",
];

/** SQL that is true if the ledger has taken the reqId in a column. OFFSET keeps each place to one probe of an index. */
export function inLedger(reqId: string): string {
  return `(${PLACES.map((place) => `EXISTS (SELECT FROM ${place} AND req_id = ${reqId} COLLATE "C" OFFSET 0)`).join(" OR ")})`;
}

const findNotTaken = bulk<string, { reqId: string; fellDue: boolean }>(
  { req_id: ["text", (reqId) => reqId] },
  `SELECT req_id AS "reqId", EXISTS (SELECT FROM scheduled_task WHERE req_id = given.req_id COLLATE "C" OFFSET 0) AS "fellDue"
   FROM given WHERE NOT ${inLedger("given.req_id")}`,
);

/** Those of the reqIds that the ledger has not taken. `fellDue`: it was scheduled, and has been handed on. */
export async function notTaken(tx: Sql, reqIds: string[]): Promise<Map<string, { fellDue: boolean }>> {
  return new Map((await findNotTaken(tx, reqIds)).map((found) => [found.reqId, found]));
}

type Known = Meaning & { reqId: string; orderNo: string | null; time: number };

const findKnown = bulk<string | null, Known>(
  { req_id: ["text", (reqId) => reqId] },
  `SELECT given.req_id AS "reqId", type, user_id AS "userId", terms, order_no AS "orderNo", ${epochMs("create_time")} AS time
   FROM ${lateralLookup(
     `${PLACES.map(
       (place) =>
         `SELECT type, user_id, terms, order_no, create_time FROM ${place} AND req_id = given.req_id COLLATE "C"`,
     ).join(" UNION ALL ")} LIMIT 1`,
   )}`,
);

export interface LookUp extends Pick<Decoder, "label"> {
  notTaken: typeof notTaken;
  areErased: typeof areErased;
  /** What the ledger has under each message's reqId, and whether that is the same event. */
  compare(
    tx: Sql,
    messages: { reqId: string | null; bytes: Buffer }[],
  ): Promise<((Known & { same: boolean }) | undefined)[]>;
}

/** How to ask the ledger about messages that were sent to it. */
export function ledgerLookUp(decoder: Decoder): LookUp {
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
    notTaken,
    areErased,
    label: decoder.label,
    async compare(tx, messages) {
      const found = await findKnown(
        tx,
        messages.map(({ reqId }) => reqId),
      );
      const byReqId = new Map<string | null, Known>(found.map((known) => [known.reqId, known]));
      return messages.map(({ reqId, bytes }) => {
        const known = byReqId.get(reqId);
        return known && { ...known, same: isSame(known, bytes) };
      });
    },
  };
}
