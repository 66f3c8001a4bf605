import { testContext } from "@points-ledger/test-kit/context";
import { createDatabase } from "@points-ledger/test-kit/database";
import { ownServer } from "@points-ledger/test-kit/own-servers";
import { proxyTo } from "@points-ledger/test-kit/roles";
import { startPgBouncer } from "@points-ledger/test-kit/servers";
import { expect, onTestFinished, test } from "vitest";
import { failureKind, openDatabase, prepared, waitForDatabase } from "./index.js";

function open(url) {
  const db = openDatabase(url);
  onTestFinished(() => db.close());
  return db;
}

const times = (count, work) => Promise.all(Array.from({ length: count }, work));
const wait = (url) => waitForDatabase(open(url), testContext().log, AbortSignal.abort());

test("connections that find a host down together all move on to the next, and stay there", async () => {
  const { url } = await createDatabase([]);
  const [first, second] = [await proxyTo(url), await proxyTo(url)];
  const db = open(second.url.replace("@", `@${new URL(first.url).host},`));
  first.cut();
  await times(8, () => db.query("SELECT 1"));
  first.restore();
  first.freeze();
  const waited = await times(10, () => db.query("SELECT 1 FROM pg_sleep(0.05)"));
  expect(waited).toHaveLength(10);

  first.cut();
  second.cut();
  await expect
    .poll(() => db.query("SELECT 1").catch((error) => [failureKind(error), error.cause.message]))
    .toEqual(["unavailable", expect.stringMatching(/host 1: .*; host 2: /)]);
});

test("a host that is silent when it is connected to is not said to have hung up", async () => {
  const proxy = await proxyTo((await createDatabase([])).url);
  proxy.freeze();
  await expect(wait(proxy.url)).rejects.toThrow("PostgreSQL did not accept a connection within 3 s");
});

test("a lone host that takes no writes is still read from, unless the URL asks for one that does", async () => {
  const { url } = await createDatabase([]);
  const readOnly = `${url}?options=-c%20default_transaction_read_only%3Don`;
  await wait(readOnly);
  await expect(wait(`${readOnly}&target_session_attrs=read-write`)).rejects.toThrow("takes no writes");
});

test("prepared statements run behind a pooler that moves each transaction to another connection", async () => {
  const direct = await createDatabase([]);
  const db = open((await ownServer(startPgBouncer(direct.url))).url);
  const statement = prepared("SELECT pg_backend_pid() AS pid, pg_sleep(0.01)");
  const pids = new Set();
  for (let round = 0; round < 5; round++) {
    const answers = await times(round + 1, (_, n) =>
      n % 2 ? db.query(statement) : db.transaction((tx) => tx.query(statement)),
    );
    for (const [{ pid }] of answers) pids.add(pid);
  }
  expect(pids.size).toBeGreaterThan(1);

  // With no pooler in the way they stay prepared.
  await direct.query(statement);
  expect(await direct.query("SELECT name FROM pg_prepared_statements")).toEqual([{ name: statement.name }]);
});

test("a statement that a pooler has lost is no fault of the data", async () => {
  const db = await createDatabase([]);
  expect(await db.query("EXECUTE lost").catch(failureKind)).toBe("unavailable");
});

test("a pooler's refusals are told from its outages, though they share one state", async () => {
  const { url } = await createDatabase([]);
  const server = await proxyTo(url);
  const pooler = await ownServer(startPgBouncer(server.url, { query_wait_timeout: 0.1 }));
  const failureWith = (change) => wait(Object.assign(new URL(pooler.url), change).href).catch(String);
  server.cut();
  expect(await failureWith({})).toMatch(/^Error: PostgreSQL is unreachable/);

  server.restore();
  const working = await ownServer(startPgBouncer(url));
  const { port } = working;
  expect(await failureWith({ port, password: "wrong" })).toMatch(/^UsageError.*user name or password/);
  expect(await failureWith({ port, username: "nobody" })).toMatch(/^UsageError.*user name or password/);
  expect(await failureWith({ port, pathname: "other" })).toMatch(/^UsageError.*no such database: other/);
  expect(await failureWith({ port, search: "sslmode=verify-full" })).toMatch(/^UsageError.*offers none/);
});
