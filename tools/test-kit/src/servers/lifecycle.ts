import { readFile } from "node:fs/promises";
import type { DataFolder } from "./data-folder.js";
import { LOOPBACK, type Server } from "./server.js";
import { waitUntil } from "./wait-until.js";

/** Generous: recovery after a crash may replay a long log on a busy machine. */
const START_MS = 100_000;
/** A server that has not shut down by then is killed. */
const STOP_MS = 30_000;
const LOG_LINES_SHOWN = 25;

/** One run of a server, as processes or as a container. */
export interface Run {
  /** A container's address, at which other containers reach it. */
  address?: string;
  /** Resolves when nothing of it is left. */
  ended: Promise<void>;
  askToStop(): Promise<void>;
  kill(): Promise<void>;
}

interface Recipe {
  name: string;
  url: string;
  port: number;
  folder: DataFolder;
  launch(): Promise<Run>;
  /** Rejects until the server can be used. */
  probe(): Promise<void>;
}

/** Starts a server, and leaves nothing behind if it does not come up. */
export async function startServer({ name, url, port, folder, launch, probe }: Recipe): Promise<Server> {
  let run: Run | undefined;
  let disposed = false;

  async function start(): Promise<void> {
    if (disposed) throw new Error(`${name} has been disposed of`);
    if (run) return;
    run = await launch();
    const giveUp = new AbortController();
    const deadline = setTimeout(() => giveUp.abort(), START_MS);
    void run.ended.then(() => {
      run = undefined;
      giveUp.abort();
    });
    try {
      await waitUntil(probe, giveUp.signal);
    } catch (cause) {
      await crash();
      const log = (await readFile(folder.logFile, "utf8")).split("\n").slice(-LOG_LINES_SHOWN).join("\n");
      throw new Error(`${name} did not start. Its log ends:\n${log}`, { cause });
    } finally {
      clearTimeout(deadline);
    }
  }

  async function crash(): Promise<void> {
    await Promise.all([run?.ended, run?.kill()]);
  }

  async function stop(): Promise<void> {
    const deadline = setTimeout(crash, STOP_MS);
    await Promise.all([run?.ended, run?.askToStop()]).finally(() => clearTimeout(deadline));
  }

  async function dispose(): Promise<void> {
    disposed = true;
    await (folder.temporary ? crash() : stop());
    folder.release();
  }

  // Steps take turns, so that a Ctrl-C during a restart cannot leave a server running.
  let previous: Promise<unknown> = Promise.resolve();
  const inTurn = (step: () => Promise<void>) => (): Promise<void> => {
    const result = previous.then(step);
    previous = result.catch(() => {});
    return result;
  };

  try {
    await start();
  } catch (error) {
    await dispose();
    throw error;
  }
  return {
    url,
    port,
    hostForPeers: () => run?.address ?? LOOPBACK,
    start: inTurn(start),
    stop: inTurn(stop),
    crash: inTurn(crash),
    dispose: inTurn(dispose),
  };
}
