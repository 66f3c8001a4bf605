import { BYTE_ORDER_MARK, csvLines } from "./csv.js";
import { MOVEMENTS } from "./figures.js";
import type { Report } from "./report.js";

const FIGURES = ["opening", ...MOVEMENTS, "closing"] as const;

export interface ReportTable {
  header: string[];
  /** The last is the total. */
  rows: (string | number | undefined)[][];
}

/** What a table calls things. */
export interface Headings {
  column(name: Report["by"] | (typeof FIGURES)[number]): string;
  row(key: string | null, by: Report["by"]): string;
  total: string;
}

const AS_IN_JSON: Headings = { column: (name) => name, row: (key) => key ?? "(none)", total: "(total)" };

export function tableOf(report: Report, { column, row, total }: Headings = AS_IN_JSON): ReportTable {
  const rows = [
    ...report.rows.map((own) => ({ ...own, key: row(own.key, report.by) })),
    { ...report, key: total },
  ];
  return {
    header: [report.by, ...FIGURES].map(column),
    rows: rows.map((own) => [own.key, ...FIGURES.map((figure) => own[figure])]),
  };
}

export function csvOf(report: Report, headings?: Headings): string {
  const { header, rows } = tableOf(report, headings);
  return BYTE_ORDER_MARK + csvLines([header, ...rows]);
}
