import { randomBytes } from "node:crypto";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { Pool } from "undici";
import type { Tuning } from "../baselines/tuning.js";
import type { Rig } from "./rig.js";
import { BASELINE_SCHEMA, PRODUCT_SCHEMA, type Schema } from "./schemas.js";
import { startRole, startScript, type Worker } from "./worker.js";

export const CLIENTS = 64;
const SECRET = randomBytes(24).toString("hex");
const READER_SECRET = randomBytes(24).toString("hex");
export const READER_HEADERS = {
  authorization: `Bearer ${READER_SECRET}`,
  "content-type": "application/json",
};

/** A way to serve checkouts. */
export interface HttpContender {
  schema: Schema;
  /** With `tokens`, the clients take turns with those in place of the static one. */
  start(rig: Rig, databaseUrl: string, port: number): Promise<Worker & { tokens?: string[] }>;
}

const productApi = (role: "spend" | "write"): HttpContender => ({
  schema: PRODUCT_SCHEMA,
  start: (rig, databaseUrl, port) =>
    startRole(rig, "api", databaseUrl, {
      API_TOKENS: `bench:${role}:${SECRET},reader:read:${READER_SECRET}`,
      API_LISTEN: `127.0.0.1:${port}`,
    }),
});

export const PRODUCT_API = productApi("spend");
export const WRITING_API = productApi("write");

/** There are as many JWTs as clients, from a real issuer. */
export const SIGNED_ON_API: HttpContender = {
  schema: PRODUCT_SCHEMA,
  async start(rig, databaseUrl, port) {
    // Loaded only here, since it warns of an old Node as it loads.
    const { AUDIENCE, startIssuer } = await import("@points-ledger/test-kit/servers/issuer");
    const issuer = await startIssuer();
    const tokens = await Promise.all(
      Array.from({ length: CLIENTS }, (_, client) =>
        issuer.tokenFor({ sub: `till-${client}`, groups: ["tills"] }),
      ),
    );
    const worker = await startRole(rig, "api", databaseUrl, {
      OIDC_ISSUER: issuer.url,
      OIDC_AUDIENCE: AUDIENCE,
      OIDC_ROLES: "tills:spend",
      API_LISTEN: `127.0.0.1:${port}`,
    });
    return { ...worker, tokens, stop: () => worker.stop().finally(issuer.stop) };
  },
};

export function classicApi(tuning: Tuning): HttpContender {
  const script = new URL("../baselines/classic-http.ts", import.meta.url);
  return {
    schema: BASELINE_SCHEMA,
    start: ({ lockUrl }, databaseUrl, port) =>
      startScript(script, { databaseUrl, redisUrl: lockUrl, port, ...tuning }),
  };
}

export interface Api {
  worker: Worker;
  port: number;
  /** A GET, or with a body a POST. It throws unless the answer is 200, or to a POST 201. */
  ask<Answer>(path: string, body?: string): Promise<Answer>;
  stop(): Promise<void>;
}

/** Through undici itself, because `fetch` would take more of the shared cores than the server does. */
export async function openApi(rig: Rig, contender: HttpContender, databaseUrl: string): Promise<Api> {
  const port = await reservePort();
  const worker = await contender.start(rig, databaseUrl, port);
  const pool = new Pool(`http://127.0.0.1:${port}`, { connections: CLIENTS });
  const { tokens = [SECRET] } = worker;
  const headersOf = tokens.map((token) => ({
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
  }));
  let asked = 0;
  return {
    worker,
    port,
    async ask(path, body) {
      const headers = headersOf[asked++ % headersOf.length];
      const answer = await pool.request({ path, method: body ? "POST" : "GET", headers, body });
      const text = await answer.body.text();
      if (answer.statusCode !== (body ? 201 : 200))
        throw new Error(`${path} answered ${answer.statusCode}: ${text}`);
      return JSON.parse(text);
    },
    async stop() {
      await pool.close();
      await worker.stop();
    },
  };
}
