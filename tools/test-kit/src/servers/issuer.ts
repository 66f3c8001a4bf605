import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, type JWK } from "jose";
import Provider, { type Adapter } from "oidc-provider";
import { LOOPBACK } from "./server.js";

export interface TokenOptions {
  audience?: string;
  seconds?: number;
}

export interface TestIssuer {
  url: string;
  /** An ID token, as a proxy passes it on after somebody has signed in. */
  tokenFor(claims: Record<string, unknown>, options?: TokenOptions): Promise<string>;
  /** It signs with a new key from now on, and publishes the old ones only if asked to. */
  rotate(options?: { keepOld: boolean }): Promise<void>;
  /** Answers in the issuer's place, until it is called with nothing. */
  answerWith(listener?: RequestListener): void;
  /** How many requests it has had. */
  requests(): number;
  stop(): Promise<void>;
}

/** The client whose tokens the ledger accepts, unless a test says otherwise. */
export const AUDIENCE = "points-console";
const CLIENTS = [AUDIENCE, "wiki"];

/** A real OpenID Connect issuer on loopback. */
export async function startIssuer(): Promise<TestIssuer> {
  let [requests, keys] = [0, [] as JWK[]];
  let provider: Provider;
  let standIn: RequestListener | undefined;
  const server = createServer((request, response) => {
    requests++;
    (standIn ?? provider.callback())(request, response);
  })
    .listen(0, LOOPBACK)
    .unref();
  await once(server, "listening");
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;

  async function rotate({ keepOld } = { keepOld: false }): Promise<void> {
    const { privateKey } = await generateKeyPair("RS256", { extractable: true });
    keys = [{ ...(await exportJWK(privateKey)), kid: randomUUID() }, ...(keepOld ? keys : [])];
    provider = new Provider(url, {
      jwks: { keys },
      // Signing a token stores nothing, and the default store warns at every start.
      adapter: () => ({}) as Adapter,
      clients: CLIENTS.map((id) => ({ client_id: id, client_secret: id, redirect_uris: [`${url}/back`] })),
      ttl: { IdToken: 3_600 },
      features: { devInteractions: { enabled: false } },
    });
  }
  await rotate();

  return {
    url,
    rotate,
    async tokenFor(claims, { audience = AUDIENCE, seconds = 3_600 } = {}) {
      const token = new provider.IdToken({}, { client: await provider.Client.find(audience) });
      for (const [name, value] of Object.entries({ sub: "1001", ...claims })) token.set(name, value);
      return token.issue({ use: "idtoken", expiresAt: Math.floor(Date.now() / 1000) + seconds });
    },
    answerWith(listener) {
      standIn = listener;
    },
    requests: () => requests,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
