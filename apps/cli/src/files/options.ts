import { type Command, InvalidArgumentError } from "commander";
import { positiveInteger } from "../invocation.js";
import { dateFormatOf } from "./times.js";

export interface FileOptions {
  /** From a header or key to its field. */
  map?: Map<string, string>;
  /** From a field to its value, which may name columns in braces. */
  set?: Map<string, string>;
  ignore?: string[];
  /** From a header or key to the values for which a line is taken. */
  where?: Map<string, string[]>;
  encoding?: string;
  headerLine?: number;
  footerLines?: number;
  dateFormat?: RegExp;
  dryRun?: true;
}

/** What `send`, `import` and `reconcile` have in common. */
export function takingFile(command: Command, dryRun: string): Command {
  return command
    .argument("<file>", "CSV, TSV or JSON Lines, or - for standard input")
    .option(
      "--map <header=field,…>",
      "rename columns or keys; write a comma in a header as \\,",
      (list, before?: Map<string, string>) => withPairs(before, namesIn(list)),
    )
    .option(
      "--set <field=value>",
      "add a field to every line; {userId} in the value stands for that column",
      (pair, before?: Map<string, string>) => withPairs(before, [pair]),
    )
    .option(
      "--ignore <header,…>",
      "drop columns or keys; #3 is a third column with no header, and * is all that are no field",
      (list, before: string[] = []) => [...before, ...namesIn(list)],
    )
    .option(
      "--where <header=value>",
      "take only the lines that have this value; repeat it for any of several values, or all of several columns",
      withCondition,
    )
    .option("--encoding <name>", "if it is not UTF-8, such as gbk or utf-16le", knownEncoding)
    .option("--header-line <number>", "skip the lines above this one, such as a title", positiveInteger)
    .option("--footer-lines <number>", "skip this many lines at the end, such as totals", (text) =>
      text === "0" ? 0 : positiveInteger(text),
    )
    .option(
      "--date-format <pattern>",
      "for dates that do not begin with the year, such as dd.MM.yyyy, dd-MMM-yyyy or M/d/yy; or yyyyMMdd. A time may follow",
      datePattern,
    )
    .option("--dry-run", dryRun);
}

/** A header may hold a comma, which is then written `\,`. */
function namesIn(list: string): string[] {
  return list.split(/(?<!\\),/).map((name) => name.replaceAll("\\,", ",").trim());
}

function withPairs(before: Map<string, string> | undefined, pairs: string[]): Map<string, string> {
  const all = new Map(before);
  for (const pair of pairs) {
    const [, name, value] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!name || !value) throw new InvalidArgumentError("It needs a name on each side of an =.");
    all.set(name.trim(), value.trim());
  }
  return all;
}

function withCondition(pair: string, before?: Map<string, string[]>): Map<string, string[]> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!name) throw new InvalidArgumentError("It needs a header, an = and a value.");
  return new Map(before).set(name.trim(), [...(before?.get(name.trim()) ?? []), value.trim()]);
}

function datePattern(pattern: string): RegExp {
  const format = dateFormatOf(pattern);
  if (!format)
    throw new InvalidArgumentError("It must give a day, a month and a year, as dd.MM.yyyy or M/d/yy do.");
  return format;
}

function knownEncoding(name: string): string {
  try {
    return new TextDecoder(name).encoding;
  } catch {
    throw new InvalidArgumentError("Known ones include gbk, gb18030, big5, utf-16le and windows-1252.");
  }
}
