import { createDecoder } from "@points-ledger/events";
import { applyRules, ledgerLookUp } from "@points-ledger/ledger";
import { MOST_PREVIEWS, MOST_SHOWN, resendSince, takeOver } from "@points-ledger/retry";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf, mailOf, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { consume, credit, exhaustedRows } from "../testing/failed-rows.js";
import { apiOf } from "../testing/running-api.js";

async function onCall(env = {}) {
  const site = await createSite(env);
  const api = await apiOf(site);
  return {
    site,
    api,
    get: async (path) => (await api.get(`failures/${path}`)).body,
    post: async (path, body) => (await api.post(`failures/${path}`, body)).body,
    statuses: async () => (await site.retryRows()).map(({ status }) => status),
    async startRoles(more) {
      await mailOf(site);
      await consumerOf(site, more);
      await retryJobOf(site);
    },
  };
}

const credits = (...reqIds) => reqIds.map((reqId) => credit(reqId, "u", 1));
const debit = (reqId, point) => ({ type: "DEDUCT", reqId, userId: "u", point });
const charge = (fields) => ({
  type: "CHARGING",
  reqId: "c",
  userId: "u",
  orderNo: "o",
  amount: 30,
  kwh: 9,
  ...fields,
});

test("an action touches only what its preview showed, and reports the rows that changed since", async () => {
  const { site, api, get, post, statuses } = await onCall();
  await exhaustedRows(site, "nacked", credits("older", "taken-by-a-colleague", "failed-anew", "shown"));
  await site.db.query("UPDATE retry_message SET status = 0 WHERE id = 1");
  const selection = { reason: "nacked", status: "exhausted" };
  const preview = (await api.post("failures/preview", { action: "discard", ...selection }, "read")).body;
  expect(preview).toMatchObject({ rows: 3, users: 1, credits: 3, debits: 0 });

  await site.db.query("UPDATE retry_message SET status = 2 WHERE id = 1");
  await post("replay", { ids: [2, 3] });
  await site.db.query("UPDATE retry_message SET status = 2, retried_times = 5 WHERE id = 3");
  await exhaustedRows(site, "nacked", credits("newer"));

  const confirm = { ...selection, throughId: preview.throughId, note: " test traffic " };
  const done = await post("discard", confirm);
  expect(done).toMatchObject({ action: "discard", by: "operater", rows: 1, leftAlone: 2 });
  expect(await statuses()).toEqual([2, 0, 2, 3, 2]);
  expect(await get(`actions/${done.time}`)).toMatchObject({
    id: done.id,
    note: "test traffic",
    discarded: 1,
  });
  expect((await get(`actions/${done.id}/rows`)).rows.map(({ reqId, outcome }) => [reqId, outcome])).toEqual([
    ["shown", "discarded"],
    ["failed-anew", "leftAlone"],
    ["taken-by-a-colleague", "leftAlone"],
  ]);

  const repeat = { id: null, rows: 0, leftAlone: 3, repeatOf: done.id };
  expect(await post("discard", confirm), "a second click").toMatchObject(repeat);
  expect(await post("discard", { all: true, throughId: preview.throughId })).toMatchObject({
    rows: 0,
    repeatOf: done.id,
  });
  expect(await post("discard", { ids: [5], throughId: preview.throughId })).toMatchObject({
    code: "not_open",
  });
  expect(await statuses()).toEqual([2, 0, 2, 3, 2]);
  site.context.jump(25 * 3_600_000);
  expect(await post("discard", confirm)).toMatchObject({ code: "no_preview" });
  await expect(site.db.query("DELETE FROM retry_action_row")).rejects.toMatchObject({
    cause: { message: "retry_action_row is append-only" },
  });
});

test("a token's previews push out only its own", async () => {
  const { site, api, post } = await onCall();
  await exhaustedRows(site, "nacked", credits("a"));
  const preview = async (token) =>
    (await api.post("failures/preview", { action: "discard", all: true }, token)).body.throughId;
  const [onCalls, readers] = [await preview("operate"), await preview("read")];
  for (let count = 0; count < MOST_PREVIEWS; count++) await preview("read");
  expect(await post("discard", { throughId: readers })).toMatchObject({ code: "no_preview" });
  expect(await post("discard", { throughId: onCalls })).toMatchObject({ rows: 1 });
});

test("a preview holds only the oldest rows, and says so; an action without one takes them all", async () => {
  const { site, post } = await onCall();
  await site.db.query(
    "INSERT INTO retry_message (content, status) SELECT '', 2 FROM generate_series(1, $1)",
    [MOST_SHOWN + 2],
  );
  const preview = await post("preview", { action: "discard", all: true });
  expect(preview).toMatchObject({ rows: MOST_SHOWN, more: true });
  expect(await post("discard", { ids: [MOST_SHOWN + 1], throughId: preview.throughId })).toMatchObject({
    code: "not_open",
  });
  expect(await post("discard", { all: true })).toMatchObject({ rows: MOST_SHOWN + 2, leftAlone: 0 });
});

test("a replay does not undo a discard that came after its preview", async () => {
  const { site, post, statuses } = await onCall();
  const ids = await exhaustedRows(site, "nacked", credits("a", "b"));
  const { throughId } = await post("preview", { action: "replay", ids });
  await post("discard", { ids: [1] });
  expect(await post("replay", { ids, throughId })).toMatchObject({ code: "not_open" });
  expect(await statuses()).toEqual([3, 2]);
  expect(await post("replay", { throughId })).toMatchObject({ rows: 1, leftAlone: 1 });
  expect(await statuses()).toEqual([3, 0]);
});

test("an undo puts back that one discard's rows, as they were, and sends no exhausted one", async () => {
  const { site, api, get, post, statuses } = await onCall();
  await exhaustedRows(site, "waiting", [
    debit("rightly-discarded", 1),
    debit("exhausted", 2),
    debit("replayed", 3),
  ]);
  await consume(site, [debit("retrying", 4)]);
  await post("discard", { ids: [1] });
  const { id: discardId } = await post("discard", { reason: "waiting" });
  const replay = await post("replay", { ids: [3] });
  site.context.jump(1_000);
  await post("discard", { ids: [3] });
  const discarded = async (query) =>
    (await api.get(`failures?status=discarded&${query}`)).body.failures.map(({ id }) => id);
  expect([await discarded("limit=2"), await discarded("before=4")]).toEqual([
    [3, 4],
    [2, 1],
  ]);

  const { throughId, rows } = await post("preview", { action: "undo", discardId });
  expect(rows).toBe(2);
  const undo = await post("undo", { discardId, throughId });
  expect(await statuses()).toEqual([3, 2, 3, 0]);
  expect(await get(`actions/${discardId}`)).toMatchObject({ discarded: 3, undoable: 0, undoneBy: undo.id });
  expect(await get(`actions/${replay.id}`)).toMatchObject({ rows: 1, overtaken: 1 });
  for (const id of [discardId, replay.id, 99])
    expect(await post("undo", { discardId: id })).toMatchObject({ code: "not_open" });
  expect((await get("actions?rowId=3")).actions.map(({ action }) => action)).toEqual([
    "discard",
    "replay",
    "discard",
  ]);
});

test("the ledger is asked whether a replay would work, and a result outlasts later actions", async () => {
  const { site, get, post, startRoles } = await onCall();
  const accept = (payMethod) =>
    applyRules(
      site.db,
      `payMethods: [${payMethod}]\nrules: [{ name: c, on: CHARGING, earn: { points: 1, perAmount: 1 } }]`,
      { author: "marketing", now: Date.now() },
    );
  await accept("WECHAT");
  await consume(site, [
    charge({ payMethod: "UNIONPAY" }),
    charge({ reqId: "d", orderNo: "p", payMethod: "UNIONPAY" }),
  ]);
  await consume(site, [charge({ reqId: "e", payMethod: "CASH" }), "{", credit("arrived", "u", 1)]);
  await exhaustedRows(site, "confirm_timeout", [credit("arrived", "u", 1)]);
  expect(await get("5")).toMatchObject({ status: "applied" });
  const { groups } = await get("errors");
  expect(groups.map(({ rows }) => rows)).toEqual([2, 1, 1, 1]);
  const { errorKey } = groups[0];
  const forecast = async (selection) => (await post("preview", { action: "replay", ...selection })).forecast;
  expect(await forecast({ all: true })).toMatchObject({ checked: 5, wouldFail: 4, alreadyApplied: 1 });

  await startRoles();
  const first = await post("replay", { errorKey });
  await expect.poll(() => get(`actions/${first.id}`)).toMatchObject({ failedAgain: 2 });
  await accept("UNIONPAY");
  expect(await forecast({ errorKey })).toMatchObject({ checked: 2, wouldFail: 0, example: null });
  expect(await site.balance("u"), "a forecast writes nothing").toBe(1);

  const second = await post("replay", { errorKey });
  await expect.poll(() => get(`actions/${second.id}`)).toMatchObject({ applied: 2 });
  expect(await get(`actions/${first.id}`)).toMatchObject({ rows: 2, failedAgain: 2, applied: 0 });
  expect(await site.balance("u")).toBe(61);
});

test("events that failed for want of TYPE_CODES are seen to apply, though only the consumers have it", async () => {
  const { site, get, post, startRoles } = await onCall({ TYPE_CODES: "" });
  await consume(site, [{ type: 1, reqId: "a", userId: "u", point: 5 }]);
  const TYPE_CODES = "ADD:1,DEDUCT:2";
  await startRoles({ TYPE_CODES });
  await site.db.query("INSERT INTO point_setting VALUES ('TYPE_CODES', $1)", [TYPE_CODES]);
  expect((await post("preview", { action: "replay", all: true })).forecast).toMatchObject({ wouldFail: 0 });
  const { id } = await post("replay", { all: true });
  await expect.poll(() => get(`actions/${id}`)).toMatchObject({ applied: 1, onItsWay: 0 });
});

test("an edit is sent at the original's time, and the original is kept and never opens again", async () => {
  const { site, get, post, statuses, startRoles } = await onCall();
  const original = credit("a", "u", "ten");
  await consume(site, [original]);
  await site.db.query("UPDATE retry_message SET message_time = '2026-01-02T03:04:05Z'");
  const content = JSON.stringify(credit("a", "u", 10));
  const preview = await post("1/edit/preview", { content });
  expect(preview).toMatchObject({ kind: "sendable", verdict: { outcome: "applied", point: 10 } });
  const { id } = await post("1/edit", { content, throughId: preview.throughId, note: "asked the owner" });
  expect(await post("1/edit", { content })).toMatchObject({ code: "not_open" });
  expect((await site.retryRows())[1].message_time).toEqual(new Date("2026-01-02T03:04:05Z"));

  await startRoles();
  await expect
    .poll(() => get(`actions/${id}`))
    .toMatchObject({ applied: 1, edit: { originalId: 1, replacementId: 2 } });
  await consume(site, [original]);
  expect(await post("replay", { ids: [1] })).toMatchObject({ code: "not_open" });
  expect(await get("1")).toMatchObject({
    status: "replaced",
    content: JSON.stringify(original),
    handled: { id },
  });
  expect([await statuses(), await site.balance("u")]).toEqual([[4, 1], 10]);
  expect(await site.db.query("SELECT actor FROM points_change_record")).toEqual([{ actor: "operater" }]);
});

test("resending from the copies does not bring back an original that was edited", async () => {
  const { site, post, statuses } = await onCall();
  const { db, context } = site;
  const original = { type: "ADD", userId: "u", point: 5 };
  await db.transaction((tx) =>
    takeOver(tx, { sent: [{ bytes: bytesOf(original), reqId: null }] }, 5, context.clock()),
  );
  await consume(site, [original]);
  await post("1/edit", { content: JSON.stringify({ ...original, reqId: "given" }) });
  const parts = { ...ledgerLookUp(createDecoder(site.settings())), settings: site.settings() };
  const pages = [];
  for await (const page of resendSince(db, parts, 0, context.clock)) pages.push(page);
  expect([pages, await statuses()]).toEqual([[{ lookedUp: 1, missing: 0 }], [4, 0]]);
});

test("an edit may change the reqId only if the original can never apply under it", async () => {
  const { site, post, statuses } = await onCall();
  await consume(site, [credit("taken", "u", 1), credit("corrected", "u", 2)]);
  await consume(site, [credit("taken", "u", 3), credit("corrected", "u", "two"), debit("d", 99), "{"]);
  await exhaustedRows(site, "confirm_timeout", [credit("taken", "u", 1)]);
  const check = async (id, event) => {
    const { kind, objection } = await post(`${id}/edit/preview`, { content: JSON.stringify(event) });
    return objection?.kind ?? kind;
  };
  expect(await check(1, credit("its-own", "u", 3))).toBe("sendable");
  expect(await check(1, credit("taken", "u", 4))).toBe("would_fail");
  expect(await check(2, credit("another", "u", 2))).toBe("req_id_changed");
  expect(await check(3, debit("another", 1))).toBe("req_id_changed");
  expect(await check(3, debit("d", 1))).toBe("sendable");
  expect(await check(3, debit("d", 99))).toBe("unchanged");
  expect(await check(4, credit("any", "u", 1))).toBe("sendable");
  expect(await check(4, debit("d", 99))).toBe("same_as_row");
  expect(await check(5, credit("another", "u", 1))).toBe("already_applied");
  expect(await post("3/edit", { content: JSON.stringify(debit("another", 1)) })).toMatchObject({
    code: "refused",
  });
  expect(await statuses()).toEqual([2, 2, 0, 2, 2]);
});
