import { EVENT_TYPES } from "@points-ledger/events";
import { TOKEN_ROLES } from "@points-ledger/runtime";
import { consumerOf, mailOf, retryJobOf, schedulerOf } from "@points-ledger/test-kit/roles";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { answerOf, apiOf, bearer, type RunningApi } from "./testing/running-api.js";

/** Taken from the OpenAPI document, so that a new route is tested without anybody remembering to. */
async function routesOf(api: RunningApi) {
  const { body } = await answerOf<{ paths: Record<string, object> }>(fetch(`${api.url}/openapi.json`));
  return Object.entries(body.paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((verb) => {
      const method = verb.toUpperCase();
      const url = api.url + path.replace(/\{\w+\}/g, "1");
      const call = (headers: Record<string, string>, query = "") =>
        answerOf(fetch(url + query, { method, headers }));
      return { name: `${method} ${path}`, call };
    }),
  );
}

const ANY = TOKEN_ROLES.join(" ");

/** Who may call what. The first pattern that fits counts, and a route that fits none fails the test. */
const WHO_MAY: [route: RegExp, roles: string][] = [
  [/^GET /, ANY],
  [/^POST \/v1\/events$/, "earn spend support write operate"],
  [/^POST \/v1\/(quotes|failures\/preview)$/, ANY],
  [/^POST \/v1\/(failures|actions)\//, "operate"],
  [/^(POST|PUT) \/v1\/rules/, "programme"],
];

test("every route needs a token, admits only its roles, and refuses a query parameter that it does not know", async () => {
  const api = await apiOf(await createSite());
  for (const { name, call } of await routesOf(api)) {
    const { operate } = TOKENS;
    for (const authorization of ["", operate, `Bearer ${operate.slice(0, -1)}`, `Bearer ${operate}x`])
      expect(await call({ authorization }), name).toMatchObject({
        status: 401,
        body: { code: "unauthorized" },
      });

    const admitted: (typeof TOKEN_ROLES)[number][] = [];
    for (const role of TOKEN_ROLES) if ((await call(bearer(role))).status !== 403) admitted.push(role);
    expect(admitted.join(" "), name).toBe(WHO_MAY.find(([route]) => route.test(name))?.[1]);

    expect(await call(bearer(admitted[0] ?? "read"), "?limt=1"), name).toEqual({
      status: 400,
      body: { code: "bad_request", message: expect.stringContaining("unknown query parameter limt") },
    });
  }
  expect((await api.get("users/u/entries?limit=1&constructor")).body.message).toBe(
    "unknown query parameter constructor: this route takes limit, before, type, from, to",
  );
  expect((await api.get("nowhere?limt=1")).status).toBe(404);
  expect((await fetch(`${api.url}/openapi.json?limt=1`)).status).toBe(400);
});

test("a token can ask what it may do", async () => {
  const api = await apiOf(await createSite({ ADJUST_LIMIT: "250" }));
  expect((await api.get("me", "programme")).body).toEqual({
    name: "programmer",
    role: "programme",
    roles: ["programme"],
    signedOn: false,
    may: ["read", "changeRules"],
    eventTypes: [],
    adjustLimit: null,
    adjustDailyLimit: null,
    timeZone: "Asia/Shanghai",
  });
  expect((await api.get("me", "support")).body).toMatchObject({ adjustLimit: 250, adjustDailyLimit: 10_000 });
});

/** A type that is not listed is for `write` and `operate` alone. */
const ALSO_POSTED_BY = {
  DEDUCT: "spend",
  HOLD: "spend",
  CAPTURE: "spend",
  RELEASE: "spend",
  REFUND: ["earn", "spend"],
  RECHARGE: "earn",
  CHARGING: "earn",
  INVITE: "earn",
  VERIFY: "earn",
  ACTION: "earn",
  ADJUST: "support",
  FREEZE: "support",
  UNFREEZE: "support",
};

test("each role posts only its own types of event, however the type is spelt", async () => {
  const api = await apiOf(await createSite({ TYPE_CODES: "ADD:1,DEDUCT:2" }));
  // Unknown fields are ignored, so this is a valid event of every type. A new type may need a field here.
  const fields = {
    ...{ userId: "u", point: 1, note: "n", orderNo: "o", payMethod: "CARD", inviteeId: "i", action: "a" },
    ...{ refReqId: "r", topic: "t", deliverAt: "2099-01-01" },
  };
  const spellings = [...EVENT_TYPES.map((type) => [type, type]), [1, "ADD"], [2, "DEDUCT"], [" add ", "ADD"]];
  for (const [spelt, type] of spellings) {
    const admitted = [];
    for (const role of TOKEN_ROLES) {
      const amount = type === "REFUND" ? undefined : 1;
      const event = {
        ...fields,
        amount,
        type: spelt,
        reqId: `${role}-${spelt}-1`,
        userId: type === "CLOSE" ? "gone" : "u",
      };
      const { status, body } = await api.post("events", event, role);
      expect([201, 202, 403], `${role} ${spelt}: ${body.message}`).toContain(status);
      if (status !== 403) admitted.push(role);
    }
    expect(admitted, `${spelt}`).toEqual([ALSO_POSTED_BY[type] ?? [], "write", "operate"].flat());
  }
  expect(await api.post("events", "[", "spend")).toMatchObject({ status: 400, body: { outcome: "invalid" } });
});

test("support adjusts either way, into debt if need be, up to its limit and with a note", async () => {
  const api = await apiOf(await createSite());
  const rows = [
    // token, fields, status, balance
    ["support", { point: 1000 }, 201, 1000],
    ["support", { point: 1001 }, 403],
    ["support", { point: "-1.001e3" }, 403],
    ["support", { point: 1001, deliverAt: "2099-01-01" }, 403],
    ["support", { point: -400 }, 201, 600],
    ["support", { point: -1000 }, 201, -400],
    ["support", { point: 5, note: " " }, 400],
    ["write", { point: 5000 }, 201, 4600],
  ];
  for (const [index, [token, fields, status, balance]] of rows.entries()) {
    const event = { type: "ADJUST", reqId: `a${index}`, userId: "u", note: "ticket 7", ...fields };
    const answer = await api.post("events", event, token);
    expect([answer.status, answer.body.balance], JSON.stringify(fields)).toEqual([status, balance]);
  }
  const { body } = await api.get("reports?from=2000-01-01&to=2999-01-01");
  expect(body).toMatchObject({ adjusted: 4600, earned: 0, closing: 4600 });
});

test("a refund from a spend token takes back no earn, by any naming, at once or later", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  let sent = 0;
  const post = (userId: string, fields: object, token = "write") =>
    api.post("events", { reqId: `r${++sent}`, userId, ...fields }, token);
  const refund = async (userId: string, fields: object) =>
    (await post(userId, { type: "REFUND", ...fields }, "spend")).status;
  const earn = (userId: string, more = {}) =>
    post(userId, { type: "RECHARGE", reqId: `${userId}-earn`, orderNo: userId, amount: 100, ...more });
  const spend = (userId: string) => post(userId, { type: "DEDUCT", orderNo: userId, point: 30 }, "spend");
  const [past, soon] = [site.context.clock() - 60_000, site.context.clock() + 3_600_000];

  await earn("now");
  await earn("now", { reqId: "second-name" });
  await earn("scheduled", { deliverAt: soon });
  await spend("now");
  for (const naming of [
    { refReqId: "now-earn", all: true },
    { refReqId: "now-earn", point: 1, refType: "DEDUCT", spendsOnly: false },
    { refReqId: "second-name", amount: 1 },
    { orderNo: "now", amount: 1 },
    { orderNo: "now", refType: "recharge", all: true },
  ])
    expect(await refund("now", naming), JSON.stringify(naming)).toBe(403);
  expect(await refund("scheduled", { refReqId: "scheduled-earn", all: true })).toBe(403);
  expect(await refund("now", { orderNo: "now", all: true })).toBe(201);
  expect(await refund("now", { refReqId: "now-earn", all: true, deliverAt: soon })).toBe(202);

  // The order's earn happened before the refund of the whole order, and arrives after it.
  await post("overtaken", { type: "ADD", point: 30 });
  await spend("overtaken");
  expect(await refund("overtaken", { orderNo: "overtaken", all: true })).toBe(201);
  await earn("overtaken", { occurredAt: past });

  // These wait in retry_message. The first then finds an earn, and the second an earn and a spend.
  expect(await refund("early", { refReqId: "early-earn", all: true })).toBe(202);
  expect(await refund("early", { orderNo: "early", all: true })).toBe(202);
  await earn("early");
  await spend("early");
  site.context.jump(3_600_000);
  await mailOf(site);
  await consumerOf(site);
  await Promise.all([retryJobOf(site), schedulerOf(site)]);

  const refused = async () =>
    (await api.get("failures?reason=refused")).body.failures.map(({ userId }) => userId);
  await expect.poll(async () => (await refused()).sort()).toEqual(["early", "now"]);
  await expect
    .poll(() => Promise.all(["now", "scheduled", "overtaken", "early"].map(site.balance)))
    .toEqual([100, 100, 130, 100]);
});

test("a refund from an earn token gives back no spend, frees no hold and takes no ADD, at once or later", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  let sent = 0;
  const post = (fields: object, token = "write") =>
    api.post("events", { reqId: `r${++sent}`, userId: "u", orderNo: "o", ...fields }, token);
  const refund = async (fields: object) => (await post({ type: "REFUND", ...fields }, "earn")).status;
  const past = site.context.clock() - 60_000;

  await post({ type: "ADD", reqId: "gift", point: 1000 });
  await post({ type: "RECHARGE", reqId: "earn", amount: 100 }, "earn");
  await post({ type: "DEDUCT", reqId: "spend", point: 30 });
  await post({ type: "HOLD", reqId: "hold", point: 7 });
  for (const naming of [
    { refReqId: "spend", all: true },
    { refReqId: "spend", all: true, earnsOnly: false },
    { refReqId: "spend", all: true, spendsOnly: true },
    { refReqId: "gift", point: 1 },
    { refType: "deduct", all: true },
  ])
    expect(await refund(naming), JSON.stringify(naming)).toBe(403);
  const asSpend = await post({ type: "REFUND", refReqId: "earn", all: true, earnsOnly: true }, "spend");
  expect(asSpend.status).toBe(403);

  expect(await refund({ amount: 40 })).toBe(201);
  expect(await site.balance("u")).toBe(1023);
  expect(await refund({ all: true })).toBe(201);
  // This happened before the refund of the whole order, and arrives after it.
  await post({ type: "ADD", point: 5, occurredAt: past });
  expect((await api.get("users/u")).body).toMatchObject({ balance: 968, held: 7 });

  expect(await refund({ refReqId: "later", all: true })).toBe(202);
  await post({ type: "DEDUCT", reqId: "later", point: 8, orderNo: "p" });
  await mailOf(site);
  await Promise.all([consumerOf(site), retryJobOf(site)]);
  await expect
    .poll(async () => (await api.get("failures?reason=refused")).body.failures)
    .toMatchObject([{ cause: { kind: "not_an_earn" } }]);
  expect(await site.balance("u")).toBe(960);
});
