import type { QueueWatch } from "@points-ledger/broker";
import type { Intake } from "@points-ledger/intake";
import type { Database } from "@points-ledger/postgres";
import type { Context, Settings } from "@points-ledger/runtime";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";

/** What the routes work with. */
export interface Parts extends Pick<Context, "log" | "clock" | "shadow"> {
  db: Database;
  /** Its statements may take longer. */
  reportsDb: Database;
  intake: Intake;
  queue: QueueWatch;
  settings: Pick<
    Settings,
    | "MAX_EVENT_AGE"
    | "ADJUST_LIMIT"
    | "API_TOKENS"
    | "TYPE_CODES"
    | "AMQP_EXCHANGE"
    | "AMQP_ROUTING_KEY"
    | "OUTBOX_URLS"
    | "TIME_ZONE"
  >;
}

export type Routes = FastifyPluginAsyncZod<{ parts: Parts }>;
