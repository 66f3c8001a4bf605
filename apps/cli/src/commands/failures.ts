import type { Database } from "@points-ledger/postgres";
import { groupByError, listFailures, type Selection, selected, summarize } from "@points-ledger/retry";
import type { Command } from "commander";
import { positiveInteger, withDatabase } from "../invocation.js";
import { print, printJson, printTable, readerIn } from "../print.js";
import { addFailureActions } from "./failure-actions.js";
import { addFailureHistory } from "./failure-history.js";
import { printSummary, type SelectionOptions, selectionOf, withSelection } from "./failure-selection.js";

interface Options extends SelectionOptions {
  json?: true;
  limit: number;
  before?: number;
}

export function addFailures(program: Command): void {
  const failures = program.command("failures").description("events in retry_message that have failed");

  withSelection(failures.command("list").description("show them, newest first"))
    .option("--json", "print JSON")
    .option("--limit <n>", "how many rows", positiveInteger, 50)
    .option("--before <id>", "start below this row", positiveInteger)
    .action((ids: number[], options: Options, command: Command) => {
      return withDatabase(command, ["retry"], (db, _, { TIME_ZONE }) =>
        list(db, selectionOf(ids, options), options, TIME_ZONE),
      );
    });

  withSelection(failures.command("errors").description("group them by error, largest group first"))
    .option("--json", "print JSON")
    .action((ids: number[], options: Options, command: Command) =>
      withDatabase(command, ["retry"], (db) => listErrors(db, selectionOf(ids, options), options)),
    );

  addFailureActions(failures);
  addFailureHistory(failures);
}

async function list(
  db: Database,
  selection: Selection,
  { json, limit, before }: Options,
  zone: string,
): Promise<void> {
  const [summary, { failures: rows, next }] = await Promise.all([
    summarize(db, selected(selection)),
    listFailures(db, selection, { limit, before }),
  ]);
  if (json) return printJson({ summary, failures: rows, next });
  if (rows.length === 0) return print("No failures.");
  printTable(
    ["ID", `SINCE (${zone})`, "STATUS", "REASON", "RETRIES", "REQID", "USER", "ERROR"],
    rows.map(({ id, createTime, status, reason, retriedTimes, retryLimit, reqId, userId, lastError }) => {
      return [
        id,
        readerIn(zone).time(createTime),
        status,
        reason,
        `${retriedTimes}/${retryLimit}`,
        reqId,
        userId,
        lastError,
      ];
    }),
  );
  if (selection.ids) for (const { id, content } of rows) print("", `Content of ${id}:`, content);
  if (next) print(`Older rows: add --before ${next}`);
  print("");
  printSummary("In all:", summary);
}

async function listErrors(db: Database, selection: Selection, { json }: Options): Promise<void> {
  const { groups, more } = await groupByError(db, selected(selection));
  if (json) return printJson({ groups, more });
  if (groups.length === 0) return print("No failures.");
  printTable(
    ["KEY", "ROWS", "USERS", "REASON", "NEWEST ERROR"],
    groups.map(({ errorKey, rows, users, reason, lastError }) => [errorKey, rows, users, reason, lastError]),
  );
  if (more > 0) print(`These are the ${groups.length} largest of ${groups.length + more} different errors.`);
}
