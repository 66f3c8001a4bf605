import fastifySwagger from "@fastify/swagger";
import type { EventSchemas } from "@points-ledger/events";
import type { FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import * as z from "zod";
import { refuseUnknownQuery } from "./known-query.js";

/** The event schemas as one request body. */
export function anyEvent(schemas: Partial<EventSchemas>, optional: string[] = []): z.ZodType {
  return z.union(
    Object.entries(schemas).map(([title, event]) => {
      // The events' fields are transforms, which zod would document as optional, so the required ones are listed here.
      const fields = Object.entries((event as unknown as z.ZodObject).shape);
      const required = fields
        .filter(([name, field]) => !(field instanceof z.ZodOptional || optional.includes(name)))
        .map(([name]) => name);
      return event.meta({ title, required });
    }),
  );
}

/** Call before the routes are added: the document is made from their schemas. */
export async function serveOpenApi(app: FastifyInstance): Promise<void> {
  await app.register(fastifySwagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "points-ledger",
        version: "1",
        description:
          "Decide an event now, read balances and histories, and handle failed events. " +
          "A token is a static secret, or a JWT of OIDC_ISSUER. Every role reads. `earn` also posts earning events and " +
          "their refunds; `spend` posts spends, holds and their refunds; `support` posts ADJUST; `programme` " +
          "simulates and applies rules; `write` posts any event; `operate` posts any event and handles failures.",
      },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform(route) {
      const documented = jsonSchemaTransform(route);
      // A reference to a named schema loses the description that its response needs.
      const written = (documented.schema?.response ?? {}) as Record<string, { description?: string }>;
      for (const [status, schema] of Object.entries(route.schema?.response ?? {})) {
        written[status] = { ...written[status], description: (schema as z.ZodType).description };
      }
      return documented;
    },
    transformObject(source) {
      const document = jsonSchemaTransformObject(source);
      // The library writes each named schema twice, as output and as input. Only answers use them, so the inputs go.
      const schemas = ("components" in document && document.components?.schemas) || {};
      for (const name of Object.keys(schemas)) if (name.endsWith("Input")) delete schemas[name];
      // Relative to the document, so that it holds under a path prefix.
      return { ...document, servers: [{ url: "." }] };
    },
  });
  // Anybody may ask for it, so all answers share one copy.
  let document: Buffer | undefined;
  app.get("/openapi.json", { schema: { hide: true } }, async (request, reply) => {
    refuseUnknownQuery(request);
    document ??= Buffer.from(JSON.stringify(app.swagger()));
    reply.type("application/json; charset=utf-8");
    return document;
  });
}
