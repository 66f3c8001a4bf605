// A service that sends events through the built producer or an outbox on MySQL, and writes down what it was promised.
import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { createPool } from "mysql2/promise";
import pLimit from "p-limit";
import pg from "pg";
import { createProducer, type EventInput, InvalidEventError } from "points-ledger/producer";
import { type Answer, journalWriter } from "./journal.js";
import type { Order, ServiceSetup } from "./service.js";

const TRY_AGAIN_MS = 500;
const DATABASE_TIMEOUT_MS = 3_000;
/**
 * Transactions beyond this many wait here. If they timed out in the pool's queue, their retries would swamp the
 * machine.
 */
const TRANSACTIONS_AT_ONCE = 16;

process.on("disconnect", () => process.exit(1));
const [{ lane, journal, options, postgresUrls, mysqlUrl }] = (await once(process, "message")) as [
  ServiceSetup,
];
const record = journalWriter(journal);
const sender = lane === "mysql" ? mysqlSender() : await producerSender();

type Sender = (event: EventInput, rollBack: boolean) => Promise<Answer>;

/** As a service in another language does it, with none of our code. */
function mysqlSender(): Sender {
  const pool = createPool({
    uri: mysqlUrl,
    connectionLimit: TRANSACTIONS_AT_ONCE,
    connectTimeout: DATABASE_TIMEOUT_MS,
  });
  // The default wait for a locked table is a day or more.
  pool.pool.on("connection", (connection) =>
    connection.query(`SET lock_wait_timeout = ${DATABASE_TIMEOUT_MS / 1000}`, () => {}),
  );
  return async (event, rollBack) => {
    const connection = await pool.getConnection();
    try {
      await connection.query("BEGIN");
      await connection.query("INSERT INTO retry_message (content) VALUES (?)", [JSON.stringify(event)]);
      await connection.query(rollBack ? "ROLLBACK" : "COMMIT");
    } catch (error) {
      connection.destroy();
      throw error;
    }
    connection.release();
    return rollBack ? "rolled-back" : "committed";
  };
}

async function producerSender(): Promise<Sender> {
  const producer = await createProducer(options);
  if (lane !== "transaction") return async (event) => (await producer.send(event)).status;

  const pools = postgresUrls.map((connectionString) =>
    new pg.Pool({
      connectionString,
      max: TRANSACTIONS_AT_ONCE,
      connectionTimeoutMillis: DATABASE_TIMEOUT_MS,
      query_timeout: DATABASE_TIMEOUT_MS,
      idleTimeoutMillis: DATABASE_TIMEOUT_MS,
      // As the manual asks of a service: a link that goes silent leaves its transaction open.
      idle_in_transaction_session_timeout: 10 * DATABASE_TIMEOUT_MS,
    })
      // The statement that meets a broken connection reports it.
      .on("error", () => {})
      .on("connect", (client) => client.on("error", () => {})),
  );
  let hostsGivenUp = 0;
  return async (event, rollBack) => {
    const turn = hostsGivenUp;
    let client: pg.PoolClient | undefined;
    try {
      client = await (pools[turn % pools.length] as pg.Pool).connect();
      await client.query("BEGIN");
      await producer.sendInTransaction(client, event);
      await client.query(rollBack ? "ROLLBACK" : "COMMIT");
    } catch (error) {
      client?.release(true);
      // Sends fail together, and move on by one host between them.
      hostsGivenUp = Math.max(hostsGivenUp, turn + 1);
      throw error;
    }
    client.release();
    return rollBack ? "rolled-back" : "committed";
  };
}

async function send({ event, rollBack }: Order): Promise<Answer> {
  try {
    return await sender(event as EventInput, rollBack);
  } catch (error) {
    if (error instanceof InvalidEventError) throw error;
    return "rejected";
  }
}

/** Tries again without limit: the drill's own time limits end this process. */
async function seeThrough(order: Order): Promise<void> {
  for (;;) {
    const answer = await send(order);
    record(order.number, answer);
    if (answer !== "rejected") return;
    await pause(TRY_AGAIN_MS);
  }
}

const limit = pLimit(lane === "transaction" || lane === "mysql" ? TRANSACTIONS_AT_ONCE : Infinity);
process.on("message", (orders: Order[]) => void limit.map(orders, seeThrough));
process.send?.("ready");
