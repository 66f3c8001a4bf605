import { BYTE_ORDER_MARK, csvLines } from "./csv.js";
import { MOVEMENTS } from "./figures.js";
import type { Report } from "./report.js";

const FIGURES = ["opening", ...MOVEMENTS, "closing"] as const;

export interface ReportTable {
  header: string[];
  /** The last is the total. */
  rows: (string | number | undefined)[][];
}

export function tableOf(report: Report): ReportTable {
  const rows = [...report.rows, { ...report, key: "(total)" }];
  return {
    header: [report.by, ...FIGURES],
    rows: rows.map((row) => [row.key ?? "(none)", ...FIGURES.map((figure) => row[figure])]),
  };
}

export function csvOf(report: Report): string {
  const { header, rows } = tableOf(report);
  return BYTE_ORDER_MARK + csvLines([header, ...rows]);
}
