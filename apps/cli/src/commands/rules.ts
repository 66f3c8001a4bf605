import { type VersionView, viewRules, viewVersion, warningsAbout } from "@points-ledger/inquiry";
import {
  applyRules,
  correctionsDuring,
  type ListedCorrection,
  type RulesVersion,
  rulesInForce,
  rulesVersion,
} from "@points-ledger/ledger";
import type { Sql } from "@points-ledger/postgres";
import { changesBetween, describeWarning } from "@points-ledger/words";
import { type Command, InvalidArgumentError } from "commander";
import { actorOption, positiveInteger, withDatabase } from "../invocation.js";
import { plural, print, printable, printJson, readerIn } from "../print.js";
import { readRules } from "../rules-file.js";
import { addCorrect } from "./rules-correct.js";
import { addSimulate } from "./rules-simulate.js";

export function addRules(program: Command): void {
  const rules = program.command("rules").description("what events earn");
  rules
    .command("show")
    .description("print the rules in force, or an older version, as the file that was applied")
    .argument("[version]", "0 is the defaults, and -1 the first correction", versionNumber)
    .option("--json", "print JSON")
    .action((wanted: number | undefined, { json }: { json?: true }, command: Command) =>
      withDatabase(command, ["ledger"], async (db, _, { TIME_ZONE: zone }) => {
        const view = viewRules(await (wanted === undefined ? rulesInForce(db) : storedVersion(db, wanted)));
        if (json) return printJson(view);
        // The version goes to standard error, so that standard output is exactly the file that was applied.
        console.error(printable(`# ${headingOf(view, zone)}`));
        const { source } = view;
        process.stdout.write(process.stdout.isTTY ? source.replace(/[^\r\n\t]+/g, printable) : source);
      }),
    );

  rules
    .command("history")
    .description("list the versions and the corrections, newest first, with what each changed")
    .option("--limit <count>", "how many versions", positiveInteger, 20)
    .option("--json", "print JSON")
    .action(({ limit, json }: { limit: number; json?: true }, command: Command) =>
      withDatabase(command, ["ledger"], async (db, _, { TIME_ZONE: zone }) => {
        const versions = await historyOf(db, limit);
        if (json) return printJson(versions);
        for (const { changes, corrections, ...view } of versions) {
          for (const correction of corrections)
            print(headingOf(correction, zone), `  ${scopeOf(correction, zone)}`);
          const lines = changes.length > 0 || view.version === 0 ? changes : ["no rule changed"];
          print(headingOf(view, zone), ...lines.map((line) => `  ${line}`));
        }
        if (versions.at(-1)?.version !== 0) print("There are older versions: raise --limit to see them.");
      }),
    );

  rules
    .command("check <file>")
    .description("check a rules file, and show what it would change and what can never pay")
    .option("--json", "print JSON")
    .action(async (file: string, { json }: { json?: true }, command: Command) => {
      const proposed = (await readRules(file)).rules;
      await withDatabase(command, ["ledger"], async (db, clock, { TIME_ZONE: zone }) => {
        const inForce = await rulesInForce(db);
        const changes = changesBetween(inForce.rules, proposed);
        const warnings = (await warningsAbout(db, proposed, clock(), zone)).map((found) =>
          describeWarning(found),
        );
        if (json) return printJson({ against: inForce.version, changes, warnings });
        const effect = changes.length > 0 ? "it would change:" : "it changes nothing.";
        print(
          `The file is valid, with ${plural(proposed.rules.length, "rule")}. Against version ${inForce.version} ${effect}`,
          ...changes,
          ...warnings.map((warning) => `Warning: rule ${warning}.`),
        );
      });
    });

  addSimulate(rules);
  addCorrect(rules);

  rules
    .command("apply <file>")
    .description("put a rules file in force from the next transaction")
    .addOption(actorOption())
    .option("--based-on <version>", "change nothing unless this version is still in force", versionNumber)
    .action(async (file: string, { by, basedOn }: { by: string; basedOn?: number }, command: Command) => {
      const { source } = await readRules(file);
      await withDatabase(command, ["ledger"], async (db, clock) => {
        const { outcome, before, after } = await applyRules(db, source, {
          author: by,
          now: clock(),
          basedOn,
        });
        if (outcome === "overtaken")
          throw new Error(
            `nothing was changed: version ${after.version} is in force, not ${basedOn}. \`points rules history\` shows what differs`,
          );
        if (outcome === "unchanged")
          return print(`This file is already in force, as version ${after.version}.`);
        print(`Version ${after.version} is in force.`, ...changesBetween(before.rules, after.rules));
      });
    });
}

function versionNumber(text: string): number {
  if (!/^-?\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be the number of a version.");
  return Number(text);
}

async function storedVersion(db: Sql, version: number): Promise<RulesVersion> {
  const stored = await rulesVersion(db, version);
  if (stored) return stored;
  throw new Error(`there is no version ${version}: the newest is ${(await rulesInForce(db)).version}`);
}

type ListedVersion = VersionView & { changes: string[]; corrections: ListedCorrection[] };

async function historyOf(db: Sql, limit: number): Promise<ListedVersion[]> {
  const versions = [];
  let stored: RulesVersion | undefined = await rulesInForce(db);
  while (stored && versions.length < limit) {
    // What is below 0 is a correction, which was never in force.
    const previous: RulesVersion | undefined =
      stored.version > 0 ? await rulesVersion(db, stored.version - 1) : undefined;
    versions.push({
      ...viewVersion(stored),
      changes: previous ? changesBetween(previous.rules, stored.rules) : [],
      corrections: await correctionsDuring(db, stored.version),
    });
    stored = previous;
  }
  return versions;
}

function headingOf({ version, author, createTime }: VersionView, zone: string): string {
  if (createTime === null) return `Version ${version}, the defaults`;
  const { time } = readerIn(zone);
  return `${version < 0 ? `Correction ${-version}` : `Version ${version}`}, applied by ${author} at ${time(createTime)}`;
}

function scopeOf({ from, to, userId, note }: ListedCorrection, zone: string): string {
  const earns = userId === null ? "everybody's earns" : `the earns of user ${userId}`;
  if (from === null || to === null) return `${earns}, who has been erased`;
  const { time } = readerIn(zone);
  return `${earns} from ${time(from)} until ${time(to)}: ${note}`;
}
