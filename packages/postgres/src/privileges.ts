import { UsageError } from "@points-ledger/runtime";
import { relationsOf, type TableSet } from "./migrate.js";
import type { Sql } from "./statement.js";

const APPEND_ONLY = "points_change_record";

const MISSING = `SELECT string_agg(privilege, ', ') || ' on ' || name AS missing
  FROM unnest($1::text[]) AS name JOIN pg_class ON oid = to_regclass(name), unnest(CASE
    WHEN NOT name = ANY($2) THEN CASE WHEN relkind = 'S' THEN '{}' ELSE '{SELECT}' END::text[]
    WHEN relkind = 'S' THEN '{USAGE}'
    WHEN name = '${APPEND_ONLY}' THEN '{SELECT,INSERT}'
    ELSE '{SELECT,INSERT,UPDATE,DELETE}' END) AS privilege
  WHERE NOT CASE WHEN relkind = 'S' THEN has_sequence_privilege(oid, privilege) ELSE has_table_privilege(oid, privilege) END
  GROUP BY name ORDER BY name`;

/**
 * A role reads every table that is there, and writes to those of the sets in `writes`. Without this check, a grant
 * that was forgotten would show only when the first event came that needs it.
 */
export async function assertPrivileges(db: Sql, folder: string, writes: TableSet[]): Promise<void> {
  const all = [...new Set(relationsOf(folder, ["retry", "ledger"]))];
  const rows = await db.query<{ missing: string }>(MISSING, [all, relationsOf(folder, writes)]);
  if (rows.length === 0) return;
  const lines = rows.map(({ missing }) => `DATABASE_URL: the user lacks ${missing}`);
  throw new UsageError([...lines, "docs/deploying.md has the grants"].join("\n"));
}
