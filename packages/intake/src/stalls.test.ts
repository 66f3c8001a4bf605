import { openDatabase } from "@points-ledger/postgres";
import { uniqueName } from "@points-ledger/test-kit/database";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { leaveOpen } from "@points-ledger/test-kit/obstacles";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { Intake } from "./index.js";

/** An intake that logs in as a user of its own, whose privileges can be taken away. */
async function restricted() {
  const site = await createSite();
  const user = uniqueName();
  await site.db.query(
    `CREATE ROLE "${user}" LOGIN PASSWORD 'secret'; GRANT ALL ON ALL TABLES IN SCHEMA public TO "${user}";
     GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO "${user}"`,
  );
  const db = openDatabase(Object.assign(new URL(site.db.url), { username: user, password: "secret" }).href);
  const intake = await Intake.open(site.context, db, site.settings());
  onTestFinished(async () => {
    await intake.close();
    await db.close();
  });
  const submit = (events) =>
    Promise.all(
      events.map(async (event) => (await intake.submit({ via: "queue", bytes: bytesOf(event) })).outcome),
    );
  const administer = (statement) => site.db.query(statement.replaceAll("$user", `"${user}"`));
  return { site, intake, submit, administer };
}

const credits = (count) => times(count, (n) => add(`r${n}`, `u${n % 100}`));
const applied = (count) => Array(count).fill("applied");

test.each([
  [
    "is read-only",
    "ALTER ROLE $user SET default_transaction_read_only = on",
    "ALTER ROLE $user RESET default_transaction_read_only",
    "read-only",
  ],
  [
    "allows no INSERT of entries",
    "REVOKE INSERT ON points_change_record FROM $user",
    "GRANT INSERT ON points_change_record TO $user",
    "permission denied for table points_change_record",
  ],
  [
    "allows no look at the tasks",
    "REVOKE ALL ON scheduled_task FROM $user",
    "GRANT ALL ON scheduled_task TO $user",
    "permission denied for table scheduled_task",
  ],
])("while PostgreSQL %s, everything is held whole, with the reason", async (_, fault, cure, why) => {
  const { site, intake, submit, administer } = await restricted();
  await administer(fault);
  const takenFrom = site.context.clock();
  const outcomes = submit(credits(200));
  await expect.poll(() => metric(site.context, "points_batch_size_count")).toBeGreaterThan(2);
  expect(intake.held("queue")).toEqual({
    count: 200,
    since: expect.toSatisfy((since) => since >= takenFrom && since < site.context.clock()),
    why: expect.stringContaining(why),
  });
  expect(await site.context.metrics.metrics()).toContain('points_batch_size_bucket{le="100"} 0');
  expect(intake.held("http")).toBeUndefined();

  await administer(cure);
  expect([await outcomes, await site.retryRows(), intake.held("queue")]).toEqual([
    applied(200),
    [],
    undefined,
  ]);
  expect(site.context.lines.flatMap(({ msg }) => msg.match(/^PostgreSQL is \w+/) ?? [])).toEqual([
    "PostgreSQL is unavailable",
    "PostgreSQL is back",
  ]);
});

test("with no INSERT on retry_message, only the bad messages wait: not even their user's later events", async () => {
  const { site, intake, submit, administer } = await restricted();
  await administer("REVOKE INSERT ON retry_message FROM $user");
  const good = credits(3_000);
  const [first, junk, second, overdraft, third] = [
    good.slice(0, 49),
    ["{"],
    good.slice(49, 1_500),
    [deduct("too much", "u7", 1_000)],
    good.slice(1_500),
  ].map(submit);
  expect([...(await first), ...(await second), ...(await third)]).toEqual(applied(3_000));
  await expect
    .poll(() => intake.held("queue"))
    .toMatchObject({ count: 2, why: "permission denied for table retry_message" });

  await administer("GRANT INSERT ON retry_message TO $user");
  expect([await junk, await overdraft, (await site.retryRows()).length]).toEqual([
    ["invalid"],
    ["waiting"],
    2,
  ]);
});

test("transactions left open on rows of scheduled_task and retry_message hold only the events that need them", async () => {
  const { site, intake, submit } = await restricted();
  const delayed = { ...add("delayed", "u1"), deliverAt: Date.now() + 3_600_000 };
  const overdraft = deduct("too much", "u2", 1_000);
  await submit([delayed, overdraft]);
  const open = await leaveOpen(site, "SELECT FROM scheduled_task, retry_message FOR UPDATE");

  const held = submit([{ type: "CANCEL", reqId: "cancel", refReqId: "delayed" }, overdraft]);
  expect(await submit(credits(200))).toEqual(applied(200));
  await expect
    .poll(() => intake.held("queue"))
    .toMatchObject({ count: 2, why: expect.stringContaining("lock timeout") });
  await open.release();
  expect(await held).toEqual(["applied", "waiting"]);
  expect(await site.retryRows()).toMatchObject([{ req_id: "too much", retried_times: 0 }]);
});

test("the events of an account that stays locked for a minute are set aside, and apply when they come again", async () => {
  const { site, intake, submit } = await restricted();
  await submit([add("first", "held", 1)]);
  const open = await leaveOpen(site, "SELECT FROM point_account FOR UPDATE");
  const events = times(2_500, (n) => add(`r${n}`, "held", 1));
  const outcomes = submit(events);
  await expect.poll(() => intake.held("queue")?.why).toBe("another transaction holds an account's row");
  site.context.jump(30_000);
  expect(await submit([add("other", "free")])).toEqual(["applied"]);
  const tries = await metric(site.context, "points_batch_size_count");
  await expect.poll(() => metric(site.context, "points_batch_size_count")).toBeGreaterThan(tries + 1);
  expect(await site.retryRows()).toEqual([]);

  site.context.jump(30_000);
  expect(await outcomes).toEqual(Array(2_500).fill("failed"));
  const rows = await site.retryRows();
  expect([rows.length, rows[0]]).toMatchObject([
    2_500,
    { status: 0, reason: "failed", last_error: "another transaction holds an account's row" },
  ]);
  await open.release();
  expect([await submit(events), await site.balance("held")]).toEqual([applied(2_500), 2_501]);
});

test("a CANCEL of an event that was set aside does not wait for that user's account", async () => {
  const { site, submit } = await restricted();
  const debit = { type: "DEDUCT", reqId: "debit", userId: "held", point: 5 };
  await submit([add("first", "held", 1), debit]);
  const open = await leaveOpen(site, "SELECT FROM point_account FOR UPDATE");
  expect(await submit([{ type: "CANCEL", reqId: "off", refReqId: "debit" }])).toEqual(["applied"]);
  await open.release();
  expect(await site.retryRows()).toMatchObject([{ req_id: "debit", status: 0 }]);
  await submit([add("second", "held", 9), debit]);
  expect(await site.balance("held")).toBe(10);
});

test("a refund that reaches far into a long account is answered after the other users of its batch, and in its user's order", async () => {
  const site = await createSite();
  const intake = await site.openIntake();
  const answered = [];
  const submit = (events) =>
    Promise.all(
      events.map(async (event) => {
        const result = await intake.submit({ via: "queue", bytes: bytesOf(event) });
        answered.push(event.reqId);
        return result;
      }),
    );
  const start = Date.now() - 86_400_000;
  await submit(times(12_000, (n) => ({ ...add(`old${n}`, "long", 1), occurredAt: start + n * 1_000 })));
  answered.length = 0;
  const refund = { type: "REFUND", reqId: "refund", userId: "long", refReqId: "old0", all: true };
  expect(await submit([refund, deduct("all", "long", 11_999), add("other", "short", 1)])).toMatchObject([
    { outcome: "applied", balance: 11_999 },
    { outcome: "applied", balance: 0 },
    { outcome: "applied", balance: 1 },
  ]);
  expect(answered).toEqual(["other", "refund", "all"]);
});
