import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Servers } from "@points-ledger/test-kit/servers";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { LOOPBACK } from "@points-ledger/test-kit/servers/server";
import { waitUntil } from "@points-ledger/test-kit/servers/wait-until";
import pg from "pg";
import { run } from "./run.js";

const PATIENCE_MS = 60_000;
const SECRET = randomBytes(16).toString("hex");

/** A database and a queue of this install's own, and nothing from our environment but PATH. */
export async function settingsFor(
  name: string,
  { postgres, redis, rabbit }: Servers,
): Promise<NodeJS.ProcessEnv> {
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query(`CREATE DATABASE ${client.escapeIdentifier(name)}`).finally(() => client.end());
  return {
    PATH: process.env.PATH,
    DATABASE_URL: new URL(name, postgres.url).href,
    AMQP_URL: rabbit.url,
    REDIS_URL: redis.url,
    AMQP_EXCHANGE: name,
    AMQP_QUEUE: name,
    // The retry job needs a channel. No event here fails, so nothing need listen.
    ALERT_WEBHOOK_URL: `http://${LOOPBACK}:${await reservePort()}`,
    API_LISTEN: `${LOOPBACK}:${await reservePort()}`,
    HEALTH_LISTEN: `${LOOPBACK}:${await reservePort()}`,
    API_TOKENS: `check:programme:${SECRET}`,
    LOG_LEVEL: "warn",
  };
}

/** The installed `points` migrates, consumes, serves the console, simulates and stops cleanly. */
export async function checkCommand(points: string, folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const call = (...args: string[]) => run([points, ...args], folder, env);
  const eventually = (check: () => Promise<unknown>) => waitUntil(check, AbortSignal.timeout(PATIENCE_MS));
  await call("migrate");

  const roles = spawn(points, ["run"], { cwd: folder, env, stdio: ["ignore", "inherit", "inherit"] });
  const exited = once(roles, "exit");
  try {
    await eventually(() => get(`http://${env.HEALTH_LISTEN}/readyz`, "text/plain"));
    await writeFile(join(folder, "events.jsonl"), '{"reqId":"first","type":"ADD","userId":7,"point":100}\n');
    await call("send", "events.jsonl");
    await eventually(async () => assert.equal(JSON.parse(await call("balance", "7", "--json")).balance, 100));

    const home = `http://${env.API_LISTEN}/`;
    const script = /<script[^>]* src="([^"]+)"/.exec(await get(home, "text/html"))?.[1];
    assert.ok(script, "the console's page has no script");
    await get(new URL(script, home).href, "javascript");
    assert.match(await get(`${home}THIRD-PARTY-LICENSES.txt`, "text/plain"), /react-dom/);

    // A simulation's thread is the only code that the command loads from the workspaces, and not from its bundle.
    const simulated = await fetch(`${home}v1/rules/simulate`, {
      method: "POST",
      headers: { authorization: `Bearer ${SECRET}`, "content-type": "application/json" },
      body: JSON.stringify({ source: "payMethods: [CARD]\nrules: []", from: "2026-03-01", to: "2026-03-31" }),
    });
    assert.equal(simulated.status, 200, await simulated.text());
  } finally {
    roles.kill();
  }
  assert.deepEqual(await exited, [0, null]);
}

async function get(url: string, contentType: string): Promise<string> {
  const response = await fetch(url);
  const body = await response.text();
  assert.equal(response.status, 200, `${url}: ${body}`);
  assert.match(String(response.headers.get("content-type")), new RegExp(contentType));
  return body;
}
