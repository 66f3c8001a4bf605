import { inLedger, pointKey, scheduledTask } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { readRows, retryMessage, statusIs } from "@points-ledger/retry";
import { and, eq, isNotNull, not, sql } from "drizzle-orm";
import { entriesOf, type HistoryPage, matching } from "../history.js";
import type { TimelineItem } from "../timeline.js";
import { isCutShort, itemsOf, MOST_READ, readKeys, readTasks } from "./records.js";
import { unwrittenItems } from "./unwritten.js";

/** The rows of `retry_message` whose events may yet be applied. One that went at its first try is found by its copy. */
export const UNDER_WAY = sql.raw(
  `(${statusIs("pending", "exhausted")} OR ${statusIs("sent")} AND receipt_time IS NULL
    AND NOT ${inLedger("retry_message.req_id")})`,
);

export interface UserTimeline {
  /** Newest first. */
  timeline: TimelineItem[];
  next: number | null;
  /** So many events were turned down between these entries that the older of them are left out. */
  truncated: boolean;
}

/**
 * A page of a user's entries, and among them the events of that time that made none: refused, repeated, cancelled or
 * discarded. Those that may yet be applied belong to no page, and `viewAccount` has them.
 */
export async function timelineOfUser(
  db: Database,
  userId: string,
  page: HistoryPage,
  now: number,
): Promise<UserTimeline> {
  const { before, types, from = 0, until = Infinity } = page;
  const [{ entries, next }, above] = await Promise.all([
    entriesOf(db, userId, page),
    before === undefined ? undefined : entriesOf(db, userId, { limit: 1, before: before + 1 }),
  ]);
  // Each page ends at the time of its oldest entry, and the next begins there.
  const oldest = next === null ? undefined : entries.at(-1);
  const newer = above?.entries.find(({ seq }) => seq === before);
  const period = {
    types,
    from: oldest?.createTime.getTime() ?? page.from,
    until: newer?.createTime.getTime() ?? page.until,
  };
  const [keys, tasks, rows, unwritten] = await Promise.all([
    readKeys(db, matching(pointKey, userId, period)),
    readTasks(db, and(matching(scheduledTask, userId, period), eq(scheduledTask.status, "cancelled"))),
    readRows(
      db,
      and(matching(retryMessage, userId, period), isNotNull(retryMessage.reason), not(UNDER_WAY)),
      MOST_READ,
    ),
    before === undefined ? unwrittenItems(db, userId, now, entries[0]?.seq) : [],
  ]);
  const isWanted = ({ type, time }: TimelineItem): boolean =>
    (!types || types.some((wanted) => wanted === type)) &&
    Date.parse(time) >= from &&
    Date.parse(time) < until;
  return {
    timeline: [
      ...(await itemsOf(db, { entries, keys, tasks, rows }, now)),
      ...unwritten.filter(isWanted),
    ].reverse(),
    next,
    truncated: isCutShort(keys, tasks, rows),
  };
}
