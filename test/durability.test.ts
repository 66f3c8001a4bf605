import { setTimeout } from "node:timers/promises";
import { openDatabase } from "@points-ledger/postgres";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add } from "@points-ledger/test-kit/events";
import { ownServer } from "@points-ledger/test-kit/own-servers";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { mailOf, processOf, producerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { startPostgres, startPostgresPair } from "@points-ledger/test-kit/servers";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";

// A commit that does not wait for the disk stays in memory for up to 10 s, so a crash is sure to lose it.
const HASTY = { synchronous_commit: "off", wal_writer_delay: "10s" };

async function clientOf(url) {
  const client = new pg.Client(url).on("error", () => {});
  onTestFinished(() => client.end());
  return client.connect();
}

test("under synchronous_commit = off, what was promised survives a crash; fsync = off is refused, unless the storage is vouched for", async () => {
  const postgres = await ownServer(startPostgres({ settings: HASTY }));
  const db = await createDatabase(undefined, postgres.url);
  const site = await createSite({}, db);
  // Each kind of write gets a crash of its own, since waiting for one commit saves all those before it.
  async function afterCrash(read) {
    await postgres.crash();
    await postgres.start();
    return vi.waitFor(read);
  }
  const stored = async () => (await site.retryRows()).map((row) => row.req_id);

  await (await site.openIntake()).submit({
    via: "queue",
    bytes: Buffer.from(JSON.stringify(add("applied", "u"))),
  });
  expect(await afterCrash(site.entryCount)).toBe(1);

  const broker = await proxyTo(site.env.AMQP_URL);
  broker.cut();
  const producer = await producerOf(site, { amqpUrl: broker.url });
  await producer.send(add("unsent", "u"));
  expect(await afterCrash(stored)).toEqual(["unsent"]);

  const service = await clientOf(db.url);
  await service.query("BEGIN");
  await producer.sendInTransaction(service, add("with the order", "u"));
  await service.query("COMMIT");
  expect((await service.query("SHOW synchronous_commit")).rows).toEqual([{ synchronous_commit: "off" }]);
  expect(await afterCrash(stored)).toEqual(["unsent", "with the order"]);

  await db.query("ALTER SYSTEM SET fsync = off");
  await db.query("SELECT pg_reload_conf()");
  await expect.poll(() => db.query("SHOW fsync")).toEqual([{ fsync: "off" }]);
  expect(await runPoints(["consumer"], site.env)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/fsync = off.*DATABASE_DURABILITY/),
  });
  await processOf(site, "consumer", { DATABASE_DURABILITY: "storage" }).logged("started");
});

test("the primary is killed under traffic and its standby promoted: nothing is lost, and nothing restarts", async () => {
  const pair = await startPostgresPair(HASTY);
  onTestFinished(pair.dispose);
  const url = `${pair.withBothHosts((await createDatabase(undefined, pair.primary.url)).url)}?target_session_attrs=read-write`;
  const db = openDatabase(url);
  onTestFinished(() => db.close());
  const site = await createSite({ RETRY_DELAYS: "100ms" }, db);
  await mailOf(site);
  const roles = processOf(site, "run");
  await roles.logged("started");
  const api = `http://127.0.0.1:${(await roles.logged("serving the API")).port}/v1/events`;

  const cutOff = await proxyTo(site.env.AMQP_URL);
  cutOff.cut();
  const [sender, storer] = [
    await producerOf(site),
    await producerOf(site, { amqpUrl: cutOff.url, retryDelays: "1ms" }),
  ];
  const ways = {
    queue: (event) => sender.send(event),
    delayed: (event) => sender.send({ ...event, deliverAt: new Date(Date.now() + 300) }),
    stored: (event) => storer.send(event),
    async http(event) {
      const headers = { authorization: `Bearer ${TOKENS.write}`, "content-type": "application/json" };
      const response = await fetch(api, { method: "POST", headers, body: JSON.stringify(event) });
      if (!response.ok) throw new Error(await response.text());
    },
  };
  // Each way in sends to a user of its own. What was refused goes again, and what was promised never does.
  const promised = Object.fromEntries(Object.keys(ways).map((way) => [way, 0]));
  let flowing = true;
  const traffic = Object.entries(ways).map(async ([way, send]) => {
    while (flowing) {
      await vi.waitFor(() => send(add(`${way}:${promised[way]}`, way)), { timeout: 50_000 });
      promised[way]++;
      await setTimeout(5);
    }
  });
  onTestFinished(() => {
    flowing = false;
  });
  const balances = async () =>
    Object.fromEntries(
      await Promise.all(Object.keys(ways).map(async (way) => [way, await site.balance(way)])),
    );
  const allPass = (marks) =>
    expect
      .poll(async () => Object.entries(await balances()).filter(([way, points]) => points <= marks[way]))
      .toEqual([]);

  await allPass({ ...promised });
  await pair.primary.crash();
  await pair.promote();
  await allPass({ ...promised });
  flowing = false;
  await Promise.all(traffic);

  await expect.poll(balances).toEqual(promised);
  expect(await site.mismatches()).toEqual([]);
  expect(await callPoints(["verify"], site.env)).toMatchObject({ code: 0 });
  expect(roles.child.exitCode).toBe(null);
});
