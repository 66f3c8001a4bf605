import { unescape as percentDecode } from "node:querystring";
import type { Clock } from "@points-ledger/runtime";
import { type Channel, DELIVERY_TIMEOUT_MS } from "./channel.js";
import { deliveryError } from "./delivery-error.js";
import { WEBHOOK_SERVICES, type WebhookKind, type WebhookRequest } from "./webhook-services.js";

/** The services answer in a few hundred bytes; a wrong URL may answer with anything. */
const MAX_REPLY_BYTES = 64 * 1024;
/** Shorter parts of a path are words such as "send" and "webhook", which errors need. */
const MIN_PATH_TOKEN_LENGTH = 8;

export interface WebhookOptions {
  url: string;
  kind: WebhookKind;
  secret?: string;
  /** Chat services refuse a signature whose time is far from theirs. */
  clock?: Clock;
}

export function webhookChannel({ url, kind, secret, clock = Date.now }: WebhookOptions): Channel {
  const service = WEBHOOK_SERVICES[kind];
  const secrets = [secret ?? "", ...secretsIn(new URL(url))];

  return {
    name: "webhook",
    recipients: ["webhook"],
    async deliver(digest, recipients) {
      const request = service.request(digest, clock(), secret);
      const signal = AbortSignal.timeout(DELIVERY_TIMEOUT_MS);
      try {
        const response = await post(url, request, signal);
        const reply = await readReply(response);
        if (!response.ok) {
          throw new Error(`The ${kind} webhook answered HTTP ${response.status}${reply && `: ${reply}`}`);
        }
        const refusal = service.refusal(jsonIn(reply));
        if (refusal) throw new Error(`The ${kind} webhook answered with ${refusal}`);
        return recipients;
      } catch (failure) {
        throw deliveryError(failure, [...secrets, request.signature ?? ""], signal);
      }
    },
  };
}

function post(
  url: string,
  { body, query = {}, headers }: WebhookRequest,
  signal: AbortSignal,
): Promise<Response> {
  const target = new URL(url);
  for (const [name, value] of Object.entries(query)) target.searchParams.set(name, value);
  // `fetch` refuses a URL with credentials in it.
  const login = basicLogin(target);
  target.username = "";
  target.password = "";
  return fetch(target, {
    method: "POST",
    headers: {
      "content-type": "application/json; charset=utf-8",
      ...(login && { authorization: `Basic ${login}` }),
      ...headers,
    },
    body,
    // Following one could hand the digest to another host, or take a login page's 200 for success.
    redirect: "manual",
    signal,
  });
}

/** Empty for a reply that is too long. */
async function readReply(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) return "";
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks)).trim();
}

function jsonIn(reply: string): unknown {
  try {
    return JSON.parse(reply);
  } catch {
    return undefined;
  }
}

function basicLogin({ username, password }: URL): string {
  return username || password ? Buffer.from(percentDecode(`${username}:${password}`)).toString("base64") : "";
}

function secretsIn(url: URL): string[] {
  const pathTokens = url.pathname.split("/").filter((part) => part.length >= MIN_PATH_TOKEN_LENGTH);
  return [url.password, basicLogin(url), ...url.searchParams.values(), ...pathTokens];
}
