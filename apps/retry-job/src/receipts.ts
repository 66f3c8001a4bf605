import { createDecoder } from "@points-ledger/events";
import { readClearThrough } from "@points-ledger/health";
import { hasLedger, ledgerLookUp } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import {
  BULK_PAGE,
  closeApplied,
  countLostAndDue,
  type FailedRowsCursor,
  giveReceipts,
  inDoubt,
  KEEP_SENT_MS,
  oldestUnreceipted,
  purgeRecoveries,
  purgeSent,
  type ReceiptParts,
  recordRecovery,
  recoverLost,
} from "@points-ledger/retry";
import {
  type Chore,
  type Context,
  describeError,
  inLines,
  type SettingsOf,
  within,
} from "@points-ledger/runtime";
import { Counter, Gauge } from "prom-client";

export const RECEIPT_SETTINGS = [
  "RECEIPT_WAIT",
  "RETRY_LIMIT",
  "RETRY_DELAYS",
  "AMQP_EXCHANGE",
  "TYPE_CODES",
  "TIME_ZONE",
] as const;

const CHECK_POLL_MS = 500;
const PURGE_POLL_MS = 1_000;
/** With this many lost events still to be sent, no more are looked for, so that other rows do not queue behind a million. */
const MOST_LOST_AND_DUE = BULK_PAGE;
/** A large number of failed rows is gone through slowly, at this share of one connection's time. */
const MOST_TIME_CLOSING = 1 / 10;
const MEASURE_TIMEOUT_MS = 2_000;

/** Sees that the ledger has everything that was sent, and makes due again what it lacks. In a service's database it only purges. */
export class Receipts {
  private readonly parts: ReceiptParts;
  private readonly recovered: Counter;
  /** Why the last check failed. While they fail, a loss goes unnoticed. */
  problem: string | undefined;
  private closedThrough: FailedRowsCursor | undefined;

  constructor(
    private readonly context: Context,
    private readonly db: Database,
    private readonly settings: SettingsOf<typeof RECEIPT_SETTINGS>,
  ) {
    const { metrics, clock } = context;
    this.parts = { ...ledgerLookUp(createDecoder(settings)), settings };
    this.recovered = new Counter({
      name: "points_recovered_total",
      help: "Events that the broker confirmed, that never reached the ledger, and that were sent again",
      registers: [metrics],
    });
    const measure = async () => ((await hasLedger(this.db)) ? oldestUnreceipted(db) : undefined);
    new Gauge({
      name: "points_oldest_unreceipted_seconds",
      help: "Age of the oldest sent event that has not been looked up in the ledger. Normally about RECEIPT_WAIT",
      registers: [metrics],
      async collect() {
        const oldest = await within(MEASURE_TIMEOUT_MS, measure()).catch(() => undefined);
        if (oldest === undefined) this.remove();
        else this.set(oldest === null ? 0 : (clock() - oldest) / 1000);
      },
    });
  }

  readonly chores: Record<string, Chore> = {
    "checking receipts": async () => {
      const more = await this.checkOnce().catch((error) => {
        this.problem = `sent events cannot be looked up in the ledger: ${describeError(error)}`;
        throw error;
      });
      this.problem = undefined;
      return more ? 0 : CHECK_POLL_MS;
    },
    "closing failed rows that were applied": async () => {
      const began = performance.now();
      const more = await this.closeOnce();
      return Math.max((performance.now() - began) / MOST_TIME_CLOSING, more ? 0 : this.settings.RECEIPT_WAIT);
    },
    purging: async () => ((await this.purgeOnce()) ? 0 : PURGE_POLL_MS),
  };

  /** Checks one page of sent rows and one of copies. True if more are due. */
  async checkOnce(): Promise<boolean> {
    const { db, parts } = this;
    const { clock, log } = this.context;
    if (!(await hasLedger(this.db))) return false;
    // Read before the ledger is, so that whatever the consumers say they have committed is there to be found.
    const clearThrough = await readClearThrough(db, clock());
    const now = clock();
    // What is a week old waits for them no longer, so that it can be purged.
    const through = Math.max(Math.min(clearThrough, now - this.settings.RECEIPT_WAIT), now - KEEP_SENT_MS);
    if ((await countLostAndDue(db, now, MOST_LOST_AND_DUE)) === MOST_LOST_AND_DUE) return false;
    const recovered: (string | null)[][] = [];
    const more = await giveReceipts(db, { through, now }, async (tx, page) => {
      const lost: (string | null)[] = [];
      for await (const messages of page.read(tx, await inDoubt(tx, parts, page)))
        lost.push(...(await recoverLost(tx, parts, messages, clock())));
      await recordRecovery(tx, lost, clock());
      recovered.push(lost);
    });
    const lost = recovered.flat();
    this.recovered.inc(lost.length);
    for (const reqIds of inLines(lost))
      log.warn({ reqIds }, "confirmed, but never reached the ledger; sending again");
    return more;
  }

  /** Goes through one page of the failed rows. True if there are more. */
  async closeOnce(): Promise<boolean> {
    const { clock, log } = this.context;
    if (!(await hasLedger(this.db))) return false;
    const { closed, next } = await this.db.transaction((tx) =>
      closeApplied(tx, this.parts, clock(), this.closedThrough),
    );
    if (closed > 0) log.info({ rows: closed }, "closed failed rows whose events the ledger has");
    this.closedThrough = next;
    return next !== undefined;
  }

  /** True if there may be more to purge. */
  async purgeOnce(): Promise<boolean> {
    // With no ledger to ask, age alone decides.
    const needsReceipt = await hasLedger(this.db);
    const now = this.context.clock();
    const [purged] = await this.db.transaction((tx) =>
      Promise.all([purgeSent(tx, now, needsReceipt), purgeRecoveries(tx, now)]),
    );
    return purged > 0;
  }
}
