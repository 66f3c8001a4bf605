import type { PointEvent } from "@points-ledger/events";
import type { Declined } from "./cause.js";
import type { Corrected, CorrectionPosting } from "./correct.js";
import type { HistoryLine } from "./history.js";
import type { Opening } from "./opening.js";

/** One thing for the ledger to decide. */
export type Posting =
  | EventPosting
  | { kind: "opening"; opening: Opening; actor?: string }
  | { kind: "history"; line: HistoryLine; actor?: string }
  | CorrectionPosting
  | { kind: "expiry"; userId: string };

export interface EventPosting {
  kind: "event";
  event: PointEvent;
  /** For an earn that an older system has paid: the points, and whether the reqId is that system's own. */
  paid?: { points: number; hasReqId: boolean };
  /** The message, kept if the event has to wait as a task. */
  bytes: Buffer;
  /** `http`: the caller is waiting for a yes or no. `schedule`: its task has fallen due. */
  via: "queue" | "http" | "schedule";
  /** The message's own timestamp. */
  timestamp?: number;
  /** Who posted it, if that is known. */
  actor?: string;
}

/** An event's signed points, and the balance now. A CANCEL has neither. */
export interface Receipt {
  point?: number;
  balance?: number;
}

export interface Schedule {
  deliverAt: number;
  cancelled: boolean;
}

/** `ended`: the hold has been captured or released since, or the spend refunded in full. Only an HTTP caller is told. */
export type Outcome =
  | ({ outcome: "applied"; corrected?: Corrected } & Receipt)
  | ({ outcome: "scheduled" } & Schedule)
  | ({ outcome: "duplicate"; firstReqId: string; ended?: true } & Receipt & Partial<Schedule>)
  | Declined;

/** Not decided, because something else of that user's must come first. Post it again, after `dueFirst`. */
export interface Deferred {
  outcome: "deferred";
  /** Tasks that fell due before it happened. If there are none, the account had more to expire. */
  dueFirst: { reqId: string; content: string }[];
  /** Its user's events reach far into a long account. Post them with no other user's, who would have to wait. */
  apart?: true;
}

export function userOf(posting: Posting): string | undefined {
  switch (posting.kind) {
    case "event":
      return "userId" in posting.event ? posting.event.userId : undefined;
    case "opening":
      return posting.opening.userId;
    case "history":
      return posting.line.userId;
    case "correction":
    case "expiry":
      return posting.userId;
  }
}
