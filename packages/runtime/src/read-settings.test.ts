import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeError, readSettings, settingSource, UsageError } from "./index.js";

const read = (name, value) => readSettings({ [name]: value }, [name])[name];
const SECRET = "s3cret-s3cret-s3cret-s3cret";

test.each([
  ["RETRY_DELAYS", undefined, [5_000, 30_000, 300_000, 900_000, 1_800_000]],
  ["RETRY_DELAYS", "500ms, 3h ,7d", [500, 10_800_000, 604_800_000]],
  ["RETRY_LIMIT", "", 5],
  ["AMQP_URL", "amqp://u:a,b@one, amqps://two", ["amqp://u:a,b@one", "amqps://two"]],
  ["ALERT_TO", "a@example.com; Ops <b@example.com>,", ["a@example.com", "Ops <b@example.com>"]],
  ["TYPE_CODES", "deduct:0, ADD:7", { ADD: 7, DEDUCT: 0 }],
  ["API_LISTEN", "[::1]:80", { host: "::1", port: 80 }],
  ["OIDC_ROLES", "urn:ops:On call : operate", [{ group: "urn:ops:On call", role: "operate" }]],
  ["API_TOKENS", `shop:write:${SECRET}:x`, [{ name: "shop", role: "write", secret: `${SECRET}:x` }]],
  ["SMTP_URL", undefined, undefined],
])("%s=%s", (name, value, expected) => expect(read(name, value)).toEqual(expected));

test.each([
  ["DATABASE_URL", undefined],
  ["DATABASE_URL", `jdbc:postgresql://u:${SECRET}@host/db`],
  ["AMQP_URL", `amqp://u:${SECRET}#@host`],
  ["REDIS_URL", "redis://a,redis://b"],
  ["REDIS_URL", "redis://a,redis://a,redis://a"],
  ["CONFIRM_TIMEOUT", "5000"],
  ["CONFIRM_TIMEOUT", "0s"],
  ["RETRY_DELAYS", "5s,later"],
  ["RETRY_DELAYS", "1M"],
  ["RETRY_LIMIT", "1.5"],
  ["TYPE_CODES", "ADD:1,DEDUCT:1"],
  ["TYPE_CODES", "ADD:1"],
  ["TIME_ZONE", "Beijing"],
  ["TIME_ZONE", "CST"],
  ["HEALTH_LISTEN", "9464"],
  ["ALERT_TO", "a@example.com\r\nBcc: b"],
  ["OIDC_ISSUER", "http://127.0.0.1.example.com/realms/staff"],
  ["OIDC_ISSUER", "https://points:s3cret@id.example.com/realms/staff"],
  ["OIDC_ISSUER", "https://id.example.com/realms/staff?client_secret=s3cret"],
  ["OIDC_ROLES", "helpdesk"],
  ["OIDC_ROLES", "helpdesk:admin"],
  ["API_TOKENS", "shop:write:short"],
  ["API_TOKENS", `shop:admin:${SECRET}`],
  ["API_TOKENS", SECRET],
  ["API_TOKENS", `a:read:${SECRET},b:operate:${SECRET}`],
])("%s=%j is refused by name, without repeating it", (name, value) => {
  expect(() => read(name, value)).toThrow(UsageError);
  expect(() => read(name, value)).toThrow(new RegExp(`^${name} (?!.*s3cret)`));
});

test("every wrong setting is reported at once, and only those asked for", () => {
  expect(() => readSettings({ RETRY_LIMIT: "x" }, ["DATABASE_URL", "AMQP_URL"])).toThrow(
    new UsageError("DATABASE_URL is required\nAMQP_URL is required"),
  );
});

test.each([
  ["a line of spaces", "RETRY_LIMIT=7\n  \nTIME_ZONE=UTC\n"],
  ["indents", "\tRETRY_LIMIT=7\n  export  TIME_ZONE=UTC"],
  ["indented comments", '  # RETRY_LIMIT="8\nRETRY_LIMIT="7"\n  # the zone\nTIME_ZONE=UTC\n# TIME_ZONE=PRC'],
  ["headings with no #", "[retries]\nRETRY_LIMIT=7\n----\nexport TIME_ZONE=UTC\n"],
  ["a byte-order mark, and other line ends", "\uFEFFRETRY_LIMIT=7\rTIME_ZONE=UTC\r\n"],
])("a settings file with %s loses no setting", (_, text) => {
  const folder = mkdtempSync(join(tmpdir(), "points-settings-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), text);
  expect(settingSource(join(folder, ".env"))).toMatchObject({ RETRY_LIMIT: "7", TIME_ZONE: "UTC" });
});

test("an error is described by its innermost cause alone", () => {
  const refused = new AggregateError([new Error("connect ECONNREFUSED")]);
  expect(describeError(new Error(`Failed query, params: ${SECRET}`, { cause: refused }))).toBe(
    "connect ECONNREFUSED",
  );
});
