import { trace } from "@points-ledger/inquiry";
import { claimDue, everyRow, sentSince, sizeOf, takeAction } from "@points-ledger/retry";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { metric } from "@points-ledger/test-kit/metric";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, producerOf, proxyTo, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { describe, expect, test } from "vitest";

import { alertChannels } from "./alerts/channels.js";

const MINUTE = 60_000;
const insert = (site, event) =>
  site.db.query("INSERT INTO retry_message (content) VALUES ($1)", [JSON.stringify(event)]);
const spy = async (site) => (await rabbitOf(site)).listen(site.env.AMQP_EXCHANGE, "direct", "user.point");

/** Jumps to each next try of the only row until it is exhausted. Returns the waits, in minutes. */
async function climbLadder(site) {
  const waits = [];
  for (let tries = 0; ; tries++) {
    await expect
      .poll(site.retryRows)
      .toMatchObject([{ retried_times: tries, lease: null, status: expect.toBeOneOf([0, 2]) }]);
    const [row] = await site.retryRows();
    if (row.status === 2) return waits;
    waits.push(Math.round((row.next_retry_time - row.update_time) / MINUTE));
    site.context.jump(row.next_retry_time - site.context.clock());
  }
}

test("one INSERT sends an event, from a database with no ledger, with the row's time", async () => {
  const site = await createSite({}, await createDatabase(["retry"]));
  const [received] = [await spy(site), await mailOf(site)];
  const job = await retryJobOf(site);
  await site.db.query("INSERT INTO retry_message (content, create_time) VALUES ($1, '2026-01-01Z')", [
    JSON.stringify(add("a", "u", 3)),
  ]);
  await expect
    .poll(site.retryRows)
    .toMatchObject([{ status: 1, req_id: "a", user_id: "u", point: 3, type: "ADD" }]);
  await expect.poll(() => received).toMatchObject([{ properties: { timestamp: Date.UTC(2026, 0) / 1000 } }]);
  expect(await metric(job, 'points_retry_rows{status="sent"}')).toBe(1);
});

test("a row whose transaction was open for an hour is sent too", async () => {
  const site = await createSite();
  const [received] = [await spy(site), await mailOf(site)];
  await retryJobOf(site);
  await insert(site, "prompt");
  await expect.poll(() => received).toHaveLength(1);
  await site.db.query(
    "INSERT INTO retry_message (content, next_retry_time) VALUES ('slow', now() - interval '1h')",
  );
  await expect.poll(() => received).toHaveLength(2);
});

test("a backlog is sent whole and in order, even if its rows fell due before they were written", async () => {
  const site = await createSite({ RETRY_PAGE_SIZE: "10" });
  const [received] = [await spy(site), await mailOf(site)];
  await site.db.query(
    `INSERT INTO retry_message (content, next_retry_time)
     SELECT n, now() - (100 - n) * interval '1 min' FROM generate_series(0, 99) AS n`,
  );
  await retryJobOf(site);
  await expect.poll(() => received.map(({ content }) => Number(content))).toEqual(times(100, (n) => n));
});

test("a new row does not wait behind the sends that an outage has left", async () => {
  const site = await createSite({ RETRY_PAGE_SIZE: "10" });
  const [received] = [await spy(site), await mailOf(site)];
  await site.db.query(
    "INSERT INTO retry_message (content, reason) SELECT n, 'broker_unreachable' FROM generate_series(1, 200) AS n",
  );
  await insert(site, "new");
  await retryJobOf(site);
  await expect.poll(() => received).toHaveLength(201);
  expect(received.findIndex(({ content }) => String(content) === '"new"')).toBeLessThan(20);
});

test("a row that goes at its first try is looked up through its copy, and one that has failed by itself", async () => {
  const site = await createSite({ RECEIPT_WAIT: "1h", RETRY_PAGE_SIZE: "3" });
  await Promise.all([spy(site), mailOf(site)]);
  for (const event of [add("first try", "u"), "no event"]) await insert(site, event);
  await site.db.query("INSERT INTO retry_message (content, reason) VALUES ($1, 'conflict')", [
    JSON.stringify(add("rival", "u", 2)),
  ]);
  await retryJobOf(site);
  await expect.poll(() => site.db.query("SELECT FROM retry_message WHERE status <> 1")).toEqual([]);
  expect(await site.db.query("SELECT req_ids FROM message_copy")).toEqual([{ req_ids: ["first try", null] }]);
  expect(await site.db.query("SELECT req_id FROM retry_message WHERE receipt_time IS NULL")).toEqual([
    { req_id: "rival" },
  ]);

  const { timeline } = await trace(site.db, "first try", site.context.clock());
  expect(timeline).toMatchObject([{ state: "sent", userId: "u", basis: { kind: "copy" } }]);

  const lookedUp = [];
  for await (const page of sentSince(site.db, 0, site.context.clock())) lookedUp.push(sizeOf(page));
  expect(lookedUp).toEqual([1, 2]);
});

test("three jobs send each of many rows once; a bad address or an oversized row holds up no other", async () => {
  const site = await createSite();
  const [received] = [await spy(site), await mailOf(site)];
  await site.db.query(
    "INSERT INTO retry_message (content, exchange) VALUES ('x', 'missing'), ('y', repeat('e', 300)), (repeat('z', 70000), NULL)",
  );
  await site.db.query("INSERT INTO retry_message (content) SELECT n FROM generate_series(1, 1000) AS n");
  await Promise.all(times(3, () => retryJobOf(site, { RETRY_DELAYS: "1h" })));
  await expect
    .poll(() => site.db.query("SELECT status, reason, count(*) FROM retry_message GROUP BY 1, 2 ORDER BY 1"))
    .toEqual([
      { status: 0, reason: "unroutable", count: 2 },
      { status: 1, reason: null, count: 1_000 },
      { status: 2, reason: "invalid", count: 1 },
    ]);
  await expect.poll(() => received.length).toBe(1_000);
  expect(new Set(received.map(({ content }) => String(content))).size).toBe(1_000);
});

test("three jobs, one failing row, limit 5: five tries at the ladder's spacing, and one mail", async () => {
  const site = await createSite({ RETRY_DELAYS: "1m,2m,3m" });
  const mail = await mailOf(site);
  await (await producerOf(site, { retryDelays: "1m" })).send(add("lost", "u", 40));
  const jobs = await Promise.all(times(3, () => retryJobOf(site)));
  expect(await climbLadder(site)).toEqual([1, 2, 3, 3, 3]);
  await expect.poll(() => mail.mails).toHaveLength(1);
  await Promise.all(jobs.map((job) => job.stop()));

  const tries = await Promise.all(
    jobs.map((job) => metric(job, 'points_resends_total{result="unroutable"}')),
  );
  expect([tries[0] + tries[1] + tries[2], mail.mails.length]).toEqual([5, 1]);
  for (const part of ["lost", "40", "points failures replay --reason unroutable"]) {
    expect([mail.mails[0].text, mail.mails[0].html]).toEqual([
      expect.stringContaining(part),
      expect.stringContaining(part),
    ]);
  }
});

test("the long ladder: exhausted and reported after the eighth failure, then replayed and applied", async () => {
  const site = await createSite({ RETRY_DELAYS: "5m,15m,30m,1h,3h,6h,12h,24h", RETRY_LIMIT: "8" });
  const [mail, rabbit] = [await mailOf(site), await rabbitOf(site)];
  await Promise.all([consumerOf(site), retryJobOf(site)]);
  await rabbit.publish(deduct("early", "u", 5));
  expect(await climbLadder(site)).toEqual([5, 15, 30, 60, 180, 360, 720, 1440]);
  await expect.poll(() => mail.mails).toMatchObject([{ text: expect.stringContaining("early") }]);

  await rabbit.publish(add("late", "u", 7));
  await expect.poll(() => site.balance("u")).toBe(7);
  await takeAction(
    site.db,
    { kind: "replay", by: "on-call", now: site.context.clock() },
    everyRow(site.db, "replay", {}),
  );
  await expect.poll(() => site.balance("u")).toBe(2);
  await expect.poll(site.retryRows).toMatchObject([{ status: 1 }]);
});

test("a last try whose job died is taken over after the lease", async () => {
  const site = await createSite();
  const [received] = [await spy(site), await mailOf(site)];
  await site.db.query(
    "INSERT INTO retry_message (content, retried_times, reason) VALUES ('last', 4, 'nacked')",
  );
  await claimDue(site.db, 1, site.context.clock() + 1, MINUTE);
  await retryJobOf(site);
  await insert(site, "other");
  await expect.poll(site.retryRows).toMatchObject([{ status: 0 }, { status: 1 }]);
  site.context.jump(MINUTE);
  await expect.poll(() => received.map(({ content }) => String(content))).toEqual(['"other"', "last"]);
});

test("only the rows that failed for want of a broker start again when it is back, and at once", async () => {
  const site = await createSite();
  const [, , broker] = [await spy(site), await mailOf(site), await proxyTo(site.env.AMQP_URL)];
  broker.cut();
  const job = await retryJobOf(site, { AMQP_URL: broker.url });
  expect(await job.problems()).toEqual(["RabbitMQ is unreachable"]);
  await site.db.query(
    `INSERT INTO retry_message (content, status, reason, retried_times, next_retry_time) VALUES
     ('a', 2, 'broker_unreachable', 5, now()), ('b', 0, 'broker_unreachable', 1, now() + '1h'), ('c', 2, 'unroutable', 5, now())`,
  );
  broker.restore();
  await expect.poll(site.retryRows).toMatchObject([{ status: 1 }, { status: 1 }, { status: 2 }]);
});

test("a job that is cut off from the broker leaves the rows, and their retries, to the other", async () => {
  const site = await createSite({ RETRY_DELAYS: "1ms" });
  const [received, , broker] = [await spy(site), await mailOf(site), await proxyTo(site.env.AMQP_URL)];
  await site.db.query("INSERT INTO retry_message (content) SELECT n FROM generate_series(1, 200) AS n");
  broker.cut();
  // It has the rows to itself while the other starts.
  await retryJobOf(site, { AMQP_URL: broker.url });
  await retryJobOf(site);
  await expect
    .poll(() =>
      site.db.query("SELECT status, reason, retried_times, count(*) FROM retry_message GROUP BY 1, 2, 3"),
    )
    .toEqual([{ status: 1, reason: null, retried_times: 0, count: 200 }]);
  await expect.poll(() => received).toHaveLength(200);
});

test("a mail server that hangs, then defers, then accepts: resends go on, and one mail arrives", async () => {
  const site = await createSite();
  const [received, mail] = [await spy(site), await mailOf(site)];
  const exhaust = (reqId) =>
    site.db.query(
      "INSERT INTO retry_message (content, status, reason, req_id) VALUES ('', 2, 'invalid', $1)",
      [reqId],
    );
  mail.mode = "hang";
  const job = await retryJobOf(site);
  const failures = () => metric(job, 'points_alert_deliveries_total{channel="mail",result="failed"}');
  await exhaust("first-bad");
  await expect.poll(() => mail.attempts).toBe(1);
  await insert(site, add("a", "u"));
  await expect.poll(() => received).toHaveLength(1);
  expect(await failures()).toBe(0);

  mail.mode = "defer";
  await expect.poll(failures).toBe(2);
  await exhaust("second-bad");
  mail.mode = "accept";
  await expect.poll(() => mail.mails).toHaveLength(1);
  expect(mail.mails[0].text).toMatch(/(?=.*first-bad)(?=.*second-bad)/s);
  expect(mail.attempts).toBe(3);
});

describe("alert channels", () => {
  test.each([
    [{}, "needs an alert channel"],
    [{ SMTP_URL: "smtp://127.0.0.1", ALERT_FROM: "a@example.com" }, "ALERT_TO is required"],
    [
      { ALERT_WEBHOOK_URL: "https://open.feishu.cn/open-apis/bot/v2/hook/x" },
      "ALERT_WEBHOOK_KIND must be feishu",
    ],
  ])("%j is refused", async (env, message) => {
    const site = await createSite();
    expect(() => alertChannels(site.settings(env))).toThrow(message);
  });
});
