import { constants } from "node:os";
import { describeError, UsageError } from "@points-ledger/runtime";
import { Command, CommanderError } from "commander";
import { addErase } from "./commands/erase.js";
import { addExport } from "./commands/export.js";
import { addFailures } from "./commands/failures.js";
import { addFeed } from "./commands/feed.js";
import { addImport } from "./commands/import.js";
import { addMigrate } from "./commands/migrate.js";
import { addReads } from "./commands/reads.js";
import { addReconcile } from "./commands/reconcile.js";
import { addReport } from "./commands/report.js";
import { addResend } from "./commands/resend.js";
import { addRoles } from "./commands/roles.js";
import { addRules } from "./commands/rules.js";
import { addSend } from "./commands/send.js";
import { addSettings } from "./commands/settings.js";
import { addShadow } from "./commands/shadow.js";
import { addStatus } from "./commands/status.js";
import { VERSION } from "./package-files.js";
import { printable } from "./print.js";

const program = new Command("points")
  .description("A points ledger. No event is lost, and none is credited twice.")
  .version(VERSION)
  .option("--settings <file>", "read settings from this file, ahead of the environment and instead of .env")
  .showHelpAfterError("(add --help to see how it is used)")
  .exitOverride();
for (const add of [
  addMigrate,
  addRoles,
  addStatus,
  addSettings,
  addSend,
  addImport,
  addReconcile,
  addShadow,
  addReads,
  addReport,
  addExport,
  addFailures,
  addResend,
  addErase,
  addFeed,
  addRules,
])
  add(program);

// A reader that closes the pipe early, as in `points history 7 | head`, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  console.error(`points: the output is not whole: ${describeError(error)}`);
  process.exit(1);
});

// Process 1 of a container is not ended by a signal that it does not handle. The roles add handlers of their own.
for (const signal of process.pid === 1 ? (["SIGTERM", "SIGINT"] as const) : []) {
  process.on(signal, () => {
    if (process.listenerCount(signal) === 1) process.exit(128 + constants.signals[signal]);
  });
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    for (const line of describeError(error).split("\n")) console.error(`points: ${printable(line)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
// Exit explicitly, because a socket to a server that has gone silent would keep the process alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))),
);
process.exit();
