import { deleteShadow, inspectQueue, unbindShadow } from "@points-ledger/broker";
import { consumeQueue, QUEUE_SETTINGS, type QueueReader, type QueueView } from "@points-ledger/consumer";
import {
  forgetReadersOf,
  isLive,
  moveShadowRun,
  readHeartbeats,
  readShadow,
  readShadowRun,
} from "@points-ledger/health";
import { INTAKE_SETTINGS, Intake } from "@points-ledger/intake";
import { createContext, pause, readSettings, type ShadowRun, within } from "@points-ledger/runtime";
import type { Command } from "commander";
import { sourceOf, withDatabase } from "../invocation.js";
import { plural, print } from "../print.js";
import { showProgress } from "../progress.js";
import { type Ask, assertShadowIsWhole, liveQueueOf, openBroker } from "./broker.js";
import { assertSameNames } from "./settings.js";

const LOOK_EVERY_MS = 100;
/** Longer than it takes to notice that a consumer has died. */
const STUCK_AFTER_MS = 30_000;

export function endShadow(command: Command): Promise<void> {
  const own = readSettings(sourceOf(command), ["LOG_LEVEL", ...QUEUE_SETTINGS, ...INTAKE_SETTINGS]);
  // With a role's limits on its statements: the live queue waits for this command.
  const options = { limits: {} };
  return withDatabase(
    command,
    ["retry", "ledger"],
    async (db, clock, recorded) => {
      const run = await db.transaction(readShadowRun);
      if (!run) throw new Error("this ledger is not a shadow");
      if (run.phase === "ended") return print("The shadow has ended already.");
      if (run.phase === "starting")
        throw new Error("the shadow has not quite started: run points shadow start");
      assertSameNames(own, run);
      // At the default level, every reqId that is applied would bury the answer.
      const context = {
        ...createContext(own.LOG_LEVEL === "info" ? "warn" : own.LOG_LEVEL, "stderr"),
        clock,
      };
      const ask = await openBroker(own.AMQP_URL, context.log);
      const ending: ShadowRun = { ...run, phase: "ending" };
      if (run.phase === "running") {
        await assertOlderHasStopped(ask, run);
        await assertShadowIsWhole(ask, run);
      } else await liveQueueOf(ask, run);

      if (await ask((link) => inspectQueue(link, run.queue))) {
        // A consumer of its own, since the roles may be stopped, and those that run are about to leave this queue.
        const settings = { ...own, ...recorded, AMQP_QUEUE: run.queue };
        const intake = await Intake.open(context, db, settings);
        const reader = await consumeQueue(
          { ...context, shadow: await readShadow(db) },
          db,
          intake,
          settings,
          "shadow",
        );
        const isReading = async (): Promise<boolean> =>
          (await db.transaction(readHeartbeats)).some(
            (beat) =>
              isLive(beat, clock()) && beat.report.progress?.some(({ queue }) => queue === reader.queue),
          );
        if (run.phase === "running") {
          // A backlog comes before the live queue's newer events, and can still be interrupted at no cost.
          await drain(
            reader,
            intake,
            async (view) => (await view())?.waiting === 0,
            "this ledger is still a shadow",
          );
          await assertOlderHasStopped(ask, run);
          await moveShadowRun(db, run, ending);
        }
        await ask((link) => unbindShadow(link, run));
        const isEmpty = async (view: Look): Promise<boolean> => {
          // The broker does not count a consumer that is stopping, though it may yet put messages back.
          if (await isReading()) return false;
          const seen = await view();
          return seen?.readers === 1 && seen.waiting === 0 && seen.earliestOpen === undefined;
        };
        await drain(reader, intake, isEmpty, "the ledger is live, and events may be left in that queue");
        await reader.stop();
        await db.transaction((tx) => forgetReadersOf(tx, reader.queue));
        await ask((link) => deleteShadow(link, run));
      }
      await moveShadowRun(db, ending, { ...run, phase: "ended" });
      const { messageCount, consumerCount } = await liveQueueOf(ask, run);
      print(
        "The shadow has ended: this ledger is the live system.",
        consumerCount > 0
          ? `${run.live.queue} has ${plural(consumerCount, "consumer")}.`
          : `${run.live.queue} holds ${plural(messageCount, "event")} for points consumer.`,
      );
    },
    options,
  );
}

async function assertOlderHasStopped(ask: Ask, run: ShadowRun): Promise<void> {
  const { consumerCount } = await liveQueueOf(ask, run);
  if (consumerCount > 0)
    throw new Error(
      `${run.live.queue} still has ${plural(consumerCount, "consumer")}, so this ledger stays a shadow. Stop the older system first`,
    );
}

type Look = () => Promise<QueueView | undefined>;

/** Waits for as long as events are being committed. `state` says how things stand if it gives up. */
async function drain(
  reader: QueueReader,
  intake: Intake,
  isDone: (view: Look) => Promise<boolean>,
  state: string,
): Promise<void> {
  const progress = showProgress("left in the shadow's queue:");
  let last: QueueView | undefined;
  let movedAt = performance.now();
  async function view(): Promise<QueueView | undefined> {
    const seen = await reader.view();
    if (!seen) return undefined;
    if ((seen.earliestOpen ?? seen.latest) !== (last?.earliestOpen ?? last?.latest))
      movedAt = performance.now();
    progress(seen.waiting);
    last = seen;
    return seen;
  }
  while (
    !(await within(
      STUCK_AFTER_MS,
      isDone(view).catch(() => false),
    ))
  ) {
    if (performance.now() - movedAt > STUCK_AFTER_MS) {
      const why = intake.held("queue")?.why ?? "a server does not answer, or a consumer has not left it";
      throw new Error(
        `the shadow's queue does not empty: ${why}\n${state}: see points status, and run this again`,
      );
    }
    await pause(LOOK_EVERY_MS);
  }
  progress();
}
