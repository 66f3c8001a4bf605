import { PUBLISHER_SETTINGS, Publisher } from "@points-ledger/broker";
import { createDecoder, readTime } from "@points-ledger/events";
import { readShadow } from "@points-ledger/health";
import { ledgerLookUp } from "@points-ledger/ledger";
import {
  claimDue,
  KEEP_SENT_MS,
  leaseMsFor,
  type ResentPage,
  resendSince,
  SENDER_SETTINGS,
  type Sender,
  sendClaims,
} from "@points-ledger/retry";
import { createContext, describeError, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { settingsOf, withDatabase } from "../invocation.js";
import { plural, print, printJson } from "../print.js";
import { showProgress } from "../progress.js";
import { assertSameNames } from "../shadow/settings.js";

const SEND_PAGE = 500;

interface Options {
  since: string;
  json?: true;
}

export function addResend(program: Command): void {
  program
    .command("resend")
    .description(
      "after a restore or a failover: send again what was sent since a time and is not in the ledger",
    )
    .requiredOption("--since <time>", "such as 2027-03-01T02:00; in TIME_ZONE unless it has an offset")
    .option("--json", "print JSON")
    .action(resend);
}

async function resend({ since: asked, json }: Options, command: Command): Promise<void> {
  const settings = settingsOf(command, [
    ...PUBLISHER_SETTINGS,
    ...SENDER_SETTINGS,
    "RETRY_LIMIT",
    "OUTBOX_URLS",
    "LOG_LEVEL",
  ]);
  // On demand, so that no other command carries a MySQL driver in its memory.
  const { readAddresses, resendFromOutbox } = await import("@points-ledger/outbox");
  const outboxes = readAddresses(settings.OUTBOX_URLS);

  await withDatabase(command, ["retry", "ledger"], async (db, clock, dialect) => {
    const since = readTime(asked.trim(), dialect.TIME_ZONE);
    if (since === undefined)
      throw new UsageError("--since must be a time, such as 2027-03-01T02:00 or 2027-03-01");
    if (since > clock()) throw new UsageError(`--since is in the future, when read in ${dialect.TIME_ZONE}`);
    // At the default level, every reqId that is sent would bury the answer.
    const { log } = createContext(settings.LOG_LEVEL === "info" ? "warn" : settings.LOG_LEVEL, "stderr");
    const parts = { ...ledgerLookUp(createDecoder(dialect)), settings };
    const shadow = await readShadow(db);
    if (shadow?.run) assertSameNames(settings, shadow.run);
    const publisher = await Publisher.open({ log, clock, shadow }, settings, "resend");
    const sender = { log, clock, db, publisher, settings, label: parts.label };

    const progress = showProgress("looked up");
    const total = { lookedUp: 0, missing: 0 };
    const unread: string[] = [];
    let allSent = true;
    async function send(pages: AsyncIterable<ResentPage>): Promise<void> {
      for await (const { lookedUp, missing } of pages) {
        total.lookedUp += lookedUp;
        total.missing += missing;
        if (missing > 0) allSent &&= await sendDue(sender);
        progress(total.lookedUp);
      }
    }
    await send(resendSince(db, parts, since, clock));
    for (const outbox of shadow ? [] : outboxes) {
      await send(resendFromOutbox(outbox, db, parts, since, clock)).catch((error) => {
        log.error(
          { outbox: outbox.name, error: describeError(error) },
          "not read to its end; run this again for it",
        );
        unread.push(outbox.name);
      });
    }
    progress();
    await publisher.close();
    if (unread.length > 0) process.exitCode = 1;

    if (json) return printJson({ ...total, allSent, unread });
    print(
      `Looked up ${plural(total.lookedUp, "event")}, and found ${total.missing.toLocaleString("en")} missing.`,
    );
    if (!allSent)
      print("RabbitMQ did not take them all. The rest are in retry_message, for the retry job to send.");
    else if (total.missing > 0) print("They have been sent again. The consumers will apply them.");
    if (unread.length > 0) print(`Events may still be missing from ${unread.join(", ")}.`);
    if (since < clock() - KEEP_SENT_MS) print("What was sent more than 7 days ago is no longer kept.");
  });
}

/** So that the command needs no retry job to be running. False if the broker did not take them all. */
async function sendDue(sender: Sender): Promise<boolean> {
  const { db, clock, publisher } = sender;
  while (publisher.upSince !== undefined) {
    const claims = await db.transaction((tx) => claimDue(tx, SEND_PAGE, clock(), leaseMsFor(publisher)));
    if ((await sendClaims(sender, claims)).some(Boolean)) break;
    if (claims.length < SEND_PAGE) return true;
  }
  return false;
}
