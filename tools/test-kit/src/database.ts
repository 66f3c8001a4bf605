import { randomBytes } from "node:crypto";
import { type Database, migrate, openDatabase, type TableSet } from "@points-ledger/postgres";
import { inject, onTestFinished } from "vitest";
import { copyDatabase, MIGRATIONS_DIR, TEMPLATE } from "./template.js";

export { MIGRATIONS_DIR };

export function uniqueName(): string {
  return `t${randomBytes(6).toString("hex")}`;
}

/** A database of this test's own. It goes when the throwaway server does. */
export async function createDatabase(
  tables: TableSet[] = ["retry", "ledger"],
  serverUrl = inject("servers").postgresUrl,
): Promise<Database> {
  const hasTemplate = tables.length === 2 && serverUrl === inject("servers").postgresUrl;
  const db = openDatabase(await copyDatabase(serverUrl, hasTemplate ? TEMPLATE : "template1", uniqueName()));
  onTestFinished(() => db.close());
  if (!hasTemplate && tables.length > 0) await migrate(db, MIGRATIONS_DIR, tables);
  return db;
}
