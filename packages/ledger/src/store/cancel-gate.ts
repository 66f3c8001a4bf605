// An event with no delay writes an entry, and a CANCEL that finds nothing writes a task. No key is common to the
// two, so each could miss the other and both would apply. Such a CANCEL is rare, and its batch runs alone.
import { prepared, type Sql } from "@points-ledger/postgres";
import type { Posting } from "../decide/posting.js";
import { inTurn } from "./in-turn.js";

/** Any number that no other user of the database takes as an advisory lock. */
const GATE = 7_000_110_001;

const TOGETHER = prepared(inTurn(`pg_advisory_xact_lock_shared(${GATE})`));

const ALONE_IF_UNKNOWN = prepared(
  inTurn(`CASE
  WHEN (SELECT count(*) FROM scheduled_task WHERE req_id = ANY($1::text[])) < cardinality($1::text[])
  THEN pg_advisory_xact_lock(${GATE}) ELSE pg_advisory_xact_lock_shared(${GATE}) END`),
);

/** Call it after locking the accounts, so that a batch which waits for one of those holds up nobody here. */
export async function passCancelGate(tx: Sql, postings: Posting[]): Promise<void> {
  const cancelled = new Set<string>();
  let hasEvents = false;
  for (const posting of postings) {
    if (posting.kind !== "event") continue;
    hasEvents = true;
    if (posting.event.type === "CANCEL") cancelled.add(posting.event.refReqId);
  }
  // What the batch itself brings, it cannot miss.
  if (cancelled.size > 0)
    for (const posting of postings) if (posting.kind === "event") cancelled.delete(posting.event.reqId);
  if (cancelled.size > 0) await tx.query(ALONE_IF_UNKNOWN, [[...cancelled]]);
  else if (hasEvents) await tx.query(TOGETHER);
}

/** Waits for the batches that are under way, and holds back new ones until `tx` ends. They read the rules after the gate. */
export async function closeGate(tx: Sql): Promise<void> {
  await tx.query(`SELECT pg_advisory_xact_lock(${GATE})`);
}
