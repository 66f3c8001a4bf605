import { isUtf8 } from "node:buffer";
import { hash, timingSafeEqual } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { ACTOR_RULE, isActor } from "@points-ledger/events";
import type { Settings } from "@points-ledger/runtime";
import { ApiError } from "../errors.js";
import { grantOf } from "../permissions.js";
import type { Caller } from "./caller.js";

/**
 * Secrets are compared by their digests, which are all one length, so timing does not reveal even a secret's length.
 */
export function digestOf(secret: string): Buffer {
  return hash("sha256", secret, "buffer");
}

/** The function it returns finds the static token whose secret has that digest. */
export function staticTokens(tokens: Settings["API_TOKENS"] = []): (given: Buffer) => Caller | undefined {
  const known = tokens.map(({ name, role, secret }) => ({
    caller: { name, principal: name, roles: [role], signedOn: false, ...grantOf([role]) },
    digest: digestOf(secret),
  }));
  // Unlike `find`, this compares every token, so the time taken does not reveal which one matched.
  return (given) => known.filter(({ digest }) => timingSafeEqual(digest, given))[0]?.caller;
}

/** A backend's token, acting for the person that `X-Points-Actor` names. */
export function onBehalfOf(token: Caller, header: string): Caller {
  // Node reads a header as Latin-1. Some clients send a Chinese name as UTF-8, and the rest can only percent-encode it.
  const bytes = Buffer.from(header, "latin1");
  const written = isUtf8(bytes) ? bytes.toString() : header;
  const person = written.replace(/(%[\da-f]{2})+/gi, (escapes) => percentDecode(escapes)).trim();
  const name = `${token.name}/${person}`;
  if (person && isActor(name)) return { ...token, name };
  throw new ApiError("bad_request", `X-Points-Actor, with "${token.name}/" before it, must be ${ACTOR_RULE}`);
}
