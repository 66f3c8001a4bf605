import type { Labels } from "@points-ledger/events";
import { inLines, type Log, REQ_IDS_PER_LINE } from "@points-ledger/runtime";
import { type Job, usersOf } from "./job.js";
import type { IntakeMetrics } from "./metrics.js";

export function report(
  log: Log,
  metrics: IntakeMetrics,
  labelOf: (bytes: Buffer) => Labels,
  jobs: Job[],
): void {
  const acknowledged = new Map<string, Job[]>();
  for (const job of jobs) {
    const { result, message } = job;
    if (!result) continue;
    if ("error" in result) {
      const labels = message && labelOf(message.bytes);
      metrics.outcomes.inc({ outcome: result.outcome, type: labels?.type ?? typeOf(job) });
      if (result.erased) log.info({ outcome: result.outcome, reqId: job.reqId }, "its user has been erased");
      else log.warn({ userId: job.userId, ...labels, actor: message?.actor, ...result }, "not applied");
    } else if (message) {
      const same = acknowledged.get(result.outcome) ?? [];
      same.push(job);
      acknowledged.set(result.outcome, same);
    }
  }
  for (const [outcome, same] of acknowledged) {
    // Counted here first, since prom-client hashes the labels at every call.
    const counts = new Map<string, number>();
    for (const type of same.map(typeOf)) counts.set(type, (counts.get(type) ?? 0) + 1);
    for (const [type, count] of counts) metrics.outcomes.inc({ outcome, type }, count);
    for (const reqIds of inLines(same.map(({ reqId }) => reqId))) log.info({ outcome, reqIds }, outcome);
  }
}

function typeOf({ work }: Job): string {
  return work.kind === "post" && work.posting.kind === "event" ? work.posting.event.type : "unknown";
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
