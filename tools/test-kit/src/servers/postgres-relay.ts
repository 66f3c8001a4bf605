import { rm } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import { type PostgresOptions, startPostgres } from "./postgres.js";
import type { Server } from "./server.js";
import { waitUntil } from "./wait-until.js";

const IN_STEP_WITHIN_MS = 120_000;

/** Two servers on fixed ports that take turns as the primary and its synchronous standby, any number of times. */
export interface PostgresRelay {
  hosts: [Server, Server];
  readonly primary: Server;
  /** Makes the standby the primary. Kill the old one first. Until `rejoin`, commits wait for no standby. */
  promote(): Promise<void>;
  /** Makes the other host a new copy of the primary, and resolves once it has every commit. */
  rejoin(): Promise<void>;
  dispose(): Promise<void>;
}

/** Keeps its data under `dir`, and removes that at the end. */
export async function startPostgresRelay(
  dir: string,
  given?: PostgresOptions["settings"],
): Promise<PostgresRelay> {
  // The standby must find the log that was written while it started, and come back at once after a primary's restart.
  const settings = { wal_keep_size: "2GB", wal_retrieve_retry_interval: "200ms", ...given };
  // Only a server that began as a standby makes itself a copy again when its data is gone. So both begin so.
  const founder = await startPostgres({ settings });
  let primary = founder;
  const standbyOf = {
    get url() {
      return primary.url;
    },
    hostForPeers: () => primary.hostForPeers(),
  };
  const hosts: Server[] = [];
  const dirOf = (index: number): string => join(dir, `host-${index + 1}`);
  const other = () => hosts.find((host) => host !== primary) as Server;

  async function dispose(): Promise<void> {
    await Promise.all([founder, ...hosts].map((host) => host.crash().then(host.dispose)));
    await rm(dir, { recursive: true, force: true });
  }

  async function promote(): Promise<void> {
    await ask(other(), "SELECT pg_promote()");
    primary = other();
  }

  try {
    hosts.push(await startPostgres({ settings, standbyOf, dir: dirOf(0) }));
    await founder.dispose();
    await promote();
    hosts.push(await startPostgres({ settings, standbyOf, dir: dirOf(1) }));
    await makeSynchronous(primary);
  } catch (error) {
    await dispose();
    throw error;
  }
  return {
    hosts: hosts as [Server, Server],
    get primary() {
      return primary;
    },
    promote,
    async rejoin() {
      await rm(join(dirOf(hosts.indexOf(other())), "data"), { recursive: true });
      await other().start();
      await makeSynchronous(primary);
    },
    dispose,
  };
}

/** After the copy was made, or the standby would wait for a standby of its own once promoted. */
async function makeSynchronous(primary: Server): Promise<void> {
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

async function ask({ url }: Server, statement: string): Promise<Record<string, string>[]> {
  const client = new pg.Client({ connectionString: url, ssl: false }).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}
