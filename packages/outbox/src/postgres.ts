import { randomUUID } from "node:crypto";
import { epochMs, openServiceDatabase, type ServiceDatabase, type Sql } from "@points-ledger/postgres";
import {
  giveReceipts,
  MESSAGE_TIME,
  OLDEST_UNRECEIPTED,
  purgeSent,
  STORED_BYTES,
  Status,
  statusIs,
} from "@points-ledger/retry";
import { type Clock, UsageError } from "@points-ledger/runtime";
import { assertColumns } from "./columns.js";
import {
  MOST_CONTENT_BYTES,
  MOST_COUNTED,
  type Outbox,
  type OutboxRow,
  PAGE_BYTES,
  PAGE_ROWS,
  POLL_MS,
  type Receiver,
  type Waiting,
} from "./outbox.js";

/** One each for claiming, marking and upkeep. */
const CONNECTIONS = 3;
/** What the service has sent by itself is in no hurry: its receipts are not asked for within `RECEIPT_WAIT`. */
const SENT_POLL_MS = 500;
const PURGE_EVERY_MS = 60_000;
const PURGE_AGAIN_MS = 100;

/** A row that a job or a producer is sending is due only when its lease ends. */
const DUE = `${statusIs("pending")} AND next_retry_time <= now()`;
/** The same for one table by whatever way it is reached, and for no other. */
const TABLE_IDENTITY = `concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(),
  to_regclass('retry_message')::oid)`;

const SIZE = "coalesce(octet_length(raw_content), octet_length(content))";
const MESSAGE = `id::text, substring(${STORED_BYTES} FOR ${MOST_CONTENT_BYTES}) AS bytes,
  ${MESSAGE_TIME} AS timestamp, exchange, routing_key AS "routingKey", actor`;

/** The lease keeps other jobs and the producers off a page, with no transaction open while the broker is waited for. */
const CLAIM_PAGE = `UPDATE retry_message SET lease = $1, next_retry_time = now() + $2 * interval '1 ms'
  WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM (
      SELECT ctid, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
        SELECT ctid, least(${SIZE}, ${MOST_CONTENT_BYTES}) AS size FROM retry_message WHERE ${DUE}
        ORDER BY next_retry_time, id LIMIT ${PAGE_ROWS} FOR UPDATE SKIP LOCKED) AS due) AS page
    WHERE bytes_before < ${PAGE_BYTES}))
  RETURNING ${MESSAGE}`;
/** By the lease too: after a failover, these ids may belong to other rows. */
const MARK_TAKEN = `UPDATE retry_message SET status = ${Status.sent}, lease = NULL, update_time = $2, receipt_time = $2
  WHERE id = ANY($1) AND lease = $3`;

/** Exhausted rows are made due: nobody else watches this table, and whatever kept them from the broker may be over. */
const REVIVE_AND_LOOK_FOR_SENT = `WITH revived AS (
    UPDATE retry_message SET status = ${Status.pending}, next_retry_time = now(), alert_no = NULL WHERE id = ANY(ARRAY(
      SELECT id FROM retry_message WHERE ${statusIs("exhausted")} ORDER BY alert_no LIMIT ${PAGE_ROWS} FOR UPDATE SKIP LOCKED)))
  SELECT ${OLDEST_UNRECEIPTED} IS NOT NULL AS "anySent"`;

const INTEGER = { name: "an integer", pattern: /^(smallint|integer|bigint)$/ };
const TEXT = { name: "text", pattern: /^(text|character varying)$/ };
const INSTANT = { name: "a timestamptz", pattern: /^timestamp with time zone$/ };
/** Those that choose, date and mark a row. Every release has had them. */
const COLUMNS = {
  id: INTEGER,
  content: TEXT,
  status: INTEGER,
  lease: TEXT,
  create_time: INSTANT,
  update_time: INSTANT,
  next_retry_time: INSTANT,
};

/** Throws if there is a `retry_message` that `points migrate` did not make, or that has been changed since. */
export async function assertPostgresColumns(db: Sql): Promise<void> {
  const columns = await db.query<{ name: string; type: string }>(
    `SELECT attname AS name, format_type(atttypid, NULL) AS type FROM pg_attribute
     WHERE attrelid = to_regclass('retry_message') AND attnum > 0`,
  );
  if (columns.length > 0) assertColumns(new Map(columns.map(({ name, type }) => [name, type])), COLUMNS);
}

/** The tables of `points migrate --producer-only`. Here, `receipt_time` says that the ledger's database has taken over. */
export class PostgresOutbox implements Outbox {
  private readonly db: ServiceDatabase;
  private checked: Promise<void> | undefined;
  /** Of the last page, which is marked while the next is being taken. */
  private marking: Promise<unknown> | undefined;

  constructor(
    url: string,
    private readonly receiver: Receiver,
    private readonly clock: Clock,
  ) {
    this.db = openServiceDatabase(url, CONNECTIONS);
  }

  async relay(): Promise<number> {
    const { marking } = this;
    this.marking = undefined;
    return this.takePage().finally(() => marking);
  }

  async relaySent(): Promise<number> {
    await this.usable();
    const [found] = await this.db.query<{ anySent: boolean }>(REVIVE_AND_LOOK_FOR_SENT);
    if (!found?.anySent) return SENT_POLL_MS;
    // These need no broker, so they can stay locked until the ledger's database has them.
    const more = await giveReceipts(this.db, { now: this.clock() }, async (tx, page) => {
      for await (const messages of page.read(tx)) await this.receiver.takeSent(messages);
    });
    return more ? 0 : SENT_POLL_MS;
  }

  async purge(): Promise<number> {
    return (await purgeSent(this.db, this.clock())) > 0 ? PURGE_AGAIN_MS : PURGE_EVERY_MS;
  }

  async waiting(): Promise<Waiting> {
    await this.usable();
    // A column may be changed under a running job.
    await assertPostgresColumns(this.db).catch((error) => {
      this.checked = undefined;
      throw error;
    });
    const [waiting] = await this.db.query<Waiting>(
      `SELECT count(*) AS rows, ${epochMs("min(next_retry_time)")} AS oldest
       FROM (SELECT next_retry_time FROM retry_message WHERE ${DUE} ORDER BY next_retry_time LIMIT ${MOST_COUNTED}) AS due`,
    );
    return waiting as Waiting;
  }

  async close(): Promise<void> {
    await this.marking?.catch(() => {});
    await this.db.close();
  }

  private async takePage(): Promise<number> {
    await this.usable();
    // Far cheaper than a claim, and nearly always the only statement of a poll.
    const due = await this.db.query(
      `SELECT 1 FROM retry_message WHERE ${DUE} ORDER BY next_retry_time, id LIMIT 1`,
    );
    if (due.length === 0) return POLL_MS;

    const lease = randomUUID();
    const rows = await this.db.query<OutboxRow>(CLAIM_PAGE, [lease, this.receiver.leaseMs]);
    if (rows.length === 0) return POLL_MS;
    const ids = rows.sort((a, b) => Number(a.id) - Number(b.id)).map(({ id }) => id);
    await this.receiver.takeUnsent(rows).catch(async (error) => {
      // At once, so that they keep their place and count as waiting, and a job that reaches the ledger can take them.
      await this.db.query(
        "UPDATE retry_message SET lease = NULL, next_retry_time = create_time WHERE id = ANY($1) AND lease = $2",
        [ids, lease],
      );
      throw error;
    });
    this.marking = this.db.query(MARK_TAKEN, [ids, new Date(this.clock()), lease]);
    // The next step reports its failure.
    this.marking.catch(() => {});
    return rows.length === PAGE_ROWS ? 0 : POLL_MS;
  }

  /** Nothing is asked of a table that has been refused. */
  private usable(): Promise<void> {
    this.checked ??= this.assertUsable().catch((error) => {
      this.checked = undefined;
      throw error;
    });
    return this.checked;
  }

  private async assertUsable(): Promise<void> {
    await assertPostgresColumns(this.db);
    const [found] = await this.db.query<{ identity: string; migrated: boolean }>(
      `SELECT ${TABLE_IDENTITY} AS identity, to_regclass('message_copy') IS NOT NULL AS migrated`,
    );
    if (!found?.migrated)
      throw new UsageError("it is not migrated to this version: run `points migrate --producer-only`");
    // Taking from it would mark the ledger's failed events as sent, and hand the same copies round for ever.
    if (found.identity === (await this.receiver.ask(TABLE_IDENTITY)))
      throw new UsageError("it is the ledger's own database, which does not belong in OUTBOX_URLS");
  }
}
