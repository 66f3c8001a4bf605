import type { QueueWatch } from "@points-ledger/broker";
import type { Intake } from "@points-ledger/intake";
import type { Database } from "@points-ledger/postgres";
import type { Context, Settings } from "@points-ledger/runtime";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import type { LookLog } from "./access/looks.js";
import type { SignOn } from "./access/sign-on.js";

/** What the routes work with. */
export interface Parts extends Context {
  db: Database;
  /** Its statements may take longer. */
  reportsDb: Database;
  intake: Intake;
  queue: QueueWatch;
  /** Undefined without `OIDC_ISSUER`. */
  signOn: SignOn | undefined;
  logLook: LookLog;
  settings: Pick<
    Settings,
    | "MAX_EVENT_AGE"
    | "ADJUST_LIMIT"
    | "ADJUST_DAILY_LIMIT"
    | "API_TOKENS"
    | "OIDC_ROLES_CLAIM"
    | "TYPE_CODES"
    | "AMQP_EXCHANGE"
    | "AMQP_ROUTING_KEY"
    | "OUTBOX_URLS"
    | "TIME_ZONE"
  >;
}

export type Routes = FastifyPluginAsyncZod<{ parts: Parts }>;
