// No row lock or unique key keeps a batch from missing a CANCEL of one of its events, or new rules. So it looks for both
// once more as it commits. A lock that is held only from that look to the commit makes it exact: batches share it, and
// whoever cancels or applies rules takes it alone.
import {
  binaryArray,
  bulk,
  lateralLookup,
  prepared,
  type Sql,
  type Transaction,
} from "@points-ledger/postgres";
import type { Batch } from "../decide/batch.js";
import { inTurn } from "./in-turn.js";
import { byReqId } from "./names.js";
import { keepWithinBudgets } from "./rule-totals.js";

/** Any number that no other user of the database takes as an advisory lock. */
const GATE = 7_000_110_001;
const TOGETHER = prepared(inTurn(`pg_advisory_xact_lock_shared(${GATE})`));
const ALONE = prepared(inTurn(`pg_advisory_xact_lock(${GATE})`));

const FAIL_IF_OVERTAKEN =
  prepared(`SELECT point_lost_race('an event was cancelled, or the rules changed, meanwhile')
  WHERE (SELECT count(*) FROM point_rules) > $1 OR EXISTS (SELECT FROM scheduled_task WHERE req_id = ANY($2::text[]))`);

const failIfTookEffect = bulk<string>(
  byReqId,
  `SELECT point_lost_race('the event that it cancels has come meanwhile') FROM ${lateralLookup(
    `SELECT FROM points_change_record WHERE req_id = given.req_id
     UNION ALL SELECT FROM point_key WHERE req_id = given.req_id AND kind <> 'refused'`,
  )}`,
);

/** Both checks take a lock that other batches need, so nothing that could be slow may follow them. */
export function checkAtCommit(tx: Transaction, { set, postings }: Batch, rulesKnown: number): void {
  const uncancelled: string[] = [];
  for (const posting of postings)
    if (posting.kind === "event" && set.tookEffect(posting.event.reqId) && !set.task(posting.event.reqId))
      uncancelled.push(posting.event.reqId);
  const assumed = { rulesKnown, uncancelled, notYetCome: set.cancelledAhead() };
  const [{ budgets }, added] = [set.ruleTotals, set.ruleTotals.added()];
  tx.lastly(() => Promise.all([passGate(tx, assumed), keepWithinBudgets(tx, budgets, added)]));
}

/** What a batch's outcomes rest on. */
interface Assumed {
  /** How many versions and corrections there are. */
  rulesKnown: number;
  /** The events that took effect, and had no task. */
  uncancelled: string[];
  /** The reqIds that it has cancelled ahead of their events. */
  notYetCome: string[];
}

/** Loses the race if any of that is no longer so. Separate statements, so that the checks see what was committed during the wait. */
export function passGate(tx: Sql, { rulesKnown, uncancelled, notYetCome }: Assumed): Promise<unknown> {
  return Promise.all([
    tx.query(notYetCome.length > 0 ? ALONE : TOGETHER),
    tx.query(FAIL_IF_OVERTAKEN, [rulesKnown, binaryArray("text", uncancelled)]),
    failIfTookEffect(tx, notYetCome),
  ]);
}

/** Waits for the batches that are committing, and holds back the others until `tx` ends. */
export async function closeGate(tx: Sql): Promise<void> {
  await tx.query(ALONE);
}
