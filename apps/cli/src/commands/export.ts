import { pipeline } from "node:stream/promises";
import {
  BYTE_ORDER_MARK,
  cellsOf,
  csvLines,
  EXPORT_COLUMNS,
  type ExportQuery,
  entryTypes,
  exportRows,
  someDays,
} from "@points-ledger/reports";
import { UsageError } from "@points-ledger/runtime";
import { type Command, Option } from "commander";
import * as z from "zod";
import { checked, withDatabase } from "../invocation.js";
import { plural, printableLines } from "../print.js";
import { showProgress } from "../progress.js";
import { tuneV8 } from "../tune-v8.js";

const narrowing = someDays.safeExtend({ type: entryTypes.optional(), actor: z.string().optional() });

export function addExport(program: Command): void {
  const group = program
    .command("export")
    .description("print entries, balances, expiry dates or delayed events, as of one moment");
  const add = (of: ExportQuery["of"], description: string): Command =>
    group
      .command(of)
      .description(description)
      .addOption(new Option("--csv", "print CSV that Excel opens").conflicts("json"))
      .option("--json", "print JSON Lines")
      .action((options, command) => printExport(of, options, command));

  add("entries", "every change of points")
    .option("--from <day>", "the first day on which they were written, such as 2027-03-01")
    .option("--to <day>", "the last day, which is included")
    .option("--type <types>", "only these types, with commas between them")
    .option("--actor <name>", "only those that this token or person posted");
  add("balances", "each user's points");
  add("expiries", "each user's points that will expire, by date")
    .option("--from <day>", "only points whose last valid day is this one or later")
    .option("--to <day>", "only points whose last valid day is this one or earlier");
  add("delayed", "the delayed events and timers that are still to come");
}

async function printExport(
  of: ExportQuery["of"],
  options: { csv?: true; json?: true },
  command: Command,
): Promise<void> {
  if (!options.csv && !options.json)
    throw new UsageError("add --csv for a spreadsheet, or --json for a program");
  const query = { of, ...checked(narrowing, options) };
  const columns = EXPORT_COLUMNS[of];
  const { isTTY } = process.stdout;
  const progress = isTTY ? () => {} : showProgress("exported");
  let rows = 0;
  tuneV8();

  async function* textOf(pages: AsyncIterable<object[]>): AsyncGenerator<string> {
    if (options.csv) yield BYTE_ORDER_MARK + csvLines([columns]);
    for await (const page of pages) {
      const text = options.csv
        ? csvLines(page.map((row) => cellsOf(row, columns)))
        : page.map((row) => `${JSON.stringify(row)}\n`).join("");
      yield isTTY ? printableLines(text) : text;
      rows += page.length;
      progress(rows);
    }
  }

  await withDatabase(command, ["ledger"], async (db, clock, { TIME_ZONE: zone }) => {
    try {
      await exportRows(db, query, { zone, now: clock() }, (pages) =>
        pipeline(textOf(pages), process.stdout, { end: false }),
      ).finally(() => progress());
      console.error(`Exported ${plural(rows, "row")}.`);
    } catch (error) {
      // The reader has had enough, as `head` does.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  });
}
