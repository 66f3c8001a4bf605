import { purgeActivity } from "@points-ledger/ledger";
import { LONG_STATEMENT_MS, openDatabase } from "@points-ledger/postgres";
import { type ClosingStep, DayCloser, StatementIndexer } from "@points-ledger/reports";
import { type Context, type Loop, startMaintenance } from "@points-ledger/runtime";

const PURGE_EVERY_MS = 3_600_000;
/** A statement is right without its index, so that may take its time. */
const INDEX_EVERY_MS = 5_000;

const PAUSE_MS: Record<ClosingStep, number> = { closed: 0, waiting: 1_000, idle: 10_000 };

/** Closes each day for the reports, indexes long statements, and purges old counts. A day that is cut short by `stop` is added up again later. */
export function startSchedulerMaintenance(
  { log, clock }: Context,
  url: string,
  zone: string,
): Omit<Loop, "wake"> {
  const db = openDatabase(url, { statementLimitMs: LONG_STATEMENT_MS });
  const closer = new DayCloser(db, zone, clock);
  const indexer = new StatementIndexer(db, clock);
  const loop = startMaintenance(log, {
    "closing days": async () => PAUSE_MS[await closer.runOnce()],
    "indexing statements": async () => ((await indexer.runOnce()) ? 0 : INDEX_EVERY_MS),
    "purging activity counts": () => purgeActivity(db, clock()).then(() => PURGE_EVERY_MS),
  });
  return { ...loop, stop: () => loop.stop().then(db.close) };
}
