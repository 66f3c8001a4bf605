import type { QueueState } from "@points-ledger/broker";
import {
  describeJump,
  diagnose,
  type Heartbeat,
  isLive,
  isShadow,
  outboxesIn,
  type RoleName,
  SURVEYED_KINDS,
  type SurveyParts,
  silenceOf,
  stallOf,
  survey,
} from "@points-ledger/health";
import { ledgerProgress, readActivity } from "@points-ledger/ledger";
import type { Sql } from "@points-ledger/postgres";
import { measureOpenRows, type Recovered, recoveredSince } from "@points-ledger/retry";
import { describeError, type OutboxStatus } from "@points-ledger/runtime";

/** Each range is about a hundred steps at most, which a phone can still draw. */
const RANGES = {
  hour: { stepMinutes: 1, steps: 60 },
  day: { stepMinutes: 15, steps: 96 },
  week: { stepMinutes: 120, steps: 84 },
};
/** A process that was killed leaves its row behind. It is shown for long enough to be noticed. */
const SHOW_SILENT_MS = 5 * 60_000;
const SHOW_RECOVERED_MS = 24 * 3_600_000;

export type Range = keyof typeof RANGES;

export const PROBLEMS = ["exhausted", ...SURVEYED_KINDS] as const;
export type Problem = (typeof PROBLEMS)[number];

export const ROLE_STATES = ["ready", "starting", "stopping", "not_ready", "stalled", "silent"] as const;

export interface RoleView {
  role: RoleName;
  host: string;
  pid: number;
  state: (typeof ROLE_STATES)[number];
  /** What is in its way, in its own words. */
  why: string | null;
  /** The work that it had taken and not committed, at its last heartbeat. */
  held: number;
  heldSince: string | null;
  startTime: string;
  seenTime: string;
}

export type OutboxView = Omit<OutboxStatus, "oldest"> & { oldest: string | null };

/** Is anything wrong? Times are ISO 8601. What only PostgreSQL knows is null while it is unavailable. */
export interface Overview {
  time: string;
  problems: Problem[];
  /** The evidence for some of the problems, in English. */
  details: Partial<Record<Problem, string>>;
  queue: QueueState;
  /** The ledger is a shadow of an older system, and `queue` is its own. */
  shadow: boolean | null;
  roles: RoleView[] | null;
  /** The services' databases that live retry jobs read. */
  outboxes: OutboxView[] | null;
  rows: {
    pending: number;
    /** Those of the pending rows that have failed before. */
    retrying: number;
    exhausted: number;
    oldestPending: string | null;
    oldestExhausted: string | null;
  } | null;
  activity: Activity | null;
  /** Events that went missing and were sent again, in the last 24 hours. */
  recovered: Recovered | null;
}

/** Events applied in each step, oldest first. The last step is still running. */
interface Activity {
  stepMinutes: number;
  steps: { start: string; applied: number }[];
}

/** Never rejects: it answers with whatever the servers can tell. */
export async function overviewOf(parts: SurveyParts, range: Range): Promise<Overview> {
  const { db, clock } = parts;
  let unread: string | undefined;
  const [facts, [rows, activity, recovered]] = await Promise.all([
    survey(parts, ledgerProgress),
    Promise.all([
      measureOpenRows(db),
      activityOver(db, range, clock()),
      recoveredSince(db, clock() - SHOW_RECOVERED_MS),
    ]).catch((error) => {
      unread = describeError(error);
      return [null, null, null];
    }),
  ]);
  const { findings } = diagnose(facts);
  const problems = new Set<Problem>(rows?.exhausted ? ["exhausted"] : []);
  // Rows that could not be counted may need a person, so all is not known to be well.
  if (unread && facts.stored) findings.unshift({ kind: "postgres_unavailable", detail: unread });
  const details: Overview["details"] = {};
  for (const { kind, detail } of findings) {
    problems.add(kind);
    if (detail) details[kind] = details[kind] ? `${details[kind]}; ${detail}` : detail;
  }
  const shown = facts.stored?.heartbeats.filter((beat) => silenceOf(beat, facts.time) < SHOW_SILENT_MS);
  return {
    time: iso(facts.time),
    problems: [...problems],
    details,
    queue: facts.queue,
    shadow: facts.stored ? isShadow(facts.stored.shadow) : null,
    roles: shown?.map((beat) => viewRole(beat, facts.time)) ?? null,
    outboxes: shown ? viewOutboxes(shown, facts.time) : null,
    rows: rows && {
      ...rows,
      oldestPending: isoOrNull(rows.oldestPending),
      oldestExhausted: isoOrNull(rows.oldestExhausted),
    },
    activity,
    recovered,
  };
}

function viewRole(beat: Heartbeat, now: number): RoleView {
  const { host, pid, problems, held, clockJumpMs } = beat.report;
  return {
    role: beat.role,
    host,
    pid,
    state: stateOf(beat, now),
    why: [...problems, describeJump(clockJumpMs) ?? held?.why].filter(Boolean).join("; ") || null,
    held: held?.count ?? 0,
    heldSince: isoOrNull(held?.since ?? null),
    startTime: iso(beat.startTime),
    seenTime: iso(beat.seenTime),
  };
}

function viewOutboxes(beats: Heartbeat[], now: number): OutboxView[] {
  const outboxes = outboxesIn(beats.filter((beat) => isLive(beat, now)));
  return outboxes.map((outbox) => ({ ...outbox, oldest: isoOrNull(outbox.oldest) }));
}

function stateOf(beat: Heartbeat, now: number): RoleView["state"] {
  const { phase, problems, held, clockJumpMs } = beat.report;
  if (!isLive(beat, now)) return "silent";
  if (phase !== "running") return phase;
  if (stallOf(held, beat.seenTime)) return "stalled";
  return problems.length > 0 || clockJumpMs !== undefined ? "not_ready" : "ready";
}

function iso(time: number): string {
  return new Date(time).toISOString();
}

function isoOrNull(time: number | null): string | null {
  return time === null ? null : iso(time);
}

async function activityOver(db: Sql, range: Range, now: number): Promise<Activity> {
  const { stepMinutes, steps: length } = RANGES[range];
  const stepMs = stepMinutes * 60_000;
  const since = now - (now % stepMs) - (length - 1) * stepMs;
  const steps = Array.from({ length }, (_, index) => ({
    start: iso(since + index * stepMs),
    applied: 0,
  }));
  for (const { minute, applied } of await readActivity(db, since)) {
    const step = steps[Math.floor((minute - since) / stepMs)];
    if (step) step.applied += applied;
  }
  return { stepMinutes, steps };
}
