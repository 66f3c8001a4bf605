import { MAX_MESSAGE_BYTES } from "@points-ledger/events";
import { KEEP_SENT_MS, Status, spellingsOf } from "@points-ledger/retry";
import { UsageError } from "@points-ledger/runtime";
import mysql from "mysql2";
import type { MySqlAddress } from "../address.js";
import {
  MOST_CONTENT_BYTES,
  MOST_COUNTED,
  MOST_FOUND,
  type OutboxRow,
  PAGE_ROWS,
  type SizedRow,
  type Waiting,
} from "../outbox.js";
import type { MySqlConnection, Row } from "./connection.js";
import { type Layout, readLayout } from "./layout.js";

/** Where no index narrows a search, one statement reads at most this many rows: a few milliseconds' work. */
export const STRETCH_ROWS = 10_000;

/** Below every id. */
export const START = "-9223372036854775808";

// Mappers that write every column, as MyBatis's generated `insert` does, store NULL instead of the default.
// In quotes, in case the column is changed to text under a running job: any word equals the number 0.
const PENDING = [`status = '${Status.pending}'`, "status IS NULL"];
const IS_PENDING = `(${PENDING.join(" OR ")})`;
const SENT = `status = '${Status.sent}'`;
/** In the session's time zone, if the column is a DATETIME. NULL for a zero date too. */
const WRITTEN_MS = "ROUND(NULLIF(UNIX_TIMESTAMP(create_time), 0) * 1000)";
const EXPIRED = `create_time < NOW() - INTERVAL ${KEEP_SENT_MS / 86_400_000} DAY`;
// Left to choose, the optimizer reads a small table whole. A write then waits for every open transaction's row.
const BY_ID = "retry_message FORCE INDEX (PRIMARY)";

/** What one statement found after an id. */
export interface Stretch {
  rows: SizedRow[];
  /** The id to go on after. Undefined at the end of the table. */
  next: string | undefined;
}

export interface NewestRows {
  /** The id before them, and the last of them. */
  after: string;
  through: string;
  anyPending: boolean;
}

/** Every statement on a service's `retry_message` in MySQL. The ids in them have passed `asId`. */
export class Table {
  private constructor(
    private readonly connection: MySqlConnection,
    readonly layout: Layout,
  ) {}

  static async on(connection: MySqlConnection, address: MySqlAddress): Promise<Table> {
    const layout = await readLayout(connection, address);
    if (!layout)
      throw new UsageError(
        "there is no retry_message that this user may read: run `points migrate --producer-only`",
      );
    return new Table(connection, layout);
  }

  through(connection: MySqlConnection): Table {
    return new Table(connection, this.layout);
  }

  /** The id that has this many rows after it. */
  async idBeforeNewest(rows: number): Promise<string> {
    return (await this.id(`ORDER BY id DESC LIMIT 1 OFFSET ${rows}`)) ?? START;
  }

  async newest(rows: number): Promise<NewestRows> {
    const [[count, first, last, waits] = []] = await this.connection.query(
      `SELECT COUNT(*), MIN(id), MAX(id), MAX(waits) FROM (
         SELECT id, ${IS_PENDING} AND ${this.layout.ours} AS waits FROM ${BY_ID} ORDER BY id DESC LIMIT ${rows}) AS newest`,
    );
    return {
      after: Number(count) < rows ? START : asId(first),
      through: last ? asId(last) : START,
      anyPending: String(waits) === "1",
    };
  }

  async pendingAfter(id: string): Promise<Stretch> {
    const { ours, statusIndex } = this.layout;
    if (!statusIndex) return this.scan(id, IS_PENDING);
    // Other teams' rows count towards the limit, so that the statement is short however many of theirs wait.
    const limited = `ORDER BY id LIMIT ${PAGE_ROWS}`;
    const selects = PENDING.map(
      (status) => `(SELECT id, IF(${ours}, LENGTH(content), 0), ${ours} FROM ${byIndex(statusIndex)}
                    WHERE ${status} AND id > ${id} ${limited})`,
    );
    const found = await this.connection.query(`${selects.join(" UNION ALL ")} ${limited}`);
    return {
      rows: found.filter(([, , isOurs]) => String(isOurs) === "1").map(sized),
      next: found.length === PAGE_ROWS ? asId(found.at(-1)?.[0]) : undefined,
    };
  }

  sentAfter(id: string): Promise<Stretch> {
    return this.scan(id, SENT);
  }

  /** Ends where the rows are too young. A row that was too large to take whole is never offered: it is the only copy. */
  async expiredAfter(id: string): Promise<Stretch> {
    const { rows, next } = await this.scan(id, `${SENT} AND ${EXPIRED}`);
    const young = next && (await this.id(`WHERE id = ${next} AND NOT ${EXPIRED}`));
    return { rows: rows.filter(({ size }) => size <= MOST_CONTENT_BYTES), next: young ? undefined : next };
  }

  /**
   * Those that are still pending. A proxy that sends reads to replicas keeps a transaction on the primary, and a replica
   * that lags would offer rows again that have been marked.
   */
  async readPending(ids: string[]): Promise<OutboxRow[]> {
    await this.connection.query("START TRANSACTION");
    const rows = await this.read(ids, IS_PENDING);
    await this.connection.query("COMMIT");
    return rows;
  }

  async read(ids: string[], condition = "TRUE"): Promise<OutboxRow[]> {
    // The server converts text to the session's UTF-8, and leaves a BLOB as it is.
    const rows = await this.connection.query(
      `SELECT id, LEFT(content, ${MOST_CONTENT_BYTES}), ${WRITTEN_MS} FROM ${BY_ID}
       WHERE id IN (${ids}) AND ${condition} ORDER BY id LIMIT ${ids.length}`,
    );
    return rows.map(([id, bytes = null, time]) => ({ id: asId(id), bytes, timestamp: numberOrNull(time) }));
  }

  /** A row with no time gets one, or it could be neither resent nor purged. */
  async markSent(ids: string[]): Promise<void> {
    await this.connection.query(
      `UPDATE ${BY_ID} SET ${SENT}, create_time = IF(${WRITTEN_MS} IS NULL, NOW(), create_time)
       WHERE ${ids.length > 0 ? `id IN (${ids})` : "FALSE"}`,
    );
  }

  async delete(ids: string[]): Promise<void> {
    await this.connection.query(`DELETE retry_message FROM ${BY_ID} WHERE id IN (${ids}) AND ${SENT}`);
  }

  async waiting(): Promise<Waiting> {
    const [[rows, oldest] = []] = await this.connection.query(
      `SELECT COUNT(*), MIN(${WRITTEN_MS}) FROM ${this.pendingRows("create_time")}`,
    );
    return { rows: Number(rows), oldest: numberOrNull(oldest) };
  }

  /** The pending rows in whose text `key` may be a value. */
  async pendingThatMention(key: string): Promise<OutboxRow[]> {
    const spellings = spellingsOf(key);
    const mentions = spellings.map(() => "INSTR(CAST(CONVERT(content USING utf8mb4) AS BINARY), ?)");
    const found = await this.connection.query(
      `SELECT pending.id FROM (SELECT id FROM ${this.pendingRows("id")}) AS pending
       STRAIGHT_JOIN ${BY_ID} ON retry_message.id = pending.id
       WHERE LENGTH(content) <= ${MAX_MESSAGE_BYTES} AND (${mentions.join(" OR ")}) LIMIT ${MOST_FOUND}`,
      spellings,
    );
    return found.length === 0 ? [] : this.read(found.map(([id]) => asId(id)));
  }

  /** Goes after FROM. With no index, it sees only the newest rows. */
  private pendingRows(column: string): string {
    const { ours, statusIndex } = this.layout;
    const looked = statusIndex ? `${byIndex(statusIndex)} WHERE ${IS_PENDING}` : `${BY_ID} ORDER BY id DESC`;
    return `(SELECT ${IS_PENDING} AND ${ours} AS waits, ${column} FROM ${looked} LIMIT ${MOST_COUNTED}) AS looked WHERE waits`;
  }

  private async id(which: string): Promise<string | undefined> {
    const id = await this.connection.value(`SELECT id FROM ${BY_ID} ${which}`);
    return id === undefined ? undefined : asId(id);
  }

  private async scan(id: string, condition: string): Promise<Stretch> {
    const end = await this.id(`WHERE id > ${id} ORDER BY id LIMIT 1 OFFSET ${STRETCH_ROWS - 1}`);
    const found = await this.connection.query(
      `SELECT id, LENGTH(content) FROM ${BY_ID}
       WHERE id > ${id} ${end ? `AND id <= ${end}` : ""} AND ${condition} AND ${this.layout.ours}
       ORDER BY id LIMIT ${PAGE_ROWS}`,
    );
    const rows = found.map(sized);
    return { rows, next: rows[PAGE_ROWS - 1]?.id ?? end };
  }
}

/** Ids go back into statements as they are, and the column may have been changed since its type was checked. */
function asId(value: unknown): string {
  const id = String(value);
  if (!/^-?\d+$/.test(id)) throw new UsageError("retry_message.id must be an integer");
  return id;
}

const byIndex = (name: string): string => `retry_message FORCE INDEX (${mysql.escapeId(name, true)})`;
const numberOrNull = (value?: Buffer | null): number | null => (value ? Number(value) : null);
const sized = ([id, size]: Row): SizedRow => ({ id: asId(id), size: numberOrNull(size) ?? 0 });
