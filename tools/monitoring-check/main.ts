// Runs every query of the dashboard, and every alert rule, in a Prometheus that scrapes the four roles.
import { deepStrictEqual, ok } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PointsProcess, runPoints } from "@points-ledger/test-kit/points-process";
import { startMailSink, startProxy, startServers } from "@points-ledger/test-kit/servers";
import { waitUntil } from "@points-ledger/test-kit/servers/wait-until";
import pg from "pg";
import { findPrometheus, type Prometheus, startPrometheus } from "./prometheus.js";

const DEPLOY = join(import.meta.dirname, "../../deploy");
const ROLES = ["consumer", "retry-job", "scheduler", "api"];
const SECRET = randomUUID();
const PATIENCE_MS = 90_000;

interface Panel {
  title: string;
  targets?: { expr: string; legendFormat: string }[];
}
interface Rule {
  name: string;
  state: string;
  health: string;
  alerts: { annotations: { summary: string } }[];
}

const cleanUps: (() => unknown)[] = [];
const eventually = (check: () => Promise<void>): Promise<void> =>
  waitUntil(check, AbortSignal.timeout(PATIENCE_MS));

async function connect(url: string): Promise<pg.Client> {
  // The check ends by stopping the server.
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  cleanUps.push(() => client.end());
  return client;
}

/** Each query must give a number, and each of its series the labels that its legend names. */
async function checkDashboard(prometheus: Prometheus, makeTraffic: () => Promise<void>): Promise<void> {
  const { panels }: { panels: Panel[] } = JSON.parse(
    readFileSync(join(DEPLOY, "grafana/dashboard.json"), "utf8"),
  );
  const queries = panels.flatMap(({ title, targets = [] }) =>
    targets.map((target) => ({ title, ...target })),
  );
  for (const { title, expr, legendFormat } of queries)
    await eventually(async () => {
      await makeTraffic();
      const query = expr.replaceAll("$job", "points").replaceAll("$__rate_interval", "1m");
      const { result } = await prometheus.ask<{ result: { metric: object; value: [number, string] }[] }>(
        "query",
        { query },
      );
      ok(
        result.some(({ value }) => Number.isFinite(Number(value[1]))),
        `"${title}" has no data: ${query}`,
      );
      const labels = (legendFormat.match(/(?<=\{\{)\w+/g) ?? []).sort();
      for (const { metric } of result)
        deepStrictEqual(Object.keys(metric).sort(), labels, `the legend of "${title}"`);
    });
  console.log(`All ${queries.length} queries of the dashboard have data.`);
}

async function rulesOf(prometheus: Prometheus): Promise<Rule[]> {
  return (await prometheus.ask<{ groups: { rules: Rule[] }[] }>("rules")).groups.flatMap(
    ({ rules }) => rules,
  );
}

async function check(): Promise<void> {
  await findPrometheus();
  const servers = await startServers();
  cleanUps.push(servers.dispose);
  const mail = await startMailSink();
  cleanUps.push(mail.stop);
  const ledger = await connect(servers.postgres.url);
  await ledger.query("CREATE DATABASE orders");
  const ordersUrl = new URL("/orders", servers.postgres.url).href;
  const [orders, ordersLink] = [await connect(ordersUrl), await startProxy(ordersUrl)];
  cleanUps.push(ordersLink.stop);
  for (const [DATABASE_URL, ...options] of [[servers.postgres.url], [ordersUrl, "--producer-only"]]) {
    const { code, stderr } = await runPoints(["migrate", ...options], { DATABASE_URL });
    ok(code === 0, stderr);
  }

  const roles = ROLES.map(
    (role) =>
      new PointsProcess(role, {
        DATABASE_URL: servers.postgres.url,
        AMQP_URL: servers.rabbit.url,
        REDIS_URL: servers.redis.url,
        OUTBOX_URLS: ordersLink.url,
        SMTP_URL: mail.url,
        ALERT_FROM: "points@example.com",
        ALERT_TO: "on-call@example.com",
        ALERT_INTERVAL: "1s",
        API_TOKENS: `check:write:${SECRET}`,
        API_LISTEN: "127.0.0.1:0",
        HEALTH_LISTEN: "127.0.0.1:0",
      }),
  );
  const [consumer, retryJob, scheduler, api] = roles as [
    PointsProcess,
    PointsProcess,
    PointsProcess,
    PointsProcess,
  ];
  cleanUps.push(() => Promise.all(roles.map((role) => role.stop("SIGKILL"))));
  const portOf = async (role: PointsProcess, line: string): Promise<number> =>
    Number((await role.logged(line)).port);
  const ports = await Promise.all(roles.map((role) => portOf(role, "serving health")));
  await Promise.all(roles.map((role) => role.logged("started")));
  const prometheus = await startPrometheus(ports, join(DEPLOY, "prometheus/alerts.yml"));
  cleanUps.push(prometheus.dispose);

  const eventsUrl = `http://127.0.0.1:${await portOf(api, "serving the API")}/v1/events`;
  const message = (event: object): string =>
    JSON.stringify({ reqId: randomUUID(), userId: "u", point: 1, ...event });
  const post = async (event: object): Promise<unknown> =>
    (
      await fetch(eventsUrl, {
        method: "POST",
        headers: { authorization: `Bearer ${SECRET}` },
        body: message(event),
      })
    ).json();
  const store = (db: pg.Client, event: object): Promise<unknown> =>
    db.query("INSERT INTO retry_message (content) VALUES ($1)", [message(event)]);
  const breakAnEvent = (): Promise<unknown> => store(ledger, { type: "ADD", point: "many" });

  await breakAnEvent();
  await checkDashboard(prometheus, async () => {
    await post({ type: "DEDUCT", point: 1_000_000 });
    await post({ type: "ADD", deliverAt: Date.now() + 100 });
    await store(orders, { type: "ADD" });
  });
  await eventually(async () => {
    const unwell = (await rulesOf(prometheus)).filter(
      ({ state, health }) => state !== "inactive" || health !== "ok",
    );
    deepStrictEqual(unwell, [], "nothing is wrong, so no rule may be active");
  });

  // A rule is pending as soon as its expression holds. alerts.test.yml has how long it then waits.
  const holder = await connect(servers.postgres.url);
  const hoursAgo = "now() - interval '3 hours'";
  const faults: Record<string, () => Promise<unknown>> = {
    PointsWithoutRedis: () => servers.redis.stop().then(() => post({ type: "ADD" })),
    PointsOutboxInTrouble: ordersLink.stop,
    PointsAlertsUndelivered: () => mail.stop().then(breakAnEvent),
    PointsRetryBacklog: () =>
      ledger.query(`INSERT INTO retry_message (content, create_time, next_retry_time)
        VALUES ('{}', ${hoursAgo}, now() + interval '1 hour')`),
    async PointsStalled() {
      await holder.query("BEGIN; SELECT FROM point_account WHERE user_id = 'u' FOR UPDATE");
      await store(ledger, { type: "ADD" });
    },
    PointsNoConsumer: () => consumer.stop(),
    async PointsReceiptsLate() {
      // With no consumer it gets no receipt, and the lock keeps the retry job from looking it up once it is old.
      await store(ledger, { type: "ADD" });
      const sent = "status = 1 AND receipt_time IS NULL";
      await holder.query("BEGIN");
      await eventually(async () =>
        ok((await holder.query(`SELECT FROM retry_message WHERE ${sent} FOR KEY SHARE`)).rowCount),
      );
      await ledger.query(`UPDATE retry_message SET update_time = ${hoursAgo} WHERE ${sent}`);
    },
    PointsNoScheduler: () => scheduler.stop(),
    PointsNoRetryJob: () => retryJob.stop(),
    PointsPostgresDown: () => servers.postgres.crash(),
  };
  deepStrictEqual((await rulesOf(prometheus)).map(({ name }) => name).sort(), Object.keys(faults).sort());
  for (const [name, fault] of Object.entries(faults)) {
    const alertOf = async () => (await rulesOf(prometheus)).find((rule) => rule.name === name)?.alerts[0];
    await holder.query("ROLLBACK");
    await eventually(async () => ok(!(await alertOf()), `${name} is raised before its fault`));
    await fault();
    await eventually(async () => {
      const alert = await alertOf();
      ok(alert, `${name} is not raised`);
      console.log(`${name}: ${alert.annotations.summary}`);
    });
  }
}

try {
  await check();
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
