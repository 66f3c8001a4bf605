import { fileURLToPath } from "node:url";
import { migrate, openDatabase } from "@points-ledger/postgres";

export const MIGRATIONS_DIR = fileURLToPath(new URL("../../../migrations", import.meta.url));

/** A migrated database on the shared server. Copying it is several times quicker than migrating. */
export const TEMPLATE = "migrated";

export async function createTemplate(serverUrl: string): Promise<void> {
  const db = openDatabase(await copyDatabase(serverUrl, "template1", TEMPLATE));
  await migrate(db, MIGRATIONS_DIR, ["retry", "ledger"]).finally(() => db.close());
}

/** Gives the copy's URL. */
export async function copyDatabase(serverUrl: string, from: string, to: string): Promise<string> {
  const server = openDatabase(serverUrl, { patient: true });
  await server.query(`CREATE DATABASE ${to} TEMPLATE ${from}`).finally(() => server.close());
  return Object.assign(new URL(serverUrl), { pathname: to }).href;
}
