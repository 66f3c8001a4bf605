// `npm start`: a private deployment in ./.local, and a tour of it. With `--exit` it stops after the tour.
import { parseArgs } from "node:util";
import { LOG_FILE, type LocalDeployment, startDeployment } from "./deployment.js";
import { giveTour, USER } from "./tour.js";

async function main(): Promise<number> {
  const { values } = parseArgs({ options: { exit: { type: "boolean" } } });
  console.log("Starting private PostgreSQL, Redis and RabbitMQ, with their data in .local/\n");
  // A signal during start-up ends this process at once, and the servers launched so far end with it.
  const deployment = await startDeployment();
  const interrupted = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });

  async function visit(): Promise<void> {
    await giveTour(deployment);
    if (values.exit) return;
    suggestNextSteps(deployment);
    await interrupted;
  }

  try {
    // A tour that was cut short has checked no balance, so `--exit` must not pass.
    return await Promise.race([
      visit().then(() => 0),
      interrupted.then(() => (values.exit ? 130 : 0)),
      deployment.failed,
    ]);
  } finally {
    await deployment.stop();
  }
}

function suggestNextSteps({ consoleUrls, command, mailbox }: LocalDeployment): void {
  console.log(`
Console: ${consoleUrls.operate}
To edit the rules: ${consoleUrls.programme}
As support: ${consoleUrls.support}
Only to read: ${consoleUrls.read}

In a second terminal, in this folder:
  ${command} trace ${USER}
  ${command} send examples/events.jsonl
  ${command} failures list

The log is ${LOG_FILE}. Ctrl-C stops everything and keeps the data.`);
  mailbox.onSaved = ({ subject, file }) => console.log(`\nMail to on-call: ${subject} (${file})`);
}

// A closed terminal or pipe must not cut the shutdown short.
process.stdout.on("error", () => {});
process.exit(
  await main().catch((error: Error) => {
    console.error(error.message);
    return 1;
  }),
);
