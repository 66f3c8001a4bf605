// Everything that a reqId or an order number leads to.
import {
  awaitedReqId,
  pointEarlyEvent,
  pointKey,
  pointsChangeRecord,
  scheduledTask,
} from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { readRows, retryMessage } from "@points-ledger/retry";
import { and, asc, eq, gt, inArray, lt, or, sql } from "drizzle-orm";
import type { Entry } from "../history.js";
import { askedIn } from "./asked.js";
import { MOST_READ, merged, type Records, readEntries, readKeys, readTasks } from "./records.js";

/** The events that name another by its `refReqId`. */
const REFERRING = ["REFUND", "CAPTURE", "RELEASE"];

const entry = pointsChangeRecord;

/** The events with this reqId, order number or invitee, and those that refer to them, applied or not. */
export async function recordsNamed(db: Database, key: string): Promise<Records> {
  const [keys, waiting] = await Promise.all([
    readKeys(db, or(eq(pointKey.reqId, key), eq(pointKey.orderNo, key))),
    db.orm
      .select()
      .from(pointEarlyEvent)
      .where(eq(pointEarlyEvent.awaited, awaitedReqId(key)))
      .limit(MOST_READ),
  ]);
  // A duplicate leads to the first entry, and an event that has not come yet to those that wait for it.
  const reqIds = [
    key,
    ...keys.flatMap(({ kind, detail }) => (kind === "repeat" && detail ? detail : [])),
    ...waiting.map(({ reqId }) => reqId),
  ];
  const [entries, history, tasks, rows] = await Promise.all([
    readEntries(
      db,
      or(inArray(entry.reqId, reqIds), eq(entry.orderNo, key), eq(entry.businessKey, `INVITE:${key}`)),
    ),
    keys.some(({ kind }) => kind === "imported") ? historyLinesOf(db, key) : [],
    readTasks(db, or(inArray(scheduledTask.reqId, reqIds), eq(scheduledTask.orderNo, key))),
    readRows(db, or(inArray(retryMessage.reqId, reqIds), eq(retryMessage.orderNo, key)), MOST_READ),
  ]);
  const named = { entries, keys, tasks, rows };
  const undoing = await entriesUndoing(db, entries);
  const corrections = undoing.filter(({ type }) => type === "CORRECT");
  // A hold leads to its capture, and that to the capture's refunds.
  const applied = merged(
    named,
    { entries: history },
    { entries: undoing },
    { entries: await entriesUndoing(db, undoing) },
    { entries: await entriesFollowing(db, merged(named, { entries: corrections }), key) },
  );
  return merged(applied, await unappliedReferring(db, applied));
}

/** The reqId by which later entries name this one's points. Those of a correction are its earn's. */
export function originOf({ type, reqId, detail }: Entry): string {
  return type === "CORRECT" ? (detail?.of ?? reqId) : reqId;
}

/** The reqId of an imported line of history begins with the older system's own. */
function historyLinesOf(db: Database, reqId: string): Promise<Entry[]> {
  const [after, before] = [`HISTORY:${reqId}:`, `HISTORY:${reqId};`];
  return readEntries(
    db,
    and(gt(entry.reqId, after), lt(entry.reqId, before), sql`${entry.detail} ->> 'of' = ${reqId}`),
  );
}

async function entriesUndoing(db: Database, entries: Entry[]): Promise<Entry[]> {
  if (entries.length === 0) return [];
  return readEntries(
    db,
    or(...entries.map(({ userId, seq }) => and(eq(entry.userId, userId), eq(entry.refSeq, seq)))),
  );
}

/**
 * Some entries name another only in their `detail`: pending points that matured, the further parts of a refund of a
 * whole order, and a refund of what never applied. No index finds those, so an account is searched only if it may have one.
 */
async function entriesFollowing(
  db: Database,
  { entries, keys, tasks }: Records,
  key: string,
): Promise<Entry[]> {
  const leads = [
    ...entries
      .filter(
        ({ pending, detail, orderNo }) => orderNo !== key && (pending || detail?.wholeOrder !== undefined),
      )
      .map((lead) => ({ ...lead, reqId: originOf(lead) })),
    ...[
      ...keys.filter(({ kind }) => kind === "refused"),
      ...tasks.filter(({ status }) => status === "cancelled"),
    ].map((voided) => ({ ...voided, seq: 0 })),
  ];
  const found: Entry[] = [];
  for (const [userId, own] of groupedByUser(leads)) {
    const named = sql`coalesce(${entry.detail} ->> 'partOf', ${entry.detail} ->> 'of')`;
    const following = and(
      eq(entry.userId, userId),
      gt(entry.seq, Math.min(...own.map(({ seq }) => seq))),
      inArray(entry.type, ["MATURE", "REFUND", "RELEASE"]),
      inArray(
        named,
        own.map(({ reqId }) => reqId),
      ),
    );
    found.push(
      ...(await db.orm.select().from(entry).where(following).orderBy(asc(entry.seq)).limit(MOST_READ)),
    );
  }
  return found;
}

function groupedByUser<T extends { userId: string | null }>(records: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const record of records)
    if (record.userId !== null) groups.set(record.userId, [...(groups.get(record.userId) ?? []), record]);
  return groups;
}

/** Neither table has a column for `refReqId`, so the users' own are read, and sifted here. */
async function unappliedReferring(db: Database, records: Records): Promise<Partial<Records>> {
  const known: { reqId: string | null; userId: string | null }[] = Object.values(records).flat();
  const userIds = [...groupedByUser(known).keys()];
  if (userIds.length === 0) return {};
  const reqIds = new Set<unknown>(known.map(({ reqId }) => reqId));
  const [tasks, rows] = await Promise.all([
    readTasks(db, and(inArray(scheduledTask.userId, userIds), inArray(scheduledTask.type, REFERRING))),
    readRows(
      db,
      and(inArray(retryMessage.userId, userIds), inArray(retryMessage.type, REFERRING)),
      MOST_READ,
    ),
  ]);
  const refers = ({ content }: { content: string | null }): boolean =>
    reqIds.has(askedIn(content).terms.refReqId);
  return { tasks: tasks.filter(refers), rows: rows.filter(refers) };
}
