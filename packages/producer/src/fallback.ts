import { openDatabase, refusalOf, ServerClock, type Sql } from "@points-ledger/postgres";
import { storeUnsent, type Unsent } from "@points-ledger/retry";
import { type Clock, gathered, type Log, UsageError, within } from "@points-ledger/runtime";
import { sql } from "drizzle-orm";
import { drizzle, type NodePgClient, type NodePgDatabase } from "drizzle-orm/node-postgres";
import type { Pool } from "pg";
import { limited } from "./limited-pool.js";
import type { PgClient, ProducerOptions } from "./options.js";
import { readOptions } from "./settings.js";

/** A host's own pool may wait for a connection for ever. */
const STATEMENT_DEADLINE_MS = 10_000;
const CHECK_DEADLINE_MS = 3_000;

export function ormOn(client: PgClient): NodePgDatabase {
  return drizzle({ client: client as NodePgClient });
}

/** `retry_message`, as the place for sends that failed. */
export class Fallback {
  /** When the broker goes, every send in flight fails at once; they share one statement rather than queue for the pool. */
  readonly store: (event: Unsent) => Promise<void> = gathered(1, async (events: Unsent[]) => {
    const written = storeUnsent(this.orm, events).then(() => true);
    if (!(await within(STATEMENT_DEADLINE_MS, written))) throw new Error("PostgreSQL did not answer in time");
    return [];
  });

  private constructor(
    private readonly orm: NodePgDatabase,
    /** For single statements on the same pool. */
    readonly db: Sql,
    /** The database's time. */
    readonly clock: Clock,
    readonly close: () => Promise<void>,
  ) {}

  static async open(options: ProducerOptions, log: Log): Promise<Fallback> {
    if (!options.databaseUrl === !options.pool) throw new UsageError("give one of databaseUrl and pool");
    const { orm, close: closePool } = options.pool
      ? { orm: ormOn(options.pool), close: async () => {} }
      : openDatabase(readOptions(options, ["DATABASE_URL"]).DATABASE_URL);
    const clock = new ServerClock(async (statement) => (await orm.execute(statement)).rows, log);
    const close = (): Promise<void> => {
      clock.stop();
      return closePool();
    };
    const checks = Promise.all([assertUsable(orm), clock.start().catch(() => {})]);
    await within(CHECK_DEADLINE_MS, checks).catch(async (error) => {
      await close();
      throw error;
    });
    const pool = limited((orm as NodePgDatabase & { $client: Pool }).$client);
    const db: Sql = {
      // Nothing is prepared on what may be a host's pool.
      query: async (statement, values) =>
        (await pool.query({ text: typeof statement === "string" ? statement : statement.text }, values)).rows,
    };
    return new Fallback(drizzle({ client: pool as NodePgClient }), db, clock.now, close);
  }
}

/** A wrong password, privilege or table should show at deployment, not in the first outage. Being down is no fault. */
async function assertUsable(orm: NodePgDatabase): Promise<void> {
  const question = sql`SELECT name, has_any_column_privilege(to_regclass(name), 'INSERT') AS allowed
    FROM unnest(ARRAY['retry_message', 'message_copy']) AS name`;
  const result = await orm.execute(question).catch((error) => {
    const refusal = refusalOf(error);
    if (refusal) throw new UsageError(`databaseUrl: ${refusal}`);
  });
  for (const { name, allowed } of result?.rows ?? []) {
    if (allowed === null)
      throw new Error(
        "the database has not been migrated to this version: run `points migrate --producer-only`",
      );
    if (allowed === false) throw new UsageError(`the database user lacks INSERT on ${name}`);
  }
}
