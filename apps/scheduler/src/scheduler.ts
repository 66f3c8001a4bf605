import { ensureExchange, PUBLISHER_SETTINGS, Publisher } from "@points-ledger/broker";
import { createDecoder } from "@points-ledger/events";
import type { Intake } from "@points-ledger/intake";
import type { DueTask, TaskKind } from "@points-ledger/ledger";
import { type Database, databaseProblems } from "@points-ledger/postgres";
import { SENDER_SETTINGS } from "@points-ledger/retry";
import {
  type Context,
  DRAIN_MS,
  type HeldWork,
  type Role,
  type SettingsOf,
  startLoop,
  within,
} from "@points-ledger/runtime";
import { Histogram } from "prom-client";
import { type Deliver, Dispatcher } from "./dispatcher.js";
import { Expiry } from "./expiry.js";
import { FEED_SETTINGS, startFeed } from "./feed/feed.js";
import { startSchedulerMaintenance } from "./maintenance.js";
import { fireTimers, readTimer } from "./timers.js";

export const SCHEDULER_SETTINGS = [
  ...PUBLISHER_SETTINGS,
  ...SENDER_SETTINGS,
  ...FEED_SETTINGS,
  "AMQP_TIMER_EXCHANGE",
  "RETRY_LIMIT",
  "TYPE_CODES",
  "TIME_ZONE",
] as const;

/** Reads and decisions leave overdue points out by themselves, so this need not be prompt. */
const EXPIRY_POLL_MS = 5_000;

export async function startScheduler(
  context: Context,
  db: Database,
  intake: Intake,
  settings: SettingsOf<typeof SCHEDULER_SETTINGS>,
): Promise<Role> {
  const { log, clock } = context;
  const publisher = await Publisher.open(context, settings, "scheduler", (link) =>
    ensureExchange(link, settings.AMQP_TIMER_EXCHANGE, "topic"),
  );
  await publisher.assertMayPublish(settings.AMQP_TIMER_EXCHANGE);
  const feed = await startFeed(context, db, settings).catch((error) =>
    publisher.close().then(() => Promise.reject(error)),
  );
  const deliver = deliverers(context, db, intake, publisher, settings);
  const timers = new Dispatcher(context, db, "timers", deliver.timers);
  const events = new Dispatcher(context, db, "events", deliver.events);
  const expiry = new Expiry(db, intake, clock);

  const loops = [
    startLoop("dispatching due timers", log, (stopping) => timers.runOnce(stopping)),
    startLoop("dispatching delayed events", log, (stopping) => events.runOnce(stopping)),
    startLoop("expiring points", log, async (stopping) =>
      (await expiry.runOnce(stopping)) ? 0 : EXPIRY_POLL_MS,
    ),
    startSchedulerMaintenance(context, db.url, settings.TIME_ZONE),
    feed,
  ];

  return {
    async problems() {
      const lacking = [...(await databaseProblems(db)), ...publisher.problems()];
      // Nothing else would show that no points expire, no day is closed, or no notice is found.
      return lacking.length > 0 ? lacking : loops.flatMap((loop) => loop.problems());
    },
    held: () => together(timers.held(), intake.held("schedule")),
    async stop() {
      const stopped = Promise.all(loops.map((loop) => loop.stop()));
      await within(
        DRAIN_MS,
        stopped.then(() => Promise.all([timers.finished(), events.finished(), expiry.finished()])),
      );
      await publisher.close();
    },
  };
}

function together(one: HeldWork | undefined, other: HeldWork | undefined): HeldWork | undefined {
  if (!one || !other) return one ?? other;
  return {
    count: one.count + other.count,
    since: Math.min(one.since, other.since),
    why: one.why ?? other.why,
  };
}

/** Timers go out to the broker together. Delayed events go in to the ledger, to be decided afresh. */
function deliverers(
  { log, clock, metrics }: Context,
  db: Database,
  intake: Intake,
  publisher: Publisher,
  settings: SettingsOf<typeof SCHEDULER_SETTINGS>,
): Record<TaskKind, Deliver> {
  const parts = { sender: { log, clock, db, publisher, settings }, settings };
  const decoder = createDecoder(settings);
  const lateness = new Histogram({
    name: "points_timer_lateness_seconds",
    help: "From a task's deliverAt until it was applied, or published and recorded",
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10, 60, 600],
    registers: [metrics],
  });
  const observe = ({ deliverAt }: DueTask): void => lateness.observe((clock() - deliverAt) / 1000);

  async function decide(task: DueTask): Promise<void> {
    const result = await intake.submit({
      via: "schedule",
      taskId: task.reqId,
      bytes: Buffer.from(task.content),
    });
    if (result?.outcome !== "duplicate") observe(task);
  }

  return {
    events: (tasks) => tasks.map(decide),
    timers(tasks) {
      const timers = tasks.map((task) => readTimer(decoder, task));
      const firing = fireTimers(
        parts,
        timers.flatMap((timer) => timer ?? []),
      );
      return tasks.map(async (task, index) => {
        // The intake sets aside what cannot be read, and on-call is told of it.
        if (!timers[index]) return decide(task);
        const unfired = await firing;
        if (unfired.has(task.reqId)) throw unfired.get(task.reqId);
        observe(task);
      });
    },
  };
}
