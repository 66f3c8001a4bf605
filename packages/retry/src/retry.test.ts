import { createDatabase } from "@points-ledger/test-kit/database";
import { describe, expect, test } from "vitest";
import {
  chooseRows,
  claimDue,
  everyRow,
  listFailures,
  markConfirmed,
  next,
  purgeSent,
  ROW_STATE,
  readCopies,
  reviveUnreachable,
  Status,
  setAside,
  settleClaims,
  summarizeShown,
  takeAction,
  takeOver,
  wakeRows,
} from "./index.js";

const { pending, sent, exhausted, discarded } = Status;
const T0 = Date.UTC(2030, 0, 1);
const HOUR = 3_600_000;
const RETRIES = { RETRY_LIMIT: 3, RETRY_DELAYS: [1_000, 5_000] };
const waiting = { reason: "waiting", error: "too few points" };

async function openTable() {
  const db = await createDatabase(["retry"]);
  let now = T0;
  return {
    db,
    fail: (text, more) =>
      db.transaction((tx) =>
        setAside(tx, [{ bytes: Buffer.from(text), labels: {}, failure: waiting, ...more }], RETRIES, now),
      ),
    claim(afterMs = HOUR, limit = 10) {
      now += afterMs;
      return db.transaction((tx) => claimDue(tx, limit, now, 8_000));
    },
    markSent: (claim) =>
      settleClaims(db, [
        {
          claim,
          labels: {},
          now,
          step: { status: sent, retriedTimes: claim.retriedTimes, nextRetryTime: now },
        },
      ]),
    handle: async (kind, selection = {}) =>
      (await takeAction(db, { kind, by: "on-call", now }, everyRow(db, kind, selection))).rows,
    rows: async () =>
      (await db.query("SELECT status, retried_times FROM retry_message ORDER BY id")).map(Object.values),
  };
}

describe("a message that is set aside", () => {
  test("keeps one row and one count to the limit, and redeliveries are not counted", async () => {
    const { fail, claim, markSent, rows } = await openTable();
    await fail("m");
    for (const expected of [
      [pending, 1],
      [pending, 2],
      [exhausted, 3],
    ]) {
      await markSent((await claim())[0]);
      await fail("m");
      await fail("m");
      expect(await rows()).toEqual([expected]);
    }
    expect(await claim()).toEqual([]);
  });

  test.each([
    ["together", 5],
    ["one by one", 1],
  ])("replaces an earlier sending of its event, and nothing else, when they come %s", async (_, batch) => {
    const { db, rows } = await openTable();
    const sending = (point, second, reason = "waiting") => ({
      bytes: Buffer.from(JSON.stringify({ reqId: "r", point, occurredAt: new Date(T0 + second * 1000) })),
      labels: { reqId: "r" },
      failure: { reason, error: "-" },
    });
    const messages = [sending(5, 0), sending(6, 1), sending(5, 2, "invalid"), sending(5, 3), sending(5, 4)];
    for (let start = 0; start < messages.length; start += batch)
      await db.transaction((tx) => setAside(tx, messages.slice(start, start + batch), RETRIES, T0));
    const { replaced } = Status;
    expect((await rows()).map(([status]) => status)).toEqual([
      replaced,
      pending,
      exhausted,
      replaced,
      pending,
    ]);
  });

  test("runs out of tries although its service keeps sending it anew", async () => {
    const { fail, claim, markSent, rows } = await openTable();
    const sending = (second) => JSON.stringify({ reqId: "r", occurredAt: new Date(T0 + second * 1000) });
    const send = (second) => fail(sending(second), { labels: { reqId: "r" } });
    await send(0);
    for (const [second, expected] of [
      [pending, 1],
      [pending, 2],
      [exhausted, 3],
    ].entries()) {
      await markSent((await claim())[0]);
      await send(second);
      await send(second + 1);
      expect((await rows()).filter(([status]) => status !== Status.replaced)).toEqual([expected]);
    }
  });

  test("is not overwritten by a late sent", async () => {
    const { fail, claim, markSent, rows } = await openTable();
    await fail("m");
    const [claimed] = await claim();
    await fail("m");
    await markSent(claimed);
    expect(await rows()).toEqual([[pending, 1]]);
  });

  test("takes over the producer's row that it was sent from, but not another's with that id", async () => {
    const { db, fail, claim, markSent, rows } = await openTable();
    await db.query("INSERT INTO retry_message (content, retried_times) VALUES ('m', 4)");
    const [claimed] = await claim();
    await markSent(claimed);
    await fail("from another service's table", { resentFrom: claimed.id });
    expect(await rows()).toEqual([
      [sent, 4],
      [pending, 0],
    ]);
    await fail("m", { resentFrom: claimed.id });
    expect(await rows()).toEqual([
      [pending, 0],
      [pending, 0],
    ]);
  });

  test("is resent byte for byte, with the timestamp that it came with", async () => {
    const { fail, claim } = await openTable();
    const bytes = Buffer.from("ff00fe7b", "hex");
    await fail(bytes, { timestamp: 1e12, failure: { reason: "failed", error: "a\0\ud800" } });
    await fail("\uFEFF充值");
    expect(await claim()).toMatchObject([
      { bytes, timestamp: 1e12 },
      { bytes: Buffer.from("\uFEFF充值"), timestamp: T0 },
    ]);
  });

  test("stays discarded when its last resend comes back, but not when a service sends it anew", async () => {
    const { fail, claim, markSent, handle, rows } = await openTable();
    await fail("m");
    const [claimed] = await claim();
    await handle("discard");
    await markSent(claimed);
    await fail("m", { resentFrom: claimed.id });
    expect(await rows()).toEqual([[discarded, 0]]);
    await fail("m");
    expect(await rows()).toEqual([[pending, 0]]);
  });
});

test("jobs claiming at once neither skip nor share a row", async () => {
  const { db, claim } = await openTable();
  await db.query("INSERT INTO retry_message (content) SELECT n FROM generate_series(1, 300) AS n");
  await claim(HOUR, 0);
  const drain = async () => {
    const page = await claim(0, 7);
    return page.length === 0 ? [] : [...page, ...(await drain())];
  };
  const ids = (await Promise.all([drain(), drain(), drain()])).flat().map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([300, 300]);
});

test("a lease that ends passes the row on, and its first holder can no longer settle it", async () => {
  const { db, fail, claim, markSent, rows } = await openTable();
  await fail("m");
  const [slow] = await claim();
  expect(await claim(7_999)).toEqual([]);
  expect(await claim(1)).toHaveLength(1);
  await markSent(slow);
  await markConfirmed(db, [slow], T0);
  expect(await rows()).toEqual([[pending, 0]]);
});

test("only sent rows are purged, after seven days", async () => {
  const { db, rows } = await openTable();
  await db.query(
    `INSERT INTO retry_message (content, status, update_time, receipt_time)
     SELECT '', s, $1, $1 FROM unnest($2::int[]) AS s`,
    [new Date(T0), Object.values(Status)],
  );
  expect(await purgeSent(db, T0 + 7 * 24 * HOUR)).toBe(0);
  await purgeSent(db, T0 + 7 * 24 * HOUR + 1);
  expect((await rows()).map(([status]) => status)).toEqual([pending, exhausted, discarded, Status.replaced]);
});

test("replay and discard touch only failures, in pages, and record who did it", async () => {
  const { db, handle } = await openTable();
  await db.query(`INSERT INTO retry_message (content, status, reason, retried_times, user_id, point)
                  SELECT '', ${exhausted}, 'waiting', 5, n % 3, 2 FROM generate_series(1, 5001) AS n`);
  await db.query(
    `INSERT INTO retry_message (content, status, reason)
     VALUES ('', ${exhausted}, 'invalid'), ('', ${sent}, 'waiting'), ('', ${pending}, NULL)`,
  );
  expect(await summarizeShown(db, (await chooseRows(db, "replay", {})).rows)).toMatchObject({
    rows: 5_002,
    users: 3,
    points: 10_002,
    reasons: [
      { reason: "waiting", rows: 5_001 },
      { reason: "invalid", rows: 1 },
    ],
  });
  expect(await handle("replay", { reason: "waiting" })).toBe(5_001);
  expect((await listFailures(db, { ids: [1] }, { limit: 1 })).failures).toMatchObject([
    { status: "pending", retriedTimes: 0, handled: { action: "replay", by: "on-call" } },
  ]);
  expect(await handle("discard")).toBe(5_002);
  expect(await db.query(`SELECT status FROM retry_message WHERE status <> ${discarded} ORDER BY id`)).toEqual(
    [{ status: sent }, { status: pending }],
  );
});

test("the broker's return reaches exactly the rows that `next` would change", async () => {
  const { db } = await openTable();
  await db.query(
    `INSERT INTO retry_message (content, status, reason, retried_times, lease, update_time, next_retry_time)
     SELECT '', * FROM unnest($1::int[]) AS status, unnest('{broker_unreachable,nacked,NULL}'::text[]) AS reason,
       unnest('{0,2}'::int[]) AS tries, unnest('{held,NULL}'::text[]) AS lease,
       unnest($2::timestamptz[]) AS updated, unnest($2::timestamptz[] || 'infinity'::timestamptz) AS due`,
    [Object.values(Status), [T0 - HOUR, T0, T0 + HOUR].map((time) => new Date(time))],
  );
  const read = () => db.query(`SELECT ${ROW_STATE} FROM retry_message ORDER BY id`);
  const returned = { kind: "brokerReturned", upSince: T0, now: T0 } as const;
  const expected = (await read()).map((row) => next(row, returned) ?? row);
  expect(await db.transaction((tx) => reviveUnreachable(tx, T0, T0))).toBe(52);
  expect(await read()).toMatchObject(expected);
});

test("a target's arrival gives a row that has run out fresh tries, and hands over its message", async () => {
  const { db, fail, rows } = await openTable();
  await fail("m", { labels: { reqId: "refund" } });
  await db.query("UPDATE retry_message SET status = 2, retried_times = 3");
  const woken = await db.transaction((tx) => wakeRows(tx, ["refund", "one with no row"], T0));
  expect([woken.map(({ bytes }) => String(bytes)), await rows()]).toEqual([["m"], [[pending, 0]]]);
});

test("what is taken over from a service keeps its bytes, its route and its time", async () => {
  const { db, claim } = await openTable();
  const message = {
    bytes: Buffer.from([0xff, 0]),
    timestamp: T0 - HOUR,
    exchange: null,
    routingKey: "other",
    actor: "marketing",
  };
  const sent = [
    { ...message, reqId: null },
    {
      bytes: Buffer.from("{\n}"),
      reqId: 'a"',
      timestamp: null,
      exchange: null,
      routingKey: null,
      actor: null,
    },
  ];
  await db.transaction((tx) => takeOver(tx, { pending: [{ ...message, labels: {} }], sent }, 3, T0));
  expect(await claim(0)).toMatchObject([message]);
  const copies = await db.query("SELECT id FROM message_copy");
  expect(
    await readCopies(
      db,
      copies.map(({ id }) => id),
    ),
  ).toEqual(sent);
});
