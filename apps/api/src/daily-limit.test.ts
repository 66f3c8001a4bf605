import { lockAccount } from "@points-ledger/test-kit/obstacles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { answerOf, apiOf, bearer, type RunningApi } from "./testing/running-api.js";

const DAY_MS = 86_400_000;

function adjust(api: RunningApi, reqId: string, point: number, more: object = {}, headers: object = {}) {
  return answerOf(
    fetch(`${api.url}/v1/events`, {
      method: "POST",
      headers: { ...bearer("support"), ...headers },
      body: JSON.stringify({ type: "ADJUST", reqId, userId: "u", point, note: "ticket 7", ...more }),
    }),
  );
}

test("what is given and what is taken both count, what moves nothing does not, and each day starts again", async () => {
  const site = await createSite({ ADJUST_DAILY_LIMIT: "1000" });
  const api = await apiOf(site);
  const rows = [
    // reqId, point, more, status
    ["a", 400, {}, 201],
    ["a", 400, {}, 200],
    ["a", 500, {}, 409],
    ["b", 600, { occurredAt: "2001-01-01" }, 400],
    ["c", -300, {}, 201],
    ["d", 200, { deliverAt: "2099-01-01" }, 202],
    ["e", 101, {}, 403],
    ["e", -101, { occurredAt: site.context.clock() - 2 * DAY_MS }, 403],
    ["e", 100, {}, 201],
    ["f", 1, {}, 403],
    ["a", 400, {}, 200],
    ["d", 200, { deliverAt: "2099-01-01" }, 200],
  ] as const;
  for (const [reqId, point, more, status] of rows)
    expect((await adjust(api, reqId, point, more)).status, `${reqId} ${point}`).toBe(status);
  expect((await adjust(api, "f", 1, {}, { "x-points-actor": "ann" })).body).toEqual({
    code: "forbidden",
    message: "the token supportr may give and take 1000 points a day, and has 0 left today",
    cause: { kind: "daily_limit", limit: 1000, left: 0 },
  });
  expect((await adjust(api, "f", 5000, {}, bearer("operate"))).status).toBe(201);

  site.context.jump(DAY_MS);
  expect((await adjust(api, "a", 400)).status).toBe(200);
  expect((await adjust(api, "g", 1000)).status).toBe(201);
  site.context.jump(2 * DAY_MS);
  await adjust(api, "h", 1);
  expect(await site.db.query("SELECT points FROM point_adjust_reservation")).toEqual([{ points: 1 }]);
});

test("the day ends at midnight in TIME_ZONE", async () => {
  const site = await createSite({ ADJUST_DAILY_LIMIT: "10" });
  const api = await apiOf(site);
  const { clock, jump } = site.context;
  jump(2 * DAY_MS - ((clock() + 8 * 3_600_000) % DAY_MS) - 600_000);
  expect([(await adjust(api, "a", 10)).status, (await adjust(api, "b", 10)).status]).toEqual([201, 403]);
  jump(600_000);
  expect((await adjust(api, "b", 10)).status).toBe(201);
});

test("calls that race in three processes, each sent to all of them, get exactly the limit", async () => {
  const site = await createSite();
  const apis = [await apiOf(site), await apiOf(site), await apiOf(site)];
  const calls = Array.from({ length: 20 }, (_, index) =>
    Promise.all(
      apis.map((api) => adjust(api, `r${index}`, index % 2 ? 1000 : -1000, { userId: `u${index}` })),
    ),
  );
  const statuses = (await Promise.all(calls)).map((tries) => `${tries.map(({ status }) => status).sort()}`);
  expect(statuses.sort()).toEqual([...Array(10).fill("200,200,201"), ...Array(10).fill("403,403,403")]);
  expect(await site.entryCount()).toBe(10);
});

test("a declined try does not free the points of another try of its reqId", async () => {
  const site = await createSite({ ADJUST_DAILY_LIMIT: "1000" });
  const apis = [await apiOf(site), await apiOf(site)] as const;
  for (let round = 0; round < 10; round++)
    await Promise.all([
      adjust(apis[0], `r${round}`, 100, { occurredAt: "2001-01-01" }),
      adjust(apis[1], `r${round}`, 100),
    ]);
  expect(await site.balance("u")).toBe(1000);
  expect((await adjust(apis[0], "more", 1)).status).toBe(403);
});

test("an adjustment whose result is unknown counts, and counts once when it is sent to another process", async () => {
  const site = await createSite({ ADJUST_DAILY_LIMIT: "1000" });
  const api = await apiOf(site);
  await adjust(api, "first", 100);
  const lock = await lockAccount(site, "u");
  expect((await adjust(api, "a", 600)).body.code).toBe("undecided");
  expect((await adjust(api, "b", 301, { userId: "v" })).body.cause).toMatchObject({ left: 300 });
  await lock.release();
  const another = await apiOf(site);
  expect([200, 201]).toContain((await adjust(another, "a", 600)).status);
  expect((await adjust(another, "b", 300)).body.balance).toBe(1000);
});
