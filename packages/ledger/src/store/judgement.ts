// A `Judgement` is most of an earn's row. As JSON arrays in a column of text it takes a third of what it would in `detail`.
// This is a storage format.
import type { Award, Judgement } from "@points-ledger/rules";
import type { Detail } from "../decide/facts.js";

type Absent<Value> = Value | null | undefined;
type StoredAward = [
  rule: string,
  points: number,
  expiresAt: Absent<number>,
  usableAt: Absent<number>,
  beforeCap: Absent<number>,
  limit: Absent<Award["limit"]>,
];
type Stored = [
  rulesVersion: number,
  awards: StoredAward[],
  utcOffset: Absent<number>,
  attributes: Absent<Judgement["attributes"]>,
  first: Absent<true>,
];

/** The column `judgement` of an entry with this detail. */
export function judgementIn(detail: Detail | null | undefined): string | undefined {
  if (!detail?.awards) return undefined;
  const { rulesVersion = 0, awards, utcOffset, attributes, first } = detail;
  const stored = awards.map(({ rule, points, expiresAt, usableAt, beforeCap, limit }) =>
    trimmed<StoredAward>([rule, points, expiresAt, usableAt, beforeCap, limit]),
  );
  return JSON.stringify(trimmed<Stored>([rulesVersion, stored, utcOffset, attributes, first]));
}

/** The column `detail`: all that `judgement` does not have. */
export function restOf(detail: Detail | null | undefined): string | undefined {
  if (!detail?.awards) return detail ? JSON.stringify(detail) : undefined;
  return detail.sentAt === undefined ? undefined : JSON.stringify({ sentAt: detail.sentAt });
}

/** Puts a stored row's two columns together again, in its `detail`. */
export function withJudgement<Row extends { judgement?: string | null; detail?: Detail | null }>(
  row: Row,
): Row {
  if (!row.judgement) return row;
  const [rulesVersion, awards, utcOffset, attributes, first]: Stored = JSON.parse(row.judgement);
  row.detail = {
    rulesVersion,
    awards: awards.map(([rule, points, expiresAt, usableAt, beforeCap, limit]) => ({
      rule,
      points,
      beforeCap: beforeCap ?? undefined,
      limit: limit ?? undefined,
      usableAt: usableAt ?? undefined,
      expiresAt: expiresAt ?? undefined,
    })),
    attributes: attributes ?? undefined,
    first: first ?? undefined,
    utcOffset: utcOffset ?? undefined,
    sentAt: row.detail?.sentAt,
  };
  return row;
}

function trimmed<Values extends unknown[]>(values: Values): Values {
  while (values.at(-1) === undefined) values.pop();
  return values;
}
