import pg from "pg";
import type { Server } from "./server.js";
import { waitUntil } from "./wait-until.js";

const IN_STEP_WITHIN_MS = 120_000;

/** After the copy was made, or the standby would wait for a standby of its own once promoted. */
export async function makeSynchronous(primary: Server): Promise<void> {
  const standbyHas = (condition: string): Promise<void> =>
    waitUntil(async () => {
      const found = await ask(primary, `SELECT FROM pg_stat_replication WHERE ${condition}`);
      if (found.length === 0) throw new Error(`no standby has ${condition}`);
    }, AbortSignal.timeout(IN_STEP_WITHIN_MS));

  await standbyHas("state = 'streaming' AND replay_lsn > pg_current_wal_lsn() - 16e6");
  await ask(primary, "ALTER SYSTEM SET synchronous_standby_names = '*'");
  await ask(primary, "SELECT pg_reload_conf()");
  await standbyHas("sync_state = 'sync'");
  const [now] = await ask(primary, "SELECT pg_current_wal_flush_lsn() AS lsn");
  await standbyHas(`flush_lsn >= '${now?.lsn}'`);
}

export async function promoteStandby(standby: Server): Promise<void> {
  await ask(standby, "SELECT pg_promote()");
}

async function ask({ url }: Server, statement: string): Promise<Record<string, string>[]> {
  const client = new pg.Client({ connectionString: url, ssl: false }).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}
