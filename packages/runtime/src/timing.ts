import { setTimeout as delay } from "node:timers/promises";

/** Waits `ms`, or less if the signal fires. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => {});
}

const TICKS = 10;

/**
 * The promise's value, or undefined if it takes longer than `ms`. The work itself goes on. Ticks are counted rather than
 * time, so that on a busy machine a stall of this process is not taken for a server's silence.
 */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    let ticks = 0;
    timer = setInterval(() => ++ticks === TICKS && resolve(undefined), Math.ceil(ms / TICKS));
  });
  return Promise.race([work, late]).finally(() => clearInterval(timer));
}
