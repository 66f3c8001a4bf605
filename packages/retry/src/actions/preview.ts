// A preview is kept, so that the action which follows it can touch those very rows, and only while they are as shown.
import { type Database, durably } from "@points-ledger/postgres";
import { and, desc, eq, gt, lt, lte, or, type SQL, sql } from "drizzle-orm";
import { type Selection, selected } from "../failures.js";
import { BULK_PAGE } from "../housekeeping.js";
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

async function oldestIds(db: Database, where: SQL | undefined, most: number): Promise<number[]> {
  const { id } = retryMessage;
  const oldest = db.orm.select({ id }).from(retryMessage).where(where).orderBy(id).limit(most).as("oldest");
  const [found] = await db.orm.select({ ids: sql<number[] | null>`json_agg(id ORDER BY id)` }).from(oldest);
  return found?.ids ?? [];
}

/** The oldest `MOST_SHOWN` of the rows that the action would change now, by id, and whether there are more. */
export async function chooseRows(
  db: Database,
  kind: ActionKind,
  selection: Selection,
): Promise<{ rows: Shown[]; more: boolean }> {
  const where = changeable(kind, selection);
  const ids = await oldestIds(db, where, MOST_SHOWN + 1);
  return { rows: await readVersions(db, ids.slice(0, MOST_SHOWN), where), more: ids.length > MOST_SHOWN };
}

/** All the rows that the action would change, however many, a page at a time. */
export async function* everyRow(
  db: Database,
  kind: ActionKind,
  selection: Selection,
): AsyncIterable<Shown[]> {
  const where = changeable(kind, selection);
  for (let after: number | undefined = 0; after !== undefined; ) {
    const ids = await oldestIds(db, and(where, gt(retryMessage.id, after)), MOST_SHOWN);
    yield await readVersions(db, ids, where);
    after = ids[MOST_SHOWN - 1];
  }
}

/** Those of the rows that have not changed since they were shown. */
export async function stillAsShown(db: Database, rows: Shown[]): Promise<Shown[]> {
  const shown = new Map(rows.map(({ id, version }) => [id, version]));
  return (await readVersions(db, [...shown.keys()])).filter(({ id, version }) => shown.get(id) === version);
}

async function readVersions(db: Database, ids: number[], where?: SQL): Promise<Shown[]> {
  const pages: Shown[][] = [];
  for (let start = 0; start < ids.length; start += BULK_PAGE) {
    // As one value: to decode a row for each would hold up the process's other work.
    const [page] = await db.orm
      .select({
        pairs: sql<[number, number][] | null>`json_agg(ARRAY[id, ${sql.raw(ROW_VERSION)}] ORDER BY id)`,
      })
      .from(retryMessage)
      .where(and(idIn(ids.slice(start, start + BULK_PAGE)), where));
    pages.push((page?.pairs ?? []).map(([id, version]) => ({ id, version })));
  }
  return pages.flat();
}

export function summarizeShown(db: Database, rows: Shown[]): Promise<FailureSummary> {
  return summarize(db, idIn(rows.map(({ id }) => id)));
}

/** As one parameter, since a statement takes only 65,535. */
function idIn(ids: number[]): SQL {
  return sql`id = ANY(${`{${ids}}`}::bigint[])`;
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
      rowIds: sql`${`{${rows.map(({ id }) => id)}}`}`,
      versions: sql`${`{${rows.map(({ version }) => version)}}`}`,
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
  const selectedNow = new Set(
    (await readVersions(db, preview.rowIds, changeable(kind, selection))).map(({ id }) => id),
  );
  return rows.filter(({ id }) => selectedNow.has(id));
}

function spellingOf({ ids, reason, status, errorKey, discardId }: Selection): string {
  return JSON.stringify({ ids: ids && [...new Set(ids)].sort(), reason, status, errorKey, discardId });
}
