// What a batch asks to have read.
import type { Reading } from "@points-ledger/balance";

export type { Reading };

export interface OrderName {
  userId: string;
  orderNo: string;
}

export interface EntryName {
  userId: string;
  seq: number;
}

/** The page of one of a user's lists that holds `key`, and so many more after it, or below zero before it. */
export interface PagesName {
  userId: string;
  list: number;
  key: readonly number[];
  more: number;
}

/** Each kind of thing that can be asked for. store/load.ts says how each is read. */
export interface Requests {
  /** The entry, key and task with this reqId. The task is locked. */
  reqId: string;
  businessKey: string;
  /** A user's entries, refused checkouts and tasks with this order number. */
  order: OrderName;
  entry: EntryName;
  /** The entries that refer to this one: its refunds, or the ends of a hold. */
  followers: EntryName;
  pages: PagesName;
  /** A user's next pending tasks. */
  pendingTasks: string;
  /** The events that wait for this. */
  earlyEvents: string;
  ruleTotal: string;
  rules: number;
}

export type Unread = { [Kind in keyof Requests]?: Requests[Kind][] };

/** An order with more earns and spends than this cannot be refunded by its number. */
export const MOST_PER_ORDER = 100;

export class Needs {
  private readonly asked: Partial<Record<keyof Requests, Set<string | number>>> = {};
  private unread: Unread | undefined;

  get hasUnread(): boolean {
    return this.unread !== undefined;
  }

  /** It will be read at the batch's next pause, together with all else that has been asked for. */
  ask<Kind extends keyof Requests>(kind: Kind, request: Requests[Kind]): void {
    // A list knows which pages it holds, and may want one again that it has let go of.
    if (kind !== "pages") {
      const asked = this.asked[kind] ?? new Set();
      this.asked[kind] = asked;
      const before = asked.size;
      if (asked.add(keyOf(request as Requests["reqId" | "rules" | "order" | "entry"])).size === before)
        return;
    }
    this.unread ??= {};
    const unread: { [Same in Kind]?: Requests[Same][] } = this.unread;
    unread[kind] ??= [];
    unread[kind].push(request);
  }

  /** Pauses the batch until it has been read, unless it has been already. */
  *read<Kind extends keyof Requests>(kind: Kind, request: Requests[Kind]): Reading<void> {
    this.ask(kind, request);
    if (this.unread) yield;
  }

  /** What has been asked for since the last call. */
  take(): Unread {
    const { unread = {} } = this;
    this.unread = undefined;
    return unread;
  }
}

function keyOf(request: string | number | OrderName | EntryName): string | number {
  if (typeof request !== "object") return request;
  return ofUser(request.userId, "seq" in request ? request.seq : request.orderNo);
}

/** Ids hold no control characters, so the parts cannot run together. */
export function ofUser(userId: string, part: string | number): string {
  return `${userId}\n${part}`;
}
