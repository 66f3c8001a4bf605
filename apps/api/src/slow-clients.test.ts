import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { times } from "@points-ledger/test-kit/events";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { MOST_REQUESTS } from "./request-limit.js";
import { MOST_WAITING_BYTES } from "./slow-clients.js";
import { credit } from "./testing/failed-rows.js";
import { apiOf, type RunningApi } from "./testing/running-api.js";

const head = (line: string, token = "", more = "") =>
  `${line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${token}\r\n${more}\r\n`;

/** A client that writes this much, and reads nothing until it is told to. */
function client(api: RunningApi, written: string): Socket {
  const socket = connect(Number(new URL(api.url).port), "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  socket.on("error", () => {}).write(written);
  return socket;
}

const stalled = (path: string, token: string, bytes: number) =>
  head(
    `POST /v1/${path}`,
    token,
    `Content-Type: application/json\r\nContent-Length: ${bytes}\r\nExpect: 100-continue\r\n`,
  );

test("bodies that never arrive turn no checkout away", async () => {
  const api = await apiOf(await createSite());
  await Promise.all(
    times(MOST_REQUESTS, () => once(client(api, stalled("failures/preview", TOKENS.read, 9)), "data")),
  );
  expect((await api.post("events", credit("a", "u", 1))).status).toBe(201);
});

test("past the bound they are dropped, but only those of the token that holds most", async () => {
  const api = await apiOf(await createSite());
  const body = JSON.stringify(credit("a", "u", 1));
  const unhurried = client(api, stalled("events", TOKENS.write, body.length));
  await once(unhurried, "data");
  const sockets = times(12, () =>
    client(api, stalled("rules/check", TOKENS.programme, Math.ceil(MOST_WAITING_BYTES / 9))).resume(),
  );
  await expect.poll(() => sockets.filter(({ destroyed }) => destroyed).length).toBe(4);
  unhurried.write(body);
  expect(String(await once(unhurried, "data"))).toMatch(/^HTTP\/1.1 201/);
});

test("answers that are not read are dropped past the bound, and a reader still gets the whole of one", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await site.db.query(
    "INSERT INTO retry_message (content, status) SELECT repeat('x', 65000), 2 FROM generate_series(1, 200)",
  );
  const pageBytes = 200 * 65_000;
  const sockets = times(8, () =>
    client(api, head("GET /v1/failures?limit=200", TOKENS.read, "Connection: close\r\n")),
  );
  await Promise.all(sockets.map((socket) => once(socket, "readable")));
  expect((await api.get("failures?limit=200", "operate")).body.failures).toHaveLength(200);

  await Promise.all(
    sockets.map(
      (socket) =>
        new Promise((closed) =>
          socket
            .on("close", closed)
            .on("data", () => {})
            .resume(),
        ),
    ),
  );
  const whole = sockets.filter(({ bytesRead }) => bytesRead > pageBytes).length;
  expect(whole).toBeGreaterThan(0);
  expect(whole * pageBytes).toBeLessThan(MOST_WAITING_BYTES);
});

test("a few requests may be pipelined, but a flood loses its connection", async () => {
  const api = await apiOf(await createSite());
  let answers = "";
  client(api, head("GET /v1/me", TOKENS.read).repeat(10)).on("data", (chunk) => {
    answers += chunk;
  });
  const flood = client(api, head("GET /openapi.json").repeat(500)).resume();
  await expect.poll(() => [answers.match(/HTTP\/1.1 200/g)?.length, flood.destroyed]).toEqual([10, true]);
});

test("a token with too many requests in flight is turned away, and neither another nor a checkout is", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const sockets = await site.db.transaction(async (tx) => {
    await tx.query("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK retry_action");
    const sockets = times(MOST_REQUESTS / 20, () =>
      client(api, head("GET /v1/failures/actions", TOKENS.read).repeat(21)),
    );
    await expect.poll(() => api.get("me")).toMatchObject({ status: 503, body: { code: "busy" } });
    expect((await api.get("failures/summary", "operate")).status).toBe(200);
    expect((await api.post("events", credit("a", "u", 1))).status).toBe(201);
    return sockets;
  });
  for (const socket of sockets) socket.destroy();
  await expect.poll(async () => (await api.get("failures/actions")).status).toBe(200);
});

test("previews take turns, and leave room for other reads of the failures", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const answers = await site.db.transaction(async (tx) => {
    await tx.query("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK retry_message");
    const waiting = async () =>
      (
        await tx.query(
          "SELECT FROM pg_locks JOIN pg_database ON oid = database WHERE datname = current_database() AND NOT granted",
        )
      ).length;
    const previews = times(3, () => api.post("failures/preview", { action: "replay", all: true }, "read"));
    await expect.poll(waiting).toBe(1);
    const other = api.get("failures/1", "operate");
    await expect.poll(waiting).toBe(2);
    return [...previews, other];
  });
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 200, 200, 404]);
});
