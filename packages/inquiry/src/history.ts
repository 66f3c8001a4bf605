import {
  type EntryRemark,
  type EntryType,
  explainEntry,
  inFull,
  pointsChangeRecord,
  rulesCacheOf,
} from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { Rules } from "@points-ledger/rules";
import { type Explanation, inOneLine, type Remark } from "@points-ledger/words";
import { and, type Column, desc, eq, gte, inArray, lt, type SQL } from "drizzle-orm";
import { DateTime } from "luxon";
import { sourcesOf } from "./support/expiries.js";

const MINUTE_MS = 60_000;

export type Entry = typeof pointsChangeRecord.$inferSelect;
export type ExplainedEntry = Entry & { explanation: Explanation };

/** An entry as people see it. Times are ISO 8601. */
export interface EntryView {
  /** Its place in the account, from 1. Also the cursor for the next page. */
  seq: number;
  reqId: string;
  userId: string;
  type: EntryType;
  /** What it changed of the balance, of the held points and of the pending points. */
  point: number;
  held: number;
  pending: number;
  balanceAfter: number;
  orderNo: string | null;
  note: string | null;
  /** Who posted it: a token's name, or a command's `--by`. Null if a service queued it, or the ledger wrote it. */
  actor: string | null;
  eventTime: string;
  createTime: string;
  /** Null unless the rules decided it. */
  rulesVersion: number | null;
  awards: { rule: string; points: number; beforeCap: number | null; expiresAt: string | null }[];
  /** Why it is for these points. */
  explanation: Explanation;
  /** The explanation, in English. */
  why: string;
}

/** Times are epoch milliseconds, and go by when an entry was written. */
export interface Period {
  from?: number;
  until?: number;
}

export interface HistoryFilter extends Period {
  types?: EntryType[];
}

/** `before` is the `next` of the page before, and `next` is null on the last page. */
export interface HistoryPage extends HistoryFilter {
  limit: number;
  before?: number;
}

/** From the start of the day `from` to the end of the day `to`. */
export function periodOf({ from, to }: { from?: string; to?: string }, zone: string): Period {
  const startOf = (day: string | undefined, days: number): number | undefined =>
    day === undefined ? undefined : DateTime.fromISO(day, { zone }).plus({ days }).startOf("day").toMillis();
  return { from: startOf(from, 0), until: startOf(to, 1) };
}

/** Newest first. */
export async function historyOf(
  db: Database,
  user: string,
  page: HistoryPage,
): Promise<{ userId: string; entries: EntryView[]; next: number | null }> {
  const { entries, next } = await entriesOf(db, user, page);
  return { userId: user, entries: (await withReasons(db, entries)).map(viewOf), next };
}

export async function entriesOf(
  db: Database,
  user: string,
  { limit, before, ...filter }: HistoryPage,
): Promise<{ entries: Entry[]; next: number | null }> {
  const { seq } = pointsChangeRecord;
  const found = await db.orm
    .select()
    .from(pointsChangeRecord)
    .where(
      and(matching(pointsChangeRecord, user, filter), before === undefined ? undefined : lt(seq, before)),
    )
    .orderBy(desc(seq))
    .limit(limit + 1);
  const entries = found.slice(0, limit);
  return { entries, next: found.length > limit ? (entries.at(-1)?.seq ?? null) : null };
}

/** For entries, and for any other table of events. */
export function matching(
  table: Record<"userId" | "type" | "createTime", Column>,
  user: string,
  { types, from, until }: HistoryFilter,
): SQL | undefined {
  return and(
    eq(table.userId, user),
    types && inArray(table.type, types),
    from === undefined ? undefined : gte(table.createTime, new Date(from)),
    until === undefined ? undefined : lt(table.createTime, new Date(until)),
  );
}

/** To what an entry says of itself, this adds what only other tables know. */
export async function withReasons(db: Database, entries: Entry[]): Promise<ExplainedEntry[]> {
  const expiries = entries.filter(({ type, point }) => type === "EXPIRE" && point < 0);
  const [completed, sources] = await Promise.all([inFull(db, entries), sourcesOf(db, expiries)]);
  const versionOf = ({ detail }: Entry): number | undefined => (detail?.corrected ?? detail)?.rulesVersion;
  const used = new Set(completed.flatMap((entry) => versionOf(entry) ?? []));
  const versions = new Map<number | undefined, Rules>(await rulesCacheOf(db).versions(db, [...used]));
  return completed.map((entry) => ({
    ...entry,
    explanation: [
      ...explainEntry(entry).map((remark) => titled(remark, versions.get(versionOf(entry)))),
      ...(sources[expiries.findIndex(({ reqId }) => reqId === entry.reqId)] ?? []),
      ...whenItHappened(entry),
    ],
  }));
}

function titled(remark: EntryRemark, rules: Rules | undefined): Remark {
  const title = "rule" in remark && rules?.rules.find(({ name }) => name === remark.rule)?.title;
  return title ? { ...remark, ruleTitle: title } : remark;
}

/** Under rules that test the hour or the day, even a few seconds matter if they reach into the next minute. */
function whenItHappened({ type, eventTime, createTime, detail }: Entry): Remark[] {
  const [happened, written] = [eventTime.getTime(), createTime.getTime()];
  const isLate =
    detail?.utcOffset === undefined
      ? written - happened >= MINUTE_MS
      : Math.floor(written / MINUTE_MS) > Math.floor(happened / MINUTE_MS);
  if (!isLate || type === "EXPIRE") return [];
  return [{ kind: "happened", time: eventTime.toISOString(), judged: detail?.rulesVersion !== undefined }];
}

export function viewOf(row: ExplainedEntry): EntryView {
  const { seq, reqId, userId, type, point, balanceAfter, orderNo, note, detail, explanation } = row;
  return {
    seq,
    reqId,
    userId,
    type,
    point,
    held: row.held ?? 0,
    pending: row.pending ?? 0,
    balanceAfter,
    orderNo,
    note,
    actor: row.actor,
    eventTime: row.eventTime.toISOString(),
    createTime: row.createTime.toISOString(),
    rulesVersion: detail?.rulesVersion ?? null,
    awards: (detail?.awards ?? []).map(({ rule, points, beforeCap, expiresAt }) => ({
      rule,
      points,
      beforeCap: beforeCap ?? null,
      expiresAt: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
    })),
    explanation,
    why: inOneLine(explanation),
  };
}
