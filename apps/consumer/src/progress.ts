import { randomUUID } from "node:crypto";
import type { Database } from "@points-ledger/postgres";
import { type QueueReport, reportProgress } from "@points-ledger/retry";
import { type Log, type Loop, startLoop, within } from "@points-ledger/runtime";

// An event that the ledger lacks is lost only if it is no longer on its way. Only the consumers can know that, so
// each reports how far it has got, and the retry job sends nothing again that is newer.

/** A queue at one moment, as one consumer sees it. */
export interface QueueView {
  /** Any value that changes when taken messages may have gone back, as when the consumer subscribes anew. */
  era: unknown;
  readers: number;
  /** Messages that no reader has taken yet. */
  waiting: number;
  /** How many this consumer has taken so far. */
  taken: number;
  /** Places in the order of taking: of the latest message, and of the earliest that is not yet committed. */
  latest: number;
  earliestOpen: number | undefined;
}

export interface QueueReader {
  queue: string;
  /** Undefined while it is not subscribed. */
  view(): Promise<QueueView | undefined>;
}

/** A time, and what must still happen before every message of that time is out of the queue and committed. */
interface Mark {
  time: number;
  leftWhenTaken: number;
  /** Known once they have all left the queue. */
  lastPlace?: number;
}

const REPORT_EVERY_MS = 500;
const VIEW_TIMEOUT_MS = 1_000;
/** Past this many, the newest mark stands for those just before it too. */
const MOST_MARKS = 100;

/** Follows one queue. It never needs the queue to be empty, so it moves on under constant traffic. */
export class QueueProgress {
  clearThrough = 0;
  readers = 1;
  private marks: Mark[] = [];
  private last: QueueView | undefined;

  /** `time` is from before the view was taken. */
  see(time: number, view: QueueView): void {
    // A reader that comes may take some of the marked messages, and one that goes puts its own back.
    if (view.era !== this.last?.era || view.readers !== this.last?.readers) this.marks = [];
    this.last = view;
    // The queue is first in, first out: once we alone have taken as many as now wait, none of them is left.
    this.marks[Math.min(this.marks.length, MOST_MARKS)] = { time, leftWhenTaken: view.taken + view.waiting };
    for (const mark of this.marks) {
      if (view.waiting === 0 || view.taken >= mark.leftWhenTaken) mark.lastPlace ??= view.latest;
    }
    const open = view.earliestOpen ?? Number.POSITIVE_INFINITY;
    const passed = this.marks.findLast(({ lastPlace }) => lastPlace !== undefined && lastPlace < open);
    if (!passed) return;
    this.marks.splice(0, this.marks.indexOf(passed) + 1);
    this.clearThrough = passed.time;
    this.readers = view.readers;
  }
}

export function startReportingProgress(log: Log, db: Database, sources: QueueReader[]): Loop {
  const followed = sources.map((source) => ({ source, reader: randomUUID(), progress: new QueueProgress() }));
  return startLoop("reporting progress", log, async () => {
    const reports = followed.map(({ source, reader, progress }): QueueReport => {
      return { reader, queue: source.queue, clearThrough: progress.clearThrough, readers: progress.readers };
    });
    const time = await reportProgress(db, reports);
    for (const { source, progress } of followed) {
      // A queue that cannot be asked makes no progress. Its own reader logs why.
      const view = await within(VIEW_TIMEOUT_MS, source.view()).catch(() => undefined);
      if (view) progress.see(time, view);
    }
    return REPORT_EVERY_MS;
  });
}
