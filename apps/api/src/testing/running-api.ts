import { fileURLToPath } from "node:url";
import type { Role } from "@points-ledger/runtime";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { type Env, type Site, TOKENS } from "@points-ledger/test-kit/site";
import { Registry } from "prom-client";
import { onTestFinished } from "vitest";
import { startApi } from "../api.js";

const CONSOLE_DIR = fileURLToPath(new URL("../../../console/dist", import.meta.url));

export interface Answer<Body> {
  status: number;
  body: Body;
}

type Json = Record<string, unknown>;
type TokenName = keyof typeof TOKENS;

export interface RunningApi extends Role {
  url: string;
  metrics: Registry;
  /** `path` is under `/v1/`. */
  get<Body = Json>(path: string, token?: TokenName): Promise<Answer<Body>>;
  post<Body = Json>(path: string, body: object | string, token?: TokenName): Promise<Answer<Body>>;
}

export function bearer(token: TokenName): { authorization: string } {
  return { authorization: `Bearer ${TOKENS[token]}` };
}

export async function answerOf<Body = Json>(sent: Promise<Response>): Promise<Answer<Body>> {
  const response = await sent;
  return { status: response.status, body: (await response.json()) as Body };
}

/** The API role on a port of its own, stopped when the test ends. */
export async function apiOf(site: Site, env?: Env): Promise<RunningApi> {
  const metrics = new Registry();
  const role = await startApi(
    { ...site.context, metrics },
    site.db,
    await site.openIntake(env, metrics),
    site.settings(env),
    CONSOLE_DIR,
  );
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopped ??= role.stop();
    return stopped;
  };
  onTestFinished(stop);
  const url = `http://127.0.0.1:${site.context.lines.findLast(({ msg }) => msg === "serving the API")?.port}`;
  return {
    url,
    metrics,
    stop,
    problems: role.problems,
    get: (path, token = "read") => answerOf(fetch(`${url}/v1/${path}`, { headers: bearer(token) })),
    post: (path, body, token = "operate") =>
      answerOf(
        fetch(`${url}/v1/${path}`, {
          method: "POST",
          headers: { ...bearer(token), "content-type": "application/json" },
          body: bytesOf(body),
        }),
      ),
  };
}
