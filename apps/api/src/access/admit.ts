import type { IncomingHttpHeaders } from "node:http";
import type { FastifyRequest } from "fastify";
import { ApiError } from "../errors.js";
import type { Parts } from "../parts.js";
import { rolesWith } from "../permissions.js";
import { type Caller, who } from "./caller.js";
import { digestOf, onBehalfOf, staticTokens } from "./tokens.js";

/** Its first part is a JSON object, which some issuers write with spaces or line breaks. */
const JWT = /^e[wy][\w-]+\.[\w-]+\.[\w-]*$/;

/** The function it returns sets the request's `caller`, and throws unless that caller may use the route. */
export function admission({ settings, signOn }: Parts): (request: FastifyRequest) => Promise<void> {
  const staticToken = staticTokens(settings.API_TOKENS);

  function identify(headers: IncomingHttpHeaders): Caller | Promise<Caller> {
    const secret = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    if (!secret) throw new ApiError("unauthorized", "send a token, as Authorization: Bearer SECRET");
    const digest = digestOf(secret);
    const token = staticToken(digest);
    const person = headers["x-points-actor"];
    if (token) return person ? onBehalfOf(token, String(person)) : token;
    if (signOn && JWT.test(secret)) return signOn.callerOf(secret, digest);
    throw new ApiError("unauthorized", "this token is not known");
  }

  return async (request) => {
    const caller = await identify(request.headers);
    // Set before any refusal, so that the log can say whose request it was.
    request.caller = caller;
    if (caller.signedOn && isFromAnotherSite(request.headers))
      throw new ApiError("forbidden", "this request comes from another site's page");
    if (caller.roles.length === 0)
      throw new ApiError(
        "forbidden",
        `${caller.name} is in no group that OIDC_ROLES names, going by the claim ${settings.OIDC_ROLES_CLAIM}`,
      );
    const needed = request.routeOptions.config.needs ?? "read";
    if (!caller.may.includes(needed)) {
      const [wanted, own] = [rolesWith(needed).join(" or "), caller.roles.join(" and ")];
      throw new ApiError("forbidden", `this needs the role ${wanted}, and ${who(caller)} has ${own}`);
    }
  };
}

/**
 * A proxy adds the token to whatever comes with its cookie, and the browser adds that cookie to a form on any page.
 * Browsers send `Sec-Fetch-Site` only over HTTPS and to loopback, but `Origin` with every POST. A program sends neither.
 */
function isFromAnotherSite({ "sec-fetch-site": site, origin, host }: IncomingHttpHeaders): boolean {
  if (site) return site !== "same-origin" && site !== "none";
  return origin !== undefined && origin.replace(/^https?:\/\//, "") !== host;
}
