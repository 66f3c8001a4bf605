// The one reader behind `send`, `import` and `reconcile`.
import { InvalidEventError, type JsonObject } from "@points-ledger/events";
import { showProgress } from "../progress.js";
import { respell } from "./cells.js";
import { Columns } from "./columns.js";
import type { Faults } from "./faults.js";
import { withoutFooter } from "./footer.js";
import type { Format, Take } from "./format.js";
import { jsonLines } from "./json-lines.js";
import type { FileOptions } from "./options.js";
import { namedSeparator, separatorOf, Table } from "./table.js";
import { isBlank, linesOf } from "./text.js";

/** Enough to make a statement worth its round trip. */
const PAGE_LINES = 2_000;
const PAGE_CHARACTERS = 2_000_000;

/** What a command takes a line to be. */
export interface LineKind<T> {
  fields: ReadonlySet<string>;
  refusesOtherKeys: boolean;
  /** Otherwise a file with no lines is refused, since that is what a failed export leaves. */
  mayBeEmpty?: boolean;
  /** Throws an `InvalidEventError` for a line that is wrong. */
  read(fields: JsonObject, line: number): T;
}

/**
 * Reads a file once, in pages, so memory does not grow with it. If any line is wrong it throws, at the latest after
 * the last page, so the caller must do nothing that lasts until then. It may add faults of its own to `faults`.
 */
export async function* readFile<T>(
  path: string,
  options: FileOptions,
  kind: LineKind<T>,
  faults: Faults,
): AsyncGenerator<T[]> {
  const { encoding = "utf-8", headerLine = 1, footerLines, dateFormat } = options;
  const columns = new Columns(kind.fields, options);
  const progress = showProgress("checking line");
  const page: T[] = [];
  const count = { taken: 0, leftOut: 0 };
  const take: Take = (line, fields, nulls) =>
    faults.attempt(line, () => {
      const given = fields();
      count[given ? "taken" : "leftOut"]++;
      try {
        if (given) page.push(kind.read(respell(given, dateFormat), line));
      } catch (error) {
        throw blamingNulls(error, nulls());
      }
    });
  const whole = linesOf(path, encoding, faults);
  let format: Format | undefined;
  let separator: string | undefined;
  let characters = 0;

  try {
    for await (let { first, texts } of footerLines ? withoutFooter(whole, footerLines) : whole) {
      if (!format) {
        if (first === 1) separator = namedSeparator(texts[0] ?? "");
        const firstPossible = Math.max(headerLine, separator ? 2 : 1);
        const start = texts.findIndex((text, index) => first + index >= firstPossible && !isBlank(text));
        const top = texts[start];
        if (top === undefined) continue;
        [first, texts] = [first + start, texts.slice(start)];
        // The quote is for JSON that has been serialised twice.
        format = /^\s*"?\s*\{/.test(top)
          ? jsonLines(columns, kind.refusesOtherKeys, faults, take)
          : new Table(separator ?? separatorOf(top), first, columns, faults, take);
      }
      if (texts.length > 0) await format.read({ first, texts });
      progress(first);
      for (const { length } of texts) characters += length;
      if (page.length < PAGE_LINES && characters < PAGE_CHARACTERS) continue;
      characters = 0;
      yield page.splice(0);
    }
    await format?.end?.();
    yield page;
  } finally {
    progress();
  }
  faults.throwIfAny();
  if (count.taken > 0 || kind.mayBeEmpty) return;
  throw new Error(
    count.leftOut > 0
      ? "--where takes none of the file's lines"
      : "the file has no lines of data: did the export fail?",
  );
}

/** NULL counts as absent, and "is required" alone would puzzle somebody who can see the column. */
function blamingNulls(error: unknown, nulls: string[]): unknown {
  if (!(error instanceof InvalidEventError)) return error;
  const words = error.message.split(/\W+/);
  const blamed = nulls.filter((field) => field !== "" && words.includes(field));
  if (blamed.length === 0) return error;
  return new InvalidEventError(
    `${blamed.join(" and ")} ${blamed.length > 1 ? "are" : "is"} NULL: ${error.message}`,
  );
}
