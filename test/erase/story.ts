// One user who has been through every table. Each text of theirs has the word "hush" in it.
import { applyRules } from "@points-ledger/ledger";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { bytesOf, rabbitOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, producerOf, retryJobOf, schedulerOf } from "@points-ledger/test-kit/roles";
import { createSite, type Site } from "@points-ledger/test-kit/site";
import { DateTime } from "luxon";
import { expect } from "vitest";
import { reserveAdjustment } from "../../apps/api/src/adjust-reservations.js";

export const USER = "mei+7301";
export const ZONE = "Asia/Shanghai";
const DAY = 86_400_000;

export const RULES = `
payMethods: [CARD]
actions: [review]
rules:
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 }, budget: 1000, expiresAfter: 30 days }
  - { name: recharge, on: RECHARGE, earn: { points: 1, perAmount: 1 }, usableAfter: 20 days }
  - { name: review, on: ACTION, earn: { points: 20 }, oncePer: day }
  - { name: invite, on: INVITE, earn: { points: 50 } }
  - { name: verify, on: VERIFY, earn: { points: 100 } }`;

export function hers(type: string, name: string, fields = {}) {
  return { type, reqId: `hush-${name}`, userId: USER, note: `hush, of ${name}`, ...fields };
}

export function charge(name: string, fields = {}) {
  const terms = { amount: "83.17", kwh: "41.73", payMethod: "CARD", stationId: "hush-station" };
  return hers("CHARGING", name, {
    orderNo: `hush-order-${name}`,
    attributes: { "hush-plate": "hush-A1" },
    ...terms,
    ...fields,
  });
}

/** A site, and the shortest ways to post to it, count its rows and run a command on it. */
export async function openSite(site: Site) {
  const intake = await site.openIntake();
  const post = (event: object | string, via: "queue" | "http" = "queue") =>
    intake.submit({ via, bytes: bytesOf(event) });
  return {
    site,
    post,
    async postInTurn(...events: object[]) {
      for (const event of events) await post(event);
    },
    count: async (rows: string) =>
      (await site.db.query<{ count: number }>(`SELECT count(*) FROM ${rows}`))[0]?.count,
    async points(args: string[], input?: string) {
      const { code, stdout, stderr } = await callPoints(args, site.env, { input });
      expect({ code, stderr }, stdout).toMatchObject({ code: 0 });
      return stdout;
    },
  };
}

/** It begins two days ago, a day that is closed, and ends today with her CLOSE. The consumer and the retry job still run. */
export async function tellStory() {
  const site = await createSite({ RECEIPT_WAIT: "50ms", ALERT_INTERVAL: "1ms" });
  site.env.AMQP_CHANGES_EXCHANGE = `${site.env.AMQP_EXCHANGE}.changes`;
  const { db, context } = site;
  const began = DateTime.now().setZone(ZONE).minus({ days: 2 }).set({ hour: 13, minute: 37 }).toMillis();
  context.jump(began - context.clock());
  const opened = await openSite(site);
  const { post, postInTurn, count, points } = opened;
  const until = (rows: string) => expect.poll(() => count(rows), { message: rows }).toBeGreaterThan(0);
  await applyRules(db, RULES, { author: "marketing", now: began - DAY });

  const history = {
    ...hers("ADD", "history"),
    point: 5,
    occurredAt: began - 400 * DAY,
    statementTitle: "hush",
  };
  const paid = { ...charge("paid", { attributes: undefined }), point: 83, occurredAt: began - 9 * DAY };
  const lines = [{ userId: USER, balance: 500, expiresAt: began + 90 * DAY }, history, paid];
  await points(["import", "-"], lines.map((line) => JSON.stringify(line)).join("\n"));

  await reserveAdjustment(db, {
    principal: "desk",
    day: "2027-01-01",
    reqId: "hush-adjust",
    point: -3,
    limit: 10,
  });
  const later = began + 50 * DAY;
  await Promise.all(
    times(300, (n) => post(hers("ADD", `gift-${n}`, { point: 1, expiresAt: began + (n + 1) * DAY }))),
  );
  await postInTurn(
    charge("first"),
    charge("first", { reqId: "hush-repeat" }),
    hers("RECHARGE", "recharge", { orderNo: "hush-recharge", amount: 200 }),
    hers("ACTION", "review", { action: "review" }),
    hers("INVITE", "invite", { inviteeId: "friend" }),
    hers("VERIFY", "verify"),
    { type: "INVITE", reqId: "invited-her", userId: "neighbour", inviteeId: USER },
    hers("HOLD", "hold", {
      point: 30,
      orderNo: "hush-held",
      stationId: "hush-station",
      reportCategory: "fees",
    }),
    hers("ADJUST", "adjust", { point: -3, statementTitle: { en: "hush", zh: "hush" } }),
    hers("FREEZE", "freeze"),
    hers("UNFREEZE", "unfreeze"),
    // Long enough for PostgreSQL to compress it.
    hers("ADD", "long", { point: 1, note: "hush ".repeat(2_000) }),
    hers("ADD", "delayed", { point: 9, deliverAt: later, orderNo: "hush-delayed" }),
    hers("ADD", "cancelled", { point: 9, deliverAt: later }),
    hers("REFUND", "early", { orderNo: "hush-never-came", amount: 1 }),
    hers("ADD", "invalid", { point: "hush" }),
    hers("ADD", "mended", { point: "hush" }),
    hers("DEDUCT", "too-much", { point: 1e6 }),
    { type: "CANCEL", reqId: "hush-cancel-invalid", refReqId: "hush-invalid" },
    charge("shared", { reqId: "shared" }),
    add("shared", "neighbour"),
    { ...deduct("his-debt", "neighbour", 1e6), note: "his own" },
    Buffer.from(`{"userId":"${USER}","note":"hush \xff`, "latin1"),
  );
  await post(hers("DEDUCT", "checkout", { point: 1e6, orderNo: "hush-checkout" }), "http");

  // Her refund is lost once, on a queue that nobody reads yet.
  const { channel } = await rabbitOf(site);
  const { AMQP_EXCHANGE, AMQP_QUEUE } = site.settings();
  await channel.assertExchange(AMQP_EXCHANGE, "direct");
  await channel.assertQueue(AMQP_QUEUE);
  await channel.bindQueue(AMQP_QUEUE, AMQP_EXCHANGE, "user.point");
  const producer = await producerOf(site);
  await producer.send({
    ...hers("REFUND", "refund"),
    type: "REFUND",
    orderNo: "hush-order-first",
    amount: 10,
  });
  await channel.purgeQueue(AMQP_QUEUE);
  await producer.send({ type: "CANCEL", reqId: "hush-cancel", refReqId: "hush-cancelled" });
  await producer.send({ type: "CANCEL", reqId: "hush-too-late", refReqId: "hush-first" });
  await producer.close();
  const id = (await site.retryRows()).find(({ req_id }) => req_id === "hush-mended")?.id;
  await points(
    ["failures", "edit", `${id}`, "-", "--note", "hush rang"],
    JSON.stringify(hers("ADD", "mended", { point: 2 })),
  );
  await points(["failures", "discard", "--reason", "invalid", "--dry-run"]);
  await points(["failures", "discard", "--reason", "invalid", "--note", "hush asked"]);
  await points(["failures", "discard", "--reason", "conflict"]);
  await points(["settings", "set", "TIME_ZONE", ZONE]);

  context.jump(Date.now() - context.clock());
  const mail = await mailOf(site);
  const [consumer, job, scheduler] = await Promise.all([
    consumerOf(site),
    retryJobOf(site),
    schedulerOf(site),
  ]);
  await until("points_change_record WHERE req_id = 'hush-refund'");
  await until("points_change_record WHERE req_id = 'hush-mended'");
  for (const table of [
    "point_day_total",
    "point_expiry_notice",
    "point_expiry_watch",
    "point_statement_line",
    "retry_alert",
  ])
    await until(table);
  await scheduler.stop();

  await postInTurn(
    charge("today"),
    hers("REFUND", "refund-today", { orderNo: "hush-order-today", amount: 20 }),
  );
  const period = ["--from", new Date(began - 60_000).toISOString(), "--to", "2999-01-01"];
  const doubled = RULES.replace("points: 1, perAmount: 1 }, budget", "points: 2, perAmount: 1 }, budget");
  await points(["rules", "correct", "-", ...period, "--user", USER, "--note", "hush complained"], doubled);
  await until("points_change_record WHERE type = 'CORRECT'");
  await postInTurn(
    hers("DEDUCT", "spend", { point: 7, reportCategory: "fees" }),
    hers("REFUND", "returned", { refReqId: "hush-spend", point: 2 }),
    hers("CLOSE", "close"),
    charge("after-closing"),
  );
  return { ...opened, began, mail, consumer, job };
}
