import type { Pool, QueryConfig, QueryResult } from "pg";

/** A host's own pool may have no limits at all, and a pooler passes on none that are set for a session. */
const BEGIN =
  "BEGIN; SET LOCAL statement_timeout = 5000; SET LOCAL idle_in_transaction_session_timeout = 5000";
/** Later than the server gives up, so it only ends the wait on a link that has gone silent. */
const SILENCE_MS = 6_000;

export interface LimitedPool {
  query(statement: QueryConfig, values?: unknown[]): Promise<QueryResult>;
}

/** Runs each statement in a transaction with a time limit on the server's side, and leaves no setting behind. */
export function limited(pool: Pool): LimitedPool {
  return {
    async query(statement, values) {
      const client = await pool.connect();
      const run = (config: QueryConfig, given?: unknown[]) =>
        client.query({ ...config, query_timeout: SILENCE_MS } as QueryConfig, given);
      // Without a listener, a link that breaks now would end the host's process. The statement reports it.
      const ignore = (): void => {};
      client.on("error", ignore);
      let committed = false;
      try {
        await run({ text: BEGIN });
        const result = await run(statement, values);
        await run({ text: "COMMIT" });
        committed = true;
        client.off("error", ignore);
        return result;
      } finally {
        // Closing the connection rolls back, and unlike ROLLBACK it cannot hang.
        client.release(!committed);
      }
    },
  };
}
