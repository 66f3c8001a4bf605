import { randomBytes } from "node:crypto";
import { bindShadow, deleteShadow, exchangeExists } from "@points-ledger/broker";
import { findRunning, moveShadowRun, nameOf, readShadowRun } from "@points-ledger/health";
import type { Database } from "@points-ledger/postgres";
import { type Clock, createContext, type ShadowRun, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { settingsOf, withDatabase } from "../invocation.js";
import { plural, print } from "../print.js";
import { assertShadowIsWhole, liveQueueOf, openBroker } from "./broker.js";
import { assertSameNames } from "./settings.js";

export function startShadow(command: Command): Promise<void> {
  const settings = settingsOf(command, [
    "AMQP_URL",
    "AMQP_EXCHANGE",
    "AMQP_ROUTING_KEY",
    "AMQP_QUEUE",
    "AMQP_QUEUE_TYPE",
    "LOG_LEVEL",
  ]);
  const { AMQP_EXCHANGE: exchange, AMQP_ROUTING_KEY: routingKey, AMQP_QUEUE: queue } = settings;
  return withDatabase(command, ["retry", "ledger"], async (db, clock) => {
    const before = await db.transaction(readShadowRun);
    if (before?.phase === "ending")
      throw new Error("the last shadow has not quite ended: run points shadow end");
    const run: ShadowRun =
      before && before.phase !== "ended"
        ? before
        : {
            phase: "starting",
            // Another database may be shadowing the same queue, and must not share this one.
            queue: `${queue}.shadow.${randomBytes(4).toString("hex")}`,
            live: { exchange, routingKey, queue },
          };
    assertSameNames(settings, run);
    const ask = await openBroker(settings.AMQP_URL, createContext(settings.LOG_LEVEL, "stderr").log);
    await liveQueueOf(ask, run);
    if (run.phase === "running") {
      await assertShadowIsWhole(ask, run);
      return print(`This ledger is a shadow already, and its queue is ${run.queue}.`);
    }
    if (!(await ask((link) => exchangeExists(link, exchange))))
      throw new UsageError(
        `there is no exchange ${exchange}: AMQP_EXCHANGE must name the one that services publish to`,
      );

    await assertNoRoleRuns(db, clock);
    // Recorded first, so that whatever interrupts this, no role goes live and the next try finds the same queue.
    await moveShadowRun(db, before, run);
    const undo = async (error: unknown): Promise<never> => {
      await ask((link) => deleteShadow(link, run)).catch(() => {});
      await moveShadowRun(db, run, undefined);
      throw error;
    };
    // A role leaves a heartbeat before it looks for the record, so one of the two sees the other.
    await assertNoRoleRuns(db, clock).catch(undo);
    await ask((link) => bindShadow(link, run, settings.AMQP_QUEUE_TYPE)).catch((error) =>
      error instanceof UsageError ? undo(error) : Promise.reject(error),
    );
    const { messageCount } = await liveQueueOf(ask, run);
    await moveShadowRun(db, run, { ...run, phase: "running" });
    print(
      `This ledger is now a shadow. ${run.queue} gets a copy of every event.`,
      ...(messageCount > 0
        ? [
            `${queue} holds ${plural(messageCount, "earlier event")}. Wait until the older system has applied those.`,
          ]
        : []),
      "Next: export from the older system, import, and only then start the roles.",
    );
  });
}

async function assertNoRoleRuns(db: Database, clock: Clock): Promise<void> {
  const running = await findRunning(db, clock, () => true);
  if (running) throw new Error(`the ${nameOf(running)} is running as a live role. Stop every role first`);
}
