import { setTimeout as delay } from "node:timers/promises";

const POLL_MS = 50;
/** Far beyond every target, so that a busy machine makes the drill slow rather than wrong. */
export const WAIT_LIMIT_MS = 90_000;

export class TimedOut extends Error {}

/** Every wait of the drill: each has a limit, and ends when the drill is interrupted. */
export class BoundedWaits {
  constructor(private readonly interrupted: AbortSignal) {}

  async until<T>(what: string, look: () => T | Promise<T>, limitMs = WAIT_LIMIT_MS): Promise<NonNullable<T>> {
    const deadline = Date.now() + limitMs;
    for (;;) {
      const found = await look();
      if (found) return found;
      if (Date.now() > deadline) throw new TimedOut(`waited ${limitMs / 1000} s in vain for ${what}`);
      await this.pause(POLL_MS);
    }
  }

  /** False if the time ran out. */
  async atMost(limitMs: number, look: () => unknown): Promise<boolean> {
    try {
      await this.until("it", look, limitMs);
      return true;
    } catch (error) {
      if (error instanceof TimedOut) return false;
      throw error;
    }
  }

  async for(what: string, work: Promise<unknown>, limitMs = WAIT_LIMIT_MS): Promise<void> {
    let ended = false;
    const end = (): void => {
      ended = true;
    };
    work.then(end, end);
    await this.until(what, () => ended, limitMs);
    await work;
  }

  async pause(ms: number): Promise<void> {
    // The signal's own reason says why; the timer's error only says that it was aborted.
    await delay(ms, undefined, { signal: this.interrupted }).catch(() => this.interrupted.throwIfAborted());
  }
}
