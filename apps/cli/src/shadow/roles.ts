// The one place where roles learn of a shadow. They read what `settings` names, and publish as `context` says.
import { readShadow } from "@points-ledger/health";
import type { Database } from "@points-ledger/postgres";
import { type Context, pause, type Settings, UsageError } from "@points-ledger/runtime";
import { assertSameNames, type Sources, sourcesIn } from "./settings.js";

/** The live queue has no consumer meanwhile. */
const LOOK_EVERY_MS = 250;

/**
 * If the ledger is a shadow, changes `context` and `settings` to suit. The function that it then gives waits for the
 * shadow's end or for `stopping`, and in the first case changes them back.
 */
export async function enterShadow(
  context: Context,
  db: Database,
  settings: Settings,
): Promise<((stopping: AbortSignal) => Promise<void>) | undefined> {
  const shadow = await readShadow(db);
  if (!shadow?.run) return undefined;
  const { run } = shadow;
  if (run.phase === "starting") throw new UsageError("points shadow start has not finished: run it again");
  // A scheduler is not told the queue, and sends no event.
  if (settings.AMQP_QUEUE) assertSameNames(settings, run);
  const { AMQP_QUEUE, OUTBOX_URLS, REDIS_QUEUE_URL } = settings;
  const live: Sources = { AMQP_QUEUE, OUTBOX_URLS, REDIS_QUEUE_URL };
  Object.assign(settings, sourcesIn(run));
  context.shadow = shadow;
  context.log.warn({ queue: run.queue }, "this ledger is a shadow");

  return async (stopping) => {
    while (shadow.run) {
      await pause(LOOK_EVERY_MS, stopping);
      if (stopping.aborted) return;
      // The heartbeat reports a database that is away.
      await shadow.refresh().catch(() => {});
    }
    Object.assign(settings, live);
    context.log.warn({}, "the shadow has ended");
  };
}
