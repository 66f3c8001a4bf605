import { inLines, type Log, REQ_IDS_PER_LINE } from "@points-ledger/runtime";
import { type Job, usersOf } from "./job.js";
import type { IntakeMetrics } from "./metrics.js";

export function report(
  log: Log,
  metrics: IntakeMetrics,
  labelOf: (bytes: Buffer) => object,
  jobs: Job[],
): void {
  const acknowledged = new Map<string, (string | undefined)[]>();
  for (const job of jobs) {
    const { result, message } = job;
    if (!result) continue;
    if ("error" in result) {
      metrics.outcomes.inc({ outcome: result.outcome });
      log.warn({ userId: job.userId, ...(message && labelOf(message.bytes)), ...result }, "not applied");
    } else if (message) {
      const reqIds = acknowledged.get(result.outcome) ?? [];
      reqIds.push(job.reqId);
      acknowledged.set(result.outcome, reqIds);
    }
  }
  for (const [outcome, reqIds] of acknowledged) {
    metrics.outcomes.inc({ outcome }, reqIds.length);
    for (const line of inLines(reqIds)) log.info({ outcome, reqIds: line }, outcome);
  }
}

/** Its start, a change of its reason, and its end, rather than each try. */
export function reportOutage(log: Log, reasonBefore: string | undefined, reason: string | undefined): void {
  if (reason === reasonBefore) return;
  if (reason === undefined) log.info({}, "PostgreSQL is back");
  else log.warn({ error: reason }, "PostgreSQL is unavailable; holding events until it is back");
}

export function reportStuck(log: Log, jobs: Job[], error: string): void {
  if (jobs.length === 0) return;
  const named = jobs.slice(0, REQ_IDS_PER_LINE);
  log.warn(
    { count: jobs.length, userIds: usersOf(named), reqIds: named.flatMap((job) => job.reqId ?? []), error },
    "these cannot be committed yet; they wait, and the rest go on",
  );
}
