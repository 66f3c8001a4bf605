import { type LedgerParts, type RowOutcome, resultOf, rowsOfAction } from "@points-ledger/inquiry";
import { findAction, listActions } from "@points-ledger/retry";
import type { Command } from "commander";
import { positiveInteger, withDatabase } from "../invocation.js";
import { print, printJson, printTable, readerIn } from "../print.js";

interface Options {
  json?: true;
  limit: number;
  before?: number;
}

const OUTCOMES: Record<RowOutcome, string> = {
  applied: "applied",
  onItsWay: "on its way",
  failedAgain: "failed again",
  overtaken: "handled again before it was sent",
  discarded: "discarded",
  restored: "put back",
  leftAlone: "left alone",
};

export function addFailureHistory(failures: Command): void {
  failures
    .command("history")
    .description("who did what to failures, newest first")
    .argument("[action]", "one action, by id: its rows, and what came of each", positiveInteger)
    .option("--json", "print JSON")
    .option("--limit <n>", "how many lines", positiveInteger, 50)
    .option("--before <id>", "start below this action or row", positiveInteger)
    .action((id: number | undefined, options: Options, command: Command) => {
      return withDatabase(
        command,
        id === undefined ? ["retry"] : ["retry", "ledger"],
        (db, clock, settings) =>
          id === undefined
            ? list({ db, clock, settings }, options)
            : show({ db, clock, settings }, id, options),
      );
    });
}

async function list({ db, settings }: LedgerParts, { json, limit, before }: Options): Promise<void> {
  const { actions, next } = await listActions(db, { limit, before });
  if (json) return printJson({ actions, next });
  if (actions.length === 0) return print("Nobody has done anything to a failure.");
  printTable(
    ["ID", `TIME (${settings.TIME_ZONE})`, "ACTION", "BY", "ROWS", "LEFT ALONE", "NOTE"],
    actions.map(({ id, time, action, undoes, undoneBy, by, rows, leftAlone, note }) => [
      id,
      readerIn(settings.TIME_ZONE).time(time),
      undoes ? `undo of ${undoes}` : undoneBy ? `${action}, undone` : action,
      by,
      rows,
      leftAlone,
      note,
    ]),
  );
  if (next) print(`Older actions: add --before ${next}`);
}

async function show(parts: LedgerParts, id: number, { json, limit, before }: Options): Promise<void> {
  const action = await findAction(parts.db, id);
  if (!action) throw new Error(`there is no action ${id}`);
  const [result, { rows, next }] = await Promise.all([
    resultOf(parts, action),
    rowsOfAction(parts, id, { limit, before }),
  ]);
  if (json) return printJson({ action: result, rows, next });
  const counts = Object.entries(OUTCOMES).flatMap(([outcome, name]) => {
    const count = result[outcome as RowOutcome] - (outcome === "applied" ? result.scheduled : 0);
    return count > 0 ? `${count.toLocaleString("en")} ${name}` : [];
  });
  if (result.scheduled > 0) counts.unshift(`${result.scheduled.toLocaleString("en")} scheduled`);
  const when = readerIn(parts.settings.TIME_ZONE).time(action.time);
  print(
    `Action ${id}: ${action.action} by ${action.by} at ${when}${action.note ? `: ${action.note}` : ""}`,
    `${counts.join(", ")}.`,
    "",
  );
  printTable(
    ["ROW", "OUTCOME", "REQID", "USER", "ERROR"],
    rows.map((row) => [
      row.id,
      row.deliverAt ? "scheduled" : OUTCOMES[row.outcome],
      row.reqId,
      row.userId,
      row.lastError,
    ]),
  );
  if (next) print(`Older rows: add --before ${next}`);
}
