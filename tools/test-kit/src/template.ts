import { fileURLToPath } from "node:url";
import { type Database, migrate, openDatabase } from "@points-ledger/postgres";

export const MIGRATIONS_DIR = fileURLToPath(new URL("../../../migrations", import.meta.url));

/** A migrated database on the shared server. Copying it is several times quicker than migrating. */
export const TEMPLATE = "migrated";

export async function createTemplate(serverUrl: string): Promise<void> {
  const db = openDatabase(await copyDatabaseAt(serverUrl, "template1", TEMPLATE));
  await migrate(db, MIGRATIONS_DIR, ["retry", "ledger"]).finally(() => db.close());
}

export function copyDatabaseAt(serverUrl: string, from: string, to: string): Promise<string> {
  const server = openDatabase(serverUrl, { patient: true });
  return copyDatabase(server, from, to).finally(() => server.close());
}

/** Gives the copy's URL. */
export async function copyDatabase(server: Database, from: string, to: string): Promise<string> {
  await server.query(`CREATE DATABASE ${to} TEMPLATE ${from}`);
  return Object.assign(new URL(server.url), { pathname: to }).href;
}
