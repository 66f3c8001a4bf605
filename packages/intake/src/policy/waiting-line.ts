import { isAbandoned, orderOf, type Waiter } from "./part.js";

/** Larger batches barely lower the cost per event, and hold their locks longer. */
const MOST_JOBS = 1_000;
/**
 * A scheduler fires its timers on the same thread. Each needs several answers from PostgreSQL, and any of them may
 * have to wait while a batch is decided. So a due task counts as this many jobs, which keeps its batches short.
 */
const PLACES_PER_TASK = 5;
/** Keeps a batch of large messages well inside the statement timeout. */
const MOST_BYTES = 4 * 1024 * 1024;

/** Jobs in arrival order. A user is in one part at a time, which keeps their events in order. */
export class WaitingLine<Job extends Waiter> {
  jobs: Job[] = [];
  /** How many jobs of each user have left the line and are not yet answered. */
  private readonly busyUsers = new Map<string, number>();

  constructor(private readonly onAbandoned: (job: Job) => void) {}

  /** Whatever can start now. Its users stay busy until `release` or `putBack`. */
  takeBatch(): Job[] {
    const batch: Job[] = [];
    const rest: Job[] = [];
    let places = 0;
    let bytes = 0;
    for (const job of this.jobs) {
      if (places >= MOST_JOBS || bytes > MOST_BYTES) rest.push(job);
      else if (isAbandoned(job)) this.onAbandoned(job);
      else if (job.userId !== undefined && this.busyUsers.has(job.userId)) rest.push(job);
      else {
        batch.push(job);
        places += job.message?.via === "schedule" ? PLACES_PER_TASK : 1;
        bytes += job.message?.bytes.length ?? 0;
      }
    }
    this.jobs = rest;
    this.count(batch, 1);
    return batch;
  }

  dropAbandoned(): void {
    for (const job of this.jobs) if (isAbandoned(job)) this.onAbandoned(job);
    this.jobs = this.jobs.filter((job) => !isAbandoned(job));
  }

  release(jobs: Job[]): void {
    this.count(jobs, -1);
  }

  /** Takes back jobs that `release` has not been called for, ahead of their users' later ones. */
  putBack(jobs: Job[], where: "front" | "back"): void {
    this.release(jobs);
    for (const job of jobs) job.isPassable = false;
    const users = new Set(where === "back" ? jobs.map((job) => job.userId) : []);
    const isAhead = (job: Job): boolean => where === "back" && !users.has(job.userId);
    this.jobs = [...this.jobs.filter(isAhead), ...jobs, ...this.jobs.filter((job) => !isAhead(job))];
  }

  private count(jobs: Job[], change: 1 | -1): void {
    for (const job of jobs) {
      const userId = orderOf(job);
      if (userId === undefined) continue;
      const count = (this.busyUsers.get(userId) ?? 0) + change;
      if (count > 0) this.busyUsers.set(userId, count);
      else this.busyUsers.delete(userId);
    }
  }
}
