import { createReadStream } from "node:fs";
import { MAX_MESSAGE_BYTES } from "@points-ledger/events";
import { describeError, UsageError } from "@points-ledger/runtime";
import type { Faults } from "./faults.js";

const ENCODINGS =
  "name its encoding: --encoding gbk for a CSV from Excel on Chinese Windows, utf-16le for Excel's Unicode Text " +
  "or PowerShell's >, windows-1252 for Western Europe";
const WORKBOOK = 'it is a workbook or an archive, not text: save the sheet as "CSV UTF-8", or unpack it';
/** How .xlsx and .zip, .xls, and .gz files begin. */
const PACKED = /^(504b0304|d0cf11e0|1f8b)/;
const JSON_ARRAY = /^\s*\[\s*(\{|\]|$)/;

export const TOO_LONG = "it is longer than the limit of 64 KiB";
export const ONE_OBJECT_A_LINE =
  "JSON Lines has one whole object on each line, with no [ ] around them and no comma between them";

/** A sheet's empty row has its separators. */
export function isBlank(text: string): boolean {
  return !/[^\s,;]/.test(text);
}

export interface Lines {
  /** The number of the first, from 1. */
  first: number;
  texts: string[];
}

/** A file's lines, as they arrive. It holds no more of a line than the limit, so an endless one ends at once. */
export async function* linesOf(path: string, encoding: string, faults: Faults): AsyncGenerator<Lines> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let first = 1;
  let rest = "";

  function decode(bytes?: Buffer): string {
    if (first === 1 && PACKED.test(bytes?.toString("hex", 0, 4) ?? "")) faults.stop(WORKBOOK);
    try {
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      // UTF-16 with no byte-order mark is valid UTF-8, full of NULs.
      if (first > 1 || !text.slice(0, 4).includes("\0")) return text;
    } catch {
      // The message below says more than the decoder's.
    }
    return faults.stop(`from line ${first} on, the file is not all ${encoding.toUpperCase()}: ${ENCODINGS}`);
  }

  for await (const bytes of chunksOf(path)) {
    const text = rest + decode(bytes);
    if (first === 1 && JSON_ARRAY.test(text.slice(0, 100)))
      faults.stop(`the file is one JSON array, and ${ONE_OBJECT_A_LINE}`);
    // A CR at the very end may be the first half of a CRLF.
    const texts = text.split(/\r\n|\n|\r(?!$)/);
    const tooLong = texts.findIndex(({ length }) => length > MAX_MESSAGE_BYTES + 1);
    if (tooLong >= 0) faults.stop(`line ${first + tooLong}: ${TOO_LONG}`);
    rest = texts.pop() as string;
    yield { first, texts };
    first += texts.length;
  }
  yield { first, texts: [(rest + decode()).replace(/\r$/, "")] };
}

/** `-` is standard input. */
export async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === "-" ? process.stdin : createReadStream(path);
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${describeError(error)}`);
  }
}
