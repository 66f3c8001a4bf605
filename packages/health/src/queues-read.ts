// Which queues this ledger has ever read. On any other, a consumer that is there already is another system's.
import type { Sql } from "@points-ledger/postgres";

/** An upgrade leaves a row for "any queue", since earlier releases did not record which they read. */
export async function hasReadQueue(db: Sql, queue: string): Promise<boolean> {
  const rows = await db.query("SELECT FROM point_setting WHERE name IN ('queue:' || $1, 'any queue')", [
    queue,
  ]);
  return rows.length > 0;
}

export async function recordQueueRead(tx: Sql, queue: string): Promise<void> {
  await tx.query("INSERT INTO point_setting VALUES ('queue:' || $1, 'read') ON CONFLICT DO NOTHING", [queue]);
}
