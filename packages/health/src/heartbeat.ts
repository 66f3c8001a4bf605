import { randomUUID } from "node:crypto";
import type { Database } from "@points-ledger/postgres";
import {
  type Clock,
  type Context,
  describeError,
  pause,
  startLoop,
  UsageError,
  within,
} from "@points-ledger/runtime";
import { isLive } from "./diagnose.js";
import {
  BEAT_EVERY_MS,
  forgetHeartbeats,
  type Heartbeat,
  markStopped,
  readHeartbeats,
  writeHeartbeats,
} from "./heartbeat-rows.js";
import type { Readiness } from "./readiness.js";
import { recordMissing, withRecorded } from "./recorded-settings.js";

const WATCH_EVERY_MS = 250;
/** A row that is left behind only shows as silent, so a shutdown does not wait long to mark it. */
const LEAVE_WITHIN_MS = 1_000;

export interface HeartbeatLoop {
  /** Rejects if a recorded setting has changed under this process, which must then end at once. */
  contradicted: Promise<never>;
  /** Beats at once. */
  wake(): void;
  stop(): Promise<void>;
}

/** Keeps a row for each of the process's roles. Resolves after the first try, even if PostgreSQL takes no writes. */
export async function startHeartbeat(
  { clock, log }: Context,
  db: Database,
  readiness: Readiness,
  settings: Heartbeat["settings"],
): Promise<HeartbeatLoop> {
  const [process, startTime] = [randomUUID(), clock()];
  let contradict: (error: UsageError) => void;
  const contradicted = new Promise<never>((_, reject) => {
    contradict = reject;
  });
  // It may come before the caller has started its roles, and begun to listen.
  contradicted.catch(() => {});

  async function beatOf(role: Heartbeat["role"]): Promise<Heartbeat> {
    const [report, progress] = await Promise.all([
      readiness.report(role),
      readiness.roles.get(role)?.progress?.(),
    ]);
    return { process, role, startTime, seenTime: clock(), settings, report: { ...report, progress } };
  }

  async function beat(): Promise<number> {
    const since = clock();
    try {
      const beats = await Promise.all(readiness.names.map(beatOf));
      await db.transaction(async (tx) => {
        const [recorded] = await Promise.all([
          recordMissing(tx, settings),
          writeHeartbeats(tx, beats),
          forgetHeartbeats(tx, since),
        ]);
        withRecorded(settings, recorded);
      });
      readiness.unwritten = undefined;
    } catch (error) {
      if (error instanceof UsageError) contradict(error);
      readiness.unwritten = { since, ...readiness.unwritten, why: describeError(error) };
      throw error;
    }
    return BEAT_EVERY_MS;
  }

  await beat().catch(() => {});
  const loop = startLoop("leaving a heartbeat", log, beat);
  return {
    contradicted,
    wake: loop.wake,
    async stop() {
      const left = loop.stop().then(() => markStopped(db, process));
      await within(LEAVE_WITHIN_MS, left).catch(() => {});
    },
  };
}

/**
 * One of the chosen roles that is running. A fresh row does not show that, since its role may just have been killed.
 * So the rows are watched until one beats again, or all have been silent for long enough.
 */
export async function findRunning(
  db: Database,
  clock: Clock,
  isChosen: (beat: Heartbeat) => boolean,
): Promise<Heartbeat | undefined> {
  const firstSeen = new Map<string, number>();
  for (;;) {
    const live = (await readHeartbeats(db)).filter((beat) => isChosen(beat) && isLive(beat, clock()));
    if (live.length === 0) return undefined;
    for (const beat of live) {
      const key = `${beat.process} ${beat.role}`;
      if (!firstSeen.has(key)) firstSeen.set(key, beat.seenTime);
      if (firstSeen.get(key) !== beat.seenTime) return beat;
    }
    await pause(WATCH_EVERY_MS);
  }
}
