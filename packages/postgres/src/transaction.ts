import { joinWritesUntilNextTick } from "@points-ledger/runtime";
import type pg from "pg";
import type { Pool } from "./pool.js";
import { fail, type Prepared, run, type Sql } from "./statement.js";

/** Statements started together share one round trip, and run in order. */
export interface Transaction extends Sql {
  /** For statements whose result is not needed: they share the COMMIT's round trip, and their failure fails it. */
  withCommit(statements: Promise<unknown>): void;
  /** The same, but they are started when all the work is done, so a lock that they take is held only for the commit. */
  lastly(start: () => Promise<unknown>): void;
}

export interface TransactionOptions {
  /** The work reads, and waits for the answer, before it writes. It can then share BEGIN's round trip. */
  readsFirst?: boolean;
  /** It only reads, and all its statements see the database as of one moment. */
  oneSnapshot?: boolean;
}

export async function transaction<T>(
  pool: Pool,
  begin: string,
  work: (tx: Transaction) => Promise<T>,
  { readsFirst = false }: TransactionOptions = {},
): Promise<T> {
  const client = await pool.connect().catch(fail);
  const socket = (client as unknown as pg.Client).connection.stream;
  const unawaited: Promise<unknown>[] = [];
  const last: (() => Promise<unknown>)[] = [];
  let firstFailure: unknown;
  let committed = false;

  // Every statement after a failure fails too, but only the first says why.
  function noteFailure(error: unknown): unknown {
    firstFailure ??= error;
    return firstFailure;
  }
  function send(statement: string | Prepared, values?: unknown[]): Promise<pg.QueryResult> {
    joinWritesUntilNextTick(socket);
    return run(client, pool.sendable(statement), values).catch((error) => Promise.reject(noteFailure(error)));
  }
  const withCommit = (statements: Promise<unknown>): void => {
    statements.catch(noteFailure);
    unawaited.push(statements);
  };

  try {
    if (readsFirst) withCommit(send(begin));
    else await send(begin);
    const result = await work({
      withCommit,
      lastly: (start) => void last.push(start),
      query: (statement, values) => send(statement, values).then(({ rows }) => rows),
    });
    for (const start of last) withCommit(start());
    // A statement that could not even be encoded never reached the server, which would commit the rest without it.
    socket.cork();
    await new Promise((settled) => process.nextTick(settled));
    const commit = firstFailure ? undefined : send("COMMIT");
    socket.uncork();
    await Promise.all([...unawaited, commit]);
    // After an error that the work swallowed, COMMIT succeeds too, by rolling back.
    if (firstFailure) throw firstFailure;
    committed = true;
    return result;
  } finally {
    // Closing the connection rolls back, and unlike ROLLBACK it cannot fail or hang.
    client.release(!committed);
  }
}
