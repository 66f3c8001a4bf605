import { type Database, epochMs, openDatabase, type Sql } from "@points-ledger/postgres";
import { purgeCopies, purgeSent, readCopies, STORED_BYTES, Status, statusIs } from "@points-ledger/retry";
import { type Clock, UsageError } from "@points-ledger/runtime";
import {
  fittingIds,
  MOST_CONTENT_BYTES,
  MOST_COUNTED,
  type Outbox,
  PAGE_ROWS,
  POLL_MS,
  type Receiver,
  type SizedRow,
  type StoredMessage,
  type Waiting,
} from "./outbox.js";

/** What the service has sent by itself is in no hurry: its receipts are not asked for within `RECEIPT_WAIT`. */
const SENT_POLL_MS = 500;
const PURGE_EVERY_MS = 60_000;
const PURGE_AGAIN_MS = 100;
/** Each holds up to a megabyte. */
export const PAGE_COPIES = 8;

/** A row that a producer is sending by itself is due only when its lease ends. */
const DUE = `${statusIs("pending")} AND next_retry_time <= now()`;
/** The same for one table by whatever way it is reached, and for no other. */
const TABLE_IDENTITY = `concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(),
  to_regclass('retry_message')::oid)`;

export const SIZED_ROW = "id::text, coalesce(octet_length(raw_content), octet_length(content)) AS size";

type FilledMessage = StoredMessage & { bytes: Buffer; reqId: string | null };

export function readRows(db: Sql, ids: string[]): Promise<FilledMessage[]> {
  return db.query(
    `SELECT id::text, substring(${STORED_BYTES} FOR ${MOST_CONTENT_BYTES}) AS bytes,
            ${epochMs("coalesce(message_time, create_time)")} AS timestamp, req_id AS "reqId",
            exchange, routing_key AS "routingKey", actor
     FROM retry_message AS row WHERE id = ANY($1) ORDER BY row.id`,
    [ids],
  );
}

/** The tables of `points migrate --producer-only`. Here, `receipt_time` says that the ledger's database has taken over. */
export class PostgresOutbox implements Outbox {
  private readonly db: Database;
  private checked: Promise<void> | undefined;

  constructor(
    url: string,
    private readonly clock: Clock,
  ) {
    this.db = openDatabase(url);
  }

  async relay(receiver: Receiver): Promise<number> {
    await this.check(receiver);
    // Far cheaper than a transaction, and nearly always the only statement of a poll.
    const due = await this.db.query(
      `SELECT 1 FROM retry_message WHERE ${DUE} ORDER BY next_retry_time, id LIMIT 1`,
    );
    if (due.length === 0) return POLL_MS;
    const taken = await this.takeRows(`${DUE} ORDER BY next_retry_time, row.id`, receiver.takeUnsent);
    return taken === PAGE_ROWS ? 0 : POLL_MS;
  }

  async relaySent(receiver: Receiver): Promise<number> {
    await this.check(receiver);
    const taken = [
      await this.takeCopies(receiver),
      await this.takeRows(
        `${statusIs("sent")} AND receipt_time IS NULL ORDER BY update_time`,
        receiver.takeSent,
      ),
      // Nobody else watches this table, and whatever kept these from the broker may be over.
      await this.takeRows(`${statusIs("exhausted")} ORDER BY alert_no`, receiver.takeUnsent),
    ];
    return taken[0] === PAGE_COPIES || taken.includes(PAGE_ROWS) ? 0 : SENT_POLL_MS;
  }

  async purge(): Promise<number> {
    const now = this.clock();
    const [rows, copies] = await this.db.transaction((tx) =>
      Promise.all([purgeSent(tx, now), purgeCopies(tx, now)]),
    );
    return rows + copies > 0 ? PURGE_AGAIN_MS : PURGE_EVERY_MS;
  }

  async waiting(): Promise<Waiting> {
    const [waiting] = await this.db.query<Waiting>(
      `SELECT count(*) AS rows, ${epochMs("min(next_retry_time)")} AS oldest
       FROM (SELECT next_retry_time FROM retry_message WHERE ${DUE} ORDER BY next_retry_time LIMIT ${MOST_COUNTED}) AS due`,
    );
    return waiting as Waiting;
  }

  close(): Promise<void> {
    return this.db.close();
  }

  private check(receiver: Receiver): Promise<void> {
    this.checked ??= this.assertUsable(receiver).catch((error) => {
      this.checked = undefined;
      throw error;
    });
    return this.checked;
  }

  private async assertUsable(receiver: Receiver): Promise<void> {
    const [found] = await this.db.query<{ identity: string; migrated: boolean }>(
      `SELECT ${TABLE_IDENTITY} AS identity, to_regclass('message_copy') IS NOT NULL AS migrated`,
    );
    if (!found?.migrated)
      throw new UsageError("it is not migrated to this version: run `points migrate --producer-only`");
    // Taking from it would mark the ledger's failed events as sent, and hand the same copies round for ever.
    if (found.identity === (await receiver.ask(TABLE_IDENTITY)))
      throw new UsageError("it is the ledger's own database, which does not belong in OUTBOX_URLS");
  }

  /** The rows stay locked until they are marked, which keeps other jobs and the producers off them. */
  private takeRows(chosen: string, take: (rows: FilledMessage[]) => Promise<void>): Promise<number> {
    return this.db.transaction(
      async (tx) => {
        const rows = await tx.query<SizedRow>(
          `SELECT ${SIZED_ROW} FROM retry_message AS row WHERE ${chosen} LIMIT ${PAGE_ROWS} FOR UPDATE SKIP LOCKED`,
        );
        if (rows.length === 0) return 0;
        const ids = fittingIds(rows);
        await take(await readRows(tx, ids));
        tx.withCommit(
          tx.query(
            `UPDATE retry_message SET status = ${Status.sent}, lease = NULL, update_time = $2, receipt_time = $2
             WHERE id = ANY($1)`,
            [ids, new Date(this.clock())],
          ),
        );
        return ids.length < rows.length ? PAGE_ROWS : ids.length;
      },
      { readsFirst: true },
    );
  }

  private takeCopies(receiver: Receiver): Promise<number> {
    return this.db.transaction(
      async (tx) => {
        const copies = await tx.query<{ id: number }>(
          `SELECT id FROM message_copy WHERE receipt_time IS NULL ORDER BY create_time
           LIMIT ${PAGE_COPIES} FOR UPDATE SKIP LOCKED`,
        );
        if (copies.length === 0) return 0;
        const ids = copies.map(({ id }) => id);
        await receiver.takeSent(await readCopies(tx, ids));
        tx.withCommit(
          tx.query("UPDATE message_copy SET receipt_time = $2 WHERE id = ANY($1)", [
            ids,
            new Date(this.clock()),
          ]),
        );
        return ids.length;
      },
      { readsFirst: true },
    );
  }
}
