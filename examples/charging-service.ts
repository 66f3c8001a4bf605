// Pays for a charge with points as far as they go, at one point for 0.01. The rest is paid in money, and earns.
// Every step can be done again, so after a crash call `recover`, and then repeat whatever was under way.
import type { Pool } from "pg";
import type { Producer } from "points-ledger/producer";
import { inTransaction } from "./transaction.js";

export const CHARGE_TABLE = `CREATE TABLE IF NOT EXISTS charge (
  order_no text PRIMARY KEY, user_id text NOT NULL, station_id text NOT NULL,
  status text NOT NULL DEFAULT 'reserving' CHECK (status IN ('reserving', 'charging', 'settled', 'abandoned')),
  started_at timestamptz NOT NULL DEFAULT now(), held integer, points integer, fen integer)`;

/** More than any charge costs. */
const MOST_POINTS = 50_000;
const LONGEST_CHARGE = "12 hours";

export interface Charge {
  orderNo: string;
  userId: string;
  stationId: string;
}

export interface Bill {
  points: number;
  /** What is left to pay in money. */
  fen: number;
}

export class ChargingService {
  constructor(
    private readonly pool: Pool,
    private readonly producer: Producer,
    private readonly api: { url: string; token: string },
  ) {}

  /** How many points are reserved. Undefined if this order has been given up: start a new one. */
  async plugIn(charge: Charge): Promise<number | undefined> {
    // The row comes before the hold, so that `recover` finds every hold that may exist.
    const { rows } = await this.pool.query<{ deadline: Date }>(
      `INSERT INTO charge (order_no, user_id, station_id) VALUES ($1, $2, $3)
       ON CONFLICT (order_no) DO UPDATE SET status = charge.status RETURNING started_at + $4::interval AS deadline`,
      [charge.orderNo, charge.userId, charge.stationId, LONGEST_CHARGE],
    );
    const held = await this.hold(charge, rows[0]?.deadline);
    const { rowCount } = await this.pool.query(
      "UPDATE charge SET status = 'charging', held = $2 WHERE order_no = $1 AND status IN ('reserving', 'charging')",
      [charge.orderNo, held],
    );
    return rowCount === 0 ? undefined : (held ?? 0);
  }

  /** The bill and its two events commit together, so there is no moment at which only one of them exists. */
  unplug(orderNo: string, priceInFen: number, kwh: string, payMethod: string): Promise<Bill> {
    return inTransaction(this.pool, async (client) => {
      const { rows } = await client.query<
        Bill & { userId: string; stationId: string; status: string; usable: number | null; now: Date }
      >(
        `SELECT user_id AS "userId", station_id AS "stationId", status, points, fen, now(),
                CASE WHEN now() < started_at + $2::interval THEN held END AS usable
         FROM charge WHERE order_no = $1 AND status IN ('charging', 'settled') FOR UPDATE`,
        [orderNo, LONGEST_CHARGE],
      );
      const [charge] = rows;
      if (!charge) throw new Error(`no charge ${orderNo} is under way`);
      if (charge.status === "settled") return { points: charge.points, fen: charge.fen };

      const points = Math.min(charge.usable ?? 0, priceInFen);
      const fen = priceInFen - points;
      await client.query("UPDATE charge SET status = 'settled', points = $2, fen = $3 WHERE order_no = $1", [
        orderNo,
        points,
        fen,
      ]);
      const order = { userId: charge.userId, orderNo, stationId: charge.stationId, occurredAt: charge.now };
      // With no hold there is nothing to capture, and after the deadline the ledger has freed the points itself.
      if (charge.usable !== null) {
        const capture = { reqId: `capture:${orderNo}`, refReqId: `hold:${orderNo}`, point: points };
        await this.producer.sendInTransaction(client, { type: "CAPTURE", ...capture, ...order });
      }
      const paid = { reqId: `charging:${orderNo}`, amount: (fen / 100).toFixed(2), kwh, payMethod };
      if (fen > 0) await this.producer.sendInTransaction(client, { type: "CHARGING", ...paid, ...order });
      return { points, fen };
    });
  }

  /** Gives up charges that never started. A RELEASE is right whether its hold has arrived, will arrive, or never does. */
  recover(olderThan = "1 minute"): Promise<void> {
    return inTransaction(this.pool, async (client) => {
      const { rows } = await client.query<{ orderNo: string; userId: string }>(
        `UPDATE charge SET status = 'abandoned' WHERE status = 'reserving' AND started_at <= now() - $1::interval
         RETURNING order_no AS "orderNo", user_id AS "userId"`,
        [olderThan],
      );
      for (const { orderNo, userId } of rows) {
        const release = { reqId: `release:${orderNo}`, refReqId: `hold:${orderNo}`, userId };
        await this.producer.sendInTransaction(client, { type: "RELEASE", ...release });
      }
    });
  }

  /** Over HTTP, because the charge needs the answer now. Asking again gives the first answer. Null if no hold is open. */
  private async hold(charge: Charge, releaseAt: Date | undefined): Promise<number | null> {
    const hold = { reqId: `hold:${charge.orderNo}`, type: "HOLD", point: MOST_POINTS, upTo: true, releaseAt };
    const response = await fetch(`${this.api.url}/v1/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.api.token}`, "content-type": "application/json" },
      body: JSON.stringify({ ...hold, ...charge }),
      signal: AbortSignal.timeout(15_000),
    });
    const answer = await response.text();
    // The account is frozen or closed, or the hold has been released already, or is past its deadline.
    if (response.status === 422) return null;
    if (!response.ok) throw new Error(`the ledger answered ${response.status}: ${answer}`);
    const { point, ended } = JSON.parse(answer);
    return ended ? null : Math.abs(point);
  }
}
