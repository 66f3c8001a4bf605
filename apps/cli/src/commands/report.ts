import { csvOf, REPORT_GROUPS, reportOf, reportQuery, tableOf } from "@points-ledger/reports";
import { type Command, Option } from "commander";
import { checked, withDatabase } from "../invocation.js";
import { print, printableLines, printJson, printTable } from "../print.js";

interface Options {
  csv?: true;
  json?: true;
}

export function addReport(program: Command): void {
  program
    .command("report")
    .description("what was owed before and after a period, and what changed it")
    .requiredOption("--from <day>", "the first day, such as 2027-03-01")
    .requiredOption("--to <day>", "the last day, which is included")
    .addOption(new Option("--by <what>", "a row for each").choices(REPORT_GROUPS).default("day"))
    .addOption(new Option("--csv", "print CSV that Excel opens").conflicts("json"))
    .option("--json", "print JSON")
    .action(showReport);
}

async function showReport(options: Options, command: Command): Promise<void> {
  const query = checked(reportQuery, options);

  await withDatabase(command, ["ledger"], async (db, _, { TIME_ZONE: zone }) => {
    const report = await reportOf(db, query, zone);
    if (options.json) return printJson(report);
    if (options.csv) {
      const csv = csvOf(report);
      process.stdout.write(process.stdout.isTTY ? printableLines(csv) : csv);
      return;
    }
    const { header, rows } = tableOf(report);
    printTable(
      header.map((name) => name.replace(/[A-Z]/, " $&").toUpperCase()),
      rows,
    );
    print(
      "",
      report.closed
        ? "The period is closed: these figures will not change."
        : `The period is not closed yet. The scheduler closes each day just after midnight (${zone}).`,
    );
  });
}
