import { subtle } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { inspect } from "node:util";
import { readSettings } from "@points-ledger/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { digestOf, KNOWN_REASONS } from "../testing/example-digests.js";
import { DELIVERY_TIMEOUT_MS } from "./channel.js";
import { webhookChannel } from "./webhook.js";
import { chatServiceAt, WEBHOOK_KINDS, type WebhookKind } from "./webhook-services.js";

const SECRET = "SEC-signing-secret";
const TOKEN = "robot-token-1234";
const CHATS = ["dingtalk", "wecom", "feishu"] as const;

interface Post {
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

async function startServer(answer: (post: Post, response: ServerResponse) => unknown) {
  const posts: Post[] = [];
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", "http://127.0.0.1");
    const post = { url, headers: request.headers, body: await readText(request) };
    posts.push(post);
    await answer(post, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/hook/path-${TOKEN}?key=${TOKEN}`, posts, stop };
}

async function verify(key: string, message: string, signature: Buffer): Promise<boolean> {
  const hmac = await subtle.importKey("raw", Buffer.from(key), { name: "HMAC", hash: "SHA-256" }, false, [
    "verify",
  ]);
  return subtle.verify("HMAC", hmac, signature, Buffer.from(message));
}
const base64 = (text: string | null) => Buffer.from(text ?? "", "base64");
const withinAnHour = (ms: number) => Math.abs(Date.now() - ms) < 3_600_000;

/** Each robot's checks, written from its rules and sharing no code with the channel. */
const ROBOTS: Record<(typeof CHATS)[number], (post: Post) => Promise<object>> = {
  async dingtalk({ url, body }) {
    const timestamp = url.searchParams.get("timestamp");
    const signed = await verify(SECRET, `${timestamp}\n${SECRET}`, base64(url.searchParams.get("sign")));
    if (url.searchParams.get("key") !== TOKEN) return { errcode: 400101, errmsg: "no such token" };
    if (!signed || !withinAnHour(Number(timestamp))) return { errcode: 310000, errmsg: "sign not match" };
    return Buffer.byteLength(body) > 20_000
      ? { errcode: 460101, errmsg: "too long" }
      : { errcode: 0, errmsg: "ok" };
  },
  async wecom({ body }) {
    const tooLong = Buffer.byteLength(JSON.parse(body).text.content) > 2048;
    return tooLong ? { errcode: 40058, errmsg: "too long" } : { errcode: 0, errmsg: "ok" };
  },
  async feishu({ body }) {
    const { timestamp, sign } = JSON.parse(body);
    const signed = await verify(`${timestamp}\n${SECRET}`, "", base64(sign));
    if (!signed || !withinAnHour(timestamp * 1000)) return { code: 19021, msg: "sign match fail" };
    return Buffer.byteLength(body) > 20_000
      ? { code: 9499, msg: "Bad Request" }
      : { code: 0, msg: "success" };
  },
};

const startRobot = (kind: keyof typeof ROBOTS) =>
  startServer(async (post, response) => response.end(JSON.stringify(await ROBOTS[kind](post))));

const deliver = (kind: WebhookKind, url: string, digest = digestOf(["invalid"]), secret = SECRET) =>
  webhookChannel({ url, kind, secret }).deliver(digest, ["webhook"]);

describe.each(CHATS)("%s", (kind) => {
  async function shownText(digest: ReturnType<typeof digestOf>): Promise<string> {
    const { url, posts } = await startRobot(kind);
    expect(await deliver(kind, url, digest)).toEqual(["webhook"]);
    const message = JSON.parse(posts[0]?.body ?? "");
    expect(kind === "feishu" ? message.msg_type : message.msgtype).toBe("text");
    return kind === "feishu" ? message.content.text : message.text.content;
  }

  test("takes a digest, with no mention in it", async () => {
    const text = await shownText(digestOf(["invalid"], { lastError: '<at user_id="all"> @all <@id>' }));
    expect(text).toContain("req-1");
    expect(text).not.toMatch(/[<@]/);
  });

  test.each(["积分😀", '"\\'])(
    "keeps every count and command when errors full of %s are trimmed",
    async (unit) => {
      const long = unit.repeat(500);
      const text = await shownText(digestOf(KNOWN_REASONS, { rows: 5, reqId: long, lastError: long }));
      expect(text).toContain("50 users affected, 5,000 points to credit");
      for (const reason of KNOWN_REASONS) {
        expect(text).toContain(`${reason}: 5 events`);
        expect(text).toContain(`points failures replay --reason ${reason}`);
      }
    },
  );

  test("keeps the totals and a command among hundreds of long reasons", async () => {
    const text = await shownText(digestOf(Array.from({ length: 300 }, (_, n) => `${"因".repeat(120)}${n}`)));
    expect(text).toContain("300 events ran out of retries");
    expect(text).toContain(`points failures replay --reason '${"因".repeat(120)}0'`);
  });

  test.each(["", "<html>Sign in</html>", "{}", "null"])(
    "does not take a 200 of %j for success",
    async (body) => {
      const { url } = await startServer((_, response) => response.end(body));
      await expect(deliver(kind, url)).rejects.toThrow("not this service's reply");
    },
  );
});

test.each([
  ["dingtalk", "error 310000: sign not match"],
  ["feishu", "error 19021: sign match fail"],
] as const)("%s refuses a wrong secret inside a 200", async (kind, error) => {
  const { url } = await startRobot(kind);
  await expect(deliver(kind, url, digestOf(["invalid"]), "another")).rejects.toThrow(error);
});

describe("json", () => {
  test("posts the digest and its text, signed", async () => {
    const { url, posts } = await startServer((_, response) => response.writeHead(204).end());
    const digest = digestOf(["invalid"], { reqId: "订单@1" });
    await deliver("json", url, digest);
    const [{ body, headers }] = posts as [Post];
    expect(JSON.parse(body)).toMatchObject({ ...digest, text: expect.stringContaining("--reason invalid") });
    const signature = Buffer.from(String(headers["x-points-signature"]).replace(/^sha256=/, ""), "hex");
    expect(await verify(SECRET, body, signature)).toBe(true);
  });

  test("sends a login in the URL as basic authentication, and no signature without a secret", async () => {
    const { url, posts } = await startServer((_, response) => response.end("ok"));
    const channel = webhookChannel({ url: url.replace("//", "//ops:p%40ss@"), kind: "json" });
    await channel.deliver(digestOf(["invalid"]), channel.recipients);
    expect(posts[0]?.headers.authorization).toBe(`Basic ${btoa("ops:p@ss")}`);
    expect(posts[0]?.headers).not.toHaveProperty("x-points-signature");
  });

  test.each([
    ["dingtalk", "error 310000"],
    ["feishu", "error 19021"],
  ] as const)("notices the refusal of a %s robot behind a relay", async (robot, error) => {
    const { url } = await startRobot(robot);
    await expect(deliver("json", url)).rejects.toThrow(error);
  });

  test.each(['{"code":0}', '{"code":200,"msg":"ok"}', '{"code":"OK"}'])(
    "takes %s for success",
    async (body) => {
      const { url } = await startServer((_, response) => response.end(body));
      expect(await deliver("json", url)).toEqual(["webhook"]);
    },
  );
});

test.each([
  ["https://open.feishu.cn/open-apis/bot/v2/hook/x", "feishu"],
  ["https://open.larkoffice.com/open-apis/bot/v2/hook/x", "feishu"],
  ["https://relay.example/lark/open-apis/bot/v2/hook/x", "feishu"],
  ["https://oapi.dingtalk.com/robot/send?access_token=x", "dingtalk"],
  ["https://wecom.example/cgi-bin/webhook/send?key=x", "wecom"],
  ["https://hooks.example/points?next=/robot/send", undefined],
])("%s is a robot of %s", (url, kind) => {
  expect(chatServiceAt(url)).toBe(kind);
});

test("a failure's body is shown, on one short line", async () => {
  const body = `{"code":11232,\n"msg":"frequency limited ${"\u001b[2J".repeat(500)}"}`;
  const { url } = await startServer((_, response) => response.writeHead(429).end(body));
  const { message } = await deliver("feishu", url).catch((error) => error);
  expect(message).toMatch(/^The feishu webhook answered HTTP 429: \{"code":11232, "msg":"frequency limited/);
  expect(message).toMatch(/^\P{Cc}{0,301}$/u);
});

test.each([302, 307, 500])("HTTP %i is a failure, and is not followed", async (status) => {
  const { url, posts } = await startServer((_, response) =>
    response.writeHead(status, { location: "/b" }).end(),
  );
  await expect(deliver("json", url)).rejects.toThrow(`HTTP ${status}`);
  expect(posts).toHaveLength(1);
});

test("a reply that never ends is dropped at the deadline", async () => {
  const deadline = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(deadline.signal);
  onTestFinished(() => timeout.mockRestore());
  let closed: Promise<unknown> | undefined;
  const { url } = await startServer((_, response) => {
    closed = once(response, "close");
    response.write("{", () => deadline.abort());
  });
  await expect(deliver("wecom", url)).rejects.toThrow("No answer within 15 s");
  expect(timeout).toHaveBeenCalledWith(DELIVERY_TIMEOUT_MS);
  await closed;
});

describe("no secret reaches an error", () => {
  test.each(WEBHOOK_KINDS)("when %s quotes the request back", async (kind) => {
    let signature = "";
    const { url } = await startServer(({ url, body, headers }, response) => {
      signature =
        url.searchParams.get("sign") ?? JSON.parse(body).sign ?? headers["x-points-signature"] ?? SECRET;
      const quoted = `${url.href} ${signature} ${SECRET}`;
      response.end(JSON.stringify({ errcode: 1, errmsg: quoted, code: 1, msg: quoted }));
    });
    const shown = inspect(await deliver(kind, url).catch((error) => error));
    expect(shown).toContain("error 1");
    for (const secret of [TOKEN, SECRET, signature, encodeURIComponent(signature)]) {
      expect(shown).not.toContain(secret);
    }
  });

  test("when a failure's body quotes it as JSON", async () => {
    const secret = 'first/"second';
    const body = JSON.stringify({ secret, token: TOKEN }).replaceAll("/", "\\/");
    const { url } = await startServer((_, response) => response.writeHead(400).end(body));
    await expect(deliver("feishu", url, digestOf(["invalid"]), secret)).rejects.toThrow(
      '{"secret":"***","token":"***"}',
    );
  });

  test("when nothing listens", async () => {
    const { url, stop } = await startServer(() => {});
    stop();
    const shown = inspect(await deliver("dingtalk", url).catch((error) => error));
    expect(shown).toContain("ECONNREFUSED");
    expect(shown).not.toContain(TOKEN);
  });

  test("when the URL is malformed", () => {
    expect(() => readSettings({ ALERT_WEBHOOK_URL: `https://[${TOKEN}` }, ["ALERT_WEBHOOK_URL"])).toThrow(
      new RegExp(`^ALERT_WEBHOOK_URL must be a URL(?!.*${TOKEN})`),
    );
  });
});
