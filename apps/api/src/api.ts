import type { AddressInfo } from "node:net";
import { QUEUE_WATCH_SETTINGS, watchQueue } from "@points-ledger/broker";
import { SURVEY_SETTINGS } from "@points-ledger/health";
import type { Intake } from "@points-ledger/intake";
import { type Database, openDatabase } from "@points-ledger/postgres";
import {
  type Context,
  DRAIN_MS,
  describeError,
  type Role,
  type SettingsOf,
  UsageError,
  within,
} from "@points-ledger/runtime";
import { lookLog } from "./access/looks.js";
import { ACCESS_SETTINGS, SignOn } from "./access/sign-on.js";
import { buildServer } from "./server.js";
import { SlowClients } from "./slow-clients.js";

export const API_SETTINGS = [
  "API_LISTEN",
  ...ACCESS_SETTINGS,
  "ADJUST_LIMIT",
  "ADJUST_DAILY_LIMIT",
  "MAX_EVENT_AGE",
  ...QUEUE_WATCH_SETTINGS,
  ...SURVEY_SETTINGS,
  "TYPE_CODES",
  "TIME_ZONE",
] as const;

/** A report adds up the days that are not closed yet from their entries. */
const REPORT_LIMIT_MS = 60_000;
/** Past Node's default of 511, a crowd that connects at once makes a checkout's connection wait a second or more. */
const BACKLOG = 4_096;

/** Serves `/v1`, `/openapi.json`, and the built console in `consoleDir`. */
export async function startApi(
  context: Context,
  db: Database,
  intake: Intake,
  settings: SettingsOf<typeof API_SETTINGS>,
  consoleDir: string,
): Promise<Role> {
  const { log } = context;
  const signOn = await SignOn.open(context, settings);
  const queue = await watchQueue(settings, log, "api");
  // A pool of its own, so that a crowd of readers cannot take the connections that decide events.
  const ownPool = openDatabase(db.url);
  const reportsDb = openDatabase(db.url, { statementLimitMs: REPORT_LIMIT_MS });
  const slowClients = new SlowClients();
  const parts = {
    ...context,
    db: ownPool,
    reportsDb,
    intake,
    queue,
    signOn,
    logLook: lookLog(context),
    settings,
  };
  const app = await buildServer(parts, slowClients, consoleDir);

  async function stop(): Promise<void> {
    signOn?.close();
    const closed = app.close();
    await within(DRAIN_MS, slowClients.finished());
    // A browser opens spare connections that it may never use, and those would keep the server from closing.
    app.server.closeAllConnections();
    await Promise.all([closed, queue.close(), ownPool.close(), within(1_000, reportsDb.close())]);
  }

  await app.listen({ ...settings.API_LISTEN, backlog: BACKLOG }).catch(async (error) => {
    await stop();
    throw new UsageError(`API_LISTEN cannot be used: ${describeError(error)}`);
  });
  const { port } = app.server.address() as AddressInfo;
  log.info({ host: settings.API_LISTEN.host, port }, "serving the API");
  // It stays in service without either server: it can still say what is wrong, and that a checkout is undecided.
  return { problems: async () => [], held: () => intake.held("http"), stop };
}
