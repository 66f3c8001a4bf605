import { type Simulation, simulate } from "@points-ledger/ledger";
import { dayRange } from "@points-ledger/reports";
import type { Command } from "commander";
import { checked, withDatabase } from "../invocation.js";
import { plural, print, printJson, printTable } from "../print.js";
import { showProgress } from "../progress.js";
import { readRules } from "../rules-file.js";
import { tuneV8 } from "../tune-v8.js";

export function addSimulate(rules: Command): void {
  rules
    .command("simulate <file>")
    .description("what a rules file would have awarded for the earns of a period")
    .requiredOption("--from <day>", "the first day, such as 2027-03-01")
    .requiredOption("--to <day>", "the last day, which is included")
    .option("--json", "print JSON")
    .action(async (file: string, options: { json?: true }, command: Command) => {
      const days = checked(dayRange, options);
      const draft = (await readRules(file)).rules;
      tuneV8();

      await withDatabase(command, ["ledger"], async (db, _, { TIME_ZONE: zone }) => {
        let show = showProgress("Counting the earns…");
        show(0);
        const simulation = await simulate(db, draft, days, zone, {
          onProgress({ done, total }) {
            if (done === 0) show = showProgress("Judged", total);
            show(done);
          },
        }).finally(() => show());
        if (options.json) return printJson(simulation);
        if (simulation.events === 0)
          return print(`Nothing was earned from ${days.from} to ${days.to} (${zone}).`);
        printSimulation(simulation);
      });
    });
}

function printSimulation({ events, users, rules, takenBack, declined, ...all }: Simulation): void {
  print(`${plural(events, "event")} of ${plural(users, "user")}`, "");
  printTable(
    ["RULE", "AWARDED", "WITH THIS FILE", "CHANGE"],
    [
      ...rules,
      { name: "(all)", ...all },
      ...(takenBack ? [{ name: "(since refunded)", ...takenBack }] : []),
    ].map(({ name, before, after }) => [name, before, after, after - before]),
  );
  if (declined)
    print(
      "",
      `This file would not have applied ${plural(declined, "event")}: it lacks their pay method or action, or gives them too many points.`,
    );
}
