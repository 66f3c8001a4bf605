import { createDecoder, type PointEvent } from "@points-ledger/events";
import { readRecorded, withRecorded } from "@points-ledger/health";
import { conflictWith, type Found, whereabouts } from "@points-ledger/inquiry";
import { type Database, openDatabase } from "@points-ledger/postgres";
import { describeError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { eventLines } from "../files/event-lines.js";
import { Faults } from "../files/faults.js";
import { type FileOptions, takingFile } from "../files/options.js";
import { readFile } from "../files/read-file.js";
import { Repeats } from "../files/repeats.js";
import { Spool } from "../files/spool.js";
import { actorOption, settingsOf, sourceOf } from "../invocation.js";
import { plural, print, printable, printTable } from "../print.js";
import { describeSent, SENDING_SETTINGS, type SendingSettings, sendSpooled, spooled } from "../sending.js";

export function addSend(program: Command): void {
  takingFile(
    program
      .command("send")
      .description("send the events in a file; every line is checked before one is sent; safe to run again"),
    "check the file and print its totals, and send nothing",
  )
    .addOption(actorOption())
    .action(send);
}

async function send(file: string, options: FileOptions & { by: string }, command: Command): Promise<void> {
  const own = settingsOf(command, SENDING_SETTINGS);
  const db = openDatabase(own.DATABASE_URL);
  // Where they cannot be read, neither can the ledger, and the look-up says so. Times are sent as they are
  // written, so the consumer reads them in the recorded zone all the same.
  const recorded = await db.transaction(readRecorded).catch(() => ({}));
  const settings = { ...own, ...withRecorded(sourceOf(command), recorded) };
  const spool = await Spool.open();
  const faults = new Faults();
  const repeats = new Repeats(faults);
  const lookUp = lookUpIfPossible(db, settings);
  const totals = new Totals();

  for await (const page of readFile(file, options, eventLines(settings, "required"), faults)) {
    const found = await lookUp(page.map(({ event }) => event));
    for (const [index, line] of page.entries()) {
      const known = found[index];
      // A failed message has not taken its reqId, and this line may be its correction.
      const isTaken = known !== undefined && known.state !== "failed" && known.state !== "discarded";
      const conflict = isTaken && conflictWith(line.event, known);
      if (conflict) faults.add(`line ${line.line}: ${conflict}`);
      totals.add(line.event, repeats.check(line), isTaken);
    }
    await spool.add(spooled(page, faults));
  }

  if (options.dryRun) return totals.print();
  const sent = await sendSpooled(spool, totals.lines, settings, options.by);
  print(describeSent(sent), ...totals.remarks());
  if (sent.failure) throw sent.failure;
}

/** Sending needs no ledger: the database may be down, or a service's own, or closed to this user. */
function lookUpIfPossible(
  db: Database,
  settings: SendingSettings,
): (events: PointEvent[]) => Promise<(Found | undefined)[]> {
  const decoder = createDecoder(settings);
  let isPossible = true;
  return async (events) => {
    try {
      if (isPossible) return await db.transaction((tx) => whereabouts(tx, decoder, events));
    } catch (error) {
      isPossible = false;
      console.error(printable(`points: not checked against the ledger: ${describeError(error)}`));
    }
    return [];
  };
}

class Totals {
  lines = 0;
  private repeats = 0;
  private taken = 0;
  private readonly byType = new Map<string, { events: number; points?: number; amount?: number }>();

  add(event: PointEvent, isRepeat: boolean, isTaken: boolean): void {
    this.lines++;
    if (isRepeat) this.repeats++;
    else if (isTaken) this.taken++;
    if (isRepeat || isTaken) return;
    const total = this.byType.get(event.type) ?? { events: 0 };
    this.byType.set(event.type, total);
    total.events++;
    if ("point" in event && event.point !== undefined) total.points = (total.points ?? 0) + event.point;
    if ("amount" in event && event.amount) total.amount = (total.amount ?? 0) + Number(event.amount);
  }

  remarks(): string[] {
    const { repeats, taken } = this;
    return [
      ...(repeats > 0
        ? [`Repeats of an earlier line, which count once: ${repeats.toLocaleString("en")}.`]
        : []),
      ...(taken > 0 ? [`In the ledger already, and not counted again: ${taken.toLocaleString("en")}.`] : []),
    ];
  }

  print(): void {
    print(`Would send ${plural(this.lines, "event")}.`, ...this.remarks());
    if (this.byType.size === 0) return;
    printTable(
      ["type", "new", "points", "amount"],
      [...this.byType].map(([type, { events, points, amount }]) => [
        type,
        events,
        points,
        amount?.toFixed(2),
      ]),
    );
  }
}
