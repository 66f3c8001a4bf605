import { QUEUE_WATCH_SETTINGS, watchQueue } from "@points-ledger/broker";
import { ROLE_NAMES, readShadow, SURVEY_SETTINGS, TROUBLES } from "@points-ledger/health";
import { type OutboxView, type Overview, overviewOf, type RoleView } from "@points-ledger/inquiry";
import { assertMigrated, openDatabase, ServerClock, waitForDatabase } from "@points-ledger/postgres";
import { createContext, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { settingsOf } from "../invocation.js";
import { MIGRATIONS_DIR } from "../package-files.js";
import { plural, print, printJson, printTable } from "../print.js";
import { sourcesIn } from "../shadow/settings.js";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("what is wrong, and what each live role holds; exit 1 unless all is well")
    .option("--json", "print JSON")
    .action(async ({ json }: { json?: true }, command: Command) => {
      const overview = await readOverview(command);
      if (overview.problems.length > 0) process.exitCode = 1;
      if (json) printJson(overview);
      else printOverview(overview);
    });
}

/** Unlike the other commands it waits for no server: one that is down is part of the answer. */
async function readOverview(command: Command): Promise<Overview> {
  const settings = settingsOf(command, ["DATABASE_URL", ...QUEUE_WATCH_SETTINGS, ...SURVEY_SETTINGS]);
  const { log } = createContext("silent");
  const db = openDatabase(settings.DATABASE_URL);
  const clock = new ServerClock(db.query, log);
  const [queue, isUp] = await Promise.all([
    watchQueue(settings, log, "status"),
    waitForDatabase(db, log, AbortSignal.abort()).then(
      () => true,
      (error) => (error instanceof UsageError ? Promise.reject(error) : false),
    ),
  ]);
  if (isUp) await Promise.all([assertMigrated(db, MIGRATIONS_DIR, ["retry", "ledger"]), clock.start()]);
  // If it cannot be read, the overview says why.
  const shadow = isUp ? await readShadow(db).catch(() => undefined) : undefined;
  if (shadow?.run) Object.assign(settings, sourcesIn(shadow.run));
  const overview = await overviewOf({ db, clock: clock.now, queue, settings }, "hour");
  await queue.close();
  return overview;
}

function printOverview({
  time,
  problems,
  details,
  queue,
  shadow,
  rows,
  roles,
  outboxes,
  activity,
  recovered,
}: Overview): void {
  if (shadow) print("This ledger is a shadow: the older system is still the live one.");
  if (problems.length === 0) print("All is well.");
  for (const problem of problems) {
    const { title, advice } =
      problem === "exhausted"
        ? {
            title: `${plural(rows?.exhausted ?? 0, "event")} ran out of retries`,
            advice: "See points failures list.",
          }
        : TROUBLES[problem];
    print(`${title}${details[problem] ? `: ${details[problem]}` : ""}.`, `  ${advice}`);
  }
  print("");
  if (queue.state === "ready")
    print(`Queue: ${plural(queue.messages, "message")} waiting, ${plural(queue.consumers, "consumer")}`);
  if (rows)
    print(`Stored: ${rows.pending} pending (${rows.retrying} being retried), ${rows.exhausted} exhausted`);
  const applied = activity?.steps.reduce((sum, step) => sum + step.applied, 0);
  if (applied !== undefined) print(`Applied in the last hour: ${plural(applied, "event")}`);
  if (recovered?.events)
    print(`Went missing and sent again in the last 24 hours: ${plural(recovered.events, "event")}`);
  if (roles) printRoles(roles, Date.parse(time));
  if (outboxes?.length) printOutboxes(outboxes);
}

function printOutboxes(outboxes: OutboxView[]): void {
  print("");
  printTable(
    ["OUTBOX", "STATE", "WAITING", "WHY"],
    outboxes.map(({ name, problem, waiting }) => [name, problem ? "in trouble" : "alive", waiting, problem]),
  );
}

function printRoles(roles: RoleView[], now: number): void {
  const age = (since: string | null): string =>
    since ? `${Math.max(0, Math.floor((now - Date.parse(since)) / 1000))} s` : "";
  print("");
  if (roles.length > 0) {
    printTable(
      ["ROLE", "HOST", "PID", "STATE", "HOLDS", "FOR", "SEEN", "WHY"],
      roles.map(({ role, host, pid, state, held, heldSince, seenTime, why }) => {
        return [role, host, pid, state.replace("_", " "), held, age(heldSince), `${age(seenTime)} ago`, why];
      }),
    );
  }
  const missing = ROLE_NAMES.filter(
    (name) => !roles.some(({ role, state }) => role === name && state !== "silent"),
  );
  if (missing.length > 0) print(`No heartbeat from: ${missing.join(", ")}`);
}
