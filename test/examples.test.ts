import { execFile } from "node:child_process";
import { EventEmitter } from "node:events";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { trace } from "@points-ledger/inquiry";
import { balanceOf } from "@points-ledger/ledger";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { add } from "@points-ledger/test-kit/events";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { mailOf, processOf } from "@points-ledger/test-kit/roles";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { createSite, type Site, TOKENS } from "@points-ledger/test-kit/site";
import pg from "pg";
import { createProducer, InvalidEventError, type Producer } from "points-ledger/producer";
import { expect, onTestFinished, test, vi } from "vitest";
import { CHARGE_TABLE, ChargingService } from "../examples/charging-service.js";
import { ORDER_TABLE, OrderService } from "../examples/order-service.js";
import { RECHARGE_TABLE, recordRecharge } from "../examples/recharge-service.js";

const example = (name: string): string => fileURLToPath(new URL(`../examples/${name}`, import.meta.url));

/** Every role, and what a service beside them holds. */
async function deploy(): Promise<{ site: Site; pool: pg.Pool; producer: Producer }> {
  const site = await createSite({ API_LISTEN: `127.0.0.1:${await reservePort()}` });
  await mailOf(site);
  await processOf(site, "run").logged("started");
  const pool = new pg.Pool({ connectionString: site.db.url });
  onTestFinished(() => pool.end());
  const producer = await createProducer({
    amqpUrl: site.env.AMQP_URL,
    exchange: site.env.AMQP_EXCHANGE,
    pool,
  });
  onTestFinished(() => producer.close());
  return { site, pool, producer };
}

/** An order service, and user 7 with 1,000 points. */
async function openShop(): Promise<{
  site: Site;
  orders: OrderService;
  statusOf(orderNo: string): Promise<string>;
}> {
  const { site, pool, producer } = await deploy();
  await pool.query(ORDER_TABLE);
  const orders = new OrderService(pool, producer, {
    url: `http://${site.env.API_LISTEN}`,
    token: TOKENS.write,
  });
  const { channel } = await rabbitOf(site);
  await orders.closeOnTimers(channel, site.env.AMQP_TIMER_EXCHANGE, `${site.env.AMQP_QUEUE}.orders`);
  await producer.send({ reqId: "opening", type: "ADD", userId: 7, point: 1_000 });
  await expect.poll(() => site.balance("7")).toBe(1_000);
  const statusOf = async (orderNo: string): Promise<string> =>
    (await pool.query("SELECT status FROM shop_order WHERE order_no = $1", [orderNo])).rows[0].status;
  return { site, orders, statusOf };
}

test("a recharge earns once however often it is reported, and not at all if it rolls back", async () => {
  const { site, pool, producer } = await deploy();
  await pool.query(RECHARGE_TABLE);
  const recharge = { orderNo: "R-1", userId: "7", amount: "99.90" };

  await Promise.all([recordRecharge(pool, producer, recharge), recordRecharge(pool, producer, recharge)]);
  await expect(recordRecharge(pool, producer, { ...recharge, orderNo: "R-2", amount: "-1" })).rejects.toThrow(
    InvalidEventError,
  );
  await recordRecharge(pool, producer, { ...recharge, orderNo: "R-3", amount: "1000" });

  await expect.poll(() => site.balance("7")).toBe(1_099);
  expect((await pool.query("SELECT order_no FROM recharge ORDER BY 1")).rows).toEqual([
    { order_no: "R-1" },
    { order_no: "R-3" },
  ]);
});

test("one SQL statement sends an event", async () => {
  const { site, pool } = await deploy();
  const userId = "9007199254740993";
  await pool.query("CREATE TABLE app_user AS SELECT $1::bigint AS id, false AS verified", [userId]);

  await pool.query(await readFile(example("verify-user.sql"), "utf8"), [userId]);

  await expect.poll(() => site.balance(userId)).toBe(100);
});

test("the example events all apply, under the example rules", async () => {
  const { site } = await deploy();

  expect(await callPoints(["rules", "apply", example("rules.yaml")], site.env)).toMatchObject({ code: 0 });
  expect(await callPoints(["send", example("events.jsonl")], site.env)).toMatchObject({ code: 0 });

  await expect.poll(site.entryCount).toBe(8);
  expect(await balanceOf(site.db, "2002", Date.now())).toMatchObject({
    balance: 100 + 500 + 48 + 0 + 50 - 200 - 24,
    pending: 25,
  });
  expect(await site.retryRows()).toEqual([]);
});

test("an unpaid order closes when its promotion ends, and a paid one loses its timer", async () => {
  const { site, orders, statusOf } = await openShop();
  const timerOf = async (orderNo: string) => (await trace(site.db, `close:${orderNo}`, Date.now())).timeline;
  const order = { userId: "7", points: 100 };

  const before = Date.now();
  await orders.place({ ...order, orderNo: "paid", promotionEndsAt: new Date(before + 86_400_000) });
  const after = Date.now();
  await expect.poll(() => timerOf("paid")).toContainEqual(expect.objectContaining({ state: "scheduled" }));
  const dueTime = (await timerOf("paid")).find(({ state }) => state === "scheduled")?.dueTime;
  expect(Date.parse(String(dueTime)) - 30 * 60_000).toSatisfy(
    (placed) => placed >= before && placed <= after,
  );
  expect([await orders.pay("paid"), await orders.pay("paid")]).toEqual([true, true]);
  await expect.poll(() => timerOf("paid")).toContainEqual(expect.objectContaining({ state: "cancelled" }));

  expect(await orders.place({ ...order, orderNo: "too-dear", points: 5_000 })).toBe(false);
  expect(await orders.pay("too-dear")).toBe(false);

  expect(
    await orders.place({ ...order, orderNo: "unpaid", promotionEndsAt: new Date(Date.now() + 1_000) }),
  ).toBe(true);
  await expect.poll(() => statusOf("unpaid")).toBe("closed");
  await expect.poll(() => site.balance("7")).toBe(900);
  expect(await orders.pay("unpaid")).toBe(false);
});

test("when a payment races two copies of the timer, one side wins and the points follow it", async () => {
  const { site, orders, statusOf } = await openShop();
  let paid = 0;

  for (let number = 0; number < 10; number++) {
    const orderNo = `order-${number}`;
    await orders.place({ orderNo, userId: "7", points: 10 });
    const headStart = number % 2 === 0 ? orders.close(orderNo) : undefined;
    const [isPaid] = await Promise.all([orders.pay(orderNo), orders.close(orderNo), headStart]);
    await orders.close(orderNo);
    expect(await statusOf(orderNo)).toBe(isPaid ? "paid" : "closed");
    if (isPaid) paid++;
  }

  const refunds = (await site.retryRows()).filter(({ type }) => type === "REFUND");
  expect(refunds).toHaveLength(10 - paid);
  await expect.poll(() => site.balance("7")).toBe(1_000 - 10 * paid);
});

/** A pool and a `fetch` that die at their `step`th call: before it has reached the server, or before its answer. */
function dyingAt(pool, step) {
  let calls = 0;
  const mortal =
    (call) =>
    async (...given) => {
      if (++calls >= step) throw new Error("crashed");
      const answer = await call(...given);
      if (++calls >= step) throw new Error("crashed");
      return answer;
    };
  return {
    fetch: mortal(fetch),
    pool: {
      query: mortal((...given) => pool.query(...given)),
      async connect() {
        const client = await pool.connect();
        return Object.assign(new EventEmitter(), {
          query: mortal((...given) => client.query(...given)),
          release: () => client.release(true),
        });
      },
    },
  };
}

test("a charge is paid once, and no points stay held, wherever its service crashes", async () => {
  const { site, pool, producer } = await deploy();
  await pool.query(CHARGE_TABLE);
  const api = { url: `http://${site.env.API_LISTEN}`, token: TOKENS.write };
  const restarted = new ChargingService(pool, producer, api);
  const intake = await site.openIntake();
  const drive = async (service, userId, orderNo) => {
    await service.plugIn({ orderNo, userId, stationId: "SZ-1" });
    return service.unplug(orderNo, 3_250, "20", "WECHAT");
  };
  const expected = {};

  for (let step = 1, crashed = true; crashed; step++) {
    for (const comesBack of [true, false]) {
      const userId = `${step}-${comesBack}`;
      await intake.submit({ via: "queue", bytes: bytesOf(add(userId, userId, 1_000)) });
      const dying = dyingAt(pool, step);
      vi.stubGlobal("fetch", dying.fetch);
      crashed = await drive(new ChargingService(dying.pool, producer, api), userId, userId).then(
        () => false,
        () => true,
      );
      vi.unstubAllGlobals();

      if (!comesBack) await restarted.recover("0 s");
      const [{ status = "abandoned" } = {}] = (
        await pool.query("SELECT status FROM charge WHERE order_no = $1", [userId])
      ).rows;
      const goesOn = comesBack || status !== "abandoned";
      if (goesOn) expect(await drive(restarted, userId, userId)).toEqual({ points: 1_000, fen: 2_250 });
      // All 1,000 points are spent, and the 22.50 earn 22.
      expected[userId] = { balance: goesOn ? 22 : 1_000, held: 0 };
    }
  }

  expect(Object.keys(expected).length).toBeGreaterThan(30);
  const accounts = async () =>
    Object.fromEntries(
      await Promise.all(
        Object.keys(expected).map(async (userId) => [userId, await balanceOf(site.db, userId, Date.now())]),
      ),
    );
  await expect.poll(accounts).toMatchObject(expected);
  expect((await site.retryRows()).filter(({ reason }) => reason !== null)).toEqual([]);

  await intake.submit({ via: "queue", bytes: bytesOf(add("rich", "rich", 5_000)) });
  const env = { ...process.env, ...site.env, POINTS_URL: api.url, POINTS_TOKEN: api.token };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--import", "tsx", example("charge.ts"), "rich", "C-1", "3250"],
    { env },
  );
  expect(stdout).toBe("Plugged in, with 5000 points reserved.\nUnplugged: 3250 points, and 0.00 in money.\n");
  await expect.poll(() => site.balance("rich")).toBe(1_750);
});

test("a frozen user's charge is paid in money, and leaves nothing for on-call", async () => {
  const { site, pool, producer } = await deploy();
  await pool.query(CHARGE_TABLE);
  const api = { url: `http://${site.env.API_LISTEN}`, token: TOKENS.write };
  const charges = new ChargingService(pool, producer, api);
  await producer.send({ reqId: "opening", type: "ADD", userId: 7, point: 1_000 });
  await producer.send({ reqId: "freeze", type: "FREEZE", userId: 7, note: "fraud" });
  await expect.poll(site.entryCount).toBe(2);

  expect(await charges.plugIn({ orderNo: "C-1", userId: "7", stationId: "SZ-1" })).toBe(0);
  expect(await charges.unplug("C-1", 3_250, "20", "WECHAT")).toEqual({ points: 0, fen: 3_250 });

  await expect.poll(() => site.balance("7")).toBe(1_032);
  expect((await site.retryRows()).map(({ type }) => type)).toEqual(["CHARGING"]);
});
