import { describeError, type Log, Outage, pause, UsageError } from "@points-ledger/runtime";
import { type MySqlAddress, readAddress } from "../address.js";
import { MySqlConnection } from "./connection.js";
import { CREATE_TABLE, INDEX_ADVICE, readLayout } from "./layout.js";

/** All that waiting cures: the network's errors, a link that was closed, too many connections, and a shutdown. */
const PASSING = /^(E[A-Z]+|EAI_AGAIN|PROTOCOL_CONNECTION_LOST|ER_CON_COUNT_ERROR|ER_SERVER_SHUTDOWN)$/;

/** Creates `retry_message`, and answers true. One that exists is checked, and never changed. */
export async function createMySqlOutbox(url: string, log: Log): Promise<boolean> {
  const address = readAddress(url, "DATABASE_URL") as MySqlAddress;
  const connection = await connectPatiently(address, log);
  try {
    const layout = await readLayout(connection, address);
    if (!layout) await connection.query(CREATE_TABLE);
    else if (!layout.statusIndex) log.warn({}, INDEX_ADVICE);
    return !layout;
  } finally {
    connection.close();
  }
}

async function connectPatiently(address: MySqlAddress, log: Log): Promise<MySqlConnection> {
  const outage = new Outage(log, { failing: "waiting for MySQL", recovered: "MySQL is up" });
  for (;;) {
    try {
      return await MySqlConnection.open(address);
    } catch (error) {
      if (!PASSING.test(String((error as { code?: string }).code)))
        throw new UsageError(`DATABASE_URL: ${describeError(error)}`);
      await pause(outage.failed(error));
    }
  }
}
