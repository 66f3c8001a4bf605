// A preview is kept, so that the action which follows it can touch those very rows, and only while they are as shown.
import { type Database, durably } from "@points-ledger/postgres";
import { and, desc, eq, gt, lt, lte, or, type SQL, sql } from "drizzle-orm";
import { type Selection, selected } from "../failures.js";
import { retryMessage, retryPreview } from "../schema.js";
import { statusIs } from "../status.js";
import { type FailureSummary, summarize } from "../summary.js";
import { statusesChangedBy } from "../transitions.js";
import { type ActionKind, happeningOf } from "./kinds.js";

const KEEP_PREVIEW_MS = 24 * 3_600_000;
/** Any token may ask for a preview, and one of this many rows takes a megabyte. */
export const MOST_SHOWN = 100_000;
/** For each actor, so that nobody's previews push out another's. */
export const MOST_PREVIEWS = 100;

/** A row as somebody saw it. */
export interface Shown {
  id: number;
  version: number;
}

/** A digest of what a person sees of a row. A claim, or being numbered for an alert, changes none of it. */
export const ROW_VERSION = `('x' || left(md5(concat_ws(' ', status, retried_times, reason, last_error,
  extract(epoch FROM update_time), extract(epoch FROM handled_time))), 8))::bit(32)::int`;

/** Chooses the selected rows that this kind of action can change. */
export function changeable(kind: ActionKind, selection: Selection): SQL | undefined {
  return and(selected(selection), sql.raw(statusIs(...statusesChangedBy(happeningOf(kind, 0)))));
}

async function oldestRows(db: Database, where: SQL | undefined, most: number): Promise<Shown[]> {
  const oldest = db.orm
    .select()
    .from(retryMessage)
    .where(where)
    .orderBy(retryMessage.id)
    .limit(most)
    .as("oldest");
  // As two lists: to decode a row for each would hold up the process's other work.
  const [found] = await db.orm
    .select({
      ids: sql<number[] | null>`json_agg(id ORDER BY id)`,
      versions: sql<number[]>`json_agg(${sql.raw(ROW_VERSION)} ORDER BY id)`,
    })
    .from(oldest);
  return found?.ids?.map((id, index) => ({ id, version: found.versions[index] as number })) ?? [];
}

/** The oldest `MOST_SHOWN` of the rows that the action would change now, by id, and whether there are more. */
export async function chooseRows(
  db: Database,
  kind: ActionKind,
  selection: Selection,
): Promise<{ rows: Shown[]; more: boolean }> {
  const rows = await oldestRows(db, changeable(kind, selection), MOST_SHOWN + 1);
  return { rows: rows.slice(0, MOST_SHOWN), more: rows.length > MOST_SHOWN };
}

/** All the rows that the action would change, however many, a page at a time. */
export async function* everyRow(
  db: Database,
  kind: ActionKind,
  selection: Selection,
): AsyncIterable<Shown[]> {
  const where = changeable(kind, selection);
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows = await oldestRows(db, and(where, gt(retryMessage.id, after)), MOST_SHOWN);
    yield rows;
    after = rows[MOST_SHOWN - 1]?.id;
  }
}

/** Those of the rows that have not changed since they were shown. */
export async function stillAsShown(db: Database, rows: Shown[]): Promise<Shown[]> {
  const shown = new Map(rows.map(({ id, version }) => [id, version]));
  return (await oldestRows(db, among(rows), rows.length)).filter(
    ({ id, version }) => shown.get(id) === version,
  );
}

export function summarizeShown(db: Database, rows: Shown[]): Promise<FailureSummary> {
  return summarize(db, among(rows));
}

/** One parameter, since a statement takes only 65,535. */
function listOf(rows: Shown[], field: keyof Shown): SQL {
  return sql`${`{${JSON.stringify(rows.map((row) => row[field])).slice(1, -1)}}`}`;
}

/** The subquery hides the list from the planner, which would weigh each id, and then scan the table with several workers. */
function among(rows: Shown[]): SQL {
  return sql`id = ANY((SELECT ${listOf(rows, "id")}::bigint[])::bigint[])`;
}

/** Returns the preview's id. */
export async function savePreview(
  db: Database,
  selection: Selection,
  rows: Shown[],
  { by, now }: { by: string; now: number },
): Promise<number> {
  const [saved] = await db.orm
    .insert(retryPreview)
    .values({
      actor: by,
      selection: spellingOf(selection),
      rowIds: listOf(rows, "id"),
      versions: listOf(rows, "version"),
      createTime: new Date(now),
    })
    .returning({ id: retryPreview.id, ...durably });
  const { id, actor, createTime } = retryPreview;
  const lastKept = db.orm
    .select({ id })
    .from(retryPreview)
    .where(eq(actor, by))
    .orderBy(desc(id))
    .offset(MOST_PREVIEWS)
    .limit(1);
  await db.orm
    .delete(retryPreview)
    .where(or(lt(createTime, new Date(now - KEEP_PREVIEW_MS)), and(eq(actor, by), lte(id, lastKept))));
  return saved?.id as number;
}

/**
 * What a preview showed. Given another selection than its own, only the part of it that is selected now.
 * Undefined if there is no such preview, or no longer.
 */
export async function previewedRows(
  db: Database,
  previewId: number,
  { kind, selection, now }: { kind: ActionKind; selection?: Selection; now: number },
): Promise<Shown[] | undefined> {
  const [preview] = await db.orm
    .select()
    .from(retryPreview)
    .where(and(eq(retryPreview.id, previewId), gt(retryPreview.createTime, new Date(now - KEEP_PREVIEW_MS))));
  if (!preview) return undefined;
  const rows = preview.rowIds.map((id, index) => ({ id, version: preview.versions[index] as number }));
  if (!selection || spellingOf(selection) === preview.selection) return rows;
  const isSelected = and(sql`id = ANY(${listOf(rows, "id")}::bigint[])`, changeable(kind, selection));
  const selectedNow = new Set((await oldestRows(db, isSelected, rows.length)).map(({ id }) => id));
  return rows.filter(({ id }) => selectedNow.has(id));
}

function spellingOf({ ids, reason, status, errorKey, discardId }: Selection): string {
  return JSON.stringify({ ids: ids && [...new Set(ids)].sort(), reason, status, errorKey, discardId });
}
