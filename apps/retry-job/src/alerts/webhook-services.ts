import { createHmac } from "node:crypto";
import * as z from "zod";
import type { Digest } from "./channel.js";
import { chatText } from "./text.js";
import { clip } from "./user-text.js";
import { MAX_ERROR_CHARACTERS, wordDigest } from "./wording.js";

export const WEBHOOK_KINDS = ["json", "dingtalk", "wecom", "feishu"] as const;
export type WebhookKind = (typeof WEBHOOK_KINDS)[number];

export interface WebhookRequest {
  body: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  /** Named so that it can be kept out of error messages. */
  signature?: string;
}

export interface WebhookService {
  /** The path of a robot's URL. Hosts differ between editions, private installations and relays. */
  path?: RegExp;
  request(digest: Digest, now: number, secret?: string): WebhookRequest;
  /** Why the body of a 2xx reply means that the message was not taken, if it does. */
  refusal(reply: unknown): string | undefined;
}

// The limits and the signatures are those of each service's guide to custom robots.
const DINGTALK_BODY_BYTES = 20_000;
const WECOM_CONTENT_BYTES = 2_048;
/** Documented as "20 KB"; this is the smaller reading. */
const FEISHU_BODY_BYTES = 20_000;

const errcodeReply = z
  .object({ errcode: z.number(), errmsg: z.string().catch("") })
  .transform(({ errcode, errmsg }) => ({ code: errcode, msg: errmsg }));
const feishuReply = z.object({ code: z.number(), msg: z.string().catch("") });

export const WEBHOOK_SERVICES: Record<WebhookKind, WebhookService> = {
  json: {
    request(digest, now, secret) {
      const body = JSON.stringify({
        subject: wordDigest(digest).subject,
        // Receivers often pass this field straight on to a chat.
        text: chatText(digest),
        sentAt: now,
        ...digest,
        samples: digest.samples.map((row) => ({
          ...row,
          lastError: clip(row.lastError, MAX_ERROR_CHARACTERS),
        })),
      });
      if (!secret) return { body };
      const signature = createHmac("sha256", secret).update(body).digest("hex");
      return { body, signature, headers: { "x-points-signature": `sha256=${signature}` } };
    },
    // A chat robot behind a relay gets past `chatServiceAt`, answers 200 to every alert, and shows none.
    refusal(reply) {
      const { data } = z.union([errcodeReply, feishuReply]).safeParse(reply);
      // Many web frameworks repeat the HTTP status as `code`. No robot refuses with 200.
      return data && data.code !== 200 ? describeCode(data) : undefined;
    },
  },

  dingtalk: {
    path: /\/robot\/send\/?$/,
    request(digest, now, secret) {
      const body = bodyWithin(DINGTALK_BODY_BYTES, digest, (content) => ({
        msgtype: "text",
        text: { content },
      }));
      if (!secret) return { body };
      const signature = createHmac("sha256", secret).update(`${now}\n${secret}`).digest("base64");
      return { body, signature, query: { timestamp: String(now), sign: signature } };
    },
    refusal: (reply) => refusal(errcodeReply, reply),
  },

  wecom: {
    path: /\/cgi-bin\/webhook\/send\/?$/,
    request(digest) {
      const content = chatText(digest, (text) => Buffer.byteLength(text) <= WECOM_CONTENT_BYTES);
      return { body: JSON.stringify({ msgtype: "text", text: { content } }) };
    },
    refusal: (reply) => refusal(errcodeReply, reply),
  },

  feishu: {
    path: /\/open-apis\/bot\/(v2\/)?hook\//,
    request(digest, now, secret) {
      const timestamp = String(Math.floor(now / 1000));
      // Not a slip: Feishu makes the timestamp and secret the key, and signs an empty message.
      const signature = secret ? createHmac("sha256", `${timestamp}\n${secret}`).digest("base64") : undefined;
      const signed = signature ? { timestamp, sign: signature } : {};
      const message = (text: string) => ({ ...signed, msg_type: "text", content: { text } });
      return { body: bodyWithin(FEISHU_BODY_BYTES, digest, message), signature };
    },
    refusal: (reply) => refusal(feishuReply, reply),
  },
};

/** The chat service whose robots have URLs like this one, if any. */
export function chatServiceAt(url: string): WebhookKind | undefined {
  const { pathname } = new URL(url);
  return WEBHOOK_KINDS.find((kind) => WEBHOOK_SERVICES[kind].path?.test(pathname));
}

function bodyWithin(maxBytes: number, digest: Digest, message: (text: string) => object): string {
  const body = (text: string) => JSON.stringify(message(text));
  return body(chatText(digest, (text) => Buffer.byteLength(body(text)) <= maxBytes));
}

function refusal(shape: z.ZodType<{ code: number; msg: string }>, reply: unknown): string | undefined {
  const { data } = shape.safeParse(reply);
  return data ? describeCode(data) : "a body that is not this service's reply";
}

function describeCode({ code, msg }: { code: number; msg: string }): string | undefined {
  return code === 0 ? undefined : `error ${code}: ${msg}`;
}
