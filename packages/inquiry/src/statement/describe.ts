import type { Detail, EntryType } from "@points-ledger/ledger";
import { BROUGHT_FORWARD_SEQ } from "@points-ledger/reports";
import type { Judgement, Rules } from "@points-ledger/rules";
import { inLanguage, type Language, titleOfLine } from "@points-ledger/words";

export interface LineSource {
  time: number;
  seq: number;
  point: number;
  /** Null for a line of expiry and for the balance brought forward, which may be several entries. */
  entry: {
    type: EntryType;
    terms: string;
    orderNo: string | null;
    detail: Detail | null;
    /** For an earn, the judgement of its latest correction. */
    corrected: Judgement | null;
  } | null;
}

/** What a customer may read. So it has no note, which is for staff. Times are ISO 8601. */
export interface StatementLine {
  title: string;
  point: number;
  time: string;
  type: EntryType;
  orderNo: string | null;
  /** In a refund, the amount refunded. */
  amount: string | null;
  kwh: string | null;
  payMethod: string | null;
  stationId: string | null;
  /** What each rule gave. `usableAt` is null unless its points are still pending. */
  awards: { title: string; point: number; usableAt: string | null; expiresAt: string | null }[];
}

export interface Reading {
  language: Language;
  now: number;
  rulesByVersion: Map<number, Rules>;
}

export function describeLine(source: LineSource, { language, now, rulesByVersion }: Reading): StatementLine {
  const { time, point, entry } = source;
  const type = typeOf(source);
  const { stationId, statementTitle } = entry?.detail ?? {};
  const { awards: all = [], rulesVersion = 0 } = judgementOf(source);
  const terms: Partial<Record<string, string>> = JSON.parse(entry?.terms ?? "{}");
  const rules = rulesByVersion.get(rulesVersion)?.rules;
  const plainTitle = statementTitle
    ? inLanguage(statementTitle, language)
    : titleOfLine(type, point, language);
  const awards = all
    .filter(({ points }) => points > 0)
    .map(({ rule, points, usableAt = 0, expiresAt }) => ({
      title: rules?.find(({ name }) => name === rule)?.title?.[language] ?? plainTitle,
      point: points,
      usableAt: usableAt > now ? iso(usableAt) : null,
      expiresAt: expiresAt === undefined ? null : iso(expiresAt),
    }));
  return {
    title: [...new Set(awards.map(({ title }) => title))].join(" + ") || plainTitle,
    point,
    time: iso(time),
    type,
    orderNo: entry?.orderNo ?? null,
    amount: terms.amount ?? null,
    kwh: terms.kwh ?? null,
    payMethod: terms.payMethod ?? null,
    stationId: terms.stationId ?? stationId ?? null,
    awards,
  };
}

/** The user goes by an earn's dates, so they are the corrected ones. */
export function judgementOf({ entry }: LineSource): Partial<Judgement> {
  return entry?.corrected ?? entry?.detail ?? {};
}

function typeOf({ seq, point, entry }: LineSource): EntryType {
  if (!entry) return seq === BROUGHT_FORWARD_SEQ ? "IMPORT" : "EXPIRE";
  if (entry.type !== "IMPORT") return entry.type;
  // A line of history reads as what it was in the older system.
  return point > 0 ? "ADD" : "DEDUCT";
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
