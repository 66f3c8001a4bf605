import { drizzle, type NodePgDatabase } from "drizzle-orm/node-postgres";
import pg from "pg";
import { DURABLE_COMMIT } from "./durable.js";
import { StatementError } from "./failures.js";
import { Pool, type PoolOptions } from "./pool.js";
import { fail, run, type Sql } from "./statement.js";
import { type Transaction, type TransactionOptions, transaction } from "./transaction.js";

export interface Database extends Sql {
  /** As it was given. With several hosts, `URL` cannot parse it. */
  url: string;
  /** For single statements outside a transaction. A write that must survive a crash returns `durably`. */
  orm: NodePgDatabase;
  transaction<T>(work: (tx: Transaction) => Promise<T>, options?: TransactionOptions): Promise<T>;
  close(): Promise<void>;
}

/** Also bounds how long a frozen process can sit on row locks. */
const SERVER_TIMEOUT_MS = 5_000;
/** For a statement that goes through a large table, such as the sum of a busy day. */
export const LONG_STATEMENT_MS = 600_000;
/** The client gives up later than the server, so it only does that on a link that has gone silent. */
const CLIENT_MARGIN_MS = 1_000;
/** Longer than a batch holds its rows, and than PostgreSQL takes to find a deadlock. */
const LOCK_TIMEOUT_MS = 2_000;

// These tables grow by orders of magnitude between two runs of ANALYZE, and on stale statistics the planner
// scans them whole. Our transactions only ever want an index. LOCAL keeps this out of a shared pooler.
const BEGIN_BY_INDEX = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
  SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off; SELECT ${DURABLE_COMMIT}`;
const BEGIN_BOUNDED = `${BEGIN_BY_INDEX}; SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${SERVER_TIMEOUT_MS}`;

// Ids and balances are checked to stay within 2^53.
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

export interface DatabaseOptions extends Pick<PoolOptions, "needsFsync"> {
  /** Sets no time limit on statements: it is for commands that a person is watching. */
  patient?: boolean;
  /** For a pool whose statements add up many rows. */
  statementLimitMs?: number;
}

export function openDatabase(
  url: string,
  { patient = false, needsFsync, statementLimitMs = SERVER_TIMEOUT_MS }: DatabaseOptions = {},
): Database {
  const begin = patient
    ? BEGIN_BY_INDEX
    : `${BEGIN_BOUNDED}; SET LOCAL statement_timeout = ${statementLimitMs}`;
  const beginSnapshot = begin.replace("READ COMMITTED", "REPEATABLE READ, READ ONLY");
  const pool = openPool(url, patient ? undefined : statementLimitMs, {
    needsFsync,
    // The client's timeout ends only its own wait. Behind a locked table, the backends that it gave up would pile up.
    sessionSetUp: patient ? undefined : `SET statement_timeout = ${statementLimitMs}`,
  });

  return {
    query: (statement, values) => run(pool, pool.sendable(statement), values).then((result) => result.rows),
    url,
    orm: drizzle(pool),
    transaction: (work, options) =>
      transaction(pool, options?.oneSnapshot ? beginSnapshot : begin, work, options),
    close: () => pool.end(),
  };
}

export type ServiceDatabase = Pick<Database, "query" | "transaction" | "close">;

/** A sending service's database, where the server limits every statement, through a pooler too. */
export function openServiceDatabase(
  url: string,
  connections: number,
  statementLimitMs = SERVER_TIMEOUT_MS,
): ServiceDatabase {
  const settings = Object.entries({
    statement_timeout: statementLimitMs,
    lock_timeout: LOCK_TIMEOUT_MS,
    idle_in_transaction_session_timeout: SERVER_TIMEOUT_MS,
    // No timeout ends a commit's wait for a standby. A write that a failover loses here only has its row taken again.
    synchronous_commit: "local",
    default_transaction_isolation: "read committed",
    enable_seqscan: "off",
    enable_bitmapscan: "off",
    jit: "off",
  });
  const setAll = (local: boolean): string =>
    `SELECT ${settings.map(([name, value]) => `set_config('${name}', '${value}', ${local})`)}`;
  const pool = openPool(url, statementLimitMs, { max: connections, sessionSetUp: setAll(false) });
  const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; ${setAll(true)}`;

  return {
    async query(statement, values) {
      if (pool.isDirect) return (await run(pool, statement, values)).rows;
      if (values || typeof statement !== "string")
        return transaction(pool, begin, (tx) => tx.query(statement, values), { readsFirst: true });
      // Statements in one message share a transaction, which spares a poll its BEGIN and COMMIT.
      const results = await pool.query(`${setAll(true)}; ${statement}`).catch(fail);
      return (results as unknown as [pg.QueryResult, pg.QueryResult])[1].rows;
    },
    transaction: (work, options) => transaction(pool, begin, work, options),
    close: () => pool.end(),
  };
}

function openPool(url: string, statementLimitMs: number | undefined, options: PoolOptions): Pool {
  return new Pool(url, {
    types,
    pipeline: true,
    query_timeout: statementLimitMs && statementLimitMs + CLIENT_MARGIN_MS,
    // Shorter than the client's timeout: once one link is found silent, its idle siblings are gone too.
    idleTimeoutMillis: SERVER_TIMEOUT_MS,
    ...options,
  });
}

/** The same database, but while `obstacle` names something, its transactions fail as they do in an outage. */
export function heldBy(db: Database, obstacle: () => string | undefined): Database {
  return {
    ...db,
    transaction(work, options) {
      const why = obstacle();
      return why ? Promise.reject(new StatementError(new Error(why))) : db.transaction(work, options);
    },
  };
}
