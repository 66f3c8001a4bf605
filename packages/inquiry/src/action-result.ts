import { inLedger } from "@points-ledger/ledger";
import {
  type ActionKind,
  type ActionRecord,
  BULK_PAGE,
  type FailureRow,
  findRows,
  statusIs,
} from "@points-ledger/retry";
import type { LastFailure } from "@points-ledger/words";
import { ConsumersView, IS_FIRED_TIMER, type LedgerParts, readMessages } from "./consumers-view.js";

/** How many rows that failed again are shown: enough to see whether the reason is the same as before. */
const MOST_EXAMPLES = 10;
/** Their messages are in memory together, at up to 64 KiB each. */
const MOST_COMPARED = 500;

export const ROW_OUTCOMES = [
  /** The ledger has taken the event: as an entry, a duplicate, or a task for later. */
  "applied",
  "onItsWay",
  "failedAgain",
  /** Another action came before it had been sent. */
  "overtaken",
  "discarded",
  "restored",
  /** It had changed since the preview. */
  "leftAlone",
] as const;
export type RowOutcome = (typeof ROW_OUTCOMES)[number];

/** What came of an action. The outcomes other than `leftAlone` add up to `rows`. */
export type ActionResult = ActionRecord &
  Record<RowOutcome, number> & {
    /** Those of `applied` whose `deliverAt` has not come yet. */
    scheduled: number;
    examples: FailureRow[];
  };

/** One row of an action. The error is the one that it failed with again, or else the one that it had before. */
export interface ActionRow extends LastFailure {
  /** For an edit, the corrected message's row. */
  id: number;
  outcome: RowOutcome;
  reason: string | null;
  reqId: string | null;
  /** These are null once a sent row has been purged. */
  type: string | null;
  userId: string | null;
  point: number | null;
  amount: string | null;
  /** ISO 8601, if the ledger holds it as a task for later. */
  deliverAt: string | null;
  /** The next action on the row. */
  since: { id: number; action: ActionKind } | null;
}

/**
 * The action's rows, each with its state `after` it: as the next action on the row found it, or else as it is now.
 * So a result is not changed by what people do later.
 */
const FOLLOWED = `retry_action AS action
  JOIN retry_action_row AS before ON before.action_id = action.id
  CROSS JOIN LATERAL (SELECT coalesce(before.replacement_id, before.row_id) AS id) AS followed
  LEFT JOIN LATERAL (SELECT * FROM retry_message WHERE id = followed.id OFFSET 0) AS row ON true
  LEFT JOIN LATERAL (
    (SELECT status, reason, last_error, cause, update_time, action_id AS later_id, true AS handled_again FROM retry_action_row
     WHERE row_id = followed.id AND action_id > action.id AND NOT left_alone ORDER BY action_id LIMIT 1)
    UNION ALL SELECT row.status, row.reason, row.last_error, row.cause, row.update_time, NULL, false
    ORDER BY handled_again DESC LIMIT 1) AS after ON true`;

/**
 * `toCompare`: the ledger has its reqId, but perhaps for another event. An action sets `update_time` to its own time,
 * so a pending row with another has failed since. A row is deleted a week after its receipt, or if its message failed
 * again in another row.
 */
const OUTCOME = `CASE
  WHEN before.left_alone THEN 'leftAlone'
  WHEN action.kind = 'discard' THEN 'discarded'
  WHEN action.kind = 'undo' THEN 'restored'
  WHEN after.${statusIs("exhausted")}
    OR after.${statusIs("pending")} AND after.update_time <> action.create_time AND after.reason <> 'lost' THEN 'failedAgain'
  WHEN after.handled_again OR after.${statusIs("discarded", "replaced")} THEN 'overtaken'
  WHEN row.id IS NULL THEN CASE
    WHEN ${inLedger("before.req_id")} OR before.req_id IS NULL OR before.replacement_id IS NOT NULL THEN 'applied'
    ELSE 'failedAgain' END
  WHEN after.${statusIs("pending")} THEN 'onItsWay'
  WHEN row.receipt_time IS NOT NULL OR ${IS_FIRED_TIMER} THEN 'applied'
  WHEN ${inLedger("row.req_id")} THEN 'toCompare'
  ELSE 'onItsWay' END`;

/** With the status in the WHERE, the planner may go through the index of all pending tasks for each row. */
const DELIVER_AT = `(SELECT CASE status WHEN 'pending' THEN deliver_at END FROM scheduled_task
  WHERE action.kind IN ('replay', 'edit') AND req_id = coalesce(row.req_id, before.req_id) COLLATE "C")`;

type Followed = { id: number; outcome: RowOutcome | "toCompare" };

export async function resultOf(parts: LedgerParts, action: ActionRecord): Promise<ActionResult> {
  const counts = Object.fromEntries(ROW_OUTCOMES.map((name) => [name, 0])) as Record<RowOutcome, number>;
  const failed: number[] = [];
  let scheduled = 0;
  // Each row is a look-up in the ledger, so a large action is gone through a page at a time.
  for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
    const page: (Followed & { rowId: number; isTask: boolean })[] = await parts.db.transaction((tx) =>
      tx.query(
        `SELECT followed.id, before.row_id AS "rowId", ${OUTCOME} AS outcome, ${DELIVER_AT} IS NOT NULL AS "isTask"
         FROM ${FOLLOWED}
         WHERE action.id = $1 AND before.row_id < $2 ORDER BY before.row_id DESC LIMIT ${BULK_PAGE}`,
        [action.id, before],
      ),
    );
    for (const { id, outcome, isTask } of await compared(parts, page)) {
      if (outcome === "applied" && isTask) scheduled++;
      counts[outcome]++;
      if (outcome === "failedAgain" && failed.length < MOST_EXAMPLES) failed.push(id);
    }
    before = page[BULK_PAGE - 1]?.rowId;
  }
  return { ...action, ...counts, scheduled, examples: await findRows(parts.db, failed) };
}

/** Newest first. `before` is the `next` of the page before. */
export async function rowsOfAction(
  parts: LedgerParts,
  actionId: number,
  { limit, before, outcome }: { limit: number; before?: number; outcome?: "failedAgain" | "leftAlone" },
): Promise<{ rows: ActionRow[]; next: number | null }> {
  const error = (column: string): string =>
    `CASE outcome WHEN 'failedAgain' THEN after.${column} ELSE before.${column} END`;
  const found = await parts.db.transaction((tx) =>
    tx.query<Omit<ActionRow, "outcome" | "deliverAt"> & Followed & { deliverAt: Date | null }>(
      `SELECT followed.id, outcome, coalesce(row.req_id, before.req_id) AS "reqId", row.type, row.user_id AS "userId",
              row.point, trim_scale(row.amount) AS amount, ${error("reason")} AS reason,
              ${error("last_error")} AS "lastError", ${error("cause")} AS cause, ${DELIVER_AT} AS "deliverAt",
              (SELECT json_build_object('id', id, 'action', kind) FROM retry_action WHERE id = after.later_id) AS since
       FROM ${FOLLOWED} CROSS JOIN LATERAL (SELECT ${OUTCOME} AS outcome OFFSET 0) AS judged
       WHERE action.id = $1 AND before.row_id < $2 AND outcome = coalesce($3, outcome)
       ORDER BY before.row_id DESC LIMIT ${limit + 1}`,
      [actionId, before ?? Number.MAX_SAFE_INTEGER, outcome],
    ),
  );
  const rows = (await compared(parts, found.slice(0, limit))).map((row) => ({
    ...row,
    deliverAt: (row.outcome === "applied" && row.deliverAt?.toISOString()) || null,
  }));
  return { rows, next: found.length > limit ? (rows.at(-1)?.id ?? null) : null };
}

async function compared<Row extends Followed>(
  parts: LedgerParts,
  rows: Row[],
): Promise<(Row & { outcome: RowOutcome })[]> {
  const ids = rows.filter(({ outcome }) => outcome === "toCompare").map(({ id }) => id);
  const applied = new Set<number>();
  let view: ConsumersView | undefined;
  for (let start = 0; start < ids.length; start += MOST_COMPARED) {
    view ??= await ConsumersView.open(parts);
    const messages = await readMessages(parts.db, ids.slice(start, start + MOST_COMPARED));
    for (const id of await view.alreadyApplied(messages)) applied.add(id);
  }
  return rows.map((row) => ({
    ...row,
    outcome: row.outcome !== "toCompare" ? row.outcome : applied.has(row.id) ? "applied" : "onItsWay",
  }));
}
