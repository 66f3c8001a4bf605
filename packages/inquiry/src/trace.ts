import {
  type Balance,
  balanceOf,
  expiredParts,
  pointKey,
  scheduledTask,
  withJudgement,
} from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { readRows, retryMessage } from "@points-ledger/retry";
import { eq } from "drizzle-orm";
import { type Entry, entriesOf } from "./history.js";
import { originOf, recordsNamed } from "./support/named.js";
import {
  isCutShort,
  itemsOf,
  MOST_READ,
  MOST_SHOWN,
  merged,
  oldestFirst,
  type Records,
  readKeys,
  readTasks,
} from "./support/records.js";
import { unwrittenItems } from "./support/unwritten.js";
import { explained, type TimelineItem } from "./timeline.js";
import { outboxItems, type UnreadOutbox, unlabelledItems } from "./unlabelled.js";

const MOST_USERS = 5;

export interface Trace {
  key: string;
  /** The users whom the timeline concerns. If the key is a user's id, that user is first. */
  users: Balance[];
  /** Oldest first. */
  timeline: TimelineItem[];
  /** Older items have been left out. */
  truncated: boolean;
  /** Services' databases that could not be searched. An event may be waiting in one of them. */
  unreadOutboxes: UnreadOutbox[];
}

/** Everything known under `key`, taken as a reqId, an order number, an invitee and a user all at once. */
export async function trace(db: Database, key: string, now: number, outboxUrls?: string[]): Promise<Trace> {
  // First, so that an event which is taken over meanwhile is found in one place or the other.
  const outboxes = await outboxItems(outboxUrls, key, now);
  const [own, named, unlabelled] = await Promise.all([
    latestOfUser(db, key),
    recordsNamed(db, key),
    unlabelledItems(db, key),
  ]);
  const records = merged(own.records, named);
  // A copy, or a message in an outbox, has nothing to add once its event has a row here or has come as far as the ledger.
  const known = new Set(
    Object.values(records).flatMap((list) => list.map(({ reqId }: { reqId: string | null }) => reqId)),
  );
  const onTheirWay = [...unlabelled, ...outboxes.items].filter(
    ({ reqId }) => reqId === null || !known.has(reqId),
  );
  const others = named.entries.filter(({ userId }) => userId !== key);
  const parts = await Promise.all([
    itemsOf(db, records, now),
    own.records.entries.length > 0 ? unwrittenItems(db, key, now, own.records.entries[0]?.seq) : [],
    expiriesOfEarns(db, others, now),
    unwrittenEndsOf(db, others, now),
  ]);
  const timeline = oldestFirst([...onTheirWay.slice(0, MOST_SHOWN), ...parts.flat()]);

  const concerned = new Set(timeline.flatMap((item) => item.userId ?? []));
  const userIds = [...new Set([key, ...concerned])]
    .filter((userId) => concerned.has(userId))
    .slice(0, MOST_USERS);
  return {
    key,
    users: await Promise.all(userIds.map((userId) => balanceOf(db, userId, now))),
    timeline,
    truncated: own.truncated || isCutShort(onTheirWay, ...Object.values(named)),
    unreadOutboxes: outboxes.unread,
  };
}

/**
 * If the entries are cut short, whatever was settled before the oldest of them is left out as well: a task that
 * fell due, with no entry after it, would seem never to have been credited.
 */
async function latestOfUser(db: Database, userId: string): Promise<{ records: Records; truncated: boolean }> {
  const [{ entries, next }, keys, tasks, rows] = await Promise.all([
    entriesOf(db, userId, { limit: MOST_SHOWN }),
    readKeys(db, eq(pointKey.userId, userId)),
    readTasks(db, eq(scheduledTask.userId, userId)),
    readRows(db, eq(retryMessage.userId, userId), MOST_READ),
  ]);
  const since = next === null ? 0 : (entries.at(-1)?.createTime.getTime() ?? 0);
  const credited = new Set<unknown>(entries.map(({ reqId }) => reqId));
  const records = {
    entries,
    keys: keys.filter(({ createTime }) => createTime.getTime() >= since),
    tasks: tasks.filter(
      ({ reqId, status, updateTime }) =>
        status === "pending" || credited.has(reqId) || updateTime.getTime() > since,
    ),
    rows: rows.filter(
      ({ reqId, status, updateTime }) =>
        status === "pending" ||
        status === "exhausted" ||
        credited.has(reqId) ||
        Date.parse(updateTime) >= since,
    ),
  };
  return { records, truncated: next !== null || isCutShort(keys, tasks, rows) };
}

/** These have no balance after them: each may be only a part of an EXPIRE entry. */
async function expiriesOfEarns(db: Database, earns: Entry[], now: number): Promise<TimelineItem[]> {
  const datesOf = (earn: Entry): number[] => {
    const { awards = [], corrected, expiresAt } = withJudgement(earn).detail ?? {};
    return [...(corrected?.awards ?? awards), { expiresAt }].flatMap(({ expiresAt = Infinity }) =>
      expiresAt <= now ? expiresAt : [],
    );
  };
  const dated = earns.filter((earn) => datesOf(earn).length > 0);
  const parts = await Promise.all(
    [...new Set(dated.map(({ userId }) => userId))].slice(0, MOST_USERS).map((user) => {
      const own = dated.filter(({ userId }) => userId === user);
      const among = new Set(own.map(({ seq, refSeq }) => refSeq ?? seq));
      return expiredParts(db, user, now, own.flatMap(datesOf), { most: among.size, among });
    }),
  );
  return parts
    .flat()
    .map(({ earn: { reqId, userId, orderNo = null, createTime }, expiresAt, points, expired }) => {
      const time = new Date(expiresAt).toISOString();
      return {
        // An earn that came late may have expired before it was written, and its line must still come first.
        time: new Date(Math.max(expiresAt, createTime)).toISOString(),
        state: "applied",
        type: "EXPIRE",
        reqId,
        userId,
        orderNo,
        actor: null,
        point: -expired,
        ...explained({ kind: "lot_expired", expired, points, time }),
        basis: { kind: "lot" },
      };
    });
}

/** Of these holds and pending earns, those whose time has come. */
async function unwrittenEndsOf(db: Database, entries: Entry[], now: number): Promise<TimelineItem[]> {
  const withheld = entries.filter(({ held, pending }) => (held ?? 0) > 0 || (pending ?? 0) > 0);
  const userIds = [...new Set(withheld.map(({ userId }) => userId))].slice(0, MOST_USERS);
  const items = await Promise.all(userIds.map((userId) => unwrittenItems(db, userId, now)));
  return items
    .flat()
    .filter(
      ({ basis }) =>
        basis.kind === "unwritten" && withheld.some((entry) => originOf(entry) === basis.refReqId),
    );
}
