import { type Command, InvalidArgumentError } from "commander";
import { positiveInteger } from "../invocation.js";

export interface FileOptions {
  /** From a header or key to its field. */
  map?: Map<string, string>;
  /** From a field to its value, which may name columns in braces. */
  set?: Map<string, string>;
  ignore?: string[];
  encoding?: string;
  headerLine?: number;
  dryRun?: true;
}

/** What `send`, `import` and `reconcile` have in common. */
export function takingFile(command: Command, dryRun: string): Command {
  return command
    .argument("<file>", "CSV, TSV or JSON Lines, or - for standard input")
    .option("--map <header=field,…>", "rename columns or keys", (list, before?: Map<string, string>) =>
      withPairs(before, namesIn(list)),
    )
    .option(
      "--set <field=value>",
      "add a field to every line; {userId} in the value stands for that column",
      (pair, before?: Map<string, string>) => withPairs(before, [pair]),
    )
    .option("--ignore <header,…>", "drop columns or keys", (list, before: string[] = []) => [
      ...before,
      ...namesIn(list),
    ])
    .option("--encoding <name>", "if it is not UTF-8, such as gbk or utf-16le", knownEncoding)
    .option("--header-line <number>", "skip the lines above this one, such as a title", positiveInteger)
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

function knownEncoding(name: string): string {
  try {
    return new TextDecoder(name).encoding;
  } catch {
    throw new InvalidArgumentError("Known ones include gbk, gb18030, big5, utf-16le and windows-1252.");
  }
}
