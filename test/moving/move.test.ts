// docs/taking-over.md, followed while services keep sending: there, back, and there again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { ownServer } from "@points-ledger/test-kit/own-servers";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { mailOf, processOf } from "@points-ledger/test-kit/roles";
import { startMariaDb } from "@points-ledger/test-kit/servers";
import { mySqlService } from "@points-ledger/test-kit/services";
import { createSite } from "@points-ledger/test-kit/site";
import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { ADD, DEDUCT, OLDER_TABLES, startOlderConsumer } from "./older-system.js";

const read = (path) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");
const [EVERYTHING, BALANCES] = [...read("docs/taking-over.md").matchAll(/<<'SQL'\n(.*?)SQL\n/gs)].map(
  ([, sql]) => sql,
);

/** Each half of the traffic has users of its own, so that the other half's can be compared while it flows. */
const HALVES = [
  [1, 2, 3],
  [4, 5, 6],
];
const [NEVER_SET, IN_DEBT, PAID_TWICE] = [7, 8, 9];
const RULES =
  "payMethods: [CARD]\nrules:\n  - { name: verified, on: VERIFY, earn: { points: 70 }, usableAfter: 7 days }";

test("no event is lost or applied twice, in either system", { timeout: 300_000 }, async () => {
  const older = await mySqlService(
    (await ownServer(startMariaDb({ settings: { local_infile: 1 } }))).url,
    OLDER_TABLES,
  );
  const right = new Map([
    ...HALVES.flat().map((id) => [id, 100_000]),
    [NEVER_SET, 0],
    [IN_DEBT, -30],
    [PAID_TWICE, 40],
  ]);
  await older.query("INSERT INTO charge_user VALUES ?", [
    [...right].map(([id, point]) => [id, id === NEVER_SET ? null : point]),
  ]);
  const twice = { reqId: "twice", userId: PAID_TWICE, type: ADD, point: 20 };
  await older.query(`INSERT INTO points_change_record (user_id, point, type, create_time, req_id) VALUES
    (${PAID_TWICE}, 20, ${ADD}, '2024-05-01 08:00:00', 'twice'), (${PAID_TWICE}, 20, ${ADD}, '2024-05-01 08:00:00', 'twice'),
    (${IN_DEBT}, 30, ${DEDUCT}, '2024-06-01 08:00:00', NULL)`);

  let site = await createSite({
    TYPE_CODES: `ADD:${ADD},DEDUCT:${DEDUCT}`,
    RETRY_DELAYS: "1h",
    LOG_LEVEL: "warn",
  });
  await mailOf(site);
  const { channel, publish } = await rabbitOf(site);
  const { AMQP_URL, AMQP_EXCHANGE, AMQP_QUEUE, AMQP_ROUTING_KEY } = site.settings();
  await channel.assertExchange(AMQP_EXCHANGE, "direct");
  await channel.assertQueue(AMQP_QUEUE);
  await channel.bindQueue(AMQP_QUEUE, AMQP_EXCHANGE, AMQP_ROUTING_KEY);
  const startOlder = () => startOlderConsumer(older, AMQP_URL[0], AMQP_QUEUE);

  const count = (userId, points) => right.set(userId, right.get(userId) + points);
  const sent = [twice];
  let [half, isSending] = [0, true];
  const traffic = (async () => {
    for (let n = 0; isSending; n++) {
      const event = {
        reqId: `e${n}`,
        userId: HALVES[half][n % 3],
        type: n % 4 ? ADD : DEDUCT,
        point: 1 + (n % 17),
      };
      count(event.userId, event.type === ADD ? event.point : -event.point);
      sent.push(event);
      await publish(event);
      // A sender's retry, which may come when the other system has taken over.
      if (n % 3 === 0) await publish(sent[((n * 7_919) % 10_007) % sent.length]);
      await delay(25);
    }
  })();
  onTestFinished(() => {
    isSending = false;
    return traffic;
  });

  async function points(words, input?) {
    const { code, stdout, stderr } = await callPoints(words.split(" "), site.env, { input });
    expect({ words, code, stderr }).toMatchObject({ code: 0 });
    return stdout;
  }
  /** As `mysql --batch` prints it. */
  async function dump(sql) {
    const rows = await older.query(sql);
    return [Object.keys(rows[0]), ...rows.map(Object.values)]
      .map((row) => row.map((cell) => cell ?? "NULL").join("\t"))
      .join("\n");
  }
  async function differing() {
    const { stdout } = await callPoints(["reconcile", "-", "--json"], site.env, {
      input: await dump(BALANCES),
    });
    return JSON.parse(stdout).lines.map(({ userId }) => Number(userId));
  }
  const isInOlder = async (reqId) =>
    (await older.query("SELECT 1 FROM points_change_record WHERE req_id = ?", [reqId])).length > 0;
  const isInLedger = async (reqId) =>
    (await site.db.query("SELECT FROM points_change_record WHERE req_id = $1", [reqId])).length > 0;
  /** Waits until a system has applied an event that is yet to be sent. */
  async function keepsUp(has) {
    const reqId = `e${sent.length + 10}`;
    await expect.poll(() => has(reqId)).toBe(true);
  }

  async function shadow() {
    await points("shadow start");
    await keepsUp(isInOlder);
    await points("import -", await dump(EVERYTHING));
    const roles = processOf(site, "run");
    for (half of [0, 1]) {
      await keepsUp(isInLedger);
      await expect
        .poll(async () => (await differing()).filter((id) => !HALVES[half].includes(id)))
        .toEqual([]);
    }
    return roles;
  }
  async function changeOver(stopOlder) {
    await stopOlder();
    await points("shadow end");
    await keepsUp(isInLedger);
  }

  let stopOlder = await startOlder();
  const roles = await shadow();
  await points("send -", JSON.stringify({ reqId: "in-shadow", userId: NEVER_SET, type: ADD, point: 500 }));
  count(NEVER_SET, 500);
  await expect.poll(() => site.balance(String(NEVER_SET))).toBe(500);
  await keepsUp(isInOlder);
  expect(await isInOlder("in-shadow")).toBe(false);
  await changeOver(stopOlder);

  // What the older system has no place for: held points, pending ones, and a spend that waits for its points.
  await points("rules apply -", RULES);
  await publish({ reqId: "hold", userId: NEVER_SET, type: "HOLD", point: 300 });
  await publish({ reqId: "verify", userId: NEVER_SET, type: "VERIFY" });
  await publish({ reqId: "too-much", userId: IN_DEBT, type: DEDUCT, point: 5 });
  count(NEVER_SET, 70);
  count(IN_DEBT, -5);
  await expect
    .poll(async () => JSON.parse(await points(`balance ${NEVER_SET} --json`)))
    .toMatchObject({ balance: 200, held: 300, pending: 70 });
  await expect.poll(site.retryRows).toMatchObject([{ req_id: "too-much", reason: "waiting" }]);

  const birthday = {
    reqId: "birthday",
    userId: NEVER_SET,
    type: ADD,
    point: 88,
    deliverAt: "2099-01-01T00:00:00.000Z",
  };
  // Past the queue, where the kill could leave it unacknowledged for the older consumer.
  await (await site.openIntake()).submit({ via: "queue", bytes: bytesOf(birthday) });

  await roles.stop("SIGKILL");
  const [balances, entries, delayed] = await Promise.all(
    ["balances", "entries", "delayed"].map((of) => points(`export ${of} --json`)),
  );
  async function handOver(changed) {
    const files = { "balances.jsonl": balances, "entries.jsonl": entries, "delayed.jsonl": "", ...changed };
    const infileStreamFactory = (name) => Readable.from([Buffer.from(files[name])]);
    const client = await mysql.createConnection({
      uri: older.url,
      multipleStatements: true,
      infileStreamFactory,
    });
    await client.query(read("examples/going-back.sql")).finally(() => client.end());
  }
  const { message, ...listed } = JSON.parse(delayed);
  expect([listed, JSON.parse(message)]).toEqual([
    { reqId: "birthday", type: "ADD", userId: String(NEVER_SET), deliverAt: birthday.deliverAt },
    birthday,
  ]);
  await expect(handOver({ "delayed.jsonl": delayed })).rejects.toThrow("delayed_events_would_be_lost");
  const lookAlike = JSON.stringify({ userId: `00${NEVER_SET}`, balance: 1, held: 0, pending: 0 });
  await expect(handOver({ "balances.jsonl": balances + lookAlike })).rejects.toThrow("Duplicate entry");
  expect(await isInOlder("in-shadow")).toBe(false);
  for (const _ of ["once", "and again"]) await handOver({});
  expect(await differing()).toEqual([]);
  stopOlder = await startOlder();
  await points("failures replay --all");
  const job = processOf(site, "retry-job");
  await expect.poll(() => isInOlder("too-much")).toBe(true);
  await job.stop();
  await keepsUp(isInOlder);

  const db = await createDatabase();
  site = await createSite({ ...site.env, DATABASE_URL: db.url }, db);
  await shadow();
  // Up to here the older system has been the live one again, so what it has must be right too.
  const seen = await older.query("SELECT req_id FROM points_change_record WHERE req_id LIKE 'e%'");
  expect(seen.map(({ req_id }) => req_id).sort()).toEqual(
    sent
      .slice(1, seen.length + 1)
      .map(({ reqId }) => reqId)
      .sort(),
  );
  await changeOver(stopOlder);

  isSending = false;
  await traffic;
  const inLedger = async () =>
    new Map(await Promise.all([...right.keys()].map(async (id) => [id, await site.balance(String(id))])));
  await expect.poll(inLedger).toEqual(right);
  expect([await site.retryRows(), await site.mismatches()]).toEqual([[], []]);
  const history = (await points("export entries --type IMPORT --json"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(history.filter(({ refReqId }) => refReqId === "twice")).toMatchObject([
    { imported: 20, time: "2024-05-01T00:00:00.000Z" },
    { imported: 20, time: "2024-05-01T00:00:00.000Z" },
  ]);
});
