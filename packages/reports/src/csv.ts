// CSV that Excel opens.

/** Without it Excel reads a file in the system's code page, which garbles Chinese. */
export const BYTE_ORDER_MARK = "\uFEFF";

const FORMULA = /^[=+\-@\t\r＝＋－＠]/;
/** Where Excel splits on semicolons or tabs, what follows one would begin a cell, and could be a formula. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/** Not by a library, which took a third of an export's time. */
export function csvLines(rows: unknown[][]): string {
  return rows.map((row) => `${row.map(spelled).join(",")}\r\n`).join("");
}

function spelled(cell: unknown): unknown {
  if (!cell || typeof cell === "number") return cell;
  const text = typeof cell === "string" ? cell : JSON.stringify(cell);
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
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
