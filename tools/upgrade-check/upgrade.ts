import assert from "node:assert/strict";
import { join } from "node:path";
import { type Env, PointsProcess, runPoints } from "@points-ledger/test-kit/points-process";
import type { Servers } from "@points-ledger/test-kit/servers";
import { waitUntil } from "@points-ledger/test-kit/servers/wait-until";
import { connect } from "amqplib";
import { Redis } from "ioredis";
import pg from "pg";
import { settingsFor } from "../packaging/command.js";
import type { Releases } from "./releases.js";
import { startServices } from "./services.js";
import { stories } from "./stories.js";

const PATIENCE_MS = 120_000;
const SOON_MS = 30_000;

const eventually = (check: () => Promise<unknown>) => waitUntil(check, AbortSignal.timeout(PATIENCE_MS));

/**
 * Follows CHANGELOG.md from a running 0.2, and gives the number of entries. If `careless`, roles of 0.2 are left
 * running, and those of 0.3 start before the service's database is migrated.
 */
export async function upgrade(servers: Servers, releases: Releases, careless: boolean): Promise<number> {
  const name = careless ? "careless" : "careful";
  const env: Env = {
    ...(await settingsFor(name, servers)),
    API_LISTEN: "127.0.0.1:0",
    HEALTH_LISTEN: "127.0.0.1:0",
    LOG_LEVEL: "info",
    AMQP_TIMER_EXCHANGE: `${name}.timers`,
    AMQP_CHANGES_EXCHANGE: `${name}.changes`,
    // So that a spend which waits for its points is tried again soon, however long the upgrade takes.
    RETRY_DELAYS: "10s",
    RETRY_LIMIT: "100",
    TYPE_CODES: "ADD:1,DEDUCT:2",
    REDIS_QUEUE_URL: servers.redis.url,
    REDIS_QUEUE_KEY: `{${name}}:queue`,
  };
  const service = { DATABASE_URL: String((await settingsFor(`${name}_service`, servers)).DATABASE_URL) };
  const [old, current] = [releases.old, releases.current].map((folder) =>
    commandIn(folder, { ...env, OUTBOX_URLS: service.DATABASE_URL }),
  ) as [Command, Command];
  const [ledger, outbox, locker] = [env, service, env].map((at) => new pg.Client(at.DATABASE_URL)) as [
    pg.Client,
    pg.Client,
    pg.Client,
  ];
  await Promise.all([ledger, outbox, locker].map((client) => client.connect()));
  const count = async (rows: string, db = ledger) =>
    Number((await db.query(`SELECT count(*) FROM ${rows}`)).rows[0].count);
  const exists = (rows: string, db = ledger) =>
    eventually(async () => assert.ok(await count(rows, db), rows));
  const [broker, redis] = [
    await connect(servers.rabbit.url),
    new Redis(servers.redis.url, { retryStrategy: null }),
  ];
  const channel = await broker.createChannel();

  console.log("Running 0.2");
  await old.call(["migrate"]);
  await old.call(["migrate", "--producer-only"], service);
  await ledger.query("ALTER TABLE points_change_record ADD CONSTRAINT broken CHECK (user_id <> 'failed')");
  const impatient = await old.start("run", { RETRY_DELAYS: "100ms", RETRY_LIMIT: "1" });
  await eventually(async () => assert.ok((await impatient.get("/readyz")).ok));
  const [timers, feed] = [`${name}.closing`, `${name}.listener`];
  await Promise.all([timers, feed].map((queue) => channel.assertQueue(queue)));
  await channel.bindQueue(timers, String(env.AMQP_TIMER_EXCHANGE), "order.close");
  await channel.bindQueue(feed, String(env.AMQP_CHANGES_EXCHANGE), "entry.#");
  const heard = new Set<string>();
  await channel.consume(feed, (message) => heard.add(message?.properties.messageId), { noAck: true });
  await exists("point_feed");
  const services = await startServices("running", releases.old, env, service.DATABASE_URL);
  async function tell(part: "early" | "late" | "after"): Promise<void> {
    for (const [userId, story] of Object.entries(stories(Date.now() + SOON_MS)))
      for (const event of story[part] ?? []) await services.send({ userId, ...event });
  }
  await tell("early");
  for (const userId of ["refund-exhausted", "refund-overtaken", "failed", "invalid"])
    await exists(`retry_message WHERE status = 2 AND user_id = '${userId}'`);
  await ledger.query("ALTER TABLE points_change_record DROP CONSTRAINT broken");
  await impatient.stop();
  const roles = await Promise.all([old.start("consumer"), old.start("retry-job"), old.start("api")]);
  await tell("late");
  await exists("retry_message WHERE status = 0 AND user_id = 'refund-pending'");
  await exists("scheduled_task WHERE req_id = 't' AND status = 'pending'");
  await exists("point_lot WHERE user_id = 'expiring' AND remaining = 70");
  await exists("point_withheld WHERE user_id = 'hold-open'");
  await exists("point_withheld WHERE user_id = 'hold-lapsing'");
  await exists("retry_message WHERE status = 0 AND user_id = 'capture-first'");

  console.log("Steps 1 to 3: verifying, and stopping it");
  await old.call(["verify"]);
  // So that the consumer has events in hand when it is stopped.
  await locker.query("BEGIN; SELECT FROM point_account WHERE user_id = 'running-twice' FOR UPDATE");
  await exists("role_heartbeat WHERE role = 'consumer' AND report @@ '$.held.count > 50'");
  await Promise.all(roles.map((role) => role.stop()));
  await locker.query("COMMIT");
  await exists("retry_message WHERE status = 0 AND user_id = 'running-stored'");
  await exists("retry_message WHERE status = 0", outbox);
  await exists("message_copy WHERE receipt_time IS NULL", outbox);
  await exists("point_feed_batch");
  await eventually(async () => assert.ok((await channel.checkQueue(name)).messageCount));
  await eventually(async () => assert.ok(await redis.llen(String(env.REDIS_QUEUE_KEY))));
  const forgotten = careless ? await old.start("run") : undefined;

  console.log("Steps 4 to 6: migrating, and starting 0.3");
  await current.call(["migrate"]);
  await current.call(["settings", "set", "TIME_ZONE", "Asia/Shanghai"]);
  if (careless) {
    const entries = await count("points_change_record");
    await exists("role_heartbeat WHERE role = 'consumer' AND report #>> '{held,why}' ~ 'does not exist'");
    for (const role of ["consumer", "retry-job"])
      await assert.rejects(old.start(role), /ended with 1 .*not been migrated to this version/);
    await assert.rejects(old.call(["migrate"]), /already exists/);
    assert.equal(await count("points_change_record"), entries, "0.2 wrote to the migrated ledger");
    await current.start("run");
  }
  await current.call(["migrate", "--producer-only"], service);
  if (!careless) await current.start("run");
  // A service may also restart, with the producer that it has.
  const restarted = await startServices("restarted", releases.old, env, service.DATABASE_URL);
  await tell("after");
  await forgotten?.stop();
  await current.call(["failures", "replay", "--reason", "failed"]);

  console.log("Counting");
  const told = Object.entries(stories(0)).map(([userId, { balance }]) => [userId, balance]);
  const expected = { ...Object.fromEntries(told), ...(await services.stop()), ...(await restarted.stop()) };
  await eventually(async () => {
    const { rows } = await ledger.query("SELECT user_id, sum(point) FROM points_change_record GROUP BY 1");
    assert.deepEqual(Object.fromEntries(rows.map((row) => [row.user_id, Number(row.sum)])), expected);
    const open = await ledger.query("SELECT req_id, reason FROM retry_message WHERE status IN (0, 2)");
    assert.deepEqual(open.rows, [{ req_id: "i", reason: "invalid" }]);
    assert.equal(await count("retry_message WHERE status <> 1", outbox), 0);
    assert.equal(await count("scheduled_task WHERE status = 'pending'"), 0);
    assert.ok((await channel.checkQueue(timers)).messageCount >= 1, "a timer comes at least once");
    const written = await ledger.query("SELECT req_id FROM points_change_record");
    const unheard = written.rows.filter(({ req_id }) => !heard.has(req_id));
    assert.deepEqual(unheard, [], "the feed gives every entry, whichever release wrote it");
  });
  await exists(
    `(SELECT WHERE NOT EXISTS (SELECT FROM message_copy WHERE receipt_time IS NULL)) AS all_taken`,
    outbox,
  );
  // Whatever is still in hand is a repeat, and must change nothing on its way out.
  const entries = await count("points_change_record");
  await stopRoles("SIGTERM");
  assert.equal(await count("points_change_record"), entries);
  await current.call(["verify"]);

  await Promise.all([ledger.end(), outbox.end(), locker.end(), broker.close(), redis.quit()]);
  return entries;
}

const started: PointsProcess[] = [];

export async function stopRoles(signal: NodeJS.Signals): Promise<void> {
  await Promise.all(started.splice(0).map((role) => role.stop(signal)));
}

interface Command {
  /** Rejects unless it exits 0. */
  call(args: string[], more?: Env): Promise<void>;
  start(role: string, more?: Env): Promise<PointsProcess>;
}

function commandIn(folder: string, env: Env): Command {
  const bin = join(folder, "node_modules/.bin/points");
  return {
    async call(args, more) {
      const { code, stdout, stderr } = await runPoints(args, { ...env, ...more }, { bin });
      assert.equal(code, 0, `points ${args.join(" ")}: ${stdout}${stderr}`);
    },
    async start(role, more) {
      const process = new PointsProcess(role, { ...env, ...more }, { bin });
      started.push(process);
      await process.logged("started");
      return process;
    },
  };
}
