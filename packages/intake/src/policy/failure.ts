import { followerOf, orderOf, type Part, partOf, type Waiter } from "./part.js";

/** Why a transaction failed, as far as PostgreSQL could say. */
export type Failure = { why: string } & (
  | { kind: "outage" } // It takes no writes at all.
  | { kind: "accounts"; userIds: string[] } // Another transaction holds these of the part's users' rows.
  | { kind: "data" } // It rejects something that one of the jobs wrote.
  | { kind: "link" } // The connection was lost, and a new one works. That is how an outage's last try ends.
  | { kind: "obstacle" } // Any other lock, a timeout, a missing privilege.
);

const FIRST_PAUSE_MS = 100;
/** Short, so that work flows again within seconds of a fault's end. */
export const LONGEST_PAUSE_MS = 2_000;

export function pauseAfter(failures: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS);
}

/**
 * The parts that take the place of one that failed. Each step narrows the fault down, until only one job,
 * or the accounts that are held, are left.
 */
export function afterFailure<Job extends Waiter>(
  part: Part<Job>,
  failure: Failure,
  now: number,
): Part<Job>[] {
  const failures = part.failures + 1;
  const stuck = (jobs: Job[], behind: Job[][] = []): Part<Job> => ({
    ...partOf("stuck", jobs, behind),
    failures,
    stuckSince: part.stuckSince ?? now,
    notBefore: now + pauseAfter(failures),
    why: failure.why,
  });
  if (failure.kind === "accounts") {
    // They stay together, so that one try tells of them all which have been let go.
    const userIds = new Set<string | undefined>(failure.userIds);
    const held = stuck(
      part.jobs.filter((job) => userIds.has(job.userId)),
      part.behind,
    );
    const free = part.jobs.filter((job) => !userIds.has(job.userId));
    return free.length > 0 ? [partOf(part.lane, free), held] : [held];
  }
  const groups = byUser(part.jobs);
  if (groups.length > 1) return halves(groups).map((half) => partOf("suspect", half.flat()));
  if (part.jobs.length > 1) {
    const [earlier, later] = halves(part.jobs);
    return [partOf("suspect", earlier, [later, ...part.behind])];
  }

  return [stuck(part.jobs), ...followerOf(part)];
}

/** A job with no user is a group of its own. */
export function byUser<Job extends Waiter>(jobs: Job[]): Job[][] {
  const groups = new Map<string | Job, Job[]>();
  for (const job of jobs) {
    const key = orderOf(job) ?? job;
    const group = groups.get(key);
    if (group) group.push(job);
    else groups.set(key, [job]);
  }
  return [...groups.values()];
}

function halves<T>(items: T[]): [T[], T[]] {
  return [items.slice(0, items.length / 2), items.slice(items.length / 2)];
}
