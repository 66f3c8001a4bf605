// Taking over from an older system: stage the whole file, check it, and only then write it.
import type { Database } from "@points-ledger/postgres";
import { checkStaged, type Known } from "./checks.js";
import { countedTwice } from "./overlap.js";
import { type NumberedLine, openStaging, stage } from "./staging.js";
import { type Writer, type Written, writeStaged } from "./write.js";

export type { Known, NumberedLine, Writer, Written };

export interface StagedImport {
  /** Calls `report` with each fault, which may throw to end the search. */
  check(report: (fault: string) => void, isShadow: boolean): Promise<Known>;
  /** Only for a file with no faults. */
  write(writer: Writer): AsyncGenerator<Written>;
  /** After `write`: a sentence for each user whose balance was written on top of an event that the file names. */
  countedTwice(most: number): Promise<string[]>;
}

/** Nothing of the ledger is written, or locked, but by `write`. */
export function withStagedImport<T>(
  db: Database,
  pages: AsyncIterable<NumberedLine[]>,
  work: (staged: StagedImport) => Promise<T>,
): Promise<T> {
  return db.transaction(async (tx) => {
    await openStaging(tx);
    // PostgreSQL stores one page while the next is read.
    let storing: Promise<unknown> = Promise.resolve();
    for await (const page of pages) {
      await storing;
      storing = stage(tx, page);
      storing.catch(() => {});
      await new Promise(setImmediate);
    }
    await storing;
    return work({
      check: (report, isShadow) => checkStaged(tx, report, isShadow),
      write: (writer) => writeStaged(tx, writer),
      countedTwice: (most) => countedTwice(tx, most),
    });
  });
}
