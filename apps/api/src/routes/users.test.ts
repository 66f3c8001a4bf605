import type { EntryView, Trace } from "@points-ledger/inquiry";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { consume, credit } from "../testing/failed-rows.js";
import { apiOf } from "../testing/running-api.js";

test("a balance leaves out overdue points, and is 0 for a stranger", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
  await consume(site, [credit("a", "u", 5), { ...credit("b", "u", 7), expiresAt }]);
  expect((await api.get("users/u")).body).toEqual({
    userId: "u",
    balance: 12,
    held: 0,
    pending: 0,
    expiring: 7,
    status: "active",
    nextExpiries: [{ points: 7, expiresAt }],
  });
  site.context.jump(3_600_000);
  expect((await api.get("users/u")).body).toMatchObject({ balance: 5, nextExpiries: [] });
  expect(await api.get("users/stranger")).toMatchObject({ status: 200, body: { balance: 0 } });
});

test("readers who come together each get their own balance, with a lapsed hold's points back in it", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const releaseAt = new Date(Date.now() + 3_600_000).toISOString();
  await consume(site, [credit("a", "a", 5), credit("b", "b", 7), credit("c", "c", 9)]);
  await consume(site, [{ type: "HOLD", reqId: "hold", userId: "b", point: 4, releaseAt }]);
  const balances = () =>
    Promise.all(
      ["a", "b", "nobody", "c", "a"].map(async (id) => (await api.get(`users/${id}`)).body.balance),
    );
  expect(await balances()).toEqual([5, 3, 0, 9, 5]);
  site.context.jump(3_600_000);
  expect(await balances()).toEqual([5, 7, 0, 9, 5]);
});

test("pages of entries neither skip nor repeat while more are written", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await consume(
    site,
    [1, 2, 3, 4].map((n) => credit(`r${n}`, "u", n)),
  );
  const page = async (query: string) =>
    (await api.get<{ entries: EntryView[]; next: number | null }>(`users/u/entries?${query}`)).body;
  const first = await page("limit=2");
  await api.post("events", credit("r5", "u", 5));
  const second = await page(`limit=2&before=${first.next}`);
  expect([...first.entries, ...second.entries].map(({ reqId }) => reqId)).toEqual(["r4", "r3", "r2", "r1"]);
  expect(second.next).toBeNull();

  await api.post("events", { type: "DEDUCT", reqId: "spend", userId: "u", point: 1 });
  expect(await page("type=deduct,HOLD&from=2020-01-01")).toMatchObject({ entries: [{ seq: 6 }], next: null });
  expect((await page("to=2020-01-01")).entries).toEqual([]);
  for (const wrong of ["timeline?type=SPEND", "entries?from=2027-02-30", "expiries?after=soon"])
    expect((await api.get(`users/u/${wrong}`)).status, wrong).toBe(400);
});

test("an id in a path may be anything that an event may carry, and the rest is a 400", async () => {
  const api = await apiOf(await createSite());
  for (const id of ["a/b/entries", "100%", "%2F", "two words", "?#;&+", "'--", "用户", "😀".repeat(64)]) {
    await api.post("events", credit(id, id, 3));
    const path = encodeURIComponent(id);
    expect((await api.get(`users/${path}`)).body).toMatchObject({ userId: id, balance: 3 });
    expect((await api.get(`users/${path}/entries`)).body.entries).toHaveLength(1);
    expect((await api.get(`trace/${path}`)).body.timeline).toHaveLength(1);
  }
  const longest = "😀".repeat(200);
  await api.post("events", credit(longest, "u", 1));
  expect((await api.get(`trace/${encodeURIComponent(longest)}`)).body.timeline).toMatchObject([
    { reqId: longest },
  ]);

  for (const id of ["a%00b", "%", "%ED%A0%80", "%FF", "%20", "x".repeat(201)]) {
    for (const path of [
      `users/${id}`,
      `users/${id}/entries`,
      `trace/${id}`,
      `failures/${id}`,
      `failures/actions/${id}`,
    ]) {
      expect(await api.get(path), path).toMatchObject({ status: 400, body: { code: "bad_request" } });
    }
  }
});

test("a trace gives each moment's reason as data too", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const charge = { type: "CHARGING", userId: "u", orderNo: "o", amount: "19.99", payMethod: "BALANCE" };
  await consume(site, [
    { ...charge, reqId: "a" },
    { ...charge, reqId: "b" },
    { ...charge, reqId: "c", amount: 20 },
    { type: "REFUND", reqId: "d", userId: "u", orderNo: "o", all: true },
  ]);
  const { timeline } = (await api.get<Trace>("trace/o")).body;
  expect(Object.fromEntries(timeline.map(({ reqId, basis }) => [reqId, basis]))).toMatchObject({
    a: {
      kind: "entry",
      terms: { amount: "19.99" },
      skipped: [{ rule: "charging", condition: "unless.payMethod" }],
    },
    b: { kind: "repeat", firstReqId: "a" },
    c: { kind: "row", reason: "conflict" },
    d: { kind: "entry", refundOf: { reqId: "a", expired: 0 } },
  });
});
