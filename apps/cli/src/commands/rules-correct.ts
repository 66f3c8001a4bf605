import { readTime } from "@points-ledger/events";
import { accountOf, type CorrectionResult, correctEarns, Ledger } from "@points-ledger/ledger";
import { UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { actorOption, settingsOf, withDatabase } from "../invocation.js";
import { plural, print, printJson, printTable, readerIn } from "../print.js";
import { showProgress } from "../progress.js";
import { readRules } from "../rules-file.js";
import { tuneV8 } from "../tune-v8.js";

interface Options {
  from: string;
  to: string;
  user?: string;
  note?: string;
  by: string;
  dryRun?: true;
  json?: true;
}

const STEPS = { checking: "Checked", judging: "Judged", correcting: "Corrected" };

export function addCorrect(rules: Command): void {
  rules
    .command("correct <file>")
    .description("decide the earns of a past time again under a rules file, and correct those that differ")
    .requiredOption("--from <time>", "the first moment, such as '2027-03-01 09:30:00', or a day")
    .requiredOption("--to <time>", "the moment just after the last, or the last day")
    .option("--user <id>", "only this user's earns")
    .option("--note <text>", "why. It is kept with each entry, and only a dry run needs none")
    .option("--dry-run", "show what would change, and change nothing")
    .option("--json", "print JSON")
    .addOption(actorOption())
    .action(async (file: string, options: Options, command: Command) => {
      const { dryRun, by: actor } = options;
      const [note = "", userId] = [options.note?.trim(), options.user?.trim()];
      if (!note && !dryRun) throw new UsageError("--note must say why");
      const { source } = await readRules(file);
      const { AMQP_CHANGES_EXCHANGE } = settingsOf(command, ["AMQP_CHANGES_EXCHANGE"]);
      tuneV8();

      await withDatabase(command, ["ledger"], async (db, clock, { TIME_ZONE: zone }) => {
        const span = spanOf(options, zone, clock());
        if (userId !== undefined && (await accountOf(db, userId, clock(), 0)).seq === 0)
          throw new Error(`nothing was changed: user ${userId} has no account`);
        const bars = new Map<string, (done?: number) => void>();
        const ledger = new Ledger(zone, clock, AMQP_CHANGES_EXCHANGE);
        const result = await correctEarns(
          {
            ...{ db, ledger, clock, zone },
            onProgress(step, { done, total }) {
              const bar = bars.get(step) ?? showProgress(dryRun ? STEPS.judging : STEPS[step], total);
              bars.set(step, bar);
              bar(done);
            },
          },
          { ...span, userId, source, actor, note, dryRun },
        ).finally(() => showProgress("")());
        const [from, to] = [span.start, span.end].map((time) => new Date(time).toISOString()) as [
          string,
          string,
        ];
        if (options.json) return printJson({ from, to, ...result });
        const { time } = readerIn(zone);
        print(`${plural(result.judged, "earn")} happened from ${time(from)} until ${time(to)} (${zone}).`);
        printResult(result);
      });
    });
}

/** It ends now at the latest: what is still to happen belongs to the rules in force. */
function spanOf({ from, to }: Options, zone: string, now: number): { start: number; end: number } {
  const [start, end] = [readTime(from.trim(), zone), readTime(to.trim(), zone, "end")];
  if (start === undefined || end === undefined)
    throw new UsageError(
      `--${start === undefined ? "from" : "to"} must be a time such as '2027-03-01 09:30:00', or a day`,
    );
  if (start >= end) throw new UsageError("--to must be later than --from");
  if (start >= now)
    throw new UsageError(
      "--from is still to come. To change what events will earn, use `points rules apply`",
    );
  return { start, end: Math.min(end, now) };
}

function printResult({ correction, earns, users, change, rules, largest, debts }: CorrectionResult): void {
  const isDry = correction === undefined;
  if (earns === 0) print("None differs under this file.");
  else {
    print(
      `${plural(earns, "earn")} of ${plural(users, "user")} ${isDry ? "would be corrected" : "corrected"}.`,
      "",
    );
    printTable(["RULE", "CHANGE"], [...rules.map(({ name, change }) => [name, change]), ["(all)", change]]);
    print("");
    printTable(
      ["LARGEST, BY USER", "EARNS", "CHANGE"],
      largest.map(({ userId, earns, change }) => [userId, earns, change]),
    );
    if (debts.users > 0)
      print(
        "",
        `${isDry ? "It would leave" : "It leaves"} ${plural(debts.users, "user")} in debt, by ${plural(debts.points, "point")} in all.`,
      );
  }
  print(
    "",
    isDry
      ? "Nothing was changed."
      : `This is correction ${correction}. It also decides the earns of that time that arrive later.`,
  );
}
