import type { Log } from "./context.js";
import { Outage } from "./outage.js";
import { pause } from "./timing.js";

export interface Loop {
  /** Runs the next step now, or straight after the one that is running. */
  wake(): void;
  /** For readiness: empty unless its step keeps failing. */
  problems(): string[];
  /** Resolves once the running step has ended. */
  stop(): Promise<void>;
}

/** Repeats `step`, which answers with the milliseconds until it should run again. A step that throws backs off. */
export function startLoop(name: string, log: Log, step: (stopping: AbortSignal) => Promise<number>): Loop {
  const outage = Outage.of(name, log);
  const stopping = new AbortController();
  let woken = new AbortController();

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      woken = new AbortController();
      try {
        const idleMs = await step(stopping.signal);
        outage.recovered();
        if (idleMs > 0) await pause(idleMs, woken.signal);
      } catch (error) {
        if (!stopping.signal.aborted) await pause(outage.failed(error), stopping.signal);
      }
    }
  }

  const running = run();
  return {
    wake: () => woken.abort(),
    problems: () => outage.problems(name),
    stop() {
      stopping.abort();
      woken.abort();
      return running;
    },
  };
}
