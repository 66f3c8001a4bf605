import type { Database } from "@points-ledger/postgres";
import { ZONE } from "../../../ledger/src/testing/memory-ledger.js";
import { DayCloser } from "../close.js";

/** Closes every day that is over at `now`, as a scheduler would. */
export async function closeDays(db: Database, now: number, zone = ZONE): Promise<void> {
  const closer = new DayCloser(db, zone, () => now);
  while ((await closer.runOnce()) !== "idle");
}
