import { type PostgresOptions, startPostgres } from "./postgres.js";
import { makeSynchronous, promoteStandby } from "./replication.js";
import { LOOPBACK, type Server } from "./server.js";

export interface PostgresPair {
  primary: Server;
  standby: Server;
  /** One of the primary's URLs, with both hosts in it. The standby comes first, so it has to be passed over. */
  withBothHosts(url: string): string;
  /** Makes the standby take writes. */
  promote(): Promise<void>;
  dispose(): Promise<void>;
}

/** A primary and its synchronous standby. */
export async function startPostgresPair(settings?: PostgresOptions["settings"]): Promise<PostgresPair> {
  const primary = await startPostgres({ settings });
  let standby: Server | undefined;
  const dispose = async (): Promise<void> =>
    void (await Promise.all([primary.dispose(), standby?.dispose()]));
  try {
    standby = await startPostgres({ settings, standbyOf: primary });
    await makeSynchronous(primary);
  } catch (error) {
    await dispose();
    throw error;
  }
  const second = standby;
  return {
    primary,
    standby: second,
    withBothHosts: (url) => url.replace("@", `@${LOOPBACK}:${second.port},`),
    promote: () => promoteStandby(second),
    dispose,
  };
}
