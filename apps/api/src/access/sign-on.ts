import { isActor } from "@points-ledger/events";
import { type Context, type SettingsOf, TOKEN_ROLES, UsageError } from "@points-ledger/runtime";
import { errors, type JWTPayload, jwtVerify } from "jose";
import { ApiError } from "../errors.js";
import { grantOf } from "../permissions.js";
import type { Caller } from "./caller.js";
import { Issuer, type IssuerKeys } from "./issuer.js";

export const ACCESS_SETTINGS = [
  "API_TOKENS",
  "OIDC_ISSUER",
  "OIDC_AUDIENCE",
  "OIDC_ROLES",
  "OIDC_ROLES_CLAIM",
] as const;
type AccessSettings = SettingsOf<typeof ACCESS_SETTINGS>;

/** How long a key that the issuer has withdrawn goes on working. */
const RENEW_KEYS_AFTER_MS = 60_000;
const LOOK_AT_CLOCK_MS = 1_000;
/** An issuer whose clock is ahead makes tokens that are not valid yet. */
const CLOCK_AHEAD_SECONDS = 60;
const MOST_REMEMBERED = 10_000;

export function checkAccessSettings(settings: AccessSettings): void {
  const together = ["OIDC_ISSUER", "OIDC_AUDIENCE", "OIDC_ROLES"] as const;
  const given = together.find((name) => settings[name]);
  const missing = together.filter((name) => !settings[name]);
  if (given && missing.length > 0)
    throw new UsageError(missing.map((name) => `${name} is required with ${given}`).join("\n"));
  if (!given && !settings.API_TOKENS)
    throw new UsageError("API_TOKENS is required, unless OIDC_ISSUER is set");
}

interface Verified {
  caller: Caller;
  expiresAt: number;
  by: IssuerKeys;
}

/** Tells who holds one of the issuer's JWTs. */
export class SignOn {
  /** By the token's digest, since checking a signature costs more than reading a balance. */
  private readonly verified = new Map<string, Verified>();
  private readonly renewing: NodeJS.Timeout;

  private constructor(
    private readonly issuer: Issuer,
    private readonly settings: AccessSettings,
    private readonly clock: Context["clock"],
  ) {
    let renewedAt = clock();
    this.renewing = setInterval(() => {
      if (Math.abs(clock() - renewedAt) < RENEW_KEYS_AFTER_MS) return;
      renewedAt = clock();
      // The issuer logs its own outage, and the keys in hand serve meanwhile.
      issuer.ask().catch(() => {});
    }, LOOK_AT_CLOCK_MS).unref();
  }

  /** Undefined without `OIDC_ISSUER`. It opens while the issuer is down, so that checkouts do not depend on that. */
  static async open({ log, clock }: Context, settings: AccessSettings): Promise<SignOn | undefined> {
    if (!settings.OIDC_ISSUER) return undefined;
    const issuer = new Issuer(settings.OIDC_ISSUER, log);
    await issuer.ask().catch((error) => {
      if (error instanceof UsageError) throw error;
    });
    return new SignOn(issuer, settings, clock);
  }

  /** Throws a 401, or a 503 if only the issuer could tell and it does not answer. */
  async callerOf(token: string, digest: Buffer): Promise<Caller> {
    const key = digest.toString("latin1");
    let found = this.verified.get(key);
    if (!found || found.by !== this.issuer.known) {
      found = await this.verify(token);
      if (this.verified.size >= MOST_REMEMBERED) this.verified.clear();
      this.verified.set(key, found);
    }
    if (this.clock() >= found.expiresAt) throw expired();
    return found.caller;
  }

  close(): void {
    clearInterval(this.renewing);
  }

  private async verify(token: string): Promise<Verified> {
    const { known } = this.issuer;
    // The issuer may have begun to sign with a key that it had not published when it was last asked.
    const found =
      (known && (await this.verifyBy(known, token))) ??
      (await this.verifyBy(await this.issuer.ask().catch(unavailable), token));
    if (!found) throw new ApiError("unauthorized", "this token is not signed by OIDC_ISSUER");
    return found;
  }

  /** Undefined if none of these keys signed it. */
  private async verifyBy(by: IssuerKeys, token: string): Promise<Verified | undefined> {
    try {
      const { payload } = await jwtVerify(token, by.keys, {
        issuer: by.issuer,
        audience: this.settings.OIDC_AUDIENCE,
        requiredClaims: ["exp"],
        currentDate: new Date(this.clock()),
        clockTolerance: CLOCK_AHEAD_SECONDS,
      });
      return { caller: this.personOf(payload), expiresAt: Number(payload.exp) * 1000, by };
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed)
        return undefined;
      throw error instanceof ApiError ? error : refusalOf(error as Error);
    }
  }

  private personOf(claims: JWTPayload): Caller {
    const { OIDC_ROLES = [], OIDC_ROLES_CLAIM } = this.settings;
    const name = [claims.preferred_username, claims.email, claims.sub].find(isActor);
    if (name === undefined)
      throw new ApiError(
        "unauthorized",
        "this token has no preferred_username, email or sub of 1 to 64 characters",
      );
    const groups = [claimAt(claims, OIDC_ROLES_CLAIM)].flat();
    const roles = TOKEN_ROLES.filter((one) =>
      OIDC_ROLES.some(({ group, role }) => role === one && groups.includes(group)),
    );
    // No static token has a colon in its name.
    return { name, principal: `person:${name}`, roles, signedOn: true, ...grantOf(roles) };
  }
}

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into it, as in `realm_access.roles`. */
function claimAt(claims: JWTPayload, name: string): unknown {
  const step = (value: unknown, key: string): unknown => (value as Record<string, unknown> | null)?.[key];
  return claims[name] ?? name.split(".").reduce(step, claims);
}

function refusalOf(error: Error): ApiError {
  if (error instanceof errors.JWTExpired) return expired();
  const isForAnother = error instanceof errors.JWTClaimValidationFailed && error.claim === "aud";
  const why = isForAnother ? "its audience is not OIDC_AUDIENCE" : error.message;
  return new ApiError("unauthorized", `this token is not accepted: ${why}`);
}

function expired(): ApiError {
  return new ApiError("unauthorized", "this token has expired: sign in again");
}

function unavailable(): never {
  throw new ApiError("issuer_unavailable", "OIDC_ISSUER does not answer, so this token cannot be checked");
}
