import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { UsageError } from "@points-ledger/runtime";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import * as z from "zod";
import { credit } from "./testing/failed-rows.js";
import { answerOf, apiOf, bearer, type RunningApi } from "./testing/running-api.js";

interface Operation {
  operationId: string;
  responses: Record<string, { description: string }>;
  requestBody: { content: Record<string, { schema: z.core.JSONSchema.JSONSchema }> };
}

interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: object };
}

async function documentOf(api: RunningApi): Promise<OpenApi> {
  return (await answerOf<OpenApi>(fetch(`${api.url}/openapi.json`))).body;
}

function error(status: number, code: string): object {
  return { status, body: { code, message: expect.any(String) } };
}

test("every error has one shape", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  expect(await answerOf(fetch(`${api.url}/v1/nowhere`))).toEqual(error(401, "unauthorized"));
  expect(await api.post("events", {}, "read")).toEqual(error(403, "forbidden"));
  expect(await api.get("nowhere")).toEqual(error(404, "not_found"));
  expect(await answerOf(fetch(`${api.url}/package.json`))).toEqual(error(404, "not_found"));
  expect(await api.get("users/u/entries?limit=0")).toEqual(error(400, "bad_request"));
  expect(await api.get("failures?before=1e30")).toEqual(error(400, "bad_request"));
  expect(await api.get("failures/actions/0000-01-01T00:00:00Z")).toEqual(error(400, "bad_request"));
  expect(await api.post("failures/replay", { reason: "x".repeat(70_000) })).toEqual(error(413, "too_large"));
  expect(await api.get(`trace/${"x".repeat(20_000)}`)).toEqual(error(413, "too_large"));
  const form = { method: "POST", headers: bearer("operate"), body: new URLSearchParams({ all: "true" }) };
  expect(await answerOf(fetch(`${api.url}/v1/failures/replay`, form))).toEqual(error(400, "bad_request"));
  const notHttp = connect(Number(new URL(api.url).port), "127.0.0.1").end("hello\r\n\r\n");
  expect(await text(notHttp)).toMatch(/^HTTP\/1.1 400 .*\{"code":"bad_request","message":".*"\}$/s);

  await site.db.query("INSERT INTO point_rules VALUES (1, 'not rules', 'operations', now())");
  expect(await api.get("rules")).toEqual(error(500, "internal"));
  expect(site.context.lines).toContainEqual(expect.objectContaining({ level: "error", route: "/v1/rules" }));
});

test("the OpenAPI document is whole, and its event schema agrees with the API", async () => {
  const api = await apiOf(await createSite());
  const document = await documentOf(api);
  const referred = [...JSON.stringify(document).matchAll(/"\$ref":"(.*?)"/g)].map((match) => match[1]);
  const defined = Object.keys(document.components.schemas).map((name) => `#/components/schemas/${name}`);
  expect(new Set(referred)).toEqual(new Set(defined));
  const operations = Object.values(document.paths).flatMap((path) => Object.values(path));
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { description } of operations.flatMap(({ responses }) => Object.values(responses))) {
    expect(description).not.toMatch(/^(Default Response)?$/);
  }

  const documented = z.fromJSONSchema(
    document.paths["/v1/events"]?.post?.requestBody.content["application/json"]?.schema ?? false,
  );
  const charge = { type: "CHARGING", reqId: "a", userId: 1, orderNo: "o", amount: "9.90", payMethod: "CARD" };
  for (const event of [charge, ...Object.keys(charge).map((name) => ({ ...charge, [name]: undefined }))]) {
    const taken = (await api.post("events", event)).status !== 400;
    expect(documented.safeParse(JSON.parse(JSON.stringify(event))).success).toBe(taken);
  }
});

test("stopping answers the request in hand, and takes no other", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await api.post("events", credit("a", "u", 1));
  const { answer, stopped } = await site.db.transaction(async (tx) => {
    await tx.query("SELECT FROM point_account FOR UPDATE");
    const answer = api.post("events", credit("b", "u", 1));
    const waiting =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    await expect.poll(() => site.db.query(waiting)).toHaveLength(1);
    return { answer, stopped: api.stop() };
  });
  expect((await answer).status).toBe(201);
  await stopped;
  await expect(api.get("me")).rejects.toThrow();
});

test("a port that is taken is a wrong setting", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  await expect(apiOf(site, { API_LISTEN: new URL(url).host })).rejects.toThrow(UsageError);
});
