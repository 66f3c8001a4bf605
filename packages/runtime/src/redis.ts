import { once } from "node:events";
import type { Redis } from "ioredis";
import { tlsRefusal } from "./certificates.js";
import { describeError, UsageError } from "./errors.js";

/** For the socket, and as long again for the greeting. */
const CONNECT_TIMEOUT_MS = 2_000;

/**
 * A client that fails at once while Redis is down and reconnects by itself; with ioredis's defaults one command
 * waits over a minute. It resolves after the first attempt either way, and rejects only for a wrong password or
 * certificate.
 */
export async function connectRedis(setting: string, url: string, timeoutMs: number): Promise<Redis> {
  // Loaded late: it takes a tenth of a second, and most commands never use it.
  const { Redis } = await import("ioredis");
  const redis: Redis = new Redis(url, {
    lazyConnect: true,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    connectTimeout: CONNECT_TIMEOUT_MS,
    commandTimeout: timeoutMs,
    // Drops a link that has gone silent, which the command timeout alone would keep using.
    socketTimeout: timeoutMs,
    retryStrategy(attempt) {
      // The cluster node that we were sent to may be gone for good. The one in the URL knows its successor.
      if (attempt > 1) Object.assign(redis.options, inUrl);
      return Math.min(attempt * 100, 1_000);
    },
    reconnectOnError({ message }) {
      // Each client's keys share one slot, so in a cluster it only ever needs the node that has that slot.
      const [, host, port] = /^MOVED \d+ (.*):(\d+)$/.exec(message) ?? [];
      if (port) Object.assign(redis.options, { host: host || redis.options.host, port: Number(port) });
      // After a failover the old primary answers, but refuses every write. Redis 6 words a script's error its own way.
      return port !== undefined || /(^|-)READONLY /.test(message);
    },
  });
  const inUrl = { host: redis.options.host, port: redis.options.port };
  // A proxy may accept a link that leads nowhere. ioredis would wait out a command's timeout, and then a polite close.
  redis.on("connect", () => {
    const { stream } = redis;
    setTimeout(() => redis.status === "connect" && stream.destroy(), CONNECT_TIMEOUT_MS).unref();
  });
  let refusal: string | undefined;
  redis.on("error", (error) => {
    const wrongLogin = /^(WRONGPASS|NOAUTH)/.test(describeError(error));
    refusal ??= wrongLogin ? "Redis refused the user name or password" : tlsRefusal(error);
  });
  await redis.connect().catch(() => {});
  if (refusal) {
    redis.disconnect();
    throw new UsageError(`${setting}: ${refusal}`);
  }
  return redis;
}

/** Takes a client of a cluster to the node that has these keys. False if they are in different slots. */
export async function goToKeys(redis: Redis, keys: string[]): Promise<boolean> {
  const error = await redis.exists(keys).then(() => "", describeError);
  if (error.startsWith("MOVED"))
    await once(redis, "ready", { signal: AbortSignal.timeout(2_000) }).catch(() => {});
  return !error.startsWith("CROSSSLOT");
}

/** How a Redis that carries events could lose them. Each is a sentence that names the cure. */
export interface RedisRisks {
  onRestart?: string;
  whenFull?: string;
}

/** Undefined if this user may not ask. Rejects if Redis cannot answer yet. */
export async function redisRisks(redis: Redis): Promise<RedisRisks | undefined> {
  const info = await redis.info().catch((error) => {
    if (!/^(NOPERM|ERR unknown command)/.test(describeError(error))) throw error;
  });
  if (info === undefined) return undefined;
  // While it replays its append-only file, Redis says that it has none.
  if (/^loading:1/m.test(info)) throw new Error("it is still loading its data");
  // The volatile policies take only keys that have a time to live, which ours do not.
  const policy = /^maxmemory_policy:(allkeys-\S+)/m.exec(info)?.[1];
  return {
    onRestart: info.includes("aof_enabled:1")
      ? undefined
      : "this Redis has no append-only file, so a restart would lose events: set appendonly yes",
    whenFull:
      policy && `under ${policy} this Redis deletes events when it is full: set maxmemory-policy noeviction`,
  };
}
