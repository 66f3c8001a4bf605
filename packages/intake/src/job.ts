import { type Decoder, type Fault, InvalidEventError } from "@points-ledger/events";
import type { Cause, Declined, EventPosting, Outcome, Posting } from "@points-ledger/ledger";
import type { Waiter } from "./policy/part.js";

export type Message = {
  bytes: Buffer;
  /** The transport's own timestamp, in epoch milliseconds. */
  timestamp?: number;
  /** The `retry_message` row that it says it was sent from. */
  resentFrom?: number;
  /** Who posted it: a token's name, or a command's `--by`. */
  actor?: string;
  /** Aborted when nobody is left to take the result. A message that has not been started is then dropped. */
  signal?: Pick<AbortSignal, "aborted">;
} & ({ via: "queue" | "http" } | { via: "schedule"; taskId: string });

export type Result = Exclude<Outcome, Declined> | NotApplied;

export interface NotApplied {
  /** `failed`: the event breaks its transaction, or could not be committed for a minute. It is set aside, and tried again after each of `RETRY_DELAYS`. */
  outcome: Declined["outcome"] | "failed";
  /** In English. */
  error: string;
  /** Absent if it broke its transaction. */
  cause?: Cause | Fault;
  /** Its user has been erased, so it is neither set aside nor described in the log. */
  erased?: true;
}

/** What to ask the ledger, or why the message cannot be put to it. */
export type Work<Posted = Posting> =
  { kind: "post"; posting: Posted } | { kind: "reject"; result: NotApplied };

export function workOf(decoder: Decoder, { bytes, via, timestamp, actor }: Message): Work<EventPosting> {
  try {
    return {
      kind: "post",
      posting: { kind: "event", event: decoder.decode(bytes), bytes, via, timestamp, actor },
    };
  } catch (error) {
    if (error instanceof InvalidEventError)
      return { kind: "reject", result: { outcome: "invalid", error: error.message, cause: error.fault } };
    return { kind: "reject", result: { outcome: "failed", error: (error as Error).message } };
  }
}

/** One message or expiry on its way through the intake. */
export interface Job extends Waiter {
  message?: Message;
  work: Work;
  reqId?: string;
  /** Set once it is committed. */
  result?: Result;
  resolve(result: Result | undefined): void;
}

/** Makes the job's work that of setting it aside as `failed`. False if it was never going to the ledger anyway. */
export function giveUpOn(job: Job, error: string): boolean {
  if (job.work.kind === "reject") return false;
  job.work = { kind: "reject", result: { outcome: "failed", error } };
  return true;
}

export function usersOf(jobs: Job[]): string[] {
  const users = new Set<string>();
  for (const { userId } of jobs) if (userId !== undefined) users.add(userId);
  return [...users];
}
