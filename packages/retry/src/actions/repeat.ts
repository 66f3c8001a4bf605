import type { Sql } from "@points-ledger/postgres";
import type { ActionKind } from "./kinds.js";

export interface Confirmation {
  kind: ActionKind;
  by: string;
  previewId: number;
  /** Of an edit: the corrected message. */
  content?: string;
}

/** The id of the action that this confirmation has caused already, for whoever has lost its answer. */
export async function takenBefore(
  db: Sql,
  { kind, by, previewId, content }: Confirmation,
): Promise<number | undefined> {
  const [found] = await db.query<{ id: number }>(
    // Not a join, which may be planned as a hash of the rows of all this person's actions, however old.
    `SELECT action.id FROM retry_action AS action
     WHERE kind = $2 AND actor = $3 AND create_time >= (SELECT create_time FROM retry_preview WHERE id = $1)
       AND (SELECT row_ids FROM retry_preview WHERE id = $1)
         = ARRAY(SELECT row_id FROM retry_action_row WHERE action_id = action.id ORDER BY row_id)
       AND ($4::text IS NULL OR $4 = (
         SELECT content FROM retry_message WHERE id = (SELECT max(replacement_id) FROM retry_action_row WHERE action_id = action.id)))
     ORDER BY action.id LIMIT 1`,
    [previewId, kind, by, content ?? null],
  );
  return found?.id;
}
