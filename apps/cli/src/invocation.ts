import { userInfo } from "node:os";
import { ACTOR_RULE, isActor } from "@points-ledger/events";
import {
  RECORDED_SETTINGS,
  type RecordedName,
  type RecordedSettings,
  readRecorded,
  withRecorded,
} from "@points-ledger/health";
import {
  assertMigrated,
  type Database,
  type DatabaseOptions,
  openDatabase,
  ServerClock,
  type TableSet,
  waitForDatabase,
} from "@points-ledger/postgres";
import {
  type Clock,
  createContext,
  readSettings,
  type SettingName,
  type SettingSource,
  type Settings,
  settingSource,
  UsageError,
} from "@points-ledger/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ZodType } from "zod";
import { MIGRATIONS_DIR } from "./package-files.js";

/** How long a short command waits for PostgreSQL: enough for a restart. Roles and `migrate` wait without limit. */
const WAIT_FOR_DATABASE_MS = 15_000;

export function sourceOf(command: Command): SettingSource {
  return settingSource(command.optsWithGlobals().settings);
}

/** The recorded settings come from `withDatabase`. */
export function settingsOf<Name extends Exclude<SettingName, RecordedName>>(
  command: Command,
  names: readonly Name[],
): Pick<Settings, Name> {
  return readSettings(sourceOf(command), names);
}

/** Runs a command's work on a database that is up and has these tables, by that database's clock and settings. */
export async function withDatabase(
  command: Command,
  tables: TableSet[],
  work: (
    db: Database,
    clock: Clock,
    settings: RecordedSettings & Pick<Settings, "MAX_EVENT_AGE">,
  ) => Promise<void>,
  {
    waitForEver = false,
    limits = { patient: true },
  }: { waitForEver?: boolean; limits?: DatabaseOptions } = {},
): Promise<void> {
  const source = sourceOf(command);
  const settings = readSettings(source, ["DATABASE_URL", "LOG_LEVEL", "MAX_EVENT_AGE", ...RECORDED_SETTINGS]);
  const db = openDatabase(settings.DATABASE_URL, limits);
  const { log } = createContext(settings.LOG_LEVEL, "stderr");
  await waitForDatabase(db, log, waitForEver ? undefined : AbortSignal.timeout(WAIT_FOR_DATABASE_MS));
  await assertMigrated(db, MIGRATIONS_DIR, tables);
  const clock = new ServerClock(db.query, log);
  await clock.start();
  const recorded = withRecorded(source, tables.length > 0 ? await readRecorded(db) : {});
  await work(db, clock.now, { ...recorded, MAX_EVENT_AGE: settings.MAX_EVENT_AGE });
  clock.stop();
  await db.close();
}

/** A container's user often has no name. */
function currentUser(): string {
  try {
    return process.env.SUDO_USER || userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

export function actorOption(): Option {
  return new Option("--by <name>", "who is recorded as having done it")
    .default(currentUser())
    .argParser((name) => {
      if (!isActor(name)) throw new InvalidArgumentError(`It must be ${ACTOR_RULE}.`);
      return name.trim();
    });
}

/** The options as the schema reads them. */
export function checked<T>(schema: ZodType<T>, options: object): T {
  const { data, error } = schema.safeParse(options);
  if (error) throw new UsageError(error.issues.map(({ path, message }) => `--${path} ${message}`).join("\n"));
  return data;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}
