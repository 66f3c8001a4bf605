import { IANAZone } from "luxon";
import * as z from "zod";
import {
  amqpName,
  BETWEEN_URLS,
  duration,
  list,
  listenAddress,
  mailAddress,
  oneOf,
  postgresUrl,
  text,
  url,
  urls,
  wholeNumber,
} from "./setting-kinds.js";

const SHORTEST_SECRET = 24;

export const TOKEN_ROLES = ["read", "earn", "spend", "support", "programme", "write", "operate"] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

const apiToken = text
  .transform((entry) => {
    const [name, role, ...secret] = entry.split(":");
    return { name, role, secret: secret.join(":") };
  })
  .pipe(
    z.object({
      name: z
        .string()
        .regex(/^[\p{L}\p{N}_.@-]{1,64}$/u, "entries must be name:role:secret, with a plain name"),
      role: z.enum(
        TOKEN_ROLES,
        `entries must be name:role:secret, the role one of ${TOKEN_ROLES.join(", ")}`,
      ),
      secret: z
        .string()
        .min(
          SHORTEST_SECRET,
          `secrets must be at least ${SHORTEST_SECRET} characters (openssl rand -hex 24 makes one)`,
        )
        .regex(/^[!-~]*$/, "secrets must be ASCII without spaces"),
    }),
  );

/** A group's name may hold colons of its own. */
const groupRole = text
  .transform((entry) => {
    const [, group, role] = /^(.+?)\s*:\s*([^:]*)$/.exec(entry) ?? [];
    return { group, role };
  })
  .pipe(
    z.object({
      group: z.string("entries must be group:role"),
      role: z.enum(TOKEN_ROLES, `entries must be group:role, the role one of ${TOKEN_ROLES.join(", ")}`),
    }),
  );

/** Whoever can change what the issuer answers can sign in as anybody. */
export function isHttpsOrLoopback(address: string): boolean {
  return /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/.test(address);
}

const issuer = url("https", "http")
  .refine(isHttpsOrLoopback, "must start with https://, unless it is on loopback")
  // Errors quote this URL, so it must hold no secret.
  .refine((value) => !/^\w+:\/\/[^/]*@|[?#]/.test(value), "must have no user, password or query");

const typeCodes = list(text.regex(/^(ADD|DEDUCT)\s*:\s*-?\d{1,9}$/i, "must look like ADD:1,DEDUCT:2"))
  .transform((pairs) => new Map(pairs.map((pair) => [pair.toUpperCase()[0], Number(pair.split(":")[1])])))
  .refine((codes) => new Set(codes.values()).size === 2, "must give ADD and DEDUCT two different numbers")
  .transform((codes) => ({ ADD: Number(codes.get("A")), DEDUCT: Number(codes.get("D")) }));

/** Every setting, with its default as a user would write it. */
export const settingSchemas = {
  DATABASE_URL: postgresUrl,
  DATABASE_DURABILITY: oneOf(["fsync", "storage"]).prefault("fsync"),
  AMQP_URL: urls("amqp", "amqps"),
  REDIS_URL: urls("redis", "rediss").refine(
    (nodes) => [1, 3, 5].includes(nodes.length) && new Set(nodes).size === nodes.length,
    "must list 1, 3 or 5 different lock nodes",
  ),
  AMQP_EXCHANGE: amqpName.prefault("user.point.exchange"),
  AMQP_ROUTING_KEY: amqpName.prefault("user.point"),
  AMQP_QUEUE: amqpName.prefault("user.point.queue"),
  AMQP_QUEUE_TYPE: oneOf(["quorum", "classic"]).prefault("quorum"),
  AMQP_TIMER_EXCHANGE: amqpName.prefault("points.timers"),
  AMQP_CHANGES_EXCHANGE: amqpName.optional(),
  EXPIRY_NOTICE: duration("365d").prefault("7d"),
  CONFIRM_TIMEOUT: duration("10m").prefault("5s"),
  LOCK_PREFIX: text.prefault("points:lock:user:"),
  RETRY_LIMIT: wholeNumber(1, 10_000).prefault("5"),
  RETRY_DELAYS: list(duration("365d")).prefault("5s,30s,5m,15m,30m"),
  RETRY_PAGE_SIZE: wholeNumber(1, 1_000).prefault("500"),
  // Each is checked by `readAddress`, which knows both kinds of database.
  OUTBOX_URLS: list(text, BETWEEN_URLS).optional(),
  RECEIPT_WAIT: duration("1d").prefault("1m"),
  SMTP_URL: url("smtp", "smtps").optional(),
  ALERT_FROM: mailAddress.optional(),
  ALERT_TO: list(mailAddress, /[,;]/).optional(),
  ALERT_INTERVAL: duration("7d").prefault("5m"),
  ALERT_AFTER: duration("365d").prefault("5m"),
  ALERT_WEBHOOK_URL: url("https", "http").optional(),
  ALERT_WEBHOOK_KIND: oneOf(["json", "dingtalk", "wecom", "feishu"]).prefault("json"),
  ALERT_WEBHOOK_SECRET: text.optional(),
  CONSOLE_URL: url("https", "http").optional(),
  TYPE_CODES: typeCodes.optional(),
  TIME_ZONE: text
    .refine(IANAZone.isValidZone, "must be an IANA time zone, such as Asia/Shanghai")
    // Node takes these too: CST, which is what `date` prints in China, for Chicago, and BST for Dhaka.
    .refine(
      (zone) => !/^[A-Z]ST$/i.test(zone),
      "must name a place, such as Asia/Shanghai: that abbreviation is ambiguous",
    )
    .prefault("Asia/Shanghai"),
  MAX_EVENT_AGE: duration("36500d").prefault("366d"),
  REDIS_QUEUE_URL: url("redis", "rediss").optional(),
  REDIS_QUEUE_KEY: text.prefault("{points}:queue"),
  REDIS_QUEUE_RECLAIM_AFTER: duration("7d").prefault("5m"),
  API_LISTEN: listenAddress.prefault("127.0.0.1:8080"),
  HEALTH_LISTEN: listenAddress.prefault("127.0.0.1:9464"),
  LOG_LEVEL: oneOf(["trace", "debug", "info", "warn", "error", "fatal", "silent"]).prefault("info"),
  API_TOKENS: list(apiToken)
    .refine(
      (tokens) => new Set(tokens.map((token) => token.secret)).size === tokens.length,
      "must give each token its own secret",
    )
    .optional(),
  OIDC_ISSUER: issuer.optional(),
  OIDC_AUDIENCE: text.optional(),
  OIDC_ROLES: list(groupRole).optional(),
  OIDC_ROLES_CLAIM: text.prefault("groups"),
  ADJUST_LIMIT: wholeNumber(0, 1_000_000_000).prefault("1000"),
  ADJUST_DAILY_LIMIT: wholeNumber(0, 1_000_000_000).prefault("10000"),
};

export type SettingName = keyof typeof settingSchemas;
export type Settings = { [Name in SettingName]: z.output<(typeof settingSchemas)[Name]> };
/** The settings that a list of names yields. */
export type SettingsOf<Names extends readonly SettingName[]> = Pick<Settings, Names[number]>;
