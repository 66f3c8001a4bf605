import { createHash } from "node:crypto";
import type { MySqlAddress } from "../address.js";
import { MySqlConnection } from "./connection.js";
import { Marker } from "./marker.js";
import { Table } from "./table.js";

/**
 * Two connections, one that reads and one that writes, which live and die together. Rows that are still unmarked at the
 * end are taken again, never marked later: after a failover, their ids may belong to other rows.
 */
export class Session {
  readonly marker: Marker;
  hasTurn = false;

  private constructor(
    private readonly address: MySqlAddress,
    private readonly reader: MySqlConnection,
    private readonly writer: MySqlConnection,
    public reads: Table,
  ) {
    this.marker = new Marker(this.writes);
  }

  static async open(address: MySqlAddress): Promise<Session> {
    const reader = await MySqlConnection.open(address);
    let writer: MySqlConnection | undefined;
    try {
      const table = await Table.on(reader, address);
      writer = await MySqlConnection.open(address);
      const session = new Session(address, reader, writer, table);
      // On a replica, or without the privilege, the same rows would be taken for ever.
      await session.writes.markSent([]);
      return session;
    } catch (error) {
      reader.close();
      writer?.close();
      throw error;
    }
  }

  get writes(): Table {
    return this.reads.through(this.writer);
  }

  /** Notices a new index or `type` column, and ends the session if the table can no longer be used. */
  async rereadLayout(): Promise<void> {
    this.reads = await Table.on(this.reader, this.address).catch((error) => {
      this.close(error);
      throw error;
    });
  }

  /**
   * One job reads a table at a time, or each would send every event. A named lock says which: it needs no column, no
   * write, and no SKIP LOCKED, which MySQL 5.7 lacks. The server frees it when the connection ends. It is the writer's,
   * so that a mark which is stuck in the server is not followed by another on each new connection.
   */
  async takeTurn(): Promise<boolean> {
    this.hasTurn ||= (await this.writer.value("SELECT GET_LOCK(?, 0)", [this.lockName])) === "1";
    return this.hasTurn;
  }

  close(why?: unknown): void {
    this.reader.close(why);
    this.writer.close(why);
  }

  get closed(): boolean {
    return this.reader.closed || this.writer.closed;
  }

  /** Names are shared by the whole server, and have at most 64 characters. */
  private get lockName(): string {
    const table = JSON.stringify([this.address.options.database, this.address.type]);
    return `points-ledger:${createHash("sha256").update(table).digest("base64url")}`;
  }
}
