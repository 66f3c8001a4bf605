// The one place that decides what is wrong, for the overview and for alerts alike. It is pure.
import { type Heartbeat, SILENT_AFTER_MS } from "./heartbeat-rows.js";
import { outboxesIn } from "./outboxes.js";
import { describeJump, type RoleName, STALLED_AFTER_MS, stallOf } from "./readiness.js";
import type { Survey } from "./survey.js";
import type { Finding, TroubleKind } from "./troubles.js";

/** Long enough for a role to restart, or for the lease of one that was killed to end. */
const LATE_AFTER_MS = 15_000;
const MINUTE_MS = 60_000;

const REMEDIES = {
  unroutable: "restart a consumer, which binds the queue again",
  nacked: "check the queue's length cap and quorum",
  confirm_timeout: "check RabbitMQ's load, disk and network, and the queue's quorum",
};

/** The facts cannot show it, or another trouble is its cause. It then neither begins nor ends. */
const UNKNOWN = Symbol("unknown");

/** False if the trouble is not there. If it is: true, the evidence, or the evidence for each subject. */
type Check = (survey: Survey) => boolean | string | Map<string, string> | typeof UNKNOWN;

const CHECKS = {
  postgres_unavailable: ({ postgres }) => postgres.state === "unavailable" && postgres.why,

  postgres_no_writes: ({ postgres }) =>
    postgres.state === "unavailable" ? UNKNOWN : postgres.state === "no_writes" && postgres.why,

  broker_unreachable: ({ queue }) => queue.state === "unreachable",

  broker_blocked: ({ queue, alarm }) => (queue.state === "unreachable" ? UNKNOWN : (alarm ?? false)),

  queue_forbidden: ({ queue }) => (queue.state === "unreachable" ? UNKNOWN : queue.state === "forbidden"),

  clock_jumped({ postgres, stored, time }) {
    if (postgres.state !== "writable" || !stored) return UNKNOWN;
    const beat = stored.heartbeats.find((one) => one.report.clockJumpMs !== undefined && isLive(one, time));
    return beat ? `${describeJump(beat.report.clockJumpMs)}, says the ${nameOf(beat)}` : false;
  },

  shadow_unfinished({ stored }) {
    if (!stored) return UNKNOWN;
    const phase = stored.shadow?.phase;
    return phase === "starting" ? "points shadow start" : phase === "ending" && "points shadow end";
  },

  sends_refused({ stored, queue }) {
    if (!stored || queue.state === "unreachable") return UNKNOWN;
    const { refusal, heartbeats } = stored;
    if (!refusal) return false;
    // A consumer that has bound the queue since, or has had a message from it, shows that the way is open again.
    const isOpen = heartbeats.some(({ report }) => (report.queueSeen ?? 0) > refusal.time);
    return !isOpen && `${refusal.error}; ${REMEDIES[refusal.reason]}`;
  },

  no_consumer({ queue, stored }) {
    if (queue.state === "unreachable" || queue.state === "forbidden") return UNKNOWN;
    // The queue is for the ledger's own retry job to watch.
    if (stored && !stored.ledger) return false;
    if (queue.state !== "ready") return "the queue does not exist";
    return queue.consumers === 0 && `${queue.messages} waiting`;
  },

  // The broker does not count the messages that a consumer holds, so one that cannot report makes the queue look empty.
  consumer_silent({ postgres, queue, stored, time }) {
    if (postgres.state !== "writable" || queue.state === "unreachable") return UNKNOWN;
    if (!stored?.ledger || queue.state !== "ready") return false;
    const consumers = stored.heartbeats.filter(({ role }) => role === "consumer");
    const live = consumers.filter((beat) => isLive(beat, time));
    if (queue.consumers <= live.length) return false;
    const [last] = consumers.filter((beat) => !isLive(beat, time)).sort((a, b) => b.seenTime - a.seenTime);
    const suspect = last ? `; the ${nameOf(last)} fell silent last` : "";
    return `${queue.consumers} attached to the queue, ${live.length} with a heartbeat${suspect}`;
  },

  events_stalled({ postgres, queue, stored, time }) {
    if (postgres.state !== "writable" || !stored) return UNKNOWN;
    const live = stored.heartbeats.filter((beat) => isLive(beat, time));
    for (const beat of live) {
      const stall = stallOf(beat.report.held, beat.seenTime);
      if (stall) return `the ${nameOf(beat)} ${stall}`;
    }
    if (!stored.ledger || queue.state !== "ready" || queue.consumers === 0 || queue.messages === 0)
      return false;
    const isTaken = live.some(({ report }) => time - (report.queueSeen ?? 0) < 2 * STALLED_AFTER_MS);
    const isApplied = time - (stored.ledger.activeMinute ?? 0) < MINUTE_MS + STALLED_AFTER_MS;
    return !isTaken && !isApplied && `${queue.messages} in the queue, and no consumer takes them`;
  },

  no_retry_job: (survey) => isMissing("retry-job", survey),

  // A sending service's database needs none.
  no_scheduler: (survey) => (survey.stored && !survey.stored.ledger ? false : isMissing("scheduler", survey)),

  retry_job_late({ postgres, queue, stored, time }) {
    if (postgres.state !== "writable" || queue.state === "unreachable") return UNKNOWN;
    return lateness(stored?.rowDue, time);
  },

  scheduler_late: ({ postgres, stored, time }) =>
    postgres.state === "writable" ? lateness(stored?.ledger?.taskDue, time) : UNKNOWN,

  feed_stuck({ postgres, queue, alarm, stored, time }) {
    if (postgres.state !== "writable" || queue.state === "unreachable" || alarm) return UNKNOWN;
    return lateness(stored?.ledger?.feedDue, time);
  },

  role_not_ready({ postgres, queue, alarm, stored, time }) {
    if (postgres.state !== "writable" || !stored || queue.state === "unreachable" || alarm) return UNKNOWN;
    const unready = stored.heartbeats.filter((beat) => isLive(beat, time) && beat.report.problems.length > 0);
    return new Map(
      unready.map((beat) => [beat.role, `the ${nameOf(beat)}: ${beat.report.problems.join("; ")}`]),
    );
  },

  outbox_unreachable({ postgres, stored, expectsOutboxes, time }) {
    if (postgres.state !== "writable" || !stored) return UNKNOWN;
    const outboxes = outboxesIn(stored.heartbeats.filter((beat) => isLive(beat, time)));
    if (outboxes.length === 0) return expectsOutboxes ? "no live retry job has OUTBOX_URLS" : false;
    return new Map(outboxes.flatMap(({ name, problem }) => (problem ? [[name, `${name}: ${problem}`]] : [])));
  },
} satisfies Partial<Record<TroubleKind, Check>>;

/** The kinds that a survey can show. */
export type SurveyedKind = keyof typeof CHECKS;
export const SURVEYED_KINDS = Object.keys(CHECKS) as SurveyedKind[];

export interface Diagnosis {
  /** Causes come before their effects. */
  findings: (Finding & { kind: SurveyedKind })[];
  unknown: SurveyedKind[];
}

export function diagnose(survey: Survey): Diagnosis {
  const diagnosis: Diagnosis = { findings: [], unknown: [] };
  for (const kind of SURVEYED_KINDS) {
    // Roles hold their work on purpose then, and all that follows would be an effect of that.
    const isHeld = diagnosis.findings.some((finding) => finding.kind === "clock_jumped");
    const verdict = isHeld ? UNKNOWN : (CHECKS[kind] as Check)(survey);
    if (verdict === UNKNOWN) diagnosis.unknown.push(kind);
    else if (verdict instanceof Map)
      for (const [subject, detail] of verdict) diagnosis.findings.push({ kind, subject, detail });
    else if (verdict !== false)
      diagnosis.findings.push(verdict === true ? { kind } : { kind, detail: verdict });
  }
  return diagnosis;
}

export function isLive(beat: Heartbeat, now: number): boolean {
  return silenceOf(beat, now) < SILENT_AFTER_MS;
}

/** After a jump of PostgreSQL's clock, `now` may be by that clock or by the role's: whichever is nearer to the beat. */
export function silenceOf({ seenTime, report: { clockJumpMs } }: Heartbeat, now: number): number {
  const silence = now - seenTime;
  return clockJumpMs === undefined ? silence : Math.min(Math.abs(silence), Math.abs(silence - clockJumpMs));
}

/** One that is starting does not count, or a role that exits at every start would look alive. */
function isMissing(role: RoleName, { postgres, stored, time }: Survey): boolean | typeof UNKNOWN {
  if (postgres.state !== "writable" || !stored) return UNKNOWN;
  return !stored.heartbeats.some(
    (beat) => beat.role === role && beat.report.phase === "running" && isLive(beat, time),
  );
}

export function nameOf({ role, report }: Heartbeat): string {
  return `${role} on ${report.host} (pid ${report.pid})`;
}

function lateness(due: number | null | undefined, now: number): string | false {
  const lateMs = now - (due ?? now);
  return lateMs > LATE_AFTER_MS && `the oldest has been due for ${Math.floor(lateMs / 1000)} s`;
}
