import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type PostgresOptions, startPostgres } from "./postgres.js";
import { makeSynchronous, promoteStandby } from "./replication.js";
import type { Server } from "./server.js";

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
    await promoteStandby(other());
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
