import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { Fault } from "@points-ledger/events";
import type { Cause } from "@points-ledger/ledger";
import { isFaultOfData } from "@points-ledger/postgres";
import { describeError, type Log, Outage } from "@points-ledger/runtime";
import type { ConnectionError, FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { DailyLimitCause } from "./daily-limit.js";

/** Callers depend on these names. */
export const STATUS_OF = {
  bad_request: 400,
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  too_slow: 408,
  conflict: 409,
  not_open: 409,
  no_preview: 409,
  too_large: 413,
  refused: 422,
  failed: 500,
  internal: 500,
  undecided: 503,
  unavailable: 503,
  issuer_unavailable: 503,
  busy: 503,
} as const;
export type ErrorCode = keyof typeof STATUS_OF;

/** The codes that are also an event's outcome. */
export const DECLINING_OUTCOMES = ["invalid", "conflict", "refused", "failed"] as const;

export class ApiError extends Error {
  override name = "ApiError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    private readonly declined?: {
      outcome?: (typeof DECLINING_OUTCOMES)[number];
      cause?: Cause | Fault | DailyLimitCause;
    },
  ) {
    super(message);
  }

  /** The one shape of every error. */
  body(): object {
    const { code, message, declined } = this;
    return { code, message, outcome: declined?.outcome, cause: declined?.cause };
  }
}

export function errorHandler(log: Log): (error: Error, request: FastifyRequest, reply: FastifyReply) => void {
  const outage = new Outage(log, {
    failing: "PostgreSQL is unavailable; answering 503",
    recovered: "PostgreSQL is back",
  });

  function translate(error: Error & Partial<FastifyError>, request: FastifyRequest): ApiError {
    if (error instanceof ApiError) return error;
    if (error.validation) {
      const faults = error.validation.map(
        ({ instancePath, message }) => `${instancePath.slice(1) || error.validationContext}: ${message}`,
      );
      return new ApiError("bad_request", faults.join("; "));
    }
    if (error.statusCode === 413) return new ApiError("too_large", "the body is over the limit of 64 KiB");
    if (error.statusCode === 415) return new ApiError("bad_request", "send Content-Type: application/json");
    if (error.statusCode && error.statusCode < 500) return new ApiError("bad_request", error.message);
    if (!isFaultOfData(error)) {
      outage.failed(error);
      return new ApiError("unavailable", "the database is unavailable: try again");
    }
    log.error({ route: request.routeOptions.url, error: describeError(error) }, "a request failed");
    return new ApiError("internal", "the request failed, and the server's log says why");
  }

  return (error, request, reply) => {
    const answer = translate(error, request);
    const status = STATUS_OF[answer.code];
    if (status === 401 || status === 403) logRefusal(log, request, status, answer);
    // By this the console tells that a proxy added a token, and that it was no good.
    const challenge = /^Bearer +\S/i.test(request.headers.authorization ?? "")
      ? 'Bearer error="invalid_token"'
      : "Bearer";
    if (status === 401) reply.header("www-authenticate", challenge);
    if (status === 503) reply.header("retry-after", "1");
    reply.status(status).send(answer.body());
  };
}

/** It has the route and not the path, where a secret may have been put by mistake. */
function logRefusal(log: Log, request: FastifyRequest, status: number, { message }: ApiError): void {
  const { caller, ip, method, routeOptions } = request;
  log.warn(
    { actor: caller?.name, ip, method, route: routeOptions.url, status, error: message },
    "refused a request",
  );
}

/** For what never became a request: broken HTTP, oversized headers, or a sender that stalls. */
export function answerBrokenRequest({ code }: ConnectionError, socket: Socket): void {
  const error =
    code === "ERR_HTTP_REQUEST_TIMEOUT"
      ? new ApiError("too_slow", "the request took too long to arrive")
      : code === "HPE_HEADER_OVERFLOW"
        ? new ApiError("too_large", "the URL and headers are too large")
        : new ApiError("bad_request", "this is not valid HTTP");
  const status = STATUS_OF[error.code];
  const body = JSON.stringify(error.body());
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nContent-Type: application/json\r\nConnection: close`;
  if (socket.writable) socket.write(`${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  socket.destroy();
}
