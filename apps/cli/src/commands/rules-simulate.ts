import { estimate, type Simulation, type SimulationOptions, simulate } from "@points-ledger/ledger";
import { dayAt, dayRange } from "@points-ledger/reports";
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
    .option(
      "--estimate",
      "compare with the rules in force; days to come are estimated on the latest like them",
    )
    .option("--json", "print JSON")
    .action(async (file: string, options: { json?: true; estimate?: true }, command: Command) => {
      const days = checked(dayRange, options);
      const draft = (await readRules(file)).rules;
      tuneV8();

      await withDatabase(command, ["ledger"], async (db, clock, { TIME_ZONE: zone }) => {
        let show = showProgress("Counting the earns…");
        show(0);
        const watching: SimulationOptions = {
          onProgress({ done, total }) {
            if (done === 0) show = showProgress("Judged", total);
            show(done);
          },
        };
        const simulation: Simulation & { days?: typeof days } = await (options.estimate
          ? estimate(db, draft, days, { zone, today: dayAt(clock(), zone) }, watching)
          : simulate(db, draft, days, zone, watching)
        ).finally(() => show());
        const { from, to } = simulation.days ?? days;
        if (options.json) return printJson(simulation);
        if (simulation.events === 0) return print(`Nothing was earned from ${from} to ${to} (${zone}).`);
        if (options.estimate) print(`Estimated on ${from} to ${to}.`);
        printSimulation(simulation, options.estimate ? "IN FORCE" : "AWARDED");
      });
    });
}

function printSimulation(
  { events, users, rules, takenBack, declined, ...all }: Simulation,
  baseline: string,
): void {
  print(`${plural(events, "event")} of ${plural(users, "user")}`, "");
  printTable(
    ["RULE", baseline, "WITH THIS FILE", "CHANGE"],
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
