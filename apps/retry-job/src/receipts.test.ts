import { createDecoder } from "@points-ledger/events";
import { trace, viewAccount } from "@points-ledger/inquiry";
import { ledgerLookUp } from "@points-ledger/ledger";
import {
  claimDue,
  everyRow,
  findRow,
  markConfirmed,
  recoveredSince,
  resendSince,
  saveCopies,
  takeAction,
  takeOver,
} from "@points-ledger/retry";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { upgradedSite } from "@points-ledger/test-kit/upgrade";
import { expect, test } from "vitest";
import { Receipts } from "./receipts.js";

const DAY = 86_400_000;

/** No broker: the test says what was sent, what arrived, and how far the consumers have got. */
async function openReceipts(opening = createSite({ RETRY_DELAYS: "1ms" })) {
  const site = await opening;
  const { db, context } = site;
  const intake = await site.openIntake();
  const receipts = new Receipts(context, db, site.settings());
  const copy = (tx, events) =>
    takeOver(tx, { sent: events.map((event) => ({ bytes: bytesOf(event), reqId: event.reqId })) }, 5, 0);
  return {
    site,
    db,
    receipts,
    copy,
    sent: (...events) => db.transaction((tx) => copy(tx, events)),
    arrive: (event, more = {}) => intake.submit({ via: "queue", bytes: bytesOf(event), ...more }),
    /** Confirms every row that is due, and delivers none. */
    async loseDueRows() {
      context.jump(1_000);
      await markConfirmed(db, await claimDue(db, 10_000, context.clock(), 1_000), context.clock());
    },
    async check() {
      context.jump(61_000);
      await db.query("INSERT INTO role_heartbeat VALUES (gen_random_uuid(), 'consumer', $1, $1, '{}', $2)", [
        new Date(context.clock()),
        { progress: [{ queue: "q", clearThrough: context.clock(), readers: 1 }] },
      ]);
      while (await receipts.checkOnce());
    },
    rows: async () => (await site.retryRows()).map((row) => [row.req_id, row.status, row.reason]),
  };
}

test("only what is neither applied, scheduled nor set aside is sent again, and a discard holds", async () => {
  const { db, sent, arrive, check, rows } = await openReceipts();
  const arrived = [
    add("applied", "u"),
    { reqId: "first", type: "VERIFY", userId: "u" },
    { reqId: "repeat", type: "VERIFY", userId: "u" },
    { ...add("scheduled", "u"), deliverAt: "2099-01-01" },
    add("corrected", "u", -1),
  ];
  for (const event of arrived) await arrive(event);
  await takeAction(db, { kind: "discard", by: "on-call", now: 0 }, everyRow(db, "discard", {}));
  await sent(...arrived, add("corrected", "u"), add("gone", "u"));
  await sent(add("gone", "u"));
  await check();
  expect(await rows()).toEqual([
    ["corrected", 3, "invalid"],
    ["corrected", 0, "lost"],
    ["gone", 0, "lost"],
  ]);
  expect(await recoveredSince(db, 0)).toMatchObject({ events: 2, reqIds: ["corrected", "gone"] });
});

test("a copy that commits after a later one has been checked is not skipped", async () => {
  const { db, copy, sent, check, rows } = await openReceipts();
  await db.transaction(async (slow) => {
    await copy(slow, [add("slow", "u")]);
    await sent(add("quick", "u"));
    await check();
  });
  await check();
  expect((await rows()).map(([reqId]) => reqId)).toEqual(["quick", "slow"]);
});

test("a lost resend is found though its reqId is in the ledger: a released task's, or a conflict's", async () => {
  const { site, db, arrive, loseDueRows, check, rows } = await openReceipts();
  const debit = { ...deduct("delayed", "v"), deliverAt: site.context.clock() + DAY };
  await arrive(debit);
  await arrive(add("taken", "u", 1));
  await arrive(add("taken", "u", 2));
  site.context.jump(DAY);
  await arrive(debit, { via: "schedule", taskId: "delayed" });
  await takeAction(
    db,
    { kind: "replay", by: "on-call", now: site.context.clock() },
    everyRow(db, "replay", {}),
  );
  await loseDueRows();
  await check();
  expect(await rows()).toEqual([
    ["taken", 0, "lost"],
    ["delayed", 0, "lost"],
  ]);
});

test("when a mass is missing, more are made due only as the first are sent", async () => {
  const { db, sent, check, loseDueRows } = await openReceipts();
  await sent(...times(6_000, (n) => add(`r${n}`, "u")));
  await check();
  expect((await recoveredSince(db, 0)).events).toBe(5_000);
  await loseDueRows();
  await check();
  expect(await db.query("SELECT count(DISTINCT req_id) FROM retry_message")).toEqual([{ count: 6_000 }]);
});

test("a failed row is closed, and shown as applied, only if the ledger has that very event", async () => {
  const { site, db, receipts, arrive } = await openReceipts();
  const timer = { reqId: "timer", type: "TIMER", topic: "t", payload: {}, deliverAt: "2099-01-01" };
  for (const event of [add("same", "u"), add("other", "u", 1), timer]) await arrive(event);
  const failed = {
    same: add("same", "u"),
    other: add("other", "u", 2),
    absent: add("absent", "u"),
    timer: {},
  };
  for (const [reqId, content] of Object.entries(failed)) {
    await db.query(
      "INSERT INTO retry_message (req_id, content, status, reason) VALUES ($1, $2, 2, 'confirm_timeout')",
      [reqId, JSON.stringify(content)],
    );
  }
  await receipts.closeOnce();
  expect((await site.retryRows()).map(({ status }) => status)).toEqual([1, 2, 2, 2]);
  expect(await findRow(db, 1)).toMatchObject({ reqId: "same", status: "applied" });
});

test("copies and sent rows are kept for 7 days, and for as long as they are missing; trace finds them", async () => {
  const { site, db, receipts, sent, arrive, rows } = await openReceipts();
  await arrive(add("had", "u"));
  await sent(add("had", "u"));
  await sent({ ...add("missing", "u"), userId: 42, orderNo: "O-1" });
  await db.query(
    "INSERT INTO retry_message (req_id, content, status) VALUES ('had', '', 1), ('missing-row', '', 1)",
  );
  await db.query(
    `INSERT INTO retry_message (content) VALUES ('{"reqId": "untried", "userId": 42, "point": 7}')`,
  );
  site.context.jump(7 * DAY - 60_000);
  expect(await receipts.purgeOnce()).toBe(false);
  site.context.jump(120_000);
  expect(await receipts.purgeOnce()).toBe(false);

  const traced = async (key) =>
    (await trace(db, key, 0)).timeline.map(({ reqId, state }) => `${reqId} ${state}`);
  expect(await Promise.all(["missing", "O-1", "untried", "42", "7"].map(traced))).toEqual([
    ["missing sent"],
    ["missing sent"],
    ["untried queued"],
    ["missing sent", "untried queued"],
    [],
  ]);

  // No consumer has ever said how far it has got.
  await receipts.checkOnce();
  await receipts.purgeOnce();
  expect(await rows()).toEqual([
    ["missing-row", 0, "lost"],
    [null, 0, null],
    ["missing", 0, "lost"],
  ]);
  expect(await db.query("SELECT FROM message_copy")).toEqual([]);
});

test("two sent rows of one lost message do not vouch for each other", async () => {
  const { db, check, rows } = await openReceipts();
  await db.query("INSERT INTO retry_message (content, status, req_id) VALUES ($1, 1, 'r'), ($1, 1, 'r')", [
    JSON.stringify(add("r", "u")),
  ]);
  await check();
  expect(await rows()).toEqual([
    ["r", 0, "lost"],
    ["r", 0, "lost"],
  ]);
});

test("an invalid event that is sent again mended needs no person, unless its reqId was only reused", async () => {
  const { site, db, receipts, arrive, rows } = await openReceipts();
  await arrive(add("reused before", "u"));
  site.context.jump(1_000);
  for (const reqId of ["mended", "reused before", "another user's", "another type", "unmended"])
    await arrive(add(reqId, "u", "five"));
  await arrive({ reqId: "no user", type: "ADD", point: 5 });
  for (const event of [add("mended", "u", 5), add("another user's", "v"), add("no user", "w")])
    await arrive(event);
  await arrive({ reqId: "another type", type: "VERIFY", userId: "u" });
  await receipts.closeOnce();
  // The original may yet come again, from a queue or a file.
  await arrive(add("mended", "u", "five"));
  expect((await rows()).map(([reqId, status]) => [reqId, status])).toEqual([
    ["mended", 4],
    ["reused before", 2],
    ["another user's", 2],
    ["another type", 2],
    ["unmended", 2],
    ["no user", 4],
  ]);
  const { timeline } = await trace(db, "mended", site.context.clock());
  expect(timeline.map(({ state }) => state)).toEqual(["discarded", "applied"]);
});

test("a row that a later sending replaced reopens when it comes again, once that one is discarded", async () => {
  const { site, db, arrive, rows } = await openReceipts();
  const [first, second] = ["2027-01-01", "2027-01-02"].map((occurredAt) => ({
    ...add("r", "u", -1),
    occurredAt,
  }));
  const statusesAfter = async (...events) => {
    site.context.jump(1_000);
    for (const event of events) await arrive(event);
    return (await rows()).map(([, status]) => status);
  };
  expect(await statusesAfter(first, second, first)).toEqual([4, 2]);
  await takeAction(
    db,
    { kind: "discard", by: "on-call", now: site.context.clock() },
    everyRow(db, "discard", {}),
  );
  await arrive(first, { resentFrom: 1 });
  expect(await statusesAfter()).toEqual([4, 3]);
  expect(await statusesAfter(first)).toEqual([2, 3]);
  expect(await statusesAfter(second)).toEqual([4, 2]);
});

test("a resend trusts no receipt, and takes nothing from before its time", async () => {
  const { site, db, sent, arrive, rows } = await openReceipts();
  await arrive(add("had", "u"));
  await sent(add("old", "u"));
  await db.query("UPDATE message_copy SET create_time = now() - interval '2 days'");
  await sent(add("had", "u"), add("copy", "u"));
  await db.query("UPDATE message_copy SET receipt_time = now()");
  await db.query(
    "INSERT INTO retry_message (req_id, content, status, receipt_time) VALUES ('row', '', 1, now())",
  );
  site.context.jump(1_000);
  const parts = { ...ledgerLookUp(createDecoder(site.settings())), settings: site.settings() };
  const pages = [];
  for await (const page of resendSince(db, parts, Date.now() - DAY, site.context.clock)) pages.push(page);
  expect(pages).toEqual([
    { lookedUp: 1, missing: 1 },
    { lookedUp: 2, missing: 1 },
  ]);
  expect(await rows()).toEqual([
    ["row", 0, "lost"],
    ["copy", 0, "lost"],
  ]);
});

test("a row whose message the consumer keeps in another row is not lost, and neither is another team's", async () => {
  const { db, arrive, check, rows } = await openReceipts();
  await arrive("not JSON");
  await db.query(
    "INSERT INTO retry_message (content, status, exchange) VALUES ('not JSON', 1, NULL), ('mail', 1, 'theirs')",
  );
  await check();
  expect(await rows()).toEqual([
    [null, 2, "invalid"],
    [null, 1, null],
  ]);
});

test("a sent row is judged by its message, if whoever wrote it gave no reqId or another", async () => {
  const { db, arrive, check, rows } = await openReceipts();
  await arrive(add("had", "u"));
  await db.query(
    "INSERT INTO retry_message (content, status, req_id) VALUES ($1, 1, NULL), ($1, 1, 'theirs')",
    [JSON.stringify(add("had", "u"))],
  );
  await check();
  expect(await rows()).toEqual([
    [null, 1, null],
    ["theirs", 1, null],
  ]);
});

test("a repeat of a delayed event that has fallen due and failed is not lost, but its own resend can be", async () => {
  const { site, db, sent, arrive, loseDueRows, check, rows } = await openReceipts();
  const first = { ...deduct("due", "u"), deliverAt: site.context.clock() };
  await arrive(first);
  await arrive(first, { via: "schedule", taskId: "due" });
  // A service that is asked twice works out a later time the second time.
  const [copied, stored] = ["2098-01-01", "2099-01-01"].map((deliverAt) => ({ ...first, deliverAt }));
  for (const repeat of [copied, stored]) expect(await arrive(repeat)).toMatchObject({ outcome: "duplicate" });
  await sent(copied);
  await db.query("INSERT INTO retry_message (content, status, req_id) VALUES ($1, 1, 'due')", [
    JSON.stringify(stored),
  ]);
  await loseDueRows();
  await check();
  expect(await rows()).toEqual([
    ["due", 0, "lost"],
    ["due", 1, null],
  ]);
});

test("a recovery is forgotten after a week, once somebody has been told of it", async () => {
  const { site, db, receipts, sent, check } = await openReceipts();
  for (const reqId of ["told", "untold"]) {
    await sent(add(reqId, "u"));
    await check();
  }
  await db.query(
    "INSERT INTO retry_alert (recipient, reported_through, next_time) VALUES ('on-call', 1, now())",
  );
  const keptAfter = async (days) => {
    site.context.jump(days * DAY);
    await receipts.purgeOnce();
    return (await recoveredSince(db, 0)).reqIds;
  };
  expect([await keptAfter(6), await keptAfter(2)]).toEqual([["told", "untold"], ["untold"]]);
});

test.each([
  ["DEDUCT", { type: "CANCEL" }],
  ["HOLD", { type: "RELEASE", userId: "u" }],
])("a %s that has run out of retries is closed once it is called off", async (type, undoing) => {
  const { site, db, arrive, check, rows } = await openReceipts();
  const debit = { reqId: "debit", type, userId: "u", point: 50 };
  await arrive(debit);
  await db.query("UPDATE retry_message SET status = 2");
  await arrive({ reqId: "off", refReqId: "debit", ...undoing });
  await arrive(add("credit", "u", 80));
  await arrive(debit);
  await check();
  expect(await rows()).toEqual([["debit", 1, "waiting"]]);
  expect(await site.balance("u")).toBe(80);
});

test("a resend takes a service's row, although a copy of another event was saved at the instant of its mark", async () => {
  const { site, db, rows } = await openReceipts();
  const service = await createDatabase(["retry"]);
  const now = site.context.clock();
  await service.query(
    "INSERT INTO retry_message (content, status, update_time, receipt_time) VALUES ($1, 1, $2, $2)",
    [JSON.stringify(add("row", "u")), new Date(now)],
  );
  await saveCopies(service, [{ bytes: bytesOf(add("copy", "u")), reqId: "copy" }], now);
  const parts = { ...ledgerLookUp(createDecoder(site.settings())), settings: site.settings() };
  const source = { db: service, asTaken: ({ row: _, ...message }) => message };
  for await (const _ of resendSince(db, parts, now - DAY, site.context.clock, source));
  expect(await rows()).toEqual([
    ["row", 0, "lost"],
    ["copy", 0, "lost"],
  ]);
});

test("a user's page shows a row that went at its first try only until its copy has been looked up", async () => {
  const { site, db, sent, check } = await openReceipts();
  const event = add("r", "u");
  await db.query(
    `INSERT INTO retry_message (content, status, receipt_time, user_id, req_id, exchange)
     VALUES ($1, 1, now(), 'u', 'r', NULL), ('{"userId": "u"}', 1, now(), 'u', NULL, 'another team')`,
    [JSON.stringify(event)],
  );
  await sent(event);
  const underWay = async () =>
    (await viewAccount(db, "u", site.context.clock())).underWay.map(({ reqId, state }) => [reqId, state]);
  expect(await underWay()).toEqual([["r", "sent"]]);
  await check();
  expect(await underWay()).toEqual([["r", "waiting"]]);
});

test("the copies and sent rows of release 0.2 are looked up, and purged, with a receipt or without", async () => {
  const { site, db, receipts, check } = await openReceipts(upgradedSite({}, "0.2"));
  const kept = () =>
    db.query(`SELECT DISTINCT 'copy' AS form, receipt_time IS NOT NULL AS receipt FROM message_copy
      UNION SELECT 'row', receipt_time IS NOT NULL FROM retry_message WHERE status = 1 ORDER BY 1, 2`);
  await db.query("UPDATE retry_message SET receipt_time = NULL WHERE req_id = 'sent:in-transaction'");
  expect(await kept()).toHaveLength(4);
  const began = site.context.clock();
  await check();
  expect((await recoveredSince(db, began)).reqIds).toEqual(["unsent:only-a-copy"]);
  expect(await kept()).toEqual([
    { form: "copy", receipt: true },
    { form: "row", receipt: true },
  ]);

  const parts = { ...ledgerLookUp(createDecoder(site.settings())), settings: site.settings() };
  const pages = [];
  for await (const page of resendSince(db, parts, 0, site.context.clock)) pages.push(page);
  expect(pages).toMatchObject([{ missing: 0 }, { missing: 0 }]);
  site.context.jump(8 * DAY);
  while (await receipts.purgeOnce());
  expect(await kept()).toEqual([]);
});
