import type { Database } from "@points-ledger/postgres";
import { type Backlog, measureBacklog, STATUS_NAMES } from "@points-ledger/retry";
import { type Context, gathered, within } from "@points-ledger/runtime";
import { Counter, Gauge } from "prom-client";

const MEASURE_TIMEOUT_MS = 2_000;

export function jobMetrics({ metrics, clock }: Context, db: Database): { resends: Counter<"result"> } {
  const registers = [metrics];
  // One measurement serves both gauges of a scrape. With PostgreSQL down they are absent, and the scrape succeeds.
  const measure = gathered<void, Backlog | undefined>(1, async (gauges) => {
    const backlog = await within(MEASURE_TIMEOUT_MS, measureBacklog(db)).catch(() => undefined);
    return gauges.map(() => backlog);
  });

  new Gauge({
    name: "points_retry_rows",
    help: "Rows of retry_message by status, counted up to a million",
    labelNames: ["status"],
    registers,
    async collect() {
      const backlog = await measure();
      this.reset();
      if (backlog) for (const status of STATUS_NAMES) this.set({ status }, backlog[status]);
    },
  });
  new Gauge({
    name: "points_retry_oldest_pending_seconds",
    help: "Age of the oldest pending row of retry_message",
    registers,
    async collect() {
      const backlog = await measure();
      if (backlog) this.set(backlog.oldestPending === null ? 0 : (clock() - backlog.oldestPending) / 1000);
      else this.remove();
    },
  });
  return {
    resends: new Counter({
      name: "points_resends_total",
      help: "Rows published by the retry job, by result: sent, or the reason for the failure",
      labelNames: ["result"],
      registers,
    }),
  };
}
