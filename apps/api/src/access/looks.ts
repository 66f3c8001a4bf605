import type { Context, TokenRole } from "@points-ledger/runtime";
import type { FastifyRequest } from "fastify";

const STAFF_ROLES: TokenRole[] = ["support", "programme", "operate"];
/** An app has no use for these, so any token that asks is staff's. */
const STAFF_ROUTES = ["/v1/trace/:key", "/v1/users/:id/timeline", "/v1/staff/entries", "/v1/failures/:id"];
/** An open page asks again every few seconds, and that is still one look. */
const SAME_LOOK_MS = 60_000;
const MOST_REMEMBERED = 10_000;

export type LookLog = (request: FastifyRequest, userId: string) => void;

/** Logs who of the staff looked at which user. An app's reads for its own users would bury that, and are left out. */
export function lookLog({ log, clock }: Pick<Context, "log" | "clock">): LookLog {
  const logged = new Set<string>();
  let forgetAt = 0;
  return ({ caller, routeOptions: { url: route = "" } }, userId) => {
    const { name: actor, principal, signedOn, roles } = caller;
    const isPerson = signedOn || actor !== principal;
    if (!isPerson && !roles.some((role) => STAFF_ROLES.includes(role)) && !STAFF_ROUTES.includes(route))
      return;
    if (clock() >= forgetAt || logged.size >= MOST_REMEMBERED) {
      logged.clear();
      forgetAt = clock() + SAME_LOOK_MS;
    }
    const look = `${actor}\n${userId}\n${route}`;
    if (logged.has(look)) return;
    logged.add(look);
    log.info({ actor, userId, route }, "looked at a user");
  };
}
