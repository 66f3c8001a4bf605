/** What the policy needs to know of a job. */
export interface Waiter {
  /** Jobs of one user are answered in the order in which they came. */
  userId?: string;
  message?: { via: string; bytes: { length: number }; signal?: { aborted: boolean } };
  /** When it was taken, or last made progress. */
  since: number;
  /** It is stuck by itself, so its user's later jobs do not wait for it. */
  isPassable?: boolean;
  /** The ledger has put it off, because it would hold up the other users of a batch. */
  isSlow?: boolean;
  /** A transaction that it was in has lost its connection. */
  hasLostLink?: boolean;
}

/**
 * - `ordinary`: whatever was waiting in line.
 * - `suspect`: a half of a batch that failed. The fault may be in it.
 * - `stuck`: known to fail. It is tried again now and then, apart from all other work.
 * - `slow`: one user's, which reach far into a long account.
 */
export type Lane = "ordinary" | "suspect" | "stuck" | "slow";

/** Jobs that share one transaction. No other part holds jobs of their users. */
export interface Part<Job> {
  lane: Lane;
  jobs: Job[];
  /** Later jobs of the same single user, in the groups in which they will follow. */
  behind: Job[][];
  notBefore: number;
  /** How often it has failed as `stuck`, since when, and the last reason. */
  failures: number;
  stuckSince?: number;
  why?: string;
}

export function partOf<Job>(lane: Lane, jobs: Job[], behind: Job[][] = []): Part<Job> {
  return { lane, jobs, behind, notBefore: 0, failures: 0 };
}

/** The jobs that were waiting behind a part which has now gone. */
export function followerOf<Job>({ behind: [jobs, ...behind] }: Part<Job>): Part<Job>[] {
  return jobs ? [partOf("suspect", jobs, behind)] : [];
}

/** The user whose order a job takes part in. */
export function orderOf(job: Waiter): string | undefined {
  return job.isPassable ? undefined : job.userId;
}

export function isAbandoned(job: Waiter): boolean {
  return job.message?.signal?.aborted === true;
}
