import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import type pg from "pg";
import { Pool } from "undici";
import { userIdOf } from "../workloads/workload.js";
import { READER_HEADERS } from "./http.js";

/** Clients with a `read` token that press on an API while it serves checkouts. */
export interface Crowd {
  /** Fills the tables that they read. */
  prepare(client: pg.Client): Promise<unknown>;
  /** Goes on until it is told to stop, and then throws if it was not served as it should be. */
  press(port: number, stopping: AbortSignal): Promise<void>;
}

/** As many as one token may have at once. */
const PREVIEWERS = 3;
/** A minute of sends, at 1,000 a second. */
const UNRECEIPTED_COPIES = 60;
const WRITE_EVERY_MS = 1_000;

/** Each client asks again when it has its answer. */
function asking(
  clients: number,
  request: (client: number) => { path: string; body?: string },
): Crowd["press"] {
  return async (port, stopping) => {
    const pool = new Pool(`http://127.0.0.1:${port}`, { connections: clients });
    async function keepAsking(client: number): Promise<void> {
      const { path, body } = request(client);
      while (!stopping.aborted) {
        const answer = await pool.request({
          path,
          body,
          method: body ? "POST" : "GET",
          headers: READER_HEADERS,
        });
        const text = await answer.body.text();
        if (answer.statusCode !== 200) throw new Error(`${path} answered ${answer.statusCode}: ${text}`);
      }
    }
    await Promise.all(Array.from({ length: clients }, (_, client) => keepAsking(client)));
    await pool.close();
  };
}

/** Previews of a replay of all the rows that an outage has left. */
export function previews(rows: number): Crowd {
  return {
    async prepare(client) {
      await client.query(
        `INSERT INTO retry_message (content, type, req_id, user_id, point, reason, last_error)
         SELECT json_build_object('reqId', 'unsent-' || n, 'type', 'ADD', 'userId', n % 100000, 'point', 1),
                'ADD', 'unsent-' || n, n % 100000, 1, 'broker_unreachable', 'the channel closed'
         FROM generate_series(1, $1::int) AS n`,
        [rows],
      );
      await client.query("VACUUM ANALYZE retry_message");
    },
    press: asking(PREVIEWERS, () => ({
      path: "/v1/failures/preview",
      body: '{"action":"replay","all":true}',
    })),
  };
}

/** Traces of users, each of which also searches the copies that have no receipt yet. */
export function traces(clients: number): Crowd {
  return {
    prepare: (client) =>
      client.query(
        `INSERT INTO message_copy (messages, req_ids, message_times)
         SELECT array_agg(convert_to(json_build_object('reqId', 'sent-' || n, 'type', 'ADD', 'userId', n, 'point', 1)::text, 'UTF8')),
                array_agg('sent-' || n), array_agg(NULL::timestamptz)
         FROM generate_series(0, ${UNRECEIPTED_COPIES} * 1000 - 1) AS n GROUP BY n / 1000`,
      ),
    press: asking(clients, (client) => ({ path: `/v1/trace/${userIdOf(client)}` })),
  };
}

const headOf = (line: string, more = ""): string =>
  `${line} HTTP/1.1\r\nHost: bench\r\nAuthorization: ${READER_HEADERS.authorization}\r\n${more}\r\n`;

/** A third of the clients do each. The first sends its body two bytes a second, and the others never read their answers. */
const SLOW_REQUESTS = [
  headOf("POST /v1/failures/preview", "Content-Type: application/json\r\nContent-Length: 60000\r\n") +
    " ".repeat(59_000),
  headOf("GET /openapi.json").repeat(8),
  headOf("GET /v1/failures?limit=200"),
];

/** A client that is dropped comes back a second later. */
export function slowClients(clients: number): Crowd {
  async function dawdle(port: number, request: string, stopping: AbortSignal): Promise<void> {
    while (!stopping.aborted) {
      const socket = connect(port, "127.0.0.1");
      await once(socket, "connect");
      socket.on("error", () => {}).write(request);
      while (!stopping.aborted && !socket.destroyed) {
        await pause(WRITE_EVERY_MS);
        // Space to a body, and nothing between requests. A client that does not read learns of a drop only by writing.
        socket.write("\r\n");
      }
      socket.destroy();
    }
  }
  return {
    prepare: (client) =>
      client.query(
        "INSERT INTO retry_message (content, status, reason) SELECT repeat('x', 5000), 2, 'invalid' FROM generate_series(1, 200)",
      ),
    async press(port, stopping) {
      const requests = Array.from(
        { length: clients },
        (_, n) => SLOW_REQUESTS[n % SLOW_REQUESTS.length] as string,
      );
      await Promise.all(requests.map((request) => dawdle(port, request, stopping)));
    },
  };
}
