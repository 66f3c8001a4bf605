import { metric } from "@points-ledger/test-kit/metric";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { credit, exhaustedRows } from "../testing/failed-rows.js";
import { answerOf, apiOf, bearer } from "../testing/running-api.js";

test("a backend names the person for whom it acts, however its client writes the name", async () => {
  const api = await apiOf(await createSite());
  const rows = [
    ["ann@example.com", "supportr/ann@example.com"],
    [Buffer.from("王芳").toString("latin1"), "supportr/王芳"],
    [encodeURIComponent("王芳"), "supportr/王芳"],
    ["Zoë 100%", "supportr/Zoë 100%"],
    ["", "supportr"],
    ["a%0Ab", undefined],
    ["a".repeat(56), undefined],
  ] as const;
  for (const [index, [person, actor]] of rows.entries()) {
    const { body } = await answerOf(
      fetch(`${api.url}/v1/events`, {
        method: "POST",
        headers: { ...bearer("support"), "x-points-actor": person },
        body: JSON.stringify({ type: "ADJUST", reqId: `r${index}`, userId: index, point: 1, note: "n" }),
      }),
    );
    expect((await api.get(`users/${index}/entries`)).body.entries, person).toMatchObject(
      actor ? [{ actor }] : [],
    );
    if (!actor) expect(body.message).toContain("X-Points-Actor");
  }
});

test("refusals and staff's looks at a user are logged with who made them, and an app's reads are not", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const logged = (message: string) => site.context.lines.filter(({ msg }) => msg === message);
  await api.post("events", { type: "ADD", reqId: "a", userId: "u", orderNo: "o", point: 1 }, "support");
  await fetch(`${api.url}/v1/users/a-secret`, { headers: { authorization: "Bearer a-secret" } });
  expect(logged("refused a request")).toMatchObject([
    {
      actor: "supportr",
      method: "POST",
      route: "/v1/events",
      status: 403,
      error: expect.stringContaining("ADJUST"),
    },
    { actor: undefined, ip: "127.0.0.1", route: "/v1/users/:id", status: 401 },
  ]);
  expect(JSON.stringify(site.context.lines)).not.toContain("a-secret");
  await api.post("events", { type: "DEDUCT", reqId: "d", userId: "v", point: 1 }, "spend");
  await api.post("events", { type: "RECHARGE", reqId: "e", userId: "v", amount: 5 }, "earn");
  expect(logged("not applied")).toMatchObject([
    { actor: "spendr", outcome: "refused" },
    { actor: "earnr", outcome: "invalid", reqId: "e", userId: "v", error: "orderNo is required" },
  ]);

  await api.post("events", { type: "ADD", reqId: "a", userId: "u", orderNo: "o", point: 1 });
  await api.get("users/u", "read");
  await api.get("users/u/statement", "spend");
  await api.get("users/u/account", "support");
  await api.get("users/u/account", "support");
  await api.get("trace/o", "read");
  await api.get(`failures/${await exhaustedRows(site, "failed", [credit("f", "w", 1)])}`, "read");
  await fetch(`${api.url}/v1/users/u`, { headers: { ...bearer("read"), "x-points-actor": "ann" } });
  site.context.jump(60_000);
  await api.get("users/u/account", "support");
  expect(logged("looked at a user").map(({ actor, userId, route }) => `${actor} ${userId} ${route}`)).toEqual(
    [
      "supportr u /v1/users/:id/account",
      "readr u /v1/trace/:key",
      "readr w /v1/failures/:id",
      "readr/ann u /v1/users/:id",
      "supportr u /v1/users/:id/account",
    ],
  );
});

test("requests are timed by route and status, and no path makes a series of its own", async () => {
  const api = await apiOf(await createSite());
  await Promise.all([api.get("users/1"), api.get("users/2"), api.post("events", {}, "read")]);
  await Promise.all([api.get("nowhere"), fetch(`${api.url}/nowhere`)]);
  const count = (labels: string) =>
    expect.poll(() => metric(api, `points_http_request_seconds_count{${labels}}`));
  await count('route="/v1/users/:id",status="200"').toBe(2);
  await count('route="/v1/events",status="403"').toBe(1);
  await count('route="other",status="404"').toBe(2);
});

test("events are counted by type, and no text of a sender's makes a series of its own", async () => {
  const api = await apiOf(await createSite());
  for (const [index, type] of ["deduct", "RECHARGE", "GIFT", "BONUS"].entries())
    await api.post("events", { type, reqId: `r${index}`, userId: "u", point: 1 });
  const count = (labels: string) => expect.poll(() => metric(api, `points_events_total{${labels}}`));
  await count('outcome="refused",type="DEDUCT"').toBe(1);
  await count('outcome="invalid",type="RECHARGE"').toBe(1);
  await count('outcome="invalid",type="unknown"').toBe(2);
});

test("while a secret is rotated, the old and the new one are one actor with one limit", async () => {
  const secrets = [TOKENS.support, "n".repeat(24)];
  const API_TOKENS = secrets.map((secret) => `desk:support:${secret}`).join();
  const api = await apiOf(await createSite({ API_TOKENS, ADJUST_DAILY_LIMIT: "10" }));
  const adjust = (secret?: string) =>
    answerOf(
      fetch(`${api.url}/v1/events`, {
        method: "POST",
        headers: { authorization: `Bearer ${secret}` },
        body: JSON.stringify({ type: "ADJUST", reqId: secret, userId: "u", point: 6, note: "n" }),
      }),
    );
  expect((await adjust(secrets[0])).status).toBe(201);
  expect((await adjust(secrets[1])).body.message).toBe(
    "the token desk may give and take 10 points a day, and has 4 left today",
  );
});
