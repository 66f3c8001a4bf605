// A user's page, apart from the history.
import { accountOf, type Balance, balanceOf, scheduledTask } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { Movements } from "@points-ledger/reports";
import { readRows, retryMessage } from "@points-ledger/retry";
import { and, eq } from "drizzle-orm";
import type { Period } from "../history.js";
import type { TimelineItem } from "../timeline.js";
import { unlabelledItems } from "../unlabelled.js";
import { isCutShort, itemsOf, MOST_READ, MOST_SHOWN, oldestFirst, readTasks } from "./records.js";
import { totalsOf } from "./totals.js";
import { UNDER_WAY } from "./user-timeline.js";

export interface Account extends Balance {
  entries: number;
  /** Signed. Over all time, they add up to the balance, the held and the pending points together. */
  totals: Movements;
  /** What the held and the pending points belong to, and when they come back, soonest first. */
  withheld: {
    kind: "held" | "pending";
    points: number;
    until: string;
    reqId: string;
    orderNo: string | null;
  }[];
  /** Events that may still change the balance: scheduled, on their way, or failed. Oldest first. */
  underWay: TimelineItem[];
  /** One of the two lists is longer than this. */
  truncated: boolean;
}

export async function viewAccount(
  db: Database,
  userId: string,
  now: number,
  period: Period = {},
): Promise<Account> {
  const [{ seq, unwritten, withheld, ...balance }, tasks, rows, unlabelled] = await Promise.all([
    accountOf(db, userId, now, MOST_READ),
    readTasks(db, and(eq(scheduledTask.userId, userId), eq(scheduledTask.status, "pending"))),
    readRows(db, and(eq(retryMessage.userId, userId), UNDER_WAY), MOST_READ),
    unlabelledItems(db, userId),
  ]);
  const totals = await totalsOf(db, userId, seq, period);
  const hasNow = (period.from ?? now) <= now && now < (period.until ?? Infinity);
  const copies = unlabelled.filter(
    (item) => item.userId === userId && !rows.some((row) => row.reqId === item.reqId),
  );
  return {
    ...balance,
    entries: seq,
    totals: { ...totals, expired: totals.expired + (hasNow ? unwritten : 0) },
    withheld: withheld.slice(0, MOST_SHOWN).map(({ kind, points, until, entry }) => ({
      kind,
      points,
      until: new Date(until).toISOString(),
      reqId: entry.reqId as string,
      orderNo: entry.orderNo ?? null,
    })),
    underWay: oldestFirst([...copies, ...(await itemsOf(db, { tasks, rows }, now))]),
    truncated: isCutShort(withheld, tasks, rows),
  };
}

/** Soonest first. `after` is the `next` of the page before, and `next` is null on the last page. */
export async function expiriesOf(
  db: Database,
  userId: string,
  now: number,
  { limit, after }: { limit: number; after?: string },
): Promise<{ expiries: Balance["nextExpiries"]; next: string | null }> {
  const { nextExpiries } = await balanceOf(db, userId, now, limit + 1, after ? Date.parse(after) : now);
  const expiries = nextExpiries.slice(0, limit);
  return { expiries, next: nextExpiries.length > limit ? (expiries.at(-1)?.expiresAt ?? null) : null };
}
