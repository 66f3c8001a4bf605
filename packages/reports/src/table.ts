import { stringify } from "csv-stringify/sync";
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
  return stringify([header, ...rows], {
    // Without it Excel reads the file in the system's code page, which garbles Chinese.
    bom: true,
    record_delimiter: "windows",
    escape_formulas: true,
    // Where Excel splits on semicolons or tabs, what follows one would begin a cell, and could be a formula.
    quoted_match: /[;\t\r\n]/,
  });
}
