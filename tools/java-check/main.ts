// Compiles examples/java, runs it against MariaDB and PostgreSQL, and checks the balances that come of it.
import { deepStrictEqual } from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { PointsProcess, runPoints } from "@points-ledger/test-kit/points-process";
import { startMailSink, startMariaDb, startServers } from "@points-ledger/test-kit/servers";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { findExecutable, locateProgram } from "@points-ledger/test-kit/servers/programs";
import { waitUntil } from "@points-ledger/test-kit/servers/wait-until";
import mysql from "mysql2/promise";
import pg from "pg";

const run = promisify(execFile);
const EXAMPLES = ["PointsOutbox", "ChargingService", "BalanceColumn"];
const SOURCES = [
  ...EXAMPLES.map((name) => `../../examples/java/${name}.java`),
  "OrderService.java",
  "Payments.java",
];
const TOKEN = "the-secret-of-the-java-check";
const PATIENCE_MS = 60_000;

/** As an older Java service has it, in a character set that holds neither Chinese nor emoji. */
const SHARED_TABLE = `CREATE TABLE shared.retry_message (id bigint AUTO_INCREMENT PRIMARY KEY, type int, content text,
  retried_times int, retry_limit int, create_time datetime, status int DEFAULT 0) DEFAULT CHARSET latin1`;

const cleanUps: (() => Promise<unknown>)[] = [];

function debianJar(name: string, apt: string): Promise<string> {
  const path = `/usr/share/java/${name}`;
  return locateProgram({
    name: path,
    apt,
    brew: "nothing: this check needs Debian's Java libraries",
    find: () => (existsSync(path) ? path : undefined),
  });
}

/** Gives the class path. */
async function compile(): Promise<string> {
  const javac = await locateProgram({
    name: "a JDK",
    apt: "default-jdk-headless",
    brew: "openjdk",
    find: () => findExecutable(["javac"], []),
  });
  const libraries = [
    await debianJar("mariadb-java-client.jar", "libmariadb-java"),
    await debianJar("postgresql.jar", "libpostgresql-jdbc-java"),
    await debianJar("gson.jar", "libgoogle-gson-java"),
    await debianJar("amqp-client.jar", "librabbitmq-client-java"),
    await debianJar("slf4j-api.jar", "libslf4j-java"),
  ];
  const classes = await mkdtemp(join(tmpdir(), "points-java-"));
  cleanUps.push(() => rm(classes, { recursive: true }));
  const options = [
    "--release",
    "8",
    "-encoding",
    "UTF-8",
    "-Xlint:all,-options,-path",
    "-Werror",
    "-d",
    classes,
  ];
  await run(javac, [...options, "-cp", libraries.join(delimiter), ...SOURCES], { cwd: import.meta.dirname });
  return [classes, ...libraries].join(delimiter);
}

async function migrate(url: string, ...options: string[]): Promise<void> {
  const { code, stderr } = await runPoints(["migrate", ...options], { DATABASE_URL: url });
  if (code !== 0) throw new Error(`points migrate failed: ${stderr}`);
}

async function check(): Promise<void> {
  const classPath = await compile();
  const servers = await startServers();
  cleanUps.push(servers.dispose);
  const mariaDb = await startMariaDb();
  cleanUps.push(mariaDb.dispose);
  const mail = await startMailSink();
  cleanUps.push(mail.stop);
  const ledger = new pg.Client(servers.postgres.url);
  await ledger.connect();
  cleanUps.push(() => ledger.end());
  const admin = await mysql.createConnection(mariaDb.url);
  cleanUps.push(() => admin.end());

  await ledger.query("CREATE DATABASE orders");
  for (const statement of ["CREATE DATABASE shared", SHARED_TABLE]) await admin.query(statement);
  const services = [
    { name: "postgres", driver: "postgresql", url: new URL("/orders", servers.postgres.url), type: [] },
    { name: "mysql", driver: "mariadb", url: new URL(mariaDb.url), type: [] },
    {
      name: "mysql-shared",
      driver: "mariadb",
      url: new URL("/shared?outboxType=7", mariaDb.url),
      type: ["7"],
    },
  ];
  await migrate(servers.postgres.url);
  const java = (
    { driver, url }: (typeof services)[number],
    main: string,
    args: string[],
    env = {},
  ): Promise<unknown> =>
    run("java", ["-cp", classPath, main, `jdbc:${driver}://${url.host}${url.pathname}`, ...args], {
      env: { ...process.env, DB_USER: url.username, DB_PASSWORD: url.password, ...env },
    });
  for (const service of services) {
    await migrate(service.url.href, "--producer-only");
    await java(service, "OrderService", [service.name, ...service.type]);
  }

  const api = `127.0.0.1:${await reservePort()}`;
  const feed = { AMQP_URL: servers.rabbit.url, AMQP_CHANGES_EXCHANGE: "points.changes" };
  const points = new PointsProcess("run", {
    DATABASE_URL: servers.postgres.url,
    ...feed,
    REDIS_URL: servers.redis.url,
    OUTBOX_URLS: services.map(({ url }) => url).join(),
    SMTP_URL: mail.url,
    ALERT_FROM: "points@example.com",
    ALERT_TO: "on-call@example.com",
    API_TOKENS: `java:write:${TOKEN}`,
    API_LISTEN: api,
    HEALTH_LISTEN: "127.0.0.1:0",
  });
  cleanUps.push(() => points.stop());
  await points.logged("started");

  // Each service's committed event is its last, so any other would have been applied by then.
  const expected = Object.fromEntries(services.map(({ name }) => [`${name} 充电🔌`, 300]));
  await waitUntil(async () => {
    const { rows } = await ledger.query("SELECT user_id, balance::int FROM point_account");
    deepStrictEqual(Object.fromEntries(rows.map((row) => [row.user_id, row.balance])), expected);
  }, AbortSignal.timeout(PATIENCE_MS));
  console.log("Only the committed events were applied:", expected);

  for (const [index, service] of services.slice(0, 2).entries()) {
    // As doubles, it and the id after it are equal.
    const userId = `${index + 1}234567890123456780`;
    await fetch(`http://${api}/v1/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify({ type: "ADD", reqId: userId, userId, point: 1_000 }),
    });
    const { stdout } = await runPoints(["export", "balances", "--json"], {
      DATABASE_URL: servers.postgres.url,
    });
    await java(service, "Payments", [userId], {
      ...feed,
      API_URL: `http://${api}`,
      API_TOKEN: TOKEN,
      BALANCES: stdout,
    });
    console.log(`On ${service.name}, the balance column followed a hold, a capture, an earn and a refund.`);
  }
}

try {
  await check();
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
