// What the tables must say about the events that were promised, in whatever order those arrived.

export interface Version {
  reqId: string;
  /** Negative for a debit. */
  point: number;
  /**
   * Given when the versions contradict each other. This message must be set aside as a conflict unless it came
   * first.
   */
  rival?: string;
}

/** One entry, made by exactly one of the versions. */
export interface Applied {
  kind: "applied";
  type: string;
  userId: string;
  versions: Version[];
  notBefore?: number;
  /** It earns up to `asks` more than its version says. */
  limit?: Limit;
}

/** A cap, a budget, `oncePer` or `first`: the events that name one pool get `most` points between them. */
export interface Limit {
  pool: string;
  most: number;
  asks: number;
}

export interface Line {
  type: string;
  point: number;
  held?: number;
  pending?: number;
}

/** A user whom only one story knows. Their entries, those that the ledger adds included, are one of the endings. */
export interface Account {
  kind: "account";
  userId: string;
  reqIds: string[];
  endings: Line[][];
  /** No entry of these types raises the balance before this time. */
  timed?: { types: string[]; notBefore: number };
  frozen?: boolean;
}

/** What one event adds to a history. */
export type Fact = { reqId: string } & (
  | {
      is: "credit";
      points: number;
      time: number;
      expiresAt: number;
      /** What it is instead, once that period has been corrected. */
      corrected?: { period: number; points: number; expiresAt: number };
    }
  | { is: "debit"; points: number; time: number; staysHeld?: boolean }
  /** It may be refused. If not, it is a debit at the time of its decision. */
  | { is: "checkout"; points: number; postedFrom: number }
  /** A refund, or the end of a hold: it makes its target as small as `to`. */
  | { is: "lessening"; of: string; to: number }
);

/** All of this user's events are facts, so the rule says what is left of them. */
export interface History {
  kind: "history";
  userId: string;
  facts: Fact[];
}

/** What they are told is one of these lists, in which each has "yes" or the cause of its refusal. */
export interface Checkouts {
  kind: "checkouts";
  reqIds: string[];
  told: string[][];
}

export interface Timer {
  kind: "timer";
  reqId: string;
  topic: string;
  body: string;
  notBefore: number;
}

export interface SetAside {
  kind: "set aside";
  bytes: Buffer;
  reason: "invalid" | "refused";
}

/** Due long after the drill. */
export interface Scheduled {
  kind: "scheduled";
  reqId: string;
  deliverAt: number;
}

/** The task never runs; or, if a fault held the cancel up beyond `deliverAt`, it runs and the cancel is refused. */
export interface Cancelled {
  kind: "cancelled";
  reqId: string;
  sentAt: number;
  deliverAt: number;
  cancel: { reqId: string; message: string };
  otherwise: Applied | Timer;
}

/** A user with one expiring credit and one debit. What the debit has not spent by the expiry date must expire. */
export interface Expired {
  kind: "expired";
  userId: string;
  credit: string;
  debit: string;
  notBefore: number;
}

export type Expectation =
  Applied | Account | Timer | SetAside | Scheduled | Cancelled | Expired | History | Checkouts;
