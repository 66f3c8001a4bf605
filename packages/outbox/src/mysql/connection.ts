import { connect, type Socket } from "node:net";
import { UsageError, within } from "@points-ledger/runtime";
import mysql from "mysql2";
import type { Connection as Driver } from "mysql2/promise";
import type { MySqlAddress } from "../address.js";

/** No statement reads more than a bounded stretch of the table, so only a stuck server or link takes this long. */
const ANSWER_TIMEOUT_MS = 5_000;
/** The server gives up first, or it would go on working for a client that has left. */
const STATEMENT_LIMIT_SECONDS = 4;

// Each of these is something that a server's own defaults could otherwise break.
const SESSION = [
  "SET NAMES utf8mb4",
  // READ UNCOMMITTED would show rows that are then rolled back, and READ COMMITTED is refused by a statement-based binlog.
  "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
  // Only MySQL reads the first comment, and only MariaDB the second.
  `SET SESSION autocommit = 1, sql_mode = '', sql_safe_updates = 0, sql_big_selects = 1,
     sql_select_limit = 18446744073709551615, innodb_lock_wait_timeout = 1, lock_wait_timeout = 2
     /*!50708 , max_execution_time = ${STATEMENT_LIMIT_SECONDS * 1_000} */
     /*M!100101 , max_statement_time = ${STATEMENT_LIMIT_SECONDS} */`,
];
/** After this long without a word the server drops a connection, and so a frozen job loses its turn. */
const SILENCE_SECONDS = { job: 15, patient: 3_600 };

/** Every value as the server sent it: ids keep all their digits, and content keeps its bytes. */
export type Row = (Buffer | null)[];

/** One link to MySQL. Once the link has failed, every call rejects. */
export class MySqlConnection {
  private readonly socket: Socket;
  private readonly driver: Driver;
  private failure: unknown;

  private constructor({ options }: MySqlAddress) {
    // Our own socket, because the driver's way to close one waits for the other side.
    this.socket = connect({ host: options.host, port: options.port, noDelay: true });
    const driver = mysql.createConnection({
      ...options,
      stream: this.socket,
      rowsAsArray: true,
      typeCast: false,
      trace: false,
    });
    driver.on("error", (error) => this.close(error));
    this.driver = driver.promise();
  }

  /** A `patient` one is for a command, which may spend long on other work between two statements. */
  static async open(address: MySqlAddress, { patient = false } = {}): Promise<MySqlConnection> {
    const connection = new MySqlConnection(address);
    try {
      for (const statement of SESSION) await connection.query(statement);
      await connection.query(`SET SESSION wait_timeout = ${SILENCE_SECONDS[patient ? "patient" : "job"]}`);
      if (address.timeZone) await connection.query("SET SESSION time_zone = ?", [address.timeZone]);
      return connection;
    } catch (error) {
      connection.close();
      if (errorNumber(error) === INSECURE_TRANSPORT)
        throw new UsageError(
          "the server requires TLS: add sslCa=PATH, with its ca.pem, or ssl=true to the URL",
        );
      throw error;
    }
  }

  get closed(): boolean {
    return this.failure !== undefined;
  }

  async query(statement: string, values?: unknown[]): Promise<Row[]> {
    if (this.closed) throw this.failure;
    const answer = await within(ANSWER_TIMEOUT_MS, this.driver.query(statement, values)).catch((error) => {
      if (error.fatal) this.close(error);
      throw error;
    });
    if (answer) return answer[0] as Row[];
    const silence = new Error(`MySQL did not answer within ${ANSWER_TIMEOUT_MS / 1_000} s`);
    this.close(Object.assign(silence, { code: "ETIMEDOUT" }));
    throw this.failure;
  }

  /** The first value of the first row. */
  async value(statement: string, values?: unknown[]): Promise<string | undefined> {
    return (await this.query(statement, values))[0]?.[0]?.toString();
  }

  close(why: unknown = new Error("the connection to MySQL was closed")): void {
    if (this.closed) return;
    this.failure = why;
    // Saying goodbye keeps "Aborted connection" out of the server's log. The answer is not waited for.
    this.driver.end().catch(() => {});
    setImmediate(() => this.socket.destroy());
  }
}

const LOCK_WAIT_TIMEOUT = 1205;
const DEADLOCK = 1213;
const INSECURE_TRANSPORT = 3159;
/** MariaDB's, which a write meets when it waits for one locked row after another. */
const STATEMENT_TIMEOUT = 1969;

function errorNumber(error: unknown): number | undefined {
  return (error as { errno?: number }).errno;
}

/** Another transaction holds what the statement needs. */
export function isLocked(error: unknown): boolean {
  return [LOCK_WAIT_TIMEOUT, DEADLOCK, STATEMENT_TIMEOUT].includes(errorNumber(error) ?? 0);
}
