import { join } from "node:path";
import { pause, UsageError } from "@points-ledger/runtime";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Database } from "./database.js";
import { sqlState } from "./failures.js";
import { refusalOf } from "./refusals.js";
import type { Sql } from "./statement.js";

/** `retry` is all that a producer's own database needs. */
export type TableSet = "retry" | "ledger";

const MIGRATION_LOCK = 7_046_874_001;
const LOCK_POLL_MS = 100;
/** A statement that is only this comment stands for work that SQL cannot do. */
const STEP_IN_CODE = /^\s*-- in code: (.+?)\s*$/;
const UNDEFINED_TABLE = "42P01";
const DEADLOCK = "40P01";
/** A role that was left running takes its locks in another order, and PostgreSQL may end either side. */
const MOST_TRIES = 20;

/**
 * Applies what is missing, all or nothing, and returns the number of steps. drizzle's own migrator takes no lock,
 * and keeps a history that a host application using drizzle would share.
 *
 * A new database needs none of `stepsInCode`. For any other, the migration's next statement fails without its step.
 */
export async function migrate(
  db: Database,
  folder: string,
  sets: TableSet[],
  stepsInCode: Record<string, (tx: Sql) => Promise<void>> = {},
): Promise<number> {
  async function apply(tx: Sql): Promise<number> {
    const [server] = await tx.query<{ server_encoding: string }>("SHOW server_encoding");
    if (server?.server_encoding !== "UTF8") {
      throw new Error(`the database's encoding is ${server?.server_encoding}, and events need UTF8`);
    }
    // Not by waiting for it, which a connection with a limit on lock waits could not do for long enough.
    while ((await tx.query("SELECT WHERE pg_try_advisory_xact_lock($1)", [MIGRATION_LOCK])).length === 0)
      await pause(LOCK_POLL_MS);
    await tx.query(`CREATE TABLE IF NOT EXISTS point_migration (
      table_set text, step int, create_time timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (table_set, step))`);
    const missing = missingSteps(folder, sets, await tx.query<MigrationStep>(APPLIED_STEPS));
    for (const { set, step, statements } of missing) {
      for (const statement of statements) {
        const [, name] = STEP_IN_CODE.exec(statement) ?? [];
        await (name === undefined ? tx.query(statement) : stepsInCode[name]?.(tx));
      }
      await tx.query("INSERT INTO point_migration (table_set, step) VALUES ($1, $2)", [set + SUFFIX, step]);
    }
    return missing.length;
  }

  for (let tries = 1; ; tries++) {
    try {
      return await db.transaction(apply);
    } catch (error) {
      if (sqlState(error) !== DEADLOCK || tries === MOST_TRIES) throw error;
    }
  }
}

export async function assertMigrated(db: Database, folder: string, sets: TableSet[]): Promise<void> {
  const applied = await db.query<MigrationStep>(APPLIED_STEPS).catch((error) => {
    if (sqlState(error) === UNDEFINED_TABLE) return [];
    const refusal = refusalOf(error);
    throw refusal ? new UsageError(`DATABASE_URL: ${refusal}`) : error;
  });
  if (missingSteps(folder, sets, applied).length > 0) {
    throw new Error("the database has not been migrated to this version: run `points migrate`");
  }
  const known = missingSteps(folder, sets, []);
  const isKnown = (done: MigrationStep): boolean =>
    known.some(({ set, step }) => set === done.set && step === done.step);
  if (!sets.every((set) => applied.some((done) => done.set === set && isKnown(done))))
    throw new Error("the database has been migrated by a later version, which this one cannot work with");
}

/** The tables and sequences that these sets' migrations create, including any that a later one drops. */
export function relationsOf(folder: string, sets: TableSet[]): string[] {
  const statements = missingSteps(folder, sets, []).flatMap((step) => step.statements);
  const created = statements
    .join()
    .matchAll(/CREATE (?:UNLOGGED )?(?:TABLE|SEQUENCE) (?:"public"\.)?"(\w+)"/g);
  return [...created].map(([, name]) => name as string);
}

interface MigrationStep {
  set: string;
  step: number;
}

/** Release 0.2 starts on any later step that is recorded under a set's bare name, even one that it cannot work with. */
const SUFFIX = " tables";
const APPLIED_STEPS = `SELECT replace(table_set, '${SUFFIX}', '') AS set, step FROM point_migration`;

/**
 * A recorded step stands for all before it. So a step that older releases cannot work with deletes their records,
 * and they refuse to start.
 */
function missingSteps(
  folder: string,
  sets: TableSet[],
  applied: MigrationStep[],
): (MigrationStep & { statements: string[] })[] {
  return sets
    .flatMap((set) =>
      readMigrationFiles({ migrationsFolder: join(folder, set) }).map(({ sql }, step) => ({
        set,
        step,
        statements: sql,
      })),
    )
    .filter(({ set, step }) => !applied.some((done) => done.set === set && done.step >= step));
}
