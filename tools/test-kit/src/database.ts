import { randomBytes } from "node:crypto";
import { type Database, migrate, openDatabase, type TableSet } from "@points-ledger/postgres";
import pLimit from "p-limit";
import { inject, onTestFinished } from "vitest";
import { copyDatabase, copyDatabaseAt, MIGRATIONS_DIR, TEMPLATE } from "./template.js";

export { MIGRATIONS_DIR };

export function uniqueName(): string {
  return `t${randomBytes(6).toString("hex")}`;
}

/** Kept from test to test. Its connections close by themselves once idle. */
let sharedServer: Database | undefined;
/** Each drop waits for a checkpoint, and on a slow disk they would take all of those connections. */
const inTurn = pLimit(1);

/** A database of this test's own. */
export async function createDatabase(
  tables: TableSet[] = ["retry", "ledger"],
  serverUrl = inject("servers").postgresUrl,
): Promise<Database> {
  const isShared = serverUrl === inject("servers").postgresUrl;
  const hasTemplate = isShared && tables.length === 2;
  const [from, name] = [hasTemplate ? TEMPLATE : "template1", uniqueName()];
  const db = openDatabase(
    await (isShared ? copyOnShared(from, name) : copyDatabaseAt(serverUrl, from, name)),
  );
  onTestFinished(() => db.close());
  if (!hasTemplate && tables.length > 0) await migrate(db, MIGRATIONS_DIR, tables);
  return db;
}

function copyOnShared(from: string, name: string): Promise<string> {
  sharedServer ??= openDatabase(inject("servers").postgresUrl, { patient: true });
  const server = sharedServer;
  // Only to make room, so nothing waits for it. A database that is still in use goes when the server does.
  onTestFinished(() => void inTurn(() => server.query(`DROP DATABASE ${name}`)).catch(() => {}));
  return copyDatabase(server, from, name);
}
