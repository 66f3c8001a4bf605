// The one reader behind `send`, `import` and `reconcile`.
import type { JsonObject } from "@points-ledger/events";
import { showProgress } from "../progress.js";
import { respell } from "./cells.js";
import { Columns } from "./columns.js";
import type { Faults } from "./faults.js";
import type { Format, Take } from "./format.js";
import { jsonLines } from "./json-lines.js";
import type { FileOptions } from "./options.js";
import { Table } from "./table.js";
import { linesOf } from "./text.js";

/** Enough to make a statement worth its round trip. */
const PAGE_LINES = 2_000;
const PAGE_CHARACTERS = 2_000_000;

/** What a command takes a line to be. */
export interface LineKind<T> {
  fields: ReadonlySet<string>;
  refusesOtherKeys: boolean;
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
  const { encoding = "utf-8", headerLine = 1 } = options;
  const columns = new Columns(kind.fields, options);
  const progress = showProgress("checking line");
  const page: T[] = [];
  const take: Take = (line, fields) =>
    faults.attempt(line, () => page.push(kind.read(respell(fields()), line)));
  let format: Format | undefined;
  let characters = 0;

  try {
    for await (let { first, texts } of linesOf(path, encoding, faults)) {
      if (!format) {
        const start = texts.findIndex((text, index) => first + index >= headerLine && /[^\s,;]/.test(text));
        const top = texts[start];
        if (top === undefined) continue;
        [first, texts] = [first + start, texts.slice(start)];
        // The quote is for JSON that has been serialised twice.
        format = /^\s*"?\s*\{/.test(top)
          ? jsonLines(columns, kind.refusesOtherKeys, faults, take)
          : new Table(top, first, columns, faults, take);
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
}
