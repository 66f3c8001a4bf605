import type { Simulation } from "@points-ledger/ledger";
import { createSite } from "@points-ledger/test-kit/site";
import { upgradedSite } from "@points-ledger/test-kit/upgrade";
import { expect, test } from "vitest";
import { apiOf, bearer } from "../testing/running-api.js";

const fileOf = (points: number | string) =>
  `payMethods: [CARD]\nrules:\n  - { name: v, on: VERIFY, earn: { points: ${points} } }\n`;

test("a draft is checked, applied once, and never over a colleague's", async () => {
  const api = await apiOf(await createSite());
  const check = (source: string) => api.post("rules/check", { source }, "programme");
  const apply = (source: string, basedOn?: number) => api.post("rules", { source, basedOn }, "programme");

  expect((await check(fileOf("many"))).body).toMatchObject({
    against: 0,
    mistakes: [{ line: 3, message: "points must be a plain number, such as 10 or 0.5" }],
    draft: null,
  });
  expect(await apply(fileOf("many"), 0)).toMatchObject({
    status: 400,
    body: { code: "invalid", message: expect.stringContaining("line 3") },
  });
  expect((await apply(fileOf(7))).body.message).toContain("basedOn");
  expect((await apply(`${fileOf(7)}# \0`, 0)).status).toBe(400);
  expect((await check(`${fileOf(7)}#${"x".repeat(200_000)}`)).body.mistakes).toEqual([]);
  expect((await check("#".repeat(1024 * 1024 + 1))).body.message).toContain("1 MiB");

  const race = await Promise.all([7, 8, 9].map((points) => apply(fileOf(points), 0)));
  expect(race.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
  const won = 7 + race.findIndex(({ status }) => status === 201);
  expect(await apply(`\uFEFF${fileOf(won)}`, 0)).toEqual({ status: 200, body: { version: 1, changes: [] } });

  const changes = [`- rule v: VERIFY earns ${won}`, "+ rule v: VERIFY earns 10"];
  expect((await check(fileOf(10))).body).toMatchObject({ against: 1, mistakes: [], changes });
  expect(await apply(fileOf(10), 1)).toEqual({ status: 201, body: { version: 2, changes } });

  expect((await api.get("rules/versions?limit=2")).body).toMatchObject({
    versions: [{ version: 2, author: "programmer" }, { version: 1 }],
    next: 1,
  });
  expect((await api.get("rules/versions?before=1")).body).toEqual({
    versions: [{ version: 0, author: null, createTime: null }],
    next: null,
  });
  expect((await api.get("rules/versions/1")).body).toMatchObject({ version: 1, source: fileOf(won) });
  expect((await api.get("rules/versions/99999999999")).status).toBe(404);
});

test("a bonus that is silent about expiry is refused in a draft, and goes on earning in a stored version", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const source = `payMethods: [CARD]
rules:
  - { name: v, on: VERIFY, earn: { points: 10 }, expiresAfter: 1 year }
  - { name: bonus, on: VERIFY, earn: { times: 2, of: v } }`;
  await site.db.query(
    "INSERT INTO point_rules (version, yaml, author, create_time) VALUES (1, $1, 'x', now())",
    [source],
  );
  await api.post("events", { reqId: "r", type: "VERIFY", userId: "u" });
  expect((await api.get("users/u")).body).toMatchObject({ balance: 30, expiring: 10 });

  const post = (path: string, body: object) => api.post(path, { source, ...body }, "programme");
  const message = expect.stringContaining("expiresAfter: never");
  expect((await post("rules/check", {})).body).toMatchObject({
    mistakes: [{ line: 4, message }],
    draft: null,
  });
  const refusal = { status: 400, body: { code: "invalid", message } };
  expect(await post("rules/simulate", { from: "2026-03-01", to: "2026-03-31" })).toMatchObject(refusal);
  expect(await post("rules", { basedOn: 1 })).toMatchObject(refusal);

  const onPurpose = source.replace("of: v }", "of: v }, expiresAfter: never");
  expect(await post("rules", { source: onPurpose, basedOn: 1 })).toEqual({
    status: 201,
    body: { version: 2, changes: [] },
  });
});

test("a simulation answers at once or line by line, on entries of 0.1 too", async () => {
  const site = await upgradedSite();
  const api = await apiOf(site);
  const { source } = (await api.get<{ source: string }>("rules")).body;
  const entries = await site.entryCount();
  const question = { source, from: "2026-03-01", to: "2026-03-31" };

  const { body: same } = await api.post<Simulation>("rules/simulate", question, "programme");
  expect(same.rules).toContainEqual({ name: "airport-nights", before: 270, after: 270 });
  expect(same.rules.map(({ after }) => after)).toEqual(same.rules.map(({ before }) => before));
  expect(same.takenBack?.after).toBe(same.takenBack?.before);

  const stream = (body: object) =>
    fetch(`${api.url}/v1/rules/simulate`, {
      method: "POST",
      headers: { ...bearer("programme"), "content-type": "application/json", accept: "application/x-ndjson" },
      body: JSON.stringify(body),
    });
  async function linesOf(body: object) {
    const response = await stream(body);
    return (await response.text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }
  // One whose caller hangs up gives up its turn.
  await (await stream(question)).body?.cancel();
  const lines = await linesOf(question);
  expect([lines[0], lines.at(-1)]).toEqual([{ progress: null }, { result: same }]);
  expect((await linesOf({ ...question, source: fileOf("many") })).at(-1).error.code).toBe("invalid");
  expect((await api.post("rules/simulate", { ...question, to: "2026-02-30" }, "programme")).status).toBe(400);
  expect(await site.entryCount()).toBe(entries);
});

test("an estimate prices days to come on the latest like them, against the rules in force and not those of then", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  // A Wednesday.
  site.context.jump(Date.parse("2031-01-15T12:00+08:00") - site.context.clock());
  for (const [day, amount] of Object.entries({ "01-04": 1_000, "01-10": 200, "01-11": 30, "01-12": 4 })) {
    const occurredAt = `2031-${day} 23:59:00`;
    await api.post("events", { type: "RECHARGE", reqId: day, orderNo: day, userId: "u", amount, occurredAt });
  }
  const inForce = `payMethods: [CARD]
rules:
  - { name: base, on: RECHARGE, earn: { points: 2, perAmount: 1 } }
  - { name: ending, on: RECHARGE, when: { until: 2031-01-18 }, earn: { points: 500 } }
`;
  await api.post("rules", { source: inForce, basedOn: 0 }, "programme");
  const source = `${inForce}  - { name: weekend, on: RECHARGE, when: { from: 2031-01-25, until: 2031-01-26 }, earn: { times: 1, of: base } }`;
  const estimate = async (from: string, to: string) =>
    (await api.post("rules/simulate", { source, from, to, estimate: true }, "programme")).body;

  expect(await estimate("2031-01-25", "2031-01-26")).toMatchObject({
    days: { from: "2031-01-11", to: "2031-01-12" },
    before: 68,
    after: 136,
  });
  // Today is not over, so it stands in for no other Wednesday, nor for itself.
  expect((await estimate("2031-01-22", "2031-01-22")).days).toEqual({ from: "2031-01-08", to: "2031-01-08" });
  expect((await estimate("2031-01-15", "2031-01-15")).days).toEqual({ from: "2031-01-08", to: "2031-01-08" });
  expect(await estimate("2031-01-10", "2031-01-10")).toMatchObject({
    days: { to: "2031-01-10" },
    before: 900,
    after: 900,
  });
});

test("a sample earns under a draft what the event earns once that is applied", async () => {
  const api = await apiOf(await createSite());
  const source = `payMethods: [CASH]
rules:
  - { name: base, on: CHARGING, earn: { points: 3, perKwh: 2 }, dailyCap: 40 }
  - { name: first, on: CHARGING, when: { first: true }, earn: { times: 0.5, of: base }, budget: 25 }`;
  const event = { type: "CHARGING", amount: "10", kwh: "33", payMethod: "cash" };
  const sample = async (first: boolean) =>
    (await api.post("rules/sample", { source, event, first }, "programme")).body;
  expect(await sample(false)).toMatchObject({
    inForce: { point: 0, cause: { kind: "unknown_pay_method" } },
    draft: { point: 40, skipped: [{ rule: "first" }] },
  });
  const toCome = {
    source: source.replace(/dailyCap.*/s, "when: { from: 2099-01-01 }, usableAfter: 7 days }"),
    event: { ...event, occurredAt: "2099-01-01T00:00" },
  };
  expect((await api.post("rules/sample", toCome, "programme")).body.draft.point).toBe(49);
  await api.post("rules", { source, basedOn: 0 }, "programme");
  for (const [userId, point] of Object.entries({ a: 60, b: 45, c: 40 })) {
    expect((await sample(true)).draft).toMatchObject({ point });
    expect((await api.post("events", { ...event, reqId: userId, orderNo: userId, userId })).body.point).toBe(
      point,
    );
  }
  expect(
    (await api.post("rules/sample", { source, event: { ...event, kwh: "x" } }, "programme")).status,
  ).toBe(400);
});
