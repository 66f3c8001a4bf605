import { onTestFinished } from "vitest";
import { AUDIENCE, startIssuer, type TestIssuer } from "./servers/issuer.js";
import type { Site } from "./site.js";

/** Starts an issuer, and points the site's API at it. */
export async function issuerOf(site: Site): Promise<TestIssuer> {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.stop());
  Object.assign(site.env, {
    OIDC_ISSUER: issuer.url,
    OIDC_AUDIENCE: AUDIENCE,
    OIDC_ROLES: "helpdesk:support,on-call:operate,marketing:programme,finance:read,orders:earn,tills:spend",
  });
  return issuer;
}
