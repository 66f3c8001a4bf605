import type { Sql } from "@points-ledger/postgres";

/** Changes no row, yet fails as every batch would: on a read-only server, or without a privilege or a table's lock. */
export async function writeNothing(tx: Sql): Promise<void> {
  await tx.query(
    `INSERT INTO points_change_record (user_id) SELECT NULL WHERE false;
     UPDATE point_account SET seq = seq WHERE false;
     UPDATE point_activity SET applied = applied WHERE false;
     SELECT FROM scheduled_task WHERE false FOR UPDATE;
     SELECT FROM point_key, point_rules, point_feed, point_day WHERE false`,
  );
}
