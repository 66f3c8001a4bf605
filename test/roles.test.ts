import { readHeartbeats } from "@points-ledger/health";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add, times } from "@points-ledger/test-kit/events";
import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { mailOf, processOf, proxyTo } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("`points run` serves health, readiness and every metric, logs reqIds, and leaks no password", async () => {
  const site = await createSite({ LOG_LEVEL: "debug", TIME_ZONE: "UTC" });
  const [mail, rabbit] = [await mailOf(site), await rabbitOf(site)];
  const run = processOf(site, "run");
  await run.logged("started");
  await rabbit.publish(add("findable", "u"));
  await rabbit.publish({ reqId: "unreadable" });
  expect(await run.logged("not applied")).toMatchObject({ reqId: "unreadable", outcome: "invalid" });
  await run.logged("alert delivered");

  expect([
    (await run.get("/healthz")).status,
    (await run.get("/readyz")).status,
    (await run.get("/other")).status,
  ]).toEqual([200, 200, 404]);
  const metrics = await (await run.get("/metrics")).text();
  for (const series of [
    'points_events_total{outcome="applied",type="ADD"} 1',
    'points_retry_rows{status="exhausted"} 1',
    'points_alert_deliveries_total{channel="mail",result="delivered"} 1',
    'points_role_ready{role="consumer"} 1',
    "points_retry_oldest_pending_seconds 0",
    'points_oldest_held_seconds{role="consumer"} 0',
    "points_without_redis 0",
    "points_postgres_up 1",
  ]) {
    expect(metrics).toContain(series);
  }
  const [status, rival] = await Promise.all([
    runPoints(["status"], site.env),
    runPoints(["consumer"], { ...site.env, TIME_ZONE: "Asia/Tokyo" }),
  ]);
  expect(status).toMatchObject({ code: 1, stdout: expect.stringMatching(/^1 event ran out of retries/) });
  expect(status.stdout.match(new RegExp(`^\\S+(?= .* ${run.child.pid}  ready)`, "gm"))).toEqual([
    "api",
    "consumer",
    "retry-job",
    "scheduler",
  ]);
  expect(rival).toMatchObject({
    code: 2,
    stderr: expect.stringMatching("TIME_ZONE is Asia/Tokyo here, but the database has UTC"),
  });

  expect(await run.stop()).toBe(0);
  expect(await readHeartbeats(site.db)).toEqual([]);
  expect(run.lines).toContainEqual(expect.objectContaining({ reqIds: ["findable"] }));
  const written = JSON.stringify([run.lines, run.stderr, mail.mails]);
  for (const name of ["DATABASE_URL", "AMQP_URL", "REDIS_URL"])
    expect(written).not.toContain(new URL(site.env[name]).password);
});

test("SIGTERM finishes and acknowledges the work in hand", async () => {
  const site = await createSite();
  const [consumer, rabbit, row] = [
    processOf(site, "consumer"),
    await rabbitOf(site),
    await lockAccount(site, "u"),
  ];
  await consumer.logged("started");
  await Promise.all(times(20, (n) => rabbit.publish(add(`r${n}`, "u"))));
  await expect.poll(async () => [await rabbit.depth(), (await row.waiters()).length]).toEqual([0, 1]);
  const exited = consumer.stop();
  await consumer.logged("stopping");
  expect((await consumer.get("/readyz")).status).toBe(503);
  await row.release();
  expect([await exited, await site.entryCount(), await rabbit.depth()]).toEqual([0, 20, 0]);
});

test("SIGTERM with PostgreSQL gone silent still exits 0, and the delivery is not lost", async () => {
  const site = await createSite();
  const [proxy, rabbit] = [await proxyTo(site.env.DATABASE_URL), await rabbitOf(site)];
  const consumer = processOf(site, "consumer", { DATABASE_URL: proxy.url });
  await consumer.logged("started");
  proxy.freeze();
  await rabbit.publish(add("a", "u"));
  await expect.poll(rabbit.depth).toBe(0);
  expect(await consumer.stop()).toBe(0);
  await expect.poll(rabbit.depth).toBe(1);
});

test("servers that are down at the start are waited for, with a line that says so", async () => {
  const site = await createSite();
  const [postgres, broker] = [await proxyTo(site.env.DATABASE_URL), await proxyTo(site.env.AMQP_URL)];
  postgres.cut();
  broker.cut();
  const consumer = processOf(site, "consumer", { DATABASE_URL: postgres.url, AMQP_URL: broker.url });
  await consumer.logged("waiting for PostgreSQL");
  postgres.restore();
  expect((await consumer.logged("RabbitMQ")).msg).toContain("waiting");
  expect((await consumer.get("/readyz")).status).toBe(503);
  broker.restore();
  await expect.poll(async () => (await consumer.get("/readyz")).status).toBe(200);
});

test.each(["DATABASE_URL", "AMQP_URL", "REDIS_URL"])(
  "a wrong password in %s is reported as that",
  async (name) => {
    const { env } = await createSite();
    const wrong = Object.assign(new URL(env[name]), { password: "not-the-password" }).href;
    const { code, stdout, stderr } = await runPoints(["consumer"], { ...env, [name]: wrong });
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(new RegExp(`${name}: .*refused the user name or password`)),
    ]);
    expect(stdout + stderr).not.toContain("not-the-password");
  },
);

test("a database that has not been migrated is named as the cause", async () => {
  const { env } = await createSite({}, await createDatabase([]));
  for (const args of [["consumer"], ["balance", "u"]]) {
    expect(await runPoints(args, env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("points migrate"),
    });
  }
});
