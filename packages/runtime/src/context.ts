import pino from "pino";
import { Registry } from "prom-client";

/** Epoch milliseconds. Statements take it as a parameter, so a test can jump ahead instead of waiting. */
export type Clock = () => number;

/** The part of a pino logger that we use, so that a host service can hand the producer its own. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

export interface Context {
  log: Log;
  clock: Clock;
  metrics: Registry;
  /** Only in a process that started while the ledger was a shadow. */
  shadow?: Shadow;
}

/** The ledger runs beside an older system, on a copy of its events, and that system must hear nothing of it. */
export interface ShadowRun {
  /** The ledger is a shadow in the first two. `starting` and `ending` last only while their commands run. */
  phase: "starting" | "running" | "ending" | "ended";
  /** The ledger's own. */
  queue: string;
  live: { exchange: string; routingKey: string; queue: string };
}

export interface Shadow {
  /** Undefined from when it is seen to have ended. */
  run: ShadowRun | undefined;
  /** Reads the database, after this call has begun. */
  refresh(): Promise<void>;
}

/** Work that a role has taken, and has not yet committed. */
export interface HeldWork {
  count: number;
  /** When the oldest of it was taken, in epoch milliseconds. */
  since: number;
  /** What is in its way, if that is known. */
  why?: string;
}

/** A service's database, as one retry job last saw it. */
export interface OutboxStatus {
  /** Its URL without the user and password. */
  name: string;
  /** Why its events are not flowing. Null while they are. */
  problem: string | null;
  /** Pending rows, counted up to 50,000. Null while it cannot be asked. */
  waiting: number | null;
  /** When the oldest of them was written, in epoch milliseconds. */
  oldest: number | null;
}

/** How far one consumer has got with one queue. This is what tells a loss from a backlog. */
export interface QueueReport {
  queue: string;
  /** Whatever entered the queue before this has left it, and this reader has committed its share. 0 at first. */
  clearThrough: number;
  /** How many readers the queue had then. */
  readers: number;
}

/** One of the things a process runs: consumer, retry job, scheduler or API. */
export interface Role {
  /** What keeps it from working right now; empty when it is ready. */
  problems(): Promise<string[]>;
  /** Undefined while it holds nothing. */
  held?(): HeldWork | undefined;
  /** For a consumer: when it last bound the queue, or had a message from it. */
  queueSeen?(): number | undefined;
  /** For a consumer. It asks the queues, so only the heartbeat calls it. */
  progress?(): Promise<QueueReport[]>;
  /** For a retry job. */
  outboxes?(): OutboxStatus[];
  /** Rejects if a setting turns out to be wrong only after the start. The process must then end. */
  refused?: Promise<never>;
  /** Takes no new work, and finishes the work in hand. */
  stop(): Promise<void>;
}

export function createContext(level: string, stream: "stdout" | "stderr" = "stdout"): Context {
  const log = pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    pino.destination({ dest: stream === "stdout" ? 1 : 2, sync: true }),
  );
  return { log, clock: Date.now, metrics: new Registry() };
}
