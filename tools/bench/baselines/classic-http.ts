// The classic design, as a plain fastify route for checkouts. It has no token, schema or log.
import { fastify } from "fastify";
import { announceStart, readAssignment } from "./assignment.js";
import { postClassically } from "./classic-design.js";
import type { Credit } from "./credit.js";

const STATUS = { applied: 201, duplicate: 200, refused: 422 };

const app = fastify();
app.post<{ Body: Credit }>("/v1/events", async ({ body }, reply) => {
  const posted = await postClassically({ ...body, point: -body.point });
  return reply.status(STATUS[posted.outcome]).send(posted);
});
await app.listen({ host: "127.0.0.1", port: readAssignment("port").port });
announceStart();
