import { stepsInCode } from "@points-ledger/ledger";
import { failureKind, LONG_STATEMENT_MS, migrate } from "@points-ledger/postgres";
import { createContext, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { settingsOf, sourceOf, withDatabase } from "../invocation.js";
import { MIGRATIONS_DIR } from "../package-files.js";
import { plural, print } from "../print.js";
import { showProgress } from "../progress.js";

export function addMigrate(program: Command): void {
  program
    .command("migrate")
    .description("create or upgrade the tables; safe from many pods at once")
    .option("--producer-only", "only the outbox, for a sending service's own PostgreSQL or MySQL")
    .action(({ producerOnly }: { producerOnly?: true }, command: Command) => {
      const url = sourceOf(command).DATABASE_URL?.trim();
      if (!url?.startsWith("mysql://")) return migratePostgres(command, producerOnly);
      if (!producerOnly)
        throw new UsageError(
          "the ledger needs PostgreSQL. For a service's outbox on MySQL, add --producer-only",
        );
      return migrateMySql(command, url);
    });
}

function migratePostgres(command: Command, producerOnly = false): Promise<void> {
  return withDatabase(
    command,
    [],
    async (db, clock, { TIME_ZONE: zone }) => {
      if (producerOnly) await (await import("@points-ledger/outbox")).assertPostgresColumns(db);
      const onProgress = showProgress("upgrading account");
      const inCode = stepsInCode({
        zone,
        now: clock(),
        onProgress,
      });
      const steps = await migrate(db, MIGRATIONS_DIR, producerOnly ? ["retry"] : ["retry", "ledger"], inCode);
      onProgress();
      print(steps === 0 ? "The database is up to date." : `Applied ${plural(steps, "migration")}.`);
    },
    // A service's own statements would queue behind a migration that waits for a lock.
    { waitForEver: true, limits: producerOnly ? { statementLimitMs: LONG_STATEMENT_MS } : undefined },
  ).catch((error) => {
    if (failureKind(error) !== "locked") throw error;
    throw new Error(
      "another transaction holds a lock on the outbox's tables. Nothing was changed: run this again",
    );
  });
}

async function migrateMySql(command: Command, url: string): Promise<void> {
  // On demand, so that no other command or role carries a MySQL driver in its memory.
  const { createMySqlOutbox } = await import("@points-ledger/outbox");
  const { log } = createContext(settingsOf(command, ["LOG_LEVEL"]).LOG_LEVEL, "stderr");
  const created = await createMySqlOutbox(url, log);
  print(created ? "Created retry_message." : "retry_message exists, and can be used as it is.");
}
