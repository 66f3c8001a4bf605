import type { ProvidedContext } from "vitest";
import type { TestProject } from "vitest/node";
import { createTemplate } from "../template.js";
import { startServers } from "./all-servers.js";
import { CHROMIUM } from "./chromium.js";
import { memoryFolder } from "./data-folder.js";
import { MARIADB } from "./mariadb.js";
import { PGBOUNCER } from "./pgbouncer.js";
import { installAhead } from "./programs.js";

declare module "vitest" {
  export interface ProvidedContext {
    /** Shared by every test file. A test that stops or breaks a server starts its own. */
    servers: { postgresUrl: string; redisUrl: string; amqpUrl: string };
  }
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  await installAhead([CHROMIUM, PGBOUNCER], [MARIADB]);
  const { postgres, redis, rabbit, dispose } = await startServers({
    // Hundreds of databases, of 300 files each, are made and dropped here. No test crashes this server.
    parent: memoryFolder(),
    // None of them lives long enough to gain by a visit.
    settings: { autovacuum: "off" },
  });
  await createTemplate(postgres.url).catch((error) => dispose().then(() => Promise.reject(error)));
  const urls: ProvidedContext["servers"] = {
    postgresUrl: postgres.url,
    redisUrl: redis.url,
    amqpUrl: rabbit.url,
  };
  project.provide("servers", urls);
  return dispose;
}
