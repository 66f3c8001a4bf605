import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { makeCertificates } from "@points-ledger/test-kit/servers/certificates";
import { issuerOf } from "@points-ledger/test-kit/sign-on";
import { createSite, type Env, TOKENS } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { answerOf, apiOf, type RunningApi } from "../testing/running-api.js";

const ANN = { preferred_username: "ann", groups: ["helpdesk"] };
const MINUTE_MS = 60_000;

async function signOn(env?: Env) {
  const site = await createSite();
  const issuer = await issuerOf(site);
  return { site, issuer, api: await apiOf(site, env) };
}

function call(api: RunningApi, token: string, path = "me", body?: object, headers: object = {}) {
  return answerOf(
    fetch(`${api.url}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: JSON.stringify(body),
    }),
  );
}

const adjustment = (reqId: string, point = 10) => ({ type: "ADJUST", reqId, userId: "u", point, note: "n" });

test("a person does not share the daily limit of a static token of the same name", async () => {
  const { issuer, api } = await signOn({ ADJUST_DAILY_LIMIT: "10" });
  const namesake = await issuer.tokenFor({ ...ANN, preferred_username: "supportr" });
  expect((await api.post("events", adjustment("by the token"), "support")).status).toBe(201);
  expect((await call(api, namesake, "events", adjustment("by the person"))).status).toBe(201);
  expect((await call(api, namesake, "events", adjustment("more"))).body.message).toMatch(
    /^supportr may give/,
  );
});

test("a person acts as themselves, within their own limits, and may do what any of their groups may", async () => {
  const { issuer, api } = await signOn({ ADJUST_DAILY_LIMIT: "1000" });
  const ann = await issuer.tokenFor({
    ...ANN,
    email: "ann@example.com",
    groups: ["marketing", "helpdesk", "golf"],
  });
  const bo = await issuer.tokenFor({ email: "bo@example.com", groups: "helpdesk" });
  const onCall = await issuer.tokenFor({ preferred_username: "", groups: ["helpdesk", "on-call"] });
  expect((await call(api, ann)).body).toMatchObject({
    name: "ann",
    roles: ["support", "programme"],
    signedOn: true,
    may: ["read", "postEvents", "changeRules"],
    adjustLimit: 1000,
  });
  const rows = [
    [ann, 1001, 403],
    [ann, 1000, 201],
    [ann, 1, 403],
    [bo, 1000, 201],
    [onCall, 5000, 201],
  ] as const;
  for (const [index, [token, point, status]] of rows.entries()) {
    const answer = await call(api, token, "events", adjustment(`r${index}`, point), {
      "x-points-actor": "eve",
    });
    expect(answer.status, `${index}`).toBe(status);
  }
  const { entries } = (await api.get("users/u/entries")).body;
  expect(entries).toMatchObject([{ actor: "1001" }, { actor: "bo@example.com" }, { actor: "ann" }]);
  expect((await call(api, ann, "failures/replay", { all: true })).body.message).toBe(
    "this needs the role operate, and ann has support and programme",
  );

  const both = await issuer.tokenFor({ groups: ["orders", "tills"] });
  await api.post("events", { type: "ADD", reqId: "gift", userId: "u", point: 5 });
  await call(api, both, "events", { type: "DEDUCT", reqId: "spend", userId: "u", point: 5 });
  await call(api, both, "events", { type: "RECHARGE", reqId: "earn", userId: "u", orderNo: "o", amount: 5 });
  for (const [refReqId, status] of Object.entries({ gift: 403, spend: 201, earn: 201 })) {
    const refund = { type: "REFUND", reqId: `undo-${refReqId}`, userId: "u", refReqId, all: true };
    expect((await call(api, both, "events", refund)).status, refReqId).toBe(status);
  }
});

test.each([
  ["realm_access.roles", { realm_access: { roles: ["finance"] } }],
  ["https://example.com/roles", { "https://example.com/roles": ["finance"] }],
])("the groups can be in the claim %s", async (OIDC_ROLES_CLAIM, claims) => {
  const { issuer, api } = await signOn({ OIDC_ROLES_CLAIM, API_TOKENS: "" });
  expect((await call(api, await issuer.tokenFor({ ...ANN, ...claims }))).body.roles).toEqual(["read"]);
});

test("a token that is not for us, not the issuer's or out of date is refused with the cause", async () => {
  const { site, issuer, api } = await signOn();
  const stranger = await issuerOf(await createSite({}, site.db));
  const good = await issuer.tokenFor(ANN, { seconds: 30 });
  const [header, claims, signature] = good.split(".");
  const encoded = (json: object) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const rows = [
    [await issuer.tokenFor(ANN, { audience: "wiki" }), 401, "its audience is not OIDC_AUDIENCE"],
    [await issuer.tokenFor(ANN, { seconds: -1 }), 401, "has expired"],
    [await issuer.tokenFor({ ...ANN, nbf: 4e9 }), 401, "nbf"],
    [
      await issuer.tokenFor({ ...ANN, preferred_username: "a\nb", sub: "s".repeat(65) }),
      401,
      "has no preferred",
    ],
    [await stranger.tokenFor(ANN), 401, "not signed by OIDC_ISSUER"],
    [`${header}.${encoded({ ...ANN, groups: ["on-call"] })}.${signature}`, 401, "not signed"],
    [`${encoded({ alg: "none" })}.${claims}.`, 401, "not accepted"],
    [`${encoded({ alg: "HS256" })}.${claims}.${signature}`, 401, "not accepted"],
    [await issuer.tokenFor({ ...ANN, groups: ["golf", "constructor"] }), 403, "ann is in no group"],
    [await issuer.tokenFor({ preferred_username: "ann" }), 403, "going by the claim groups"],
  ] as const;
  for (const [token, status, cause] of rows)
    expect(await call(api, token)).toMatchObject({
      status,
      body: { message: expect.stringContaining(cause) },
    });
  expect(JSON.stringify(site.context.lines)).not.toContain(claims);

  expect((await call(api, good)).status).toBe(200);
  site.context.jump(31_000);
  expect((await call(api, good)).body.message).toContain("has expired");
});

test("a token with the issuer's signature must also name that issuer and expire, however its JSON is laid out", async () => {
  const { issuer, api } = await signOn();
  // oidc-provider makes none of these.
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const published = { issuer: issuer.url, jwks_uri: issuer.url, keys: [publicKey.export({ format: "jwk" })] };
  issuer.answerWith((_, response) => response.end(JSON.stringify(published)));
  async function answerTo(changes: object, indent = 0) {
    const claims = { ...ANN, iss: issuer.url, aud: "points-console", exp: 4e9, ...changes };
    const signed = [{ alg: "RS256" }, claims]
      .map((part) => Buffer.from(JSON.stringify(part, null, indent)).toString("base64url"))
      .join(".");
    const signature = sign("sha256", Buffer.from(signed), privateKey).toString("base64url");
    return (await call(api, `${signed}.${signature}`)).body;
  }
  expect(await answerTo({}, 2)).toMatchObject({ name: "ann" });
  expect(await answerTo({ aud: ["wiki", "points-console"] })).toMatchObject({ name: "ann" });
  expect((await answerTo({ iss: `${issuer.url}/another-tenant` })).message).toContain('"iss"');
  expect((await answerTo({ exp: undefined })).message).toContain('"exp"');
});

test("a new key works at once, and a withdrawn one stops", async () => {
  const { site, issuer, api } = await signOn();
  const first = await issuer.tokenFor(ANN);
  expect((await call(api, first)).status).toBe(200);
  await issuer.rotate({ keepOld: true });
  const second = await issuer.tokenFor(ANN);
  const before = issuer.requests();
  const answers = await Promise.all(Array.from({ length: 20 }, () => call(api, second)));
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
  expect(issuer.requests() - before).toBe(2);
  expect((await call(api, first)).status).toBe(200);

  await issuer.rotate();
  const asked = issuer.requests();
  site.context.jump(MINUTE_MS);
  await expect.poll(issuer.requests).toBe(asked + 2);
  await expect.poll(async () => (await call(api, first)).status).toBe(401);
});

test("while the issuer is down the API starts, and static tokens and the keys that it has go on working", async () => {
  const { site, issuer, api } = await signOn();
  const ann = await issuer.tokenFor(ANN);
  issuer.answerWith((request) => request.destroy());
  site.context.jump(30 * MINUTE_MS);
  await expect.poll(() => site.context.lines.at(-1)?.msg).toContain("OIDC_ISSUER gives no keys");
  expect((await call(api, ann)).status).toBe(200);

  issuer.answerWith(() => {});
  const started = await apiOf(site);
  expect((await call(started, TOKENS.support, "events", adjustment("a"))).status).toBe(201);
  expect((await call(started, "a-secret-that-was-never-listed")).status).toBe(401);
  issuer.answerWith((_, response) => response.writeHead(502).end());
  expect(await call(started, ann)).toMatchObject({ status: 503, body: { code: "issuer_unavailable" } });
  expect((await call(api, ann)).status).toBe(200);
  issuer.answerWith();
  expect((await call(started, ann)).status).toBe(200);
  expect(site.context.lines.map(({ msg }) => msg)).toContain("OIDC_ISSUER is back");

  await issuer.stop();
  expect((await (await apiOf(site)).get("me")).status).toBe(200);
});

test.each([403, 404])("the API starts while a gateway answers %i in the issuer's place", async (status) => {
  const site = await createSite();
  const issuer = await issuerOf(site);
  issuer.answerWith((_, response) => response.writeHead(status).end());
  const api = await apiOf(site);
  expect(site.context.lines).toContainEqual(
    expect.objectContaining({ error: expect.stringContaining(`openid-configuration answers ${status}`) }),
  );
  issuer.answerWith();
  expect((await call(api, await issuer.tokenFor(ANN))).status).toBe(200);
});

test("an issuer whose certificate has run out is down, and one whose certificate is not trusted is a wrong setting", async () => {
  const site = await createSite();
  await issuerOf(site);
  const folder = mkdtempSync(join(tmpdir(), "points-issuer-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  async function startWithCertificate(days: number) {
    const { cert, key } = await makeCertificates(folder, days);
    const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    return apiOf(site, { OIDC_ISSUER: `https://127.0.0.1:${(server.address() as AddressInfo).port}` });
  }
  await expect(startWithCertificate(2)).rejects.toThrow("a certificate was not accepted");
  expect((await (await startWithCertificate(0)).get("me")).status).toBe(200);
  expect(site.context.lines).toContainEqual(expect.objectContaining({ error: "certificate has expired" }));
});

test("only the console's own page acts with a token that a proxy added", async () => {
  const { issuer, api } = await signOn();
  const ann = await issuer.tokenFor(ANN);
  const rows = [
    [{ "sec-fetch-site": "cross-site", origin: "https://example.com" }, 403],
    [{ "sec-fetch-site": "same-site", origin: "https://wiki.example.com" }, 403],
    [{ origin: "http://example.com" }, 403],
    [{ origin: "null" }, 403],
    [{ origin: api.url }, 201],
    // The proxy has changed the Host header.
    [{ "sec-fetch-site": "same-origin", origin: "https://points.example.com" }, 201],
  ] as const;
  for (const [index, [headers, status]] of rows.entries())
    expect((await call(api, ann, "events", adjustment(`r${index}`), headers)).status, `${index}`).toBe(
      status,
    );
  expect((await call(api, TOKENS.support, "events", adjustment("static"), rows[0][0])).status).toBe(201);
});

test("a wrong setting exits 2 with the cause", async () => {
  const site = await createSite();
  const issuer = await issuerOf(site);
  const rows: [Env, string][] = [
    [{ OIDC_AUDIENCE: "" }, "OIDC_AUDIENCE is required with OIDC_ISSUER"],
    [{ OIDC_ISSUER: "", OIDC_AUDIENCE: "", OIDC_ROLES: "", API_TOKENS: "" }, "API_TOKENS is required"],
  ];
  for (const [env, cause] of rows)
    expect(await runPoints(["api"], { ...site.env, ...env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });

  const refuses = (env: Env, cause: string) =>
    expect(apiOf(site, env)).rejects.toMatchObject({
      name: "UsageError",
      message: expect.stringContaining(cause),
    });
  await apiOf(site, { OIDC_ISSUER: `${issuer.url}/` });
  await refuses({ OIDC_ISSUER: issuer.url.replace("http", "https") }, "that port does not speak it");
  issuer.answerWith((_, response) => response.end("<html>Welcome</html>"));
  await refuses({}, "does not answer as an OpenID Connect issuer");
  issuer.answerWith((_, response) => response.end(JSON.stringify({ issuer: "staff", jwks_uri: issuer.url })));
  await refuses({}, "it calls itself staff");
  const jwks_uri = 'data:application/json,{"keys":[]}';
  issuer.answerWith((_, response) => response.end(JSON.stringify({ issuer: issuer.url, jwks_uri })));
  await refuses({}, "which is not https://");
});
