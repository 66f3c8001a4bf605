export interface Tuning {
  /** Events being worked on at once. */
  concurrency: number;
  /** Connections to PostgreSQL. */
  pool: number;
  /** Unacknowledged deliveries. BullMQ has no such setting. */
  prefetch: number;
}

/** `--tune` overrides these, to check them on another machine. */
export const DEFAULT_TUNING = {
  classic: { concurrency: 32, pool: 32, prefetch: 256 },
  // With one user, more workers only fight over the lock.
  "classic-hot": { concurrency: 1, pool: 1, prefetch: 256 },
  // Its clients decide how many requests are under way.
  "classic-checkout": { concurrency: 0, pool: 32, prefetch: 0 },
  lean: { concurrency: 64, pool: 32, prefetch: 512 },
  bullmq: { concurrency: 128, pool: 32, prefetch: 0 },
} satisfies Record<string, Tuning>;

export type Tunings = Record<keyof typeof DEFAULT_TUNING, Tuning>;
