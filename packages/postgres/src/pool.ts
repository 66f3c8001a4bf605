import { randomUUID } from "node:crypto";
import { describeError, UsageError, urlPerHost, wantedSession } from "@points-ledger/runtime";
import pg from "pg";
import { refusalOf } from "./refusals.js";
import type { Prepared } from "./statement.js";

/** For each host. */
const CONNECT_TIMEOUT_MS = 3_000;

/** pg gives only text for this. It says nothing about the host. */
const POOL_IS_BUSY = "timeout exceeded when trying to connect";

/** And for this, with a cause that reads as if the server had hung up. */
const HOST_IS_SILENT = "Connection terminated due to connection timeout";
const ABOUT_SERVER = `SELECT pg_backend_pid() AS pid, current_setting('fsync')::bool AS fsync,
  current_setting('transaction_read_only')::bool AS "readOnly"`;

export interface PoolOptions extends Omit<pg.PoolConfig, "connectionString"> {
  /** Refuses a server under `fsync = off`, which no session can make up for. */
  needsFsync?: boolean;
  /** Run on each new connection, except through a pooler, where it would reach other clients' sessions. */
  sessionSetUp?: string;
}

type Connected = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

/** pg's pool, for a URL that may list several hosts. It stays with one for as long as that one takes writes. */
export class Pool extends pg.Pool {
  /** True once a connection has been found to go straight to the server. */
  isDirect = false;
  /** False behind a pooler that would run a prepared statement on a connection that has never seen it. */
  private keepsStatements = true;
  private readonly urls: string[];
  private readonly needsWrites: boolean;
  private readonly needsFsync: boolean;
  private readonly sessionSetUp: string | undefined;
  /** Counts the hosts that have been given up. */
  private turn = 0;

  constructor(url: string, { needsFsync = false, sessionSetUp, ...config }: PoolOptions) {
    super({
      fallback_application_name: "points-ledger",
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      ...config,
    });
    this.urls = urlPerHost(url);
    // A lone host is used even while it takes no writes, so that balances can still be read.
    this.needsWrites = this.urls.length > 1 || ["read-write", "primary"].includes(wantedSession(url));
    this.needsFsync = needsFsync;
    this.sessionSetUp = sessionSetUp;
    Object.assign(this.options, {
      connectionString: this.urls[0],
      onConnect: (client: pg.Client) => this.admit(client),
    });
    // Without listeners a killed backend ends the process. The statement that meets it reports it.
    this.on("error", () => {});
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.PoolClient> | undefined {
    const connecting = this.connectToAny();
    if (!callback) return connecting;
    connecting.then(
      (client) => callback(undefined, client, client.release),
      (error) => callback(error, undefined, () => {}),
    );
  }

  /** The statement, or only its text where it cannot be kept prepared. */
  sendable(statement: string | Prepared): string | Prepared {
    return this.keepsStatements || typeof statement === "string" ? statement : statement.text;
  }

  private async connectToAny(): Promise<pg.PoolClient> {
    const failures: string[] = [];
    let refused: unknown;
    while (failures.length < this.urls.length) {
      const { turn } = this;
      try {
        return await super.connect().catch(namingSilence);
      } catch (error) {
        if (this.urls.length === 1 || this.ending || describeError(error) === POOL_IS_BUSY) throw error;
        // Connections fail together, and must move on by one host between them.
        if (this.turn === turn) this.options.connectionString = this.urls[++this.turn % this.urls.length];
        if (refusalOf(error)) refused ??= error;
        failures.push(`host ${(turn % this.urls.length) + 1}: ${describeError(error)}`);
      }
    }
    throw refused ?? new Error(`no host can be used (${failures.sort().join("; ")})`);
  }

  /** Runs on each new connection, and throws if its host is not one to use. */
  private async admit(client: pg.Client): Promise<void> {
    client.on("error", () => {});
    // A host that has gone silent must not hold up the search for another, even in a pool with no time limit.
    const question = { text: ABOUT_SERVER, query_timeout: CONNECT_TIMEOUT_MS };
    const [{ pid, fsync, readOnly }] = (await client.query(question)).rows;
    if (this.needsWrites && readOnly) throw new Error("it takes no writes");
    if (this.needsFsync && !fsync) {
      throw new UsageError(
        "PostgreSQL runs with fsync = off, so a power cut can destroy the ledger: turn it on. " +
          "If its storage makes commits durable by itself, set DATABASE_DURABILITY=storage",
      );
    }
    // A pooler greets its clients with a process id of its own making.
    this.isDirect = pid === (client as pg.Client & { processID: number }).processID;
    if (this.isDirect && this.sessionSetUp) await client.query({ ...question, text: this.sessionSetUp });
    this.keepsStatements = this.isDirect || (await poolerTracksStatements(client));
  }
}

function namingSilence(error: Error): never {
  if (error.message !== HOST_IS_SILENT) throw error;
  throw new Error(`PostgreSQL did not accept a connection within ${CONNECT_TIMEOUT_MS / 1000} s`);
}

/** A pooler that carries prepared statements from one server connection to the next gives them names of its own. */
async function poolerTracksStatements(client: pg.Client): Promise<boolean> {
  const name = `points_${randomUUID().replaceAll("-", "")}`;
  await client.query("BEGIN");
  const text = "SELECT FROM pg_prepared_statements WHERE name = $1";
  const renamed = (await client.query({ name, text, values: [name] })).rowCount === 0;
  await client.query(renamed ? "COMMIT" : `DEALLOCATE ${name}; COMMIT`);
  return renamed;
}
