import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type * as producers from "@points-ledger/producer";
import type { Env } from "@points-ledger/test-kit/points-process";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { LOOPBACK } from "@points-ledger/test-kit/servers/server";
import pg from "pg";

const ROUND_MS = 50;

export interface Services {
  send(event: object): Promise<unknown>;
  /** Ends the traffic, and gives the points that each user was sent. Rejects if any send did. */
  stop(): Promise<Record<string, number>>;
}

/**
 * Services that have the producer installed in `folder`, and never stop sending, in every way that it knows.
 * Their users' ids begin with `name`.
 */
export async function startServices(
  name: string,
  folder: string,
  env: Env,
  ownDatabaseUrl: string,
): Promise<Services> {
  const entry = createRequire(join(folder, "package.json")).resolve("points-ledger/producer");
  const { createProducer }: typeof producers = await import(pathToFileURL(entry).href);
  const common = { databaseUrl: env.DATABASE_URL, exchange: env.AMQP_EXCHANGE, typeCodes: env.TYPE_CODES };
  const [queue, list, cutOff, own] = await Promise.all([
    createProducer({ ...common, amqpUrl: env.AMQP_URL }),
    createProducer({ ...common, redisUrl: env.REDIS_QUEUE_URL, redisQueueKey: env.REDIS_QUEUE_KEY }),
    createProducer({ ...common, amqpUrl: `amqp://${LOOPBACK}:${await reservePort()}` }),
    createProducer({ ...common, amqpUrl: env.AMQP_URL, databaseUrl: ownDatabaseUrl }),
  ]);
  const ownDatabase = new pg.Pool({ connectionString: ownDatabaseUrl });
  const ways: Record<string, (event: producers.EventInput) => Promise<unknown>> = {
    queue: (event) => queue.send(event),
    twice: (event) => Promise.all([queue.send(event), list.send(event)]),
    numeric: (event) => queue.send({ ...event, type: 1 } as never),
    list: (event) => list.send(event),
    copied: (event) => own.send(event),
    stored: (event) => cutOff.send(event),
    async outbox(event) {
      const client = await ownDatabase.connect();
      await client.query("BEGIN");
      await own.sendInTransaction(client, event);
      await client.query("COMMIT");
      client.release();
    },
  };

  const sent: Record<string, number> = {};
  let stopping = false;
  const traffic = Promise.all(
    Object.entries(ways).map(async ([way, send]) => {
      const userId = `${name}-${way}`;
      // No two have the same points, so one that is lost is unlikely to hide behind one that is doubled.
      for (let point = 1; !stopping; point++) {
        await send({ reqId: `${userId}:${point}`, type: "ADD", userId, point });
        sent[userId] = (sent[userId] ?? 0) + point;
        await pause(ROUND_MS);
      }
    }),
  );
  // `stop` reports it.
  traffic.catch(() => {});

  return {
    send: (event) => queue.send(event as producers.EventInput),
    async stop() {
      stopping = true;
      await traffic.finally(() =>
        Promise.all([ownDatabase.end(), ...[queue, list, cutOff, own].map((producer) => producer.close())]),
      );
      return sent;
    },
  };
}
