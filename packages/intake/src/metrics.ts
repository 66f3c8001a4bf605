import { Counter, Gauge, Histogram, type Registry } from "prom-client";

const SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

export interface IntakeMetrics {
  outcomes: Counter<"outcome" | "type">;
  batchSize: Histogram;
  batchSeconds: Histogram;
  lockWaitSeconds: Histogram;
  withoutRedis: Gauge;
  unlockedBatches: Counter;
  lostLocks: Counter;
}

export function intakeMetrics(registry: Registry): IntakeMetrics {
  const registers = [registry];
  return {
    outcomes: new Counter({
      name: "points_events_total",
      help: "Events decided, by outcome and type",
      labelNames: ["outcome", "type"],
      registers,
    }),
    batchSize: new Histogram({
      name: "points_batch_size",
      help: "Events per batch",
      buckets: [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000],
      registers,
    }),
    batchSeconds: new Histogram({
      name: "points_batch_seconds",
      help: "Time from a batch's lock to its release",
      buckets: SECONDS,
      registers,
    }),
    lockWaitSeconds: new Histogram({
      name: "points_lock_wait_seconds",
      help: "How long users who were locked elsewhere stayed so",
      buckets: SECONDS,
      registers,
    }),
    withoutRedis: new Gauge({
      name: "points_without_redis",
      help: "1 while Redis is unreachable and batches run under row locks alone",
      registers,
    }),
    unlockedBatches: new Counter({
      name: "points_unlocked_batches_total",
      help: "Batches that ran without a Redlock because Redis was unreachable",
      registers,
    }),
    lostLocks: new Counter({
      name: "points_lost_locks_total",
      help: "Redlocks that had expired or vanished by their release",
      registers,
    }),
  };
}
