// The classic design: for each event a Redlock, BEGIN, look up, insert, read, update and COMMIT.
import { Redis } from "ioredis";
import type { PoolClient } from "pg";
import Redlock from "redlock";
import { readAssignment } from "./assignment.js";
import { type Credit, pool } from "./credit.js";

const LOCK_MS = 10_000;
/** Redlock's own 200 ms between tries would leave a busy user's lock idle most of the time. */
const RETRIES = { retryCount: 5_000, retryDelay: 5, retryJitter: 4 };

const redis = new Redis(readAssignment("redisUrl").redisUrl, { enableAutoPipelining: true });
const redlock = new Redlock([redis], RETRIES);

export type Posted = { outcome: "applied"; balance: number } | { outcome: "duplicate" | "refused" };

/** `point` is signed. */
export async function postClassically(event: Credit): Promise<Posted> {
  const lock = await redlock.acquire([`classic:lock:${event.userId}`], LOCK_MS);
  const client = await pool.connect();
  await client.query("BEGIN");
  const posted = await post(client, event);
  await client.query(posted.outcome === "refused" ? "ROLLBACK" : "COMMIT");
  client.release();
  await lock.release();
  return posted;
}

async function post(client: PoolClient, { reqId, userId, point }: Credit): Promise<Posted> {
  const run = (name: string, text: string, ...values: unknown[]) => client.query({ name, text, values });
  const known = await run("look up", "SELECT 1 FROM record WHERE req_id = $1", reqId);
  if (known.rowCount !== 0) return { outcome: "duplicate" };
  await run(
    "insert",
    "INSERT INTO record (req_id, user_id, point) VALUES ($1, $2, $3)",
    reqId,
    userId,
    point,
  );
  const { rows } = await run("read", "SELECT balance FROM account WHERE user_id = $1", userId);
  const balance = Number(rows[0].balance) + point;
  if (balance < 0) return { outcome: "refused" };
  await run("update", "UPDATE account SET balance = $2 WHERE user_id = $1", userId, balance);
  return { outcome: "applied", balance };
}
