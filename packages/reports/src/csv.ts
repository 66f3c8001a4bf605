// CSV that Excel opens.
import { stringify } from "csv-stringify/sync";

/** Without it Excel reads a file in the system's code page, which garbles Chinese. */
export const BYTE_ORDER_MARK = "\uFEFF";

export function csvLines(rows: unknown[][]): string {
  return stringify(rows, {
    record_delimiter: "windows",
    escape_formulas: true,
    // Where Excel splits on semicolons or tabs, what follows one would begin a cell, and could be a formula.
    quoted_match: /[;\t\r\n]/,
  });
}

/** Excel shows these as they are. */
const SHORT_NUMBER = /^(0|[1-9]\d{0,10})$/;
/** These it would round, strip of their zeros, or turn into dates. One that begins with the mark must be told apart. */
const CHANGED_BY_EXCEL = /^('|[\d.,]+(e[+-]?\d+)?%?$|\d{1,4}([-/:]\d{1,4}){1,2}$)/i;
/** The ledger spells these itself, for a spreadsheet to calculate with. */
const DECIMALS = ["amount", "kwh"];

/** A row of an export as cells, with a `'` before any text that Excel would not leave as it is. */
export function cellsOf(row: object, columns: string[]): unknown[] {
  return columns.map((column) => {
    const value = (row as Record<string, unknown>)[column];
    const needsMark =
      typeof value === "string" &&
      CHANGED_BY_EXCEL.test(value) &&
      !SHORT_NUMBER.test(value) &&
      !DECIMALS.includes(column);
    return needsMark ? `'${value}` : value;
  });
}
