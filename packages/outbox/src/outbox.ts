import type { Envelope, SentMessage } from "@points-ledger/retry";

/** Below 1,000, from which MariaDB turns a list of ids into a join that reads the whole table. */
export const PAGE_ROWS = 900;
export const PAGE_BYTES = 4 * 1024 * 1024;
/** Far more than an event may be. Of a larger row, on-call is shown this much. */
export const MOST_CONTENT_BYTES = 1024 * 1024;
/** Counting stops here, so that measuring a backlog does not add to it. */
export const MOST_COUNTED = 50_000;
/** Of the rows that mention one key. */
export const MOST_FOUND = 200;
/** Most of an event's wait when nothing else is going on. */
export const POLL_MS = 10;
/** Between two rounds of whatever else is asked of a quiet outbox, so that with the polls it stays under 5 statements a second. */
export const QUIET_UPKEEP_MS = 6_000;

/** A row of a service's `retry_message`. */
export interface OutboxRow extends Envelope {
  id: string;
  /** Null if its `content` is. */
  bytes: Buffer | null;
  /** When it was written, in epoch milliseconds. */
  timestamp: number | null;
}

export interface Waiting {
  rows: number;
  /** Since when, in epoch milliseconds. */
  oldest: number | null;
}

/** The ledger's side. Each call that takes messages resolves when they are committed in its database. */
export interface Receiver {
  /** How long `takeUnsent` may take. */
  leaseMs: number;
  takeUnsent(rows: OutboxRow[]): Promise<void>;
  /** For what the service has sent by itself. */
  takeSent(messages: SentMessage[]): Promise<void>;
  /** Asks the ledger's database for one value. */
  ask(statement: string): Promise<string>;
}

/** A service's database. Each step answers with the milliseconds until it should run again. */
export interface Outbox {
  /** Hands one page of pending rows to the receiver, and then marks them sent. A `quiet` poll is one statement. */
  relay(quiet: boolean): Promise<number>;
  /** The same for what the service sent by itself. */
  relaySent?(): Promise<number>;
  /** Deletes some of what has been kept for long enough. */
  purge(): Promise<number>;
  waiting(): Promise<Waiting>;
  close(): Promise<void>;
}

export interface SizedRow {
  id: string;
  /** Of its content, in bytes. */
  size: number;
}

/** The ids of as many of the first rows as may be held in memory together. */
export function fittingIds(rows: SizedRow[]): string[] {
  const ids: string[] = [];
  let bytes = 0;
  for (const { id, size } of rows) {
    if (bytes >= PAGE_BYTES) break;
    ids.push(id);
    bytes += Math.min(size, MOST_CONTENT_BYTES);
  }
  return ids;
}

/** A row with no content fails like any unreadable message, so what stands in for it says where to look. */
export function contentOf({ id, bytes }: OutboxRow, outbox: string): Buffer {
  return bytes?.length ? bytes : Buffer.from(`row ${id} of retry_message in ${outbox} has no content`);
}

/** A time in the future was written in another zone than we take it for. */
export function timeOf({ timestamp }: OutboxRow, now: number): number {
  return Math.min(timestamp ?? now, now);
}
