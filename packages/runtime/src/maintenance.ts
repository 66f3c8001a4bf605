import type { Log } from "./context.js";
import { type Loop, startLoop } from "./loop.js";
import { Outage } from "./outage.js";

/** Does one bounded piece of work, and answers with the milliseconds until it should run again. */
export type Chore = () => Promise<number>;

/** A role's housekeeping, by name, in one loop. The chores take turns, and one that throws backs off alone. */
export function startMaintenance(log: Log, chores: Record<string, Chore>): Omit<Loop, "wake"> {
  const turns = Object.entries(chores).map(([name, run]) => ({
    name,
    run,
    due: 0,
    outage: Outage.of(name, log),
  }));
  const loop = startLoop("maintenance", log, async (stopping) => {
    for (const turn of turns) {
      if (stopping.aborted || performance.now() < turn.due) continue;
      try {
        const idleMs = await turn.run();
        turn.outage.recovered();
        turn.due = performance.now() + idleMs;
      } catch (error) {
        if (!stopping.aborted) turn.due = performance.now() + turn.outage.failed(error);
      }
    }
    return Math.ceil(Math.min(...turns.map(({ due }) => due)) - performance.now());
  });
  return {
    problems: () => turns.flatMap(({ name, outage }) => outage.problems(name)),
    stop: loop.stop,
  };
}
