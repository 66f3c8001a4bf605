// A simulation keeps a core busy for up to a minute. It gets a thread of its own, so that no checkout waits for it.
import { on } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Progress, Simulation } from "@points-ledger/ledger";
import type { DayRange } from "@points-ledger/rules";
import type { Log } from "@points-ledger/runtime";
import pLimit from "p-limit";
import { ApiError, type ErrorCode } from "../errors.js";

export interface Job extends DayRange {
  url: string;
  zone: string;
  today: string;
  source: string;
  estimate?: boolean;
}

export type News =
  | { kind: "progress"; progress: Progress }
  | { kind: "result"; simulation: Simulation }
  | { kind: "failure"; code: ErrorCode; message: string };

/** Found by name, since this module may be run from its source or from the command's bundle. */
const THREAD = "@points-ledger/api/simulation-thread";
const MOST_WAITING = 4;
/** Twice what the most users that a simulation tracks need. Past it the thread ends, and the API lives on. */
const HEAP_LIMIT_MB = 512;

/** Runs one at a time. */
export class Simulator {
  private readonly inTurn = pLimit(1);
  private running: Worker | undefined;

  constructor(private readonly log: Log) {}

  /** Throws at once if too many are waiting. */
  run(job: Job, signal: AbortSignal, onProgress: (progress: Progress) => void): Promise<Simulation> {
    if (this.inTurn.pendingCount >= MOST_WAITING)
      throw new ApiError("busy", "several simulations are waiting for their turn: try again in a minute");
    return this.inTurn(() => this.runInThread(job, signal, onProgress));
  }

  async close(): Promise<void> {
    this.inTurn.clearQueue();
    await this.running?.terminate();
  }

  private async runInThread(
    job: Job,
    signal: AbortSignal,
    onProgress: (progress: Progress) => void,
  ): Promise<Simulation> {
    const stopped = new ApiError("unavailable", "the simulation was stopped: try again");
    if (signal.aborted) throw stopped;
    const thread = new Worker(createRequire(import.meta.url).resolve(THREAD), {
      workerData: job,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
    });
    this.running = thread;
    // Asked and not ended, so that it keeps its turn until PostgreSQL has finished the statement that it is on.
    signal.addEventListener("abort", () => thread.postMessage("stop"));
    try {
      for await (const [news] of on(thread, "message", { close: ["exit"] }) as AsyncIterable<[News]>) {
        if (news.kind === "result") return news.simulation;
        if (news.kind === "progress") onProgress(news.progress);
        else if (!signal.aborted) throw this.errorOf(news.code, news.message);
        else break;
      }
      throw stopped;
    } catch (error) {
      throw error instanceof ApiError ? error : this.errorOf("internal", String(error));
    } finally {
      await thread.terminate();
    }
  }

  private errorOf(code: ErrorCode, message: string): ApiError {
    if (code === "invalid" || code === "refused") return new ApiError(code, message);
    this.log.error({ error: message }, "a simulation failed");
    return new ApiError(code, "the simulation failed, and the server's log says why");
  }
}
