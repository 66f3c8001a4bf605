import { maxHeaderSize } from "node:http";
import { sep } from "node:path";
import fastifyStatic from "@fastify/static";
import { MAX_MESSAGE_BYTES } from "@points-ledger/events";
import { type FastifyInstance, type FastifyRequest, fastify } from "fastify";
import { serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import { Registry } from "prom-client";
import { admission } from "./access/admit.js";
import { ApiError, answerBrokenRequest, errorHandler } from "./errors.js";
import { refuseUnknownQuery } from "./known-query.js";
import { timeRequests } from "./metrics.js";
import { serveOpenApi } from "./openapi.js";
import type { Parts } from "./parts.js";
import { limitRequests } from "./request-limit.js";
import { actionHistoryRoutes } from "./routes/action-history.js";
import { actionRoutes } from "./routes/actions.js";
import { eventRoutes } from "./routes/events.js";
import { failureRoutes } from "./routes/failures.js";
import { quoteRoutes } from "./routes/quotes.js";
import { reportRoutes } from "./routes/reports.js";
import { ruleRoutes } from "./routes/rules.js";
import { sampleRoutes } from "./routes/samples.js";
import { simulationRoutes } from "./routes/simulations.js";
import { staffRoutes } from "./routes/staff.js";
import { statementRoutes } from "./routes/statement.js";
import { statusRoutes } from "./routes/status.js";
import { userRoutes } from "./routes/users.js";
import { SlowClients } from "./slow-clients.js";

/** Ample time to send 64 KiB. Without a limit, a sender that stalls would keep its connection for ever. */
const ARRIVE_WITHIN_MS = 10_000;
const CHECK_ARRIVALS_EVERY_MS = 1_000;
/** Each may hold 16 KiB of headers before it has made a request. */
const MOST_CONNECTIONS = 10_000;

/** The console shows what other services wrote, and holds a token: it may load and call only its own origin. */
const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};

export async function buildServer(
  parts: Parts,
  slowClients: SlowClients,
  consoleDir: string,
): Promise<FastifyInstance> {
  const app = await buildApi(parts, slowClients);
  await app.register(fastifyStatic, {
    root: consoleDir,
    // A route for each file, so that no other path reaches the disk.
    wildcard: false,
    cacheControl: false,
    setHeaders(reply, path) {
      const namedByContent = path.startsWith(`${consoleDir}${sep}assets${sep}`);
      reply.header("cache-control", namedByContent ? "max-age=31536000, immutable" : "no-cache");
    },
  });
  return app;
}

/** What `/openapi.json` serves. It needs no database, broker or port. */
export async function openApiDocument(): Promise<object> {
  // Only a request makes the routes use their other parts, and none is made. The zone is not in the document.
  const settings: Partial<Parts["settings"]> = { TIME_ZONE: "UTC" };
  const app = await buildApi({ settings, metrics: new Registry() } as Parts, new SlowClients());
  await app.ready();
  return app.swagger();
}

async function buildApi(parts: Parts, slowClients: SlowClients): Promise<FastifyInstance> {
  const answerError = errorHandler(parts.log);
  const app = fastify({
    bodyLimit: MAX_MESSAGE_BYTES,
    requestTimeout: ARRIVE_WITHIN_MS,
    http: { headersTimeout: ARRIVE_WITHIN_MS, connectionsCheckingInterval: CHECK_ARRIVALS_EVERY_MS },
    // Fastify's own limit is lifted, because each route's schema bounds its ids and names the one that is too long.
    routerOptions: { maxParamLength: maxHeaderSize },
    // These three would answer in fastify's own error shape.
    frameworkErrors: answerError,
    clientErrorHandler: answerBrokenRequest,
    return503OnClosing: false,
  });
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerError).setNotFoundHandler(noSuchRoute);
  app.server.maxConnections = MOST_CONNECTIONS;
  slowClients.guard(app);
  timeRequests(app, parts.metrics);
  app.addHook("onRequest", async (_, reply) => void reply.headers(HEADERS));
  await serveOpenApi(app);

  const admit = admission(parts);
  await app.register(
    async (v1) => {
      v1.decorateRequest("caller");
      v1.addHook("onRoute", ({ method, url, config }) => {
        if (method !== "GET" && method !== "HEAD" && !config?.needs)
          throw new Error(`${method} ${url} must say in config.needs which permission it needs`);
      });
      v1.addHook("onRequest", async (request, reply) => {
        reply.header("cache-control", "no-store");
        await admit(request);
        refuseUnknownQuery(request);
      });
      v1.addHook("onRoute", (route) => {
        if (!route.url.startsWith("/v1/users/:id")) return;
        route.preHandler = (request, _, done) => {
          parts.logLook(request, (request.params as { id: string }).id);
          done();
        };
      });
      limitRequests(v1);
      v1.setNotFoundHandler(noSuchRoute);
      for (const routes of [
        eventRoutes,
        userRoutes,
        statementRoutes,
        failureRoutes,
        actionRoutes,
        actionHistoryRoutes,
        reportRoutes,
        staffRoutes,
        statusRoutes,
        ruleRoutes,
        simulationRoutes,
        sampleRoutes,
        quoteRoutes,
      ]) {
        await v1.register(routes, { parts });
      }
    },
    { prefix: "/v1" },
  );
  return app;
}

async function noSuchRoute({ method }: FastifyRequest): Promise<never> {
  throw new ApiError("not_found", `there is no ${method} route at this path; /openapi.json lists the routes`);
}
