import { createDecoder, type Dialect, readTime } from "@points-ledger/events";
import { earnsBetween, STANDINGS, standingOf, whereabouts } from "@points-ledger/inquiry";
import { balancesOf } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { type Clock, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { type BalanceLine, orBalances } from "../files/balance-lines.js";
import { type EventLine, eventLines } from "../files/event-lines.js";
import { Faults } from "../files/faults.js";
import { type FileOptions, takingFile } from "../files/options.js";
import { readFile } from "../files/read-file.js";
import { Repeats } from "../files/repeats.js";
import { Spool } from "../files/spool.js";
import { type Counts, type Finding, Findings, printAsJson, printAsText } from "../findings.js";
import { actorOption, settingsOf, withDatabase } from "../invocation.js";
import { SENDING_SETTINGS, type SendingSettings, sendSpooled, spooled } from "../sending.js";

interface Options extends FileOptions {
  json?: true;
  send?: true;
  by: string;
  from?: string;
  to?: string;
}

export function addReconcile(program: Command): void {
  takingFile(
    program
      .command("reconcile")
      .description(
        "compare the events that should have happened, such as a day's paid orders, or another system's balances, with the ledger",
      ),
    "with --send: send nothing",
  )
    .option("--send", "send the missing ones; safe to run again")
    .addOption(actorOption())
    .option("--from <day>", "with --to: also list the ledger's earns of those days that the file lacks")
    .option("--to <day>", "the last of those days")
    .option("--json", "print JSON, with every line that is not applied")
    .action((file: string, options: Options, command: Command) => {
      const sending = options.send && !options.dryRun ? settingsOf(command, SENDING_SETTINGS) : undefined;
      return withDatabase(command, ["retry", "ledger"], (db, clock, dialect) =>
        reconcile(db, clock, dialect, sending && { ...sending, ...dialect }, file, options),
      );
    });
}

async function reconcile(
  db: Database,
  clock: Clock,
  dialect: Dialect,
  sending: SendingSettings | undefined,
  file: string,
  options: Options,
): Promise<void> {
  const period = periodOf(options, dialect.TIME_ZONE);
  const decoder = createDecoder(dialect);
  const faults = new Faults();
  const repeats = new Repeats(faults);
  const [lines, unlisted, toSend] = [await Findings.open(), await Findings.open(), await Spool.open()];
  const counts = Object.fromEntries(STANDINGS.map((name) => [name, 0])) as Counts;
  const listed = new Set<string>();

  async function sort(page: (EventLine | BalanceLine)[]): Promise<void> {
    const [events, balances] = [
      page.filter((line) => "event" in line),
      page.filter((line) => "balance" in line),
    ];
    const findings = [
      ...(events.length > 0 ? await sortEvents(events) : []),
      ...(balances.length > 0 ? await sortBalances(balances) : []),
    ];
    await lines.add(findings.sort((a, b) => Number(a.line) - Number(b.line)));
  }

  async function sortBalances(page: BalanceLine[]): Promise<Finding[]> {
    const found = await balancesOf(
      db,
      page.map(({ userId }) => userId),
      clock(),
    ).then((all) => Promise.all(all));
    return found.flatMap(({ userId, balance, held, pending }, index) => {
      const { line, balance: stated } = page[index] as BalanceLine;
      const total = balance + held + pending;
      counts[total === stated ? "applied" : "different"]++;
      const withheld = held + pending > 0 ? `, with ${held} held and ${pending} pending` : "";
      return total === stated
        ? []
        : {
            line,
            status: "different",
            type: "balance",
            userId,
            why: `the ledger has ${total}, not ${stated}${withheld}`,
          };
    });
  }

  async function sortEvents(page: EventLine[]): Promise<Finding[]> {
    const events = page.map(({ event }) => event);
    const found = await db.transaction((tx) => whereabouts(tx, decoder, events), { readsFirst: true });
    const findings: Finding[] = [];
    const missing: EventLine[] = [];
    for (const [index, given] of page.entries()) {
      const { line, event } = given;
      const known = found[index];
      const { standing, why } = standingOf(event, known);
      counts[standing]++;
      if (period && known) listed.add(known.reqId);
      if (standing === "applied") continue;
      if (standing === "missing") {
        // Only these need be compared with each other, and kept in memory: the ledger settles any other disagreement.
        repeats.check(given);
        if (sending) missing.push(given);
      }
      const { userId, orderNo } = "userId" in event ? event : { userId: undefined, orderNo: undefined };
      findings.push({
        line,
        status: standing,
        type: event.type,
        reqId: known?.reqId ?? event.reqId,
        userId,
        orderNo,
        why,
      });
    }
    await toSend.add(spooled(missing, faults));
    return findings;
  }

  // PostgreSQL looks up one page while the next is read.
  let sorting = Promise.resolve();
  const kind = { ...orBalances(dialect, eventLines(dialect, "optional")), mayBeEmpty: period !== undefined };
  for await (const page of readFile(file, options, kind, faults)) {
    await sorting;
    sorting = sort(page);
    sorting.catch(() => {});
  }
  await sorting;
  faults.throwIfAny();
  if (period)
    await db.transaction(async (tx) => {
      for await (const earns of earnsBetween(tx, ...period)) {
        const others = earns.filter(({ reqId }) => !listed.has(reqId));
        await unlisted.add(
          others.map(({ time, ...earn }) => ({ status: "unlisted", ...earn, time: new Date(time) })),
        );
      }
    });

  const sent =
    sending && counts.missing > 0
      ? await sendSpooled(toSend, counts.missing, sending, options.by)
      : undefined;
  await (options.json ? printAsJson : printAsText)(counts, lines, period && unlisted, sent);
  if (sent?.failure) throw sent.failure;
  if (counts.failed + counts.different + counts.missing > 0) process.exitCode = 1;
}

function periodOf({ from, to }: Options, zone: string): [from: number, until: number] | undefined {
  if (from === undefined && to === undefined) return undefined;
  const [start, end] = [readTime(from ?? "", zone), readTime(to ?? "", zone, "end")];
  if (start === undefined || end === undefined || end <= start)
    throw new UsageError("--from and --to go together, in that order, as days such as 2027-03-01");
  return [start, end];
}
