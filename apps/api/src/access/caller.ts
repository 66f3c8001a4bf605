import type { TokenRole } from "@points-ledger/runtime";
import type { Grant, Permission } from "../permissions.js";

export interface Caller extends Grant {
  /** What entries and records name as the actor: a token, a person, or `token/person`. */
  name: string;
  /** The token, or the person who signed on. Limits go by this, since a backend can name any number of people. */
  principal: string;
  /** In the order of `TOKEN_ROLES`. */
  roles: TokenRole[];
  /** It came with the issuer's JWT, and not with a static token. */
  signedOn: boolean;
}

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** Only a GET may leave it out, and then needs `read`, which every role has. */
    needs?: Permission;
  }
}

/** For messages: "the token desk", or "ann". */
export function who({ name, principal, signedOn }: Caller): string {
  return signedOn ? name : `the token ${principal}`;
}
