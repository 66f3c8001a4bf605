import { PLAIN_ENGLISH, type Reader } from "@points-ledger/words";
import { DateTime } from "luxon";
import stringWidth from "string-width";

/** Users' text must not move the cursor, retitle the window or reverse the line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** CSV or JSON Lines, for a terminal. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}

export function print(...lines: string[]): void {
  for (const line of lines) console.log(printable(line));
}

/** The output stays valid JSON, because `printable` escapes characters the way JSON does. */
export function printJson(value: unknown): void {
  print(...JSON.stringify(value, null, 2).split("\n"));
}

type Cell = string | number | null | undefined;

/** Columns of numbers are set to the right. The last column is not padded, so it may be long. */
export function printTable(header: string[], rows: Cell[][]): void {
  const texts = [header, ...rows].map((row) => row.map((cell) => printable(String(cell ?? ""))));
  const padders = header.map((_, column) => {
    const width = texts.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0);
    const isNumbers = rows.some((row) => typeof row[column] === "number");
    return (text: string) => {
      const gap = " ".repeat(width - stringWidth(text));
      return isNumbers ? gap + text : text + gap;
    };
  });
  for (const row of texts)
    console.log(
      row
        .map((text, column) => padders[column]?.(text))
        .join("  ")
        .trimEnd(),
    );
}

/** English, with times as a clock in `zone` shows them. */
export function readerIn(zone: string): Reader {
  return { ...PLAIN_ENGLISH, time: (iso) => DateTime.fromISO(iso, { zone }).toFormat("yyyy-MM-dd HH:mm:ss") };
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;
}
