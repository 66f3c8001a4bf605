import { add, times } from "@points-ledger/test-kit/events";
import { type Server, startMariaDb } from "@points-ledger/test-kit/servers";
import { mySqlService } from "@points-ledger/test-kit/services";
import mysql from "mysql2/promise";
import { beforeAll, expect, test } from "vitest";
import { deploy } from "../testing/deployment.js";
import { splittingReads } from "../testing/proxies.js";

let primary: Server;
let replica: Server;
beforeAll(async () => {
  [primary, replica] = await Promise.all(
    [1, 2].map((server_id) => startMariaDb({ settings: { server_id, log_bin: "binlog" } })),
  );
  const { port, password } = new URL(primary.url);
  const source = (word) =>
    `TO ${word}_HOST = '${primary.hostForPeers()}', ${word}_PORT = ${port}, ${word}_USER = 'admin', ${word}_PASSWORD = '${password}', ${word}_DELAY = 2`;
  const admin = await mysql.createConnection(replica.url);
  await admin.query(
    `CHANGE /*M! MASTER ${source("MASTER")} */ /*!80023 REPLICATION SOURCE ${source("SOURCE")}, GET_SOURCE_PUBLIC_KEY = 1 */`,
  );
  await admin.query("START REPLICA");
  await admin.end();
  return () => Promise.all([primary.dispose(), replica.dispose()]);
});

/** Sends 100 events through an outbox that is read through the proxy. Gives their reqIds, and what the broker has had. */
async function sendBehindProxy(toReplica) {
  const service = await mySqlService(primary.url);
  const onReplica = await mySqlService(replica.url, []);
  const { pathname } = new URL(service.url);
  const statusesOnReplica = async () =>
    (await onReplica.query(`SELECT status FROM ${pathname.slice(1)}.retry_message`)).map(
      ({ status }) => status,
    );
  await expect.poll(statusesOnReplica).toEqual([]);
  const replicaUrl = Object.assign(new URL(replica.url), { pathname }).href;
  const { reqIds, startJob } = await deploy(await splittingReads(service.url, replicaUrl, toReplica));
  await startJob();

  const events = times(100, (index) => add(`r${index}`, "u"));
  await service.insert(...events);
  await expect.poll(statusesOnReplica).toEqual(events.map(() => 1));
  return { sent: events.map(({ reqId }) => reqId), reqIds };
}

test("a row that is listed on the primary, and not yet on the replica that is asked for it, is not lost", async () => {
  const { sent, reqIds } = await sendBehindProxy((select) => select.includes("LEFT(content"));
  await expect.poll(() => new Set(reqIds())).toEqual(new Set(sent));
});

test("a row that the replica still lists after it was marked is sent once", async () => {
  const { sent, reqIds } = await sendBehindProxy((_, inTransaction) => !inTransaction);
  await expect.poll(reqIds).toEqual(sent);
});
