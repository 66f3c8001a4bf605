import { openHolds, rulesCacheOf } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { Language } from "@points-ledger/words";
import { DateTime } from "luxon";
import { describeLine, judgementOf, type StatementLine } from "./describe.js";
import { type Direction, type Place, readPage } from "./page.js";

/** The form of `next`: a line's time, and its `seq`. */
export const STATEMENT_CURSOR: RegExp = /^(\d{1,15})-(\d{1,16})$/;

export interface StatementQuery {
  /** Such as `2027-03`. This month if it is left out. */
  month?: string;
  direction?: Direction;
  /** The `next` of the page before. */
  before?: string;
  limit: number;
  language: Language;
}

export interface Statement {
  /** The whole month's lines above 0, and those below, whatever the page and the direction. Neither is negative. */
  earned: number;
  spent: number;
  lines: StatementLine[];
  next: string | null;
}

/** The app's "my points" screen. */
export async function statementOf(
  db: Database,
  userId: string,
  { month, direction, before, limit, language }: StatementQuery,
  now: number,
  zone: string,
): Promise<Statement> {
  const start = (month ? DateTime.fromISO(month, { zone }) : DateTime.fromMillis(now, { zone })).startOf(
    "month",
  );
  const [from, to] = [start.toMillis(), start.plus({ months: 1 }).startOf("month").toMillis()];
  const holds = await openHolds(db, userId, now);
  const { earned, spent, lines } = await db.transaction(
    (tx) => readPage(tx, { userId, from, to, direction, before: placeOf(before), limit: limit + 1, holds }),
    { readsFirst: true },
  );
  const shown = lines.slice(0, limit);
  const versions = new Set(shown.flatMap((line) => judgementOf(line).rulesVersion ?? []));
  const rulesByVersion = new Map(await rulesCacheOf(db).versions(db, [...versions]));
  const last = lines.length > limit ? shown.at(-1) : undefined;
  return {
    earned,
    spent,
    lines: shown.map((line) => describeLine(line, { language, now, rulesByVersion })),
    next: last ? `${last.time}-${last.seq}` : null,
  };
}

function placeOf(cursor = ""): Place | undefined {
  const [, time, seq] = STATEMENT_CURSOR.exec(cursor) ?? [];
  return time === undefined ? undefined : { time: Number(time), seq: Number(seq) };
}
