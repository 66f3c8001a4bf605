import { once } from "node:events";
import {
  adoptRecorded,
  describeJump,
  findRunning,
  nameOf,
  RECORDED_SETTINGS,
  Readiness,
  type RoleName,
  spell,
  startHeartbeat,
} from "@points-ledger/health";
import { Intake } from "@points-ledger/intake";
import {
  assertMigrated,
  assertPrivileges,
  type Database,
  databaseProblems,
  heldBy,
  openDatabase,
  ServerClock,
  type TableSet,
  waitForDatabase,
} from "@points-ledger/postgres";
import {
  type Context,
  createContext,
  readSettings,
  serveHealth,
  shutdownSignal,
  UsageError,
} from "@points-ledger/runtime";
import type { Command } from "commander";
import { Gauge } from "prom-client";
import { sourceOf } from "./invocation.js";
import { MIGRATIONS_DIR } from "./package-files.js";
import { ROLE_APPS, type RoleApp } from "./role-apps.js";
import { RoleMetrics } from "./role-metrics.js";
import { enterShadow } from "./shadow/roles.js";
import { tuneV8 } from "./tune-v8.js";

type App = RoleApp & { name: RoleName };

export async function runRoles(command: Command, names: RoleName[]): Promise<void> {
  const apps = await Promise.all(names.map(async (name) => ({ name, ...(await ROLE_APPS[name]()) })));
  const source = sourceOf(command);
  const settings = readSettings(source, [
    "DATABASE_URL",
    "DATABASE_DURABILITY",
    "HEALTH_LISTEN",
    "LOG_LEVEL",
    "AMQP_CHANGES_EXCHANGE",
    ...RECORDED_SETTINGS,
    ...apps.flatMap((app) => app.settings),
  ]);
  for (const app of apps) await app.check?.(settings);
  tuneV8();

  const db = openDatabase(settings.DATABASE_URL, { needsFsync: settings.DATABASE_DURABILITY === "fsync" });
  const context = createContext(settings.LOG_LEVEL);
  const clock = new ServerClock(db.query, context.log, { refusesJumps: true });
  context.clock = clock.now;
  const shutdown = shutdownSignal(context.log);

  const readiness = new Readiness(context, names, shutdown, () => clock.jumpMs);
  exposePostgresUp(context, db);
  await serveHealth(context, settings.HEALTH_LISTEN, async () => [
    ...new Set((await Promise.all(names.map((name) => readiness.problems(name)))).flat()),
  ]);
  const metrics = new RoleMetrics(context.metrics);
  const startEarly = ({ name, startEarly }: App) =>
    metrics.of(name, async () => startEarly?.(context, db, settings));
  for (const app of apps) await startEarly(app);

  await waitForDatabase(db, context.log, shutdown).catch((error) => {
    if (!shutdown.aborted) throw error;
  });
  if (shutdown.aborted) return;
  await clock.start();
  // A sending service's database has no ledger, and runs only the retry job.
  const usesLedger = names.some((name) => name !== "retry-job");
  const tables: TableSet[] = usesLedger ? ["retry", "ledger"] : ["retry"];
  await assertMigrated(db, MIGRATIONS_DIR, tables);
  await assertPrivileges(db, MIGRATIONS_DIR, tables);
  const { AMQP_CHANGES_EXCHANGE } = settings;
  if (AMQP_CHANGES_EXCHANGE) await assertSameFeed(context, db, AMQP_CHANGES_EXCHANGE);
  Object.assign(settings, await adoptRecorded(db, source));
  const heartbeat = await startHeartbeat(context, db, readiness, {
    ...spell(settings),
    AMQP_CHANGES_EXCHANGE,
  });
  if (shutdown.aborted) return heartbeat.stop();
  // After the first heartbeat, by which `points shadow start` knows of this process.
  const shadowEnd = await enterShadow(context, db, settings).catch((error) =>
    heartbeat.stop().then(() => Promise.reject(error)),
  );
  const { roles } = readiness;
  // Heartbeats and alerts go on, to say why nothing else does.
  const workDb = heldBy(db, () => describeJump(clock.jumpMs));
  const intake = usesLedger ? await Intake.open(context, workDb, settings) : undefined;
  const start = async (app: App) =>
    roles.set(
      app.name,
      await metrics.of(app.name, () => app.start(context, workDb, intake as Intake, settings)),
    );
  for (const app of apps) await start(app);
  heartbeat.wake();
  context.log.info({ roles: names }, "started");

  const stopped = shutdown.aborted ? Promise.resolve() : once(shutdown, "abort");
  const runUntil = (...ends: Promise<unknown>[]) =>
    Promise.race([
      stopped,
      heartbeat.contradicted,
      ...[...roles.values()].flatMap((role) => role.refused ?? []),
      ...ends,
    ]);
  if (shadowEnd) {
    await runUntil(shadowEnd(shutdown));
    for (const app of apps) {
      if (!app.opensSources || shutdown.aborted) continue;
      await roles.get(app.name)?.stop();
      metrics.forget(app.name);
      await startEarly(app);
      await start(app);
      heartbeat.wake();
    }
  }
  await runUntil();
  await Promise.all([...roles.values()].map((role) => role.stop()));
  await heartbeat.stop();
  await intake?.close();
  clock.stop();
  await db.close();
  context.log.info({}, "stopped");
}

/** A role with another exchange would move the feed away from under the others' listeners. */
async function assertSameFeed({ clock }: Context, db: Database, exchange: string): Promise<void> {
  const rival = await findRunning(
    db,
    clock,
    ({ settings }) => (settings.AMQP_CHANGES_EXCHANGE ?? exchange) !== exchange,
  );
  if (!rival) return;
  throw new UsageError(
    `AMQP_CHANGES_EXCHANGE is ${exchange} here, but the ${nameOf(rival)} runs with ` +
      `${rival.settings.AMQP_CHANGES_EXCHANGE}. To change it, stop the roles that have the old one first.`,
  );
}

function exposePostgresUp({ metrics }: Context, db: Database): void {
  new Gauge({
    name: "points_postgres_up",
    help: "1 while this process reaches PostgreSQL",
    registers: [metrics],
    async collect() {
      this.set((await databaseProblems(db)).length === 0 ? 1 : 0);
    },
  });
}
