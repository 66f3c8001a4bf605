// A payment callback. The recharge and its event commit together, so no crash can leave one without the other.
// The service's database needs `points migrate --producer-only`, and a place in the ledger's OUTBOX_URLS.
import type { Pool } from "pg";
import type { Producer } from "points-ledger/producer";
import { inTransaction } from "./transaction.js";

export const RECHARGE_TABLE = `CREATE TABLE recharge (
  order_no text PRIMARY KEY, user_id text NOT NULL, amount numeric(12, 2) NOT NULL)`;

export interface Recharge {
  orderNo: string;
  userId: string;
  /** As text, such as "19.99", so that no digit is lost. */
  amount: string;
}

/** Safe to call again for the same order, as payment providers do. */
export function recordRecharge(pool: Pool, producer: Producer, recharge: Recharge): Promise<void> {
  const { orderNo, userId, amount } = recharge;
  return inTransaction(pool, async (client) => {
    await client.query("INSERT INTO recharge VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", [
      orderNo,
      userId,
      amount,
    ]);
    // The reqId comes from the order, so the ledger knows a second callback for a duplicate.
    await producer.sendInTransaction(client, {
      reqId: `recharge:${orderNo}`,
      type: "RECHARGE",
      userId,
      orderNo,
      amount,
    });
  });
}
