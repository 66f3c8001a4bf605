import type { Sql } from "@points-ledger/postgres";
import { findAction } from "./history.js";
import type { ActionKind } from "./kinds.js";
import type { Taken } from "./take.js";

export interface Confirmation {
  kind: ActionKind;
  by: string;
  previewId: number;
  /** Of an edit: the corrected message. */
  content?: string;
}

/** The action that this very confirmation has caused already. Whoever lost its answer is owed that answer, not a refusal. */
export async function takenBefore(
  db: Sql,
  { kind, by, previewId, content }: Confirmation,
): Promise<Taken | undefined> {
  const [found] = await db.query<{ id: number }>(
    `SELECT action.id FROM retry_preview AS preview JOIN retry_action AS action ON action.create_time >= preview.create_time
     WHERE preview.id = $1 AND action.kind = $2 AND action.actor = $3
       AND preview.row_ids = ARRAY(SELECT row_id FROM retry_action_row WHERE action_id = action.id ORDER BY row_id)
       AND ($4::text IS NULL OR $4 = (
         SELECT content FROM retry_message WHERE id = (SELECT max(replacement_id) FROM retry_action_row WHERE action_id = action.id)))
     ORDER BY action.id LIMIT 1`,
    [previewId, kind, by, content ?? null],
  );
  const action = found && (await findAction(db, found.id));
  if (!action) return undefined;
  const { id, time, rows, leftAlone } = action;
  return { id, action: kind, by, time, rows, leftAlone, repeated: true };
}
