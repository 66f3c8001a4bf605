import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { launchContainer, withoutSwitchingUser } from "./container.js";
import { claimFolder, copyTlsFiles } from "./data-folder.js";
import { startServer } from "./lifecycle.js";
import { reservePort } from "./ports.js";
import { launchProcess } from "./process-group.js";
import { findExecutable, homebrewFolders, locateServer, type Program } from "./programs.js";
import { LOOPBACK, type Server, type TlsFiles } from "./server.js";

export const REDIS: Program = {
  name: "Redis",
  apt: "redis-server",
  brew: "redis",
  find: () => findExecutable(["redis-server"], ["/usr/bin", ...homebrewFolders("redis", "bin")]),
};

export interface RedisOptions {
  dir?: string;
  /** On unless false, and then Redis keeps nothing across a restart. */
  appendOnly?: boolean;
  tls?: TlsFiles;
  /** More lines for redis.conf. */
  settings?: string[];
}

export interface RedisServer extends Server {
  /** A `rediss://` URL, when started with `tls`. */
  tlsUrl?: string;
}

export async function startRedis({
  dir,
  appendOnly = true,
  tls,
  settings = [],
}: RedisOptions = {}): Promise<RedisServer> {
  const executable = await locateServer(REDIS);
  const port = await reservePort();
  const folder = await claimFolder("redis", dir);
  const tlsPort = tls && (await reservePort());
  const urlOf = (scheme: string, at: number) => `${scheme}://:${folder.password}@${LOOPBACK}:${at}`;
  const url = urlOf("redis", port);
  const config = [
    `bind ${executable ? LOOPBACK : "0.0.0.0"}`,
    `port ${port}`,
    `requirepass ${folder.password}`,
    `appendonly ${appendOnly ? "yes" : "no"}`,
    "appendfsync always",
    'save ""',
    ...settings,
    ...(tls
      ? [`tls-port ${tlsPort}`, "tls-cert-file cert.pem", "tls-key-file key.pem", "tls-auth-clients no"]
      : []),
  ];

  async function launch() {
    // In a file, because every user can read a command line.
    await writeFile(join(folder.path, "redis.conf"), config.join("\n"));
    if (tls) await copyTlsFiles(tls, folder.path);
    if (executable) return launchProcess({ command: [executable, "redis.conf"], folder });
    const command = withoutSwitchingUser("redis-server", "redis.conf");
    return launchContainer({ image: "redis:7", command, folder, ports: tlsPort ? [port, tlsPort] : [port] });
  }

  const server = await startServer({ name: REDIS.name, url, port, folder, launch, probe: () => probe(url) });
  return { ...server, tlsUrl: tlsPort === undefined ? undefined : urlOf("rediss", tlsPort) };
}

async function probe(url: string): Promise<void> {
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: null, commandTimeout: 5_000 });
  // The same errors reject `connect`, which also waits until the data is loaded.
  redis.on("error", () => {});
  await redis.connect();
  redis.disconnect();
}
