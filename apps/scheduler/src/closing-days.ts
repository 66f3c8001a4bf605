import { type ClosingStep, DayCloser } from "@points-ledger/ledger";
import { openDatabase } from "@points-ledger/postgres";
import { type Context, type Loop, startLoop } from "@points-ledger/runtime";

/** Adding up a busy day takes far longer than the statements of a batch may. */
const STATEMENT_LIMIT_MS = 600_000;

const PAUSE_MS: Record<ClosingStep, number> = { closed: 0, waiting: 1_000, idle: 10_000 };

/** Closes each day for the reports. A day that is cut short by `stop` is added up again later. */
export function startClosingDays({ log, clock }: Context, url: string, zone: string): Loop {
  const db = openDatabase(url, { statementLimitMs: STATEMENT_LIMIT_MS });
  const closer = new DayCloser(db, zone, clock);
  const loop = startLoop("closing days", log, async () => PAUSE_MS[await closer.runOnce()]);
  return { ...loop, stop: () => loop.stop().then(db.close) };
}
