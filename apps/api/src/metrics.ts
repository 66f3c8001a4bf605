import type { FastifyInstance } from "fastify";
import { Histogram, type Registry } from "prom-client";

/** A checkout takes milliseconds, and is given up after 5 s. A report may take a minute. */
const SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60];

export function timeRequests(app: FastifyInstance, registry: Registry): void {
  const seconds = new Histogram({
    name: "points_http_request_seconds",
    help: "Time from a request's arrival to its answer",
    labelNames: ["route", "status"],
    buckets: SECONDS,
    registers: [registry],
  });
  app.addHook("onResponse", ({ routeOptions: { url } }, reply, done) => {
    // A path as it was asked for, or a file named by its content, would add series without end.
    const route = url?.startsWith("/v1/") ? url : "other";
    seconds.observe({ route, status: reply.statusCode }, reply.elapsedTime / 1000);
    done();
  });
}
