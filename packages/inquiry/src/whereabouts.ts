// Where events stand, given as they should have happened: by reqId, or by business key under any reqId.
import {
  businessKeyOf,
  type Decoder,
  InvalidEventError,
  type Meaning,
  meaningOf,
  type PointEvent,
} from "@points-ledger/events";
import { bulk, type Columns, lateralLookup, type Sql } from "@points-ledger/postgres";
import { statusIs } from "@points-ledger/retry";

/** What the ledger has in an event's place. It need not mean the same. */
export interface Found {
  /** `imported`: an older system applied the reqId. `refused`: a checkout that was turned down. */
  state: "applied" | "imported" | "scheduled" | "cancelled" | "refused" | "failed" | "discarded";
  reqId: string;
  /** Absent if that is not known: the older system did not say, or the message cannot be read. */
  meaning?: Meaning;
  orderNo?: string | null;
  /** Why it failed. */
  error?: string | null;
}

interface Asked {
  place: number;
  event: PointEvent;
  businessKey: string | undefined;
}

type Row = Omit<Found, "meaning"> & {
  place: number;
  type: string | null;
  userId: string | null;
  terms: string | null;
  content: string | null;
};

const columns: Columns<Asked> = {
  place: ["bigint", (asked) => asked.place],
  req_id: ["text", (asked) => asked.event.reqId],
  once_key: ["text", (asked) => asked.businessKey],
};

const KEPT = `req_id AS "reqId", type, user_id AS "userId", terms, order_no AS "orderNo"`;

/** For a second reqId of an order, it gives that of the order's entry. Nothing of an erased user's is missing. */
const findTaken = bulk<Asked, Row>(
  { ...columns, user_id: ["text", ({ event }) => ("userId" in event ? event.userId : null)] },
  `SELECT place, found.* FROM ${lateralLookup(`
     SELECT 'applied' AS state, ${KEPT} FROM points_change_record WHERE req_id = given.req_id UNION ALL
     SELECT CASE WHEN kind IN ('imported', 'refused') THEN kind ELSE 'applied' END,
            CASE kind WHEN 'repeat' THEN detail COLLATE "C" ELSE req_id END, type, user_id, terms, order_no
     FROM point_key WHERE req_id = given.req_id AND kind <> 'erased' UNION ALL
     SELECT 'applied', ${KEPT} FROM points_change_record WHERE once_key = given.once_key UNION ALL
     SELECT 'applied', given.req_id, NULL, NULL, NULL, NULL FROM point_erasure WHERE user_id = given.user_id LIMIT 1`)}`,
);

/** One user's tasks and failures are few, and this bounds the odd case. */
const MOST_CANDIDATES = 200;

/** Neither table has business keys, so an order's or a user's rows are read, and sifted here. */
function candidates(select: string): string {
  return ["req_id = given.req_id", "order_no = given.order_no", "user_id = given.user_id"]
    .map((match) => `(${select} AND ${match} LIMIT ${MOST_CANDIDATES})`)
    .join(" UNION ALL ");
}

/** A released task has only been handed on, and a sent row may have been lost since. Neither counts. */
const findUnapplied = bulk<Asked, Row>(
  {
    ...columns,
    order_no: [
      "text",
      ({ event, businessKey }) => (businessKey && "orderNo" in event ? event.orderNo : null),
    ],
    user_id: [
      "text",
      ({ event, businessKey }) => (businessKey && "userId" in event && !event.orderNo ? event.userId : null),
    ],
  },
  `SELECT place, found.*, NULL AS content, NULL AS error FROM ${lateralLookup(
    candidates(`SELECT CASE status WHEN 'pending' THEN 'scheduled' WHEN 'released' THEN 'applied' ELSE status END AS state,
      ${KEPT} FROM scheduled_task WHERE (status <> 'released' OR type = 'TIMER')`),
  )} UNION ALL SELECT place, found.* FROM ${lateralLookup(
    candidates(`SELECT CASE WHEN ${statusIs("discarded")} THEN 'discarded' ELSE 'failed' END, req_id COLLATE "C",
      NULL, NULL, NULL, order_no COLLATE "C", content, last_error FROM retry_message
      WHERE (${statusIs("exhausted", "discarded")} OR ${statusIs("pending")} AND reason IS NOT NULL)`),
  )}`,
);

/** One for each event, and undefined where the ledger has no trace of it. It only reads. */
export async function whereabouts(
  sql: Sql,
  decoder: Decoder,
  events: PointEvent[],
): Promise<(Found | undefined)[]> {
  const asked = events.map((event, place) => ({ place, event, businessKey: businessKeyOf(event) }));
  const found: (Found | undefined)[] = events.map(() => undefined);
  for (const row of await findTaken(sql, asked)) found[row.place] = foundIn(row);

  const rest = asked.filter(({ place }) => !found[place]);
  for (const row of await findUnapplied(sql, rest)) {
    const { event, businessKey } = asked[row.place] as Asked;
    const stored = row.content === null ? undefined : decoded(decoder, row.content);
    const candidate = foundIn(row, stored && meaningOf(stored));
    const isIt = row.reqId === event.reqId || (candidate.meaning && keyOf(candidate.meaning) === businessKey);
    if (isIt && (found[row.place]?.state ?? "cancelled") === "cancelled") found[row.place] = candidate;
  }
  return found;
}

function foundIn({ state, reqId, type, userId, terms, orderNo, error }: Row, stored?: Meaning): Found {
  const isKnown = type !== null && terms !== null && type !== "" && state !== "imported";
  return { state, reqId, orderNo, error, meaning: isKnown ? { type, userId, terms } : stored };
}

/** A business key is made only of the user and the terms. */
function keyOf({ type, userId, terms }: Meaning): string | undefined {
  return businessKeyOf({ ...JSON.parse(terms), type, userId });
}

function decoded(decoder: Decoder, content: string): PointEvent | undefined {
  try {
    return decoder.decode(Buffer.from(content));
  } catch (error) {
    if (error instanceof InvalidEventError) return undefined;
    throw error;
  }
}
