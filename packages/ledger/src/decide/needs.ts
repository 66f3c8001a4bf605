// What a batch asks to have read. Reading anything else throws, so a missing request cannot pass for a missing row.

export interface OrderName {
  userId: string;
  orderNo: string;
}

export interface EntryName {
  userId: string;
  seq: number;
}

/** Enough of a user's lots for the debits in a batch. */
export interface Reach {
  userId: string;
  /** The most that they can take. */
  points: number;
  /** When the earliest of them happened. */
  from: number;
  /** The place among the user's entries of the earliest of them. */
  seq: number;
}

export interface Since {
  userId: string;
  from: number;
}

/** One of a user's days, or those from `day` through another. */
export interface Days {
  userId: string;
  day: string;
  through?: string;
}

/** Each kind of thing that can be asked for. store/load.ts says how each is read. */
export interface Requests {
  /** The entry, key and task with this reqId. The task is locked. */
  reqId: string;
  /** The entry that this reqId turned out to repeat. */
  repeatedBy: string;
  businessKey: string;
  /** A user's entries, refused checkouts and tasks with this order number. */
  order: OrderName;
  latestRefund: EntryName;
  takeBack: EntryName;
  /** A user's latest take-backs. */
  takeBacks: string;
  lotsOfEntry: EntryName;
  overdueLots: string;
  liveLots: Reach;
  expiredLots: Reach;
  withheldOf: EntryName;
  /** A user's holds and pending points whose deadline has come. */
  withheldDue: string;
  /** Those whose deadline has been dealt with, and came after this time. */
  lapsedSince: Since;
  /** A user's next pending tasks. */
  pendingTasks: string;
  /** The events that wait for this. */
  earlyEvents: string;
  tally: Days;
  /** The sum of a user's tallies. */
  totals: string;
  ruleTotal: string;
  rules: number;
}

export type Unread = { [Kind in keyof Requests]?: Requests[Kind][] };

/** An order with more earns and spends than this cannot be refunded by its number. */
export const MOST_PER_ORDER = 100;
/** Only this many of a user's latest take-backs are moved when their own points come back. */
export const MOST_TAKE_BACKS = 100;

/** At most this many of a user's deadlines are dealt with in one transaction, or undone for one late event. */
export const MOST_WITHHELD = 200;

export class Needs {
  private readonly asked: Partial<Record<keyof Requests, Set<string | number>>> = {};
  private unread: Unread = {};

  ask<Kind extends keyof Requests>(kind: Kind, request: Requests[Kind]): void {
    const asked = this.asked[kind] ?? new Set();
    this.asked[kind] = asked;
    const before = asked.size;
    if (asked.add(keyOf(request)).size === before) return;
    const unread: { [Same in Kind]?: Requests[Same][] } = this.unread;
    unread[kind] ??= [];
    unread[kind].push(request);
  }

  has<Kind extends keyof Requests>(kind: Kind, request: Requests[Kind]): boolean {
    return this.asked[kind]?.has(keyOf(request)) ?? false;
  }

  require<Kind extends keyof Requests>(kind: Kind, request: Requests[Kind]): void {
    if (!this.has(kind, request)) throw new Error(`${kind} ${JSON.stringify(request)} was not asked for`);
  }

  /** What has been asked for since the last call. */
  take(): Unread {
    const { unread } = this;
    this.unread = {};
    return unread;
  }
}

function keyOf(request: Requests[keyof Requests]): string | number {
  if (typeof request !== "object") return request;
  if ("from" in request) return Object.values(request).join("\n");
  return ofUser(
    request.userId,
    "seq" in request
      ? request.seq
      : "day" in request
        ? request.day + (request.through ?? "")
        : request.orderNo,
  );
}

/** Ids hold no control characters, so the parts cannot run together. */
export function ofUser(userId: string, part: string | number): string {
  return `${userId}\n${part}`;
}
