// What the tables hold of some events, and how that becomes lines of a timeline.
import { pointKey, pointsChangeRecord, scheduledTask } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { FailureRow } from "@points-ledger/retry";
import { desc, type SQL } from "drizzle-orm";
import { type Entry, withReasons } from "../history.js";
import { itemOfEntry, itemOfKey, itemOfRow, itemsOfTask, type TimelineItem } from "../timeline.js";

/** The most rows that are shown from each table. One more is read, to know whether any is left out. */
export const MOST_SHOWN = 200;
export const MOST_READ = MOST_SHOWN + 1;

export interface Records {
  entries: Entry[];
  keys: (typeof pointKey.$inferSelect)[];
  tasks: (typeof scheduledTask.$inferSelect)[];
  rows: FailureRow[];
}

export function readEntries(db: Database, where: SQL | undefined): Promise<Records["entries"]> {
  return db.orm.select().from(pointsChangeRecord).where(where).limit(MOST_READ);
}

/** Newest first. */
export function readKeys(db: Database, where: SQL | undefined): Promise<Records["keys"]> {
  return db.orm.select().from(pointKey).where(where).orderBy(desc(pointKey.createTime)).limit(MOST_READ);
}

/** Newest first. */
export function readTasks(db: Database, where: SQL | undefined): Promise<Records["tasks"]> {
  return db.orm
    .select()
    .from(scheduledTask)
    .where(where)
    .orderBy(desc(scheduledTask.createTime))
    .limit(MOST_READ);
}

export function isCutShort(...lists: unknown[][]): boolean {
  return lists.some((list) => list.length > MOST_SHOWN);
}

/** Each record once. */
export function merged(...all: Partial<Records>[]): Records {
  const distinct = <T>(lists: (T[] | undefined)[], id: keyof T): T[] => [
    ...new Map(lists.flatMap((list = []) => list.map((one) => [one[id], one]))).values(),
  ];
  const of = <Table extends keyof Records>(table: Table) => all.map((records) => records[table]);
  return {
    entries: distinct(of("entries"), "reqId"),
    keys: distinct(of("keys"), "reqId"),
    tasks: distinct(of("tasks"), "reqId"),
    rows: distinct(of("rows"), "id"),
  };
}

/** Oldest first. Within one millisecond a task comes before its entry, and entries keep their order. */
export async function itemsOf(db: Database, records: Partial<Records>, now: number): Promise<TimelineItem[]> {
  const { entries = [], keys = [], tasks = [], rows = [] } = records;
  return oldestFirst([
    ...rows.toSorted((a, b) => a.id - b.id).map(itemOfRow),
    ...tasks.flatMap((task) => itemsOfTask(task, now)),
    ...(await withReasons(db, entries)).sort((a, b) => a.seq - b.seq).map(itemOfEntry),
    ...keys.map(itemOfKey),
  ]);
}

export function oldestFirst(items: TimelineItem[]): TimelineItem[] {
  return items.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
