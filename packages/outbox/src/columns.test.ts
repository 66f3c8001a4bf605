import { callPoints } from "@points-ledger/test-kit/call-points";
import { testContext } from "@points-ledger/test-kit/context";
import { add } from "@points-ledger/test-kit/events";
import { type Server, startMariaDb } from "@points-ledger/test-kit/servers";
import { mySqlService, postgresService } from "@points-ledger/test-kit/services";
import { beforeAll, expect, test } from "vitest";
import { createMySqlOutbox } from "./index.js";
import { deploy } from "./testing/deployment.js";

let mariaDb: Server;
beforeAll(async () => {
  mariaDb = await startMariaDb();
  return mariaDb.dispose;
});

/** Each column's type, and its value in the table's one row. */
const USUAL = {
  id: ["bigint", "1"],
  content: ["text", `'${JSON.stringify(add("a", "u"))}'`],
  status: ["int", "0"],
  create_time: ["datetime", "NOW()"],
};

async function tableWith({ key = "id", ...changes }) {
  const columns = Object.entries({ ...USUAL, ...changes });
  const service = await mySqlService(mariaDb.url, [
    `CREATE TABLE retry_message (${columns.map(([name, [type]]) => `${name} ${type}`)}, PRIMARY KEY (${key}))`,
    `INSERT INTO retry_message VALUES (${columns.map(([, [, value]]) => value)})`,
  ]);
  return { ...service, url: `${service.url}?outboxType=3` };
}

const problemsOf = (job) => () => job.outboxes().map(({ problem }) => problem);
const rowsOf = (services) => Promise.all(services.map(({ query }) => query("SELECT * FROM retry_message")));

test("on MySQL, a table of a wrong shape is refused by column, at migrate and in the job, and is not touched", async () => {
  const shapes = [
    [{ status: ["varchar(16)", "'SENT'"] }, "status is varchar(16), and must be an integer"],
    [{ status: ["enum('0','1','2')", "'0'"] }, "status is enum('0','1','2')"],
    [{ status: ["int", "1"], create_time: ["int", "UNIX_TIMESTAMP()"] }, "create_time is int"],
    [{ create_time: ["bigint", "UNIX_TIMESTAMP() * 1000"] }, "must be a datetime or a timestamp"],
    [{ create_time: ["varchar(32)", "'01/02/2026'"] }, "create_time is varchar(32)"],
    [{ create_time: ["date", "CURDATE()"] }, "create_time is date,"],
    [{ id: ["varchar(36)", "'0) OR (1'"] }, "id is varchar(36)"],
    [{ id: ["double", "1.5"] }, "id is double"],
    [{ content: ["int", "7"] }, "content is int"],
    [{ type: ["enum('a','b','c')", "'c'"] }, "type is enum('a','b','c')"],
    [{ id: ["char(9)", "'x'"], status: ["char(1)", "'N'"] }, "an integer; retry_message.status is char(1)"],
    [{ tenant: ["int", "1"], key: "id, tenant" }, "id must be its primary key"],
  ];
  const services = await Promise.all(shapes.map(([changes]) => tableWith(changes)));
  const before = await rowsOf(services);
  for (const [index, { url }] of services.entries())
    await expect(createMySqlOutbox(url, testContext().log)).rejects.toThrow(shapes[index][1]);

  const { received, startJob } = await deploy(...services.map(({ url }) => url));
  const job = await startJob();
  await expect.poll(problemsOf(job)).toEqual(shapes.map(([, why]) => expect.stringContaining(why)));
  await job.stop();
  expect(received).toEqual([]);
  expect(await rowsOf(services)).toEqual(before);
});

test("on MySQL, every type that the manual names is taken from", async () => {
  const services = await Promise.all(
    [
      { id: ["bigint unsigned", "18446744073709551615"], status: ["tinyint(1)", "0"] },
      { id: ["int(8) zerofill", "12"], create_time: ["timestamp(6) NULL", "NOW()"] },
      { id: ["decimal(20,0)", "1"], type: ["varchar(8)", "'3'"] },
      { type: ["enum('2','3')", "'3'"] },
      { id: ["bigint AUTO_INCREMENT", "1"], key: "id, create_time" },
    ].map(tableWith),
  );
  const { reqIds, startJob } = await deploy(...services.map(({ url }) => url));
  await startJob();
  await expect.poll(reqIds).toEqual(services.map(() => "a"));
  for (const { statuses } of services) await expect.poll(statuses).toEqual([1]);
});

test("a column that is changed under a running job is refused too, and no word in it is taken for pending", async () => {
  const services = [await tableWith({}), await postgresService()];
  const [onMySql, onPostgres] = services;
  await onPostgres.insert(add("a", "u"));
  const { reqIds, startJob } = await deploy(onMySql.url, onPostgres.url);
  const job = await startJob();
  for (const { statuses } of services) await expect.poll(statuses).toEqual([1]);

  await onMySql.query("ALTER TABLE retry_message MODIFY status varchar(16)");
  await onMySql.query("INSERT INTO retry_message VALUES (2, ?, 'CANCELLED', NOW())", [
    JSON.stringify(add("b", "u")),
  ]);
  await onPostgres.query("ALTER TABLE retry_message ALTER create_time TYPE timestamp");
  await expect
    .poll(problemsOf(job))
    .toEqual([
      expect.stringContaining("status is varchar"),
      expect.stringContaining("create_time is timestamp without"),
    ]);
  expect(await onMySql.statuses()).toEqual(["1", "CANCELLED"]);
  expect(reqIds()).toEqual(["a", "a"]);
});

test("on PostgreSQL, a service's own retry_message is refused by column, at migrate and in the job", async () => {
  const service = await postgresService();
  await service.query(`DROP TABLE retry_message, point_migration;
    CREATE TABLE retry_message (id serial, content text, status text, create_time timestamptz)`);
  const why = expect.stringMatching(/no column lease or .*status is text, and must be an integer/);
  expect(await callPoints(["migrate", "--producer-only"], { DATABASE_URL: service.url })).toMatchObject({
    code: 2,
    stderr: why,
  });
  await expect.poll(problemsOf(await (await deploy(service.url)).startJob())).toEqual([why]);
});
