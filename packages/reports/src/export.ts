// Entries, balances, expiry dates or delayed events as of one moment, a page at a time.
import {
  EXPORTED_ENTRIES,
  EXPORTED_FIELDS,
  type ExportedBalance,
  type ExportedExpiry,
  everyBalance,
  everyExpiry,
  isoTime,
} from "@points-ledger/ledger";
import { type Database, pagesOf, type Sql } from "@points-ledger/postgres";
import { addDays } from "@points-ledger/rules";
import { bound, OpenDays, storedDays } from "./days.js";
import { allowScansByTime, WRITTEN_BETWEEN } from "./totals.js";

export const EXPORT_COLUMNS = {
  entries: EXPORTED_FIELDS,
  balances: [
    "userId",
    "balance",
    "held",
    "pending",
    "status",
    "expiring",
    "seq",
  ] satisfies (keyof ExportedBalance)[],
  expiries: ["userId", "points", "expiresAt"] satisfies (keyof ExportedExpiry)[],
  delayed: ["reqId", "type", "userId", "deliverAt", "message"],
};

const DELAYED = `SELECT req_id AS "reqId", type, user_id AS "userId", ${isoTime("deliver_at")} AS "deliverAt", content AS message
  FROM scheduled_task WHERE status = 'pending' ORDER BY deliver_at`;

export interface ExportQuery {
  of: keyof typeof EXPORT_COLUMNS;
  from?: string;
  to?: string;
  /** These two are for entries. */
  type?: string[];
  actor?: string;
}

/** It locks nothing, and reads no faster than `write` takes the pages. */
export function exportRows(
  db: Database,
  query: ExportQuery,
  { zone, now }: { zone: string; now: number },
  write: (pages: AsyncIterable<object[]>) => Promise<void>,
): Promise<void> {
  return db.transaction(async (tx) => write(await pagesFor(tx, query, zone, now)), { oneSnapshot: true });
}

async function pagesFor(
  tx: Sql,
  { of, from, to, type, actor }: ExportQuery,
  zone: string,
  now: number,
): Promise<AsyncIterable<object[]>> {
  if (of === "balances") return everyBalance(tx, now);
  if (of === "delayed") return pagesOf(tx, DELAYED);
  // Entries go by the days of the reports, which keep their ends when TIME_ZONE changes.
  const stored = of === "entries" ? await storedDays(tx, "ORDER BY point_day.day") : [];
  const days = new OpenDays(zone, undefined, stored);
  const start = from === undefined ? undefined : days.endOf(addDays(from, -1));
  const end = to === undefined ? undefined : days.endOf(to);
  if (of === "expiries") return everyExpiry(tx, now, start, end);

  await allowScansByTime(tx);
  return pagesOf(
    tx,
    `${EXPORTED_ENTRIES} WHERE ${WRITTEN_BETWEEN}
     AND ($3::text[] IS NULL OR type = ANY($3)) AND ($4::text IS NULL OR actor = $4)`,
    [bound(start), end === undefined ? "infinity" : bound(end), type, actor],
  );
}
