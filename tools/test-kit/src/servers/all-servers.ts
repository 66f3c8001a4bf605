import { join } from "node:path";
import { POSTGRES, type PostgresOptions, startPostgres } from "./postgres.js";
import { provideServers } from "./programs.js";
import { RABBIT, type RabbitServer, startRabbit } from "./rabbit.js";
import { REDIS, startRedis } from "./redis.js";
import type { Server } from "./server.js";

export interface Servers {
  postgres: Server;
  redis: Server;
  rabbit: RabbitServer;
  dispose(): Promise<void>;
}

/** All three servers or none. With `dir`, each keeps its data in a folder of its own there. The other options are PostgreSQL's. */
export async function startServers({ dir, ...options }: PostgresOptions = {}): Promise<Servers> {
  await provideServers([POSTGRES, REDIS, RABBIT]);
  const under = (name: string) => ({ dir: dir === undefined ? undefined : join(dir, name) });
  const starting = [
    startPostgres({ ...options, ...under("postgres") }),
    startRedis(under("redis")),
    startRabbit(under("rabbit")),
  ] as const;

  async function dispose(): Promise<void> {
    const results = await Promise.allSettled(starting);
    await Promise.all(results.map((result) => result.status === "fulfilled" && result.value.dispose()));
  }

  try {
    const [postgres, redis, rabbit] = await Promise.all(starting);
    return { postgres, redis, rabbit, dispose };
  } catch (error) {
    await dispose();
    throw error;
  }
}
