import {
  describeError,
  isHttpsOrLoopback,
  type Log,
  Outage,
  pause,
  rootCause,
  tlsRefusal,
  UsageError,
} from "@points-ledger/runtime";
import { createLocalJWKSet, type JSONWebKeySet } from "jose";
import * as z from "zod";

const ANSWER_WITHIN_MS = 3_000;
/** However many tokens come with an unknown key, the issuer is asked no more often than this. */
const ASK_EVERY_MS = 1_000;

const discovery = z.object({ issuer: z.string(), jwks_uri: z.url() });

export interface IssuerKeys {
  /** As its tokens spell it. */
  issuer: string;
  keys: ReturnType<typeof createLocalJWKSet>;
}

/**
 * The keys of an OpenID Connect issuer. jose's remote key set is not used, because it drops its keys when it cannot
 * renew them: an outage of the issuer would then sign on-call out.
 */
export class Issuer {
  /** The last that it gave. */
  known: IssuerKeys | undefined;
  private asking: Promise<IssuerKeys> | undefined;
  private askedAt = -Infinity;
  private readonly outage: Outage;

  constructor(
    private readonly url: string,
    log: Log,
  ) {
    this.outage = new Outage(log, {
      failing: "OIDC_ISSUER gives no keys; static tokens, and the keys that it gave before, still work",
      recovered: "OIDC_ISSUER is back",
    });
  }

  /** Rejects with a `UsageError` if what answers is not that issuer. Callers at one time share one request. */
  ask(): Promise<IssuerKeys> {
    this.asking ??= this.askInTurn().finally(() => {
      this.asking = undefined;
    });
    return this.asking;
  }

  private async askInTurn(): Promise<IssuerKeys> {
    await pause(Math.max(0, this.askedAt + ASK_EVERY_MS - performance.now()));
    this.askedAt = performance.now();
    try {
      this.known = await keysOf(this.url);
      this.outage.recovered();
      return this.known;
    } catch (error) {
      this.outage.failed(error);
      throw error;
    }
  }
}

async function keysOf(url: string): Promise<IssuerKeys> {
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  const bare = (address: string): string => address.replace(/\/$/, "");
  const address = `${bare(url)}/.well-known/openid-configuration`;
  const { issuer, jwks_uri } = await read(address, signal, (json) => discovery.parse(json));
  if (bare(issuer) !== bare(url))
    throw new UsageError(`OIDC_ISSUER is ${url}, but it calls itself ${issuer}`);
  if (!isHttpsOrLoopback(jwks_uri)) throw wrong(`its keys are at ${jwks_uri}, which is not https://`);
  return { issuer, keys: await read(jwks_uri, signal, (json) => createLocalJWKSet(json as JSONWebKeySet)) };
}

async function read<T>(address: string, signal: AbortSignal, parse: (json: unknown) => T): Promise<T> {
  const response = await fetch(address, { signal }).catch((error) => {
    // A certificate that has run out is an outage of the issuer, and no setting of ours would mend it.
    const hasRunOut = (rootCause(error) as NodeJS.ErrnoException).code === "CERT_HAS_EXPIRED";
    const refusal = !hasRunOut && tlsRefusal(error);
    throw refusal ? wrong(refusal) : new Error(describeError(error));
  });
  const body = await response.text();
  // Even a 404 may be a gateway's, while the issuer behind it is down.
  if (!response.ok) throw new Error(`${address} answers ${response.status}`);
  try {
    return parse(JSON.parse(body));
  } catch {
    throw wrong(`${address} does not answer as an OpenID Connect issuer`);
  }
}

function wrong(why: string): UsageError {
  return new UsageError(`OIDC_ISSUER cannot be used: ${why}`);
}
