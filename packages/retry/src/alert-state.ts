import { isDeepStrictEqual } from "node:util";
import { type Database, epochMs } from "@points-ledger/postgres";
import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import { BULK_PAGE } from "./housekeeping.js";
import { retryMessage } from "./schema.js";
import { Status, statusIs } from "./status.js";

export const NUMBERING_LOCK = 7_046_874_002;
const RECIPIENTS_LOCK = 7_046_874_003;

/** A row of `retry_alert`. Times are epoch milliseconds. */
export interface Recipient {
  name: string;
  reportedThrough: number;
  nextTime: number;
  /** By the trouble's kind, followed by `:` and its subject if it has one. */
  troubles: Record<string, ToldTrouble>;
  leaseEnd: number;
  failures: number;
}

/** The last thing that a recipient was told of a trouble. */
interface ToldTrouble {
  /** True if they may have been told that it began, and false if they were told that it is over. */
  open: boolean;
  since: number;
  toldTime: number;
  /** Until then some job still sees it. */
  keptUntil: number;
  /** A job set out to tell them of it, and did not record that it had. So they are told how it stands, either way. */
  inDoubt?: true;
}

/**
 * Numbers the rows that have been exhausted since the last call, and returns the highest number, a recovery's included.
 * The lock makes numbers appear in order, so no row can turn up later below one already reported.
 */
export async function numberExhausted(db: Database): Promise<number> {
  for (;;) {
    const [, numbered, [newest]] = await db.transaction((tx) =>
      Promise.all([
        tx.query("SELECT pg_advisory_xact_lock($1)", [NUMBERING_LOCK]),
        tx.query(`UPDATE retry_message SET alert_no = nextval('retry_alert_no') WHERE id = ANY(ARRAY(
          SELECT id FROM retry_message WHERE ${statusIs("exhausted")} AND alert_no IS NULL
          LIMIT ${BULK_PAGE} FOR UPDATE SKIP LOCKED)) RETURNING 1`),
        tx.query<{ number: number | null }>(
          `SELECT greatest(max(alert_no), (SELECT max(alert_no) FROM retry_recovery)) AS number
           FROM retry_message WHERE ${statusIs("exhausted")}`,
        ),
      ]),
    );
    if (numbered.length < BULK_PAGE) return newest?.number ?? 0;
  }
}

/** The exhausted rows numbered above `after`, up to and including `through`. */
export function exhaustedBetween(after: number, through: number): SQL | undefined {
  const { status, alertNo } = retryMessage;
  return and(eq(status, Status.exhausted), gt(alertNo, after), lte(alertNo, through));
}

export function newRecipient(name: string): Recipient {
  return { name, reportedThrough: 0, nextTime: 0, troubles: {}, leaseEnd: 0, failures: 0 };
}

/** Replaces each of these recipients by its `next`, one job at a time. It writes only what differs. */
export function changeRecipients(
  db: Database,
  names: string[],
  next: (stored: Recipient, index: number) => Recipient,
): Promise<Recipient[]> {
  return db.transaction(async (tx) => {
    const [, rows] = await Promise.all([
      tx.query("SELECT pg_advisory_xact_lock($1)", [RECIPIENTS_LOCK]),
      tx.query<Recipient>(
        `SELECT recipient AS name, reported_through AS "reportedThrough", ${epochMs("next_time")} AS "nextTime",
                troubles, ${epochMs("lease_end")} AS "leaseEnd", failures
         FROM retry_alert WHERE recipient = ANY($1)`,
        [names],
      ),
    ]);
    return names.map((name, index) => {
      const stored = rows.find((row) => row.name === name);
      const recipient = next(stored ?? newRecipient(name), index);
      if (isDeepStrictEqual(recipient, stored)) return recipient;
      const { reportedThrough, nextTime, troubles, leaseEnd, failures } = recipient;
      tx.withCommit(
        tx.query(
          `INSERT INTO retry_alert (recipient, reported_through, next_time, troubles, lease_end, failures)
           VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (recipient) DO UPDATE
           SET (reported_through, next_time, troubles, lease_end, failures) = ($2, $3, $4, $5, $6)`,
          [name, reportedThrough, new Date(nextTime), troubles, new Date(leaseEnd), failures],
        ),
      );
      return recipient;
    });
  });
}
