import type { FastifyRequest } from "fastify";
import type * as z from "zod";
import { ApiError } from "./errors.js";

/** A misspelt filter would otherwise be dropped, and the answer to a wider question be taken for the right one. */
export function refuseUnknownQuery(request: FastifyRequest): void {
  const given = Object.keys(request.query as object);
  if (given.length === 0 || request.is404) return;
  const known = Object.keys(
    (request.routeOptions.schema?.querystring as z.ZodObject | undefined)?.shape ?? {},
  );
  const unknown = given.filter((name) => !known.includes(name));
  if (unknown.length === 0) return;
  throw new ApiError(
    "bad_request",
    `unknown query parameter ${unknown.join(", ")}: this route takes ${known.join(", ") || "none"}`,
  );
}
