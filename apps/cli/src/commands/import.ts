import { createTakeoverDecoder, type Dialect } from "@points-ledger/events";
import { readShadow } from "@points-ledger/health";
import {
  type Known,
  Ledger,
  type NumberedLine,
  type StagedImport,
  type Writer,
  withStagedImport,
} from "@points-ledger/ledger";
import { wakeRows } from "@points-ledger/retry";
import { describeError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { Faults } from "../files/faults.js";
import { type FileOptions, takingFile } from "../files/options.js";
import { type LineKind, readFile } from "../files/read-file.js";
import { actorOption, settingsOf, withDatabase } from "../invocation.js";
import { plural, print, printTable } from "../print.js";
import { showProgress } from "../progress.js";

const MOST_SHOWN = 20;

const TOTALS = {
  lasting: "balances that never expire",
  dated: "balances that expire later",
  expired: "balances that have expired",
  debts: "debts",
  paid: "paid orders",
  gave: "history: points given",
  took: "history: points taken",
  reqIds: "reqIds",
};

/** Of the file, whatever the ledger has: to be compared with the older system's own sums. */
type Totals = Map<keyof typeof TOTALS, { lines: number; points: number }>;

export function addImport(program: Command): void {
  takingFile(
    program
      .command("import")
      .description(
        "take over balances, paid orders, history and applied reqIds from an older system; safe to run again",
      ),
    "check the file and print its totals, and write nothing",
  )
    .addOption(actorOption())
    .action(importFile);
}

async function importFile(
  file: string,
  options: FileOptions & { by: string },
  command: Command,
): Promise<void> {
  const { AMQP_CHANGES_EXCHANGE } = settingsOf(command, ["AMQP_CHANGES_EXCHANGE"]);
  await withDatabase(command, ["retry", "ledger"], async (db, clock, dialect) => {
    const isShadow = (await readShadow(db)) !== undefined;
    const faults = new Faults();
    const totals: Totals = new Map();
    const pages = readFile(file, options, takeoverLines(dialect, totals, clock()), faults);
    await withStagedImport(db, pages, async (staged) => {
      const lines = [...totals.values()].reduce((sum, total) => sum + total.lines, 0);
      const progress = showProgress("comparing with each other and the ledger: lines");
      progress(lines);
      const known = await staged.check((fault) => faults.add(fault), isShadow).finally(() => progress());
      faults.throwIfAny();
      printTotals(totals, known);
      if (options.dryRun) return print("The file has no faults. Nothing was written.");
      await write(staged, lines - (totals.get("reqIds")?.lines ?? 0), {
        db,
        clock,
        actor: options.by,
        ledger: new Ledger(dialect.TIME_ZONE, clock, AMQP_CHANGES_EXCHANGE),
        wake: (tx, reqIds) => wakeRows(tx, reqIds, clock()),
      });
    });
  });
}

function takeoverLines(dialect: Dialect, totals: Totals, now: number): LineKind<NumberedLine> {
  const decoder = createTakeoverDecoder(dialect);
  function count(name: keyof typeof TOTALS, points: number): void {
    const total = totals.get(name) ?? { lines: 0, points: 0 };
    total.lines++;
    total.points += points;
    totals.set(name, total);
  }
  return {
    fields: decoder.fields,
    refusesOtherKeys: true,
    read(fields, line) {
      const read = decoder.read(fields);
      if (read.kind === "reqId") count("reqIds", 0);
      else if (read.kind === "paid") count("paid", read.point);
      else if (read.kind === "history") count(read.point < 0 ? "took" : "gave", read.point);
      else if (read.expiresAt === undefined) count(read.balance < 0 ? "debts" : "lasting", read.balance);
      else count(read.expiresAt > now ? "dated" : "expired", read.balance);
      return Object.assign(read, { line });
    },
  };
}

function printTotals(totals: Totals, known: Known): void {
  printTable(
    ["in the file", "lines", "points"],
    Object.entries(TOTALS).flatMap(([name, title]) => {
      const total = totals.get(name as keyof typeof TOTALS);
      return total ? [[title, total.lines, name === "reqIds" ? undefined : total.points]] : [];
    }),
  );
  if (known.users + known.paid + known.history + known.reqIds > 0)
    print(`Already there: ${describe(known)}.`);
}

async function write(staged: StagedImport, lines: number, writer: Writer): Promise<void> {
  const [recording, progress] = [showProgress("recorded reqIds:"), showProgress("imported", lines)];
  const total = { lines: 0, users: 0, points: 0, paid: 0, history: 0, reqIds: 0 };
  const conflicts: number[] = [];
  try {
    for await (const page of staged.write(writer)) {
      for (const name of Object.keys(total) as (keyof typeof total)[]) total[name] += page[name];
      conflicts.push(...page.conflicts.slice(0, MOST_SHOWN - conflicts.length));
      if (total.lines === 0) recording(total.reqIds);
      else progress(total.lines);
    }
  } catch (error) {
    throw new Error(
      `${describeError(error)}\nrun it again with the whole file: what was imported will not count twice`,
    );
  } finally {
    recording();
    progress();
  }
  print(`Imported ${describe(total)}, with ${plural(total.points, "point")} in the balances.`);
  const problems = await staged.countedTwice(MOST_SHOWN);
  if (problems.length > 0)
    problems.push(
      "the older system applied those too, and the balances came afterwards: if they hold those points, these have counted twice. " +
        "Begin again with a new database, or correct each user with an ADJUST",
    );
  if (conflicts.length > 0)
    problems.push(
      `left out, because the ledger took something else under their keys meanwhile: lines ${conflicts.join(", ")}`,
      "run it again to see what",
    );
  if (problems.length > 0) throw new Error(problems.join("\n"));
}

function describe({ users, paid, history, reqIds }: Known): string {
  const lines = history > 0 ? `, ${plural(history, "history line")}` : "";
  return `${plural(users, "user")}, ${plural(paid, "paid order")}${lines} and ${plural(reqIds, "reqId")}`;
}
