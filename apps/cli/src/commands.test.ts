import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add, deduct } from "@points-ledger/test-kit/events";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { describe, expect, onTestFinished, test } from "vitest";

async function commandLine(...events) {
  const site = await createSite();
  const intake = await site.openIntake();
  for (const event of events) await intake.submit({ via: "queue", bytes: bytesOf(event) });
  const points = (line, input) => callPoints(line.split(" "), site.env, { input });
  return { site, points, json: async (line) => JSON.parse((await points(`${line} --json`)).stdout) };
}

const jsonLines = (...values) => values.map((value) => JSON.stringify(value)).join("\n");

test.each([
  ["nonsense", "unknown command"],
  ["balance", "missing required argument"],
  ["balance u", "DATABASE_URL is required"],
  ["consumer", "AMQP_URL is required"],
  ["history u --limit 0", "whole number"],
  ["failures discard", "say which rows"],
  ["failures discard 1 --all", "say which rows"],
  ["failures discard 1 --by=", "1 to 64 characters"],
])("`points %s` is a wrong call", async (line, message) => {
  expect(await callPoints(line.split(" "), {})).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("settings come from the environment, then .env; a named file comes first", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "points-settings-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const { url } = await createDatabase([]);
  writeFileSync(join(cwd, ".env"), `\uFEFFDATABASE_URL="${url}"\r\nRETRY_LIMIT=unused here\r\n`);
  expect((await runPoints(["migrate", "--producer-only"], {}, { cwd })).stdout).toMatch(
    /^Applied \d+ migration/,
  );
  expect((await runPoints(["migrate"], { DATABASE_URL: "wrong" }, { cwd })).code).toBe(2);
  expect((await runPoints(["--settings", ".env", "migrate"], { DATABASE_URL: "wrong" }, { cwd })).code).toBe(
    0,
  );
});

describe("send", () => {
  test("takes a byte-order mark, CRLF, blank lines and 64-bit ids", async () => {
    const { site, points, json } = await commandLine();
    await consumerOf(site);
    const input = `\uFEFF${jsonLines(add("a", "u", 2))}\r\n\r\n  \r\n{"type":"add","reqId":"b","userId":9007199254740993,"point":3}`;
    expect(await points("send -", input)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("2 confirmed"),
    });
    await expect.poll(site.entryCount).toBe(2);
    expect(await json("balance 9007199254740993")).toMatchObject({ userId: "9007199254740993", balance: 3 });
  });

  test.each([
    [`${jsonLines(add("a", "u"))}\n\n${jsonLines(add("b", "u", -1))}`, "line 3: point"],
    [Buffer.from(`\uFEFF${jsonLines(add("a", "u"))}`, "utf16le"), "UTF-8"],
  ])("sends nothing if a line is wrong (%#)", async (input, message) => {
    const { site, points } = await commandLine();
    expect(await points("send -", input)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    // With no exchange yet, anything sent would have been stored.
    expect(await site.retryRows()).toEqual([]);
  });
});

test("import checks every line first, and a second run changes nothing", async () => {
  const { site, points } = await commandLine();
  const good = jsonLines({ userId: 1, balance: 70 }, { userId: "2", balance: -5 }, { reqId: "old" });
  for (const [wrong, message] of [
    [{ userId: 3, balance: 1, verified: true }, 'line 4: unknown key "verified"'],
    [{ userId: 1, balance: 200 }, "line 1 and line 4"],
  ])
    expect(await points("import -", `${good}\n${jsonLines(wrong)}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  expect((await points("import - --dry-run", good)).stdout).toMatch(/never expire +1 +70\ndebts +1 +-5/);
  expect(await site.entryCount()).toBe(0);
  expect((await points("import -", good)).stdout).toContain("Imported 2 users, 0 paid orders and 1 reqId");
  expect((await points("import -", good)).stdout).toContain("Imported 0 users, 0 paid orders and 0 reqIds");
  expect([await site.balance("1"), await site.balance("2")]).toEqual([70, -5]);
});

test("import exits 1 if a balance of an earlier file has counted an event twice, and trace shows old history", async () => {
  const { site, points } = await commandLine();
  const intake = await site.openIntake();
  const event = { type: "ADD", reqId: "early", userId: "u", point: 10 };
  await intake.submit({ via: "queue", bytes: Buffer.from(JSON.stringify(event)) });
  await points("import -", jsonLines({ userId: "u", balance: 30 }));
  const line = (reqId, point) => ({ ...event, reqId, point, occurredAt: "2020-01-01" });
  expect(
    await points("import -", jsonLines(line("early", 10), line("old", 7), line("old", 7), line("old:1", 6))),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/reqId early to user u, for 10 points\n.*counted twice/),
  });
  const { users, timeline } = JSON.parse((await points("trace old --json")).stdout);
  expect(users).toMatchObject([{ userId: "u" }]);
  expect(timeline.filter(({ userId }) => userId === "u").map((item) => JSON.stringify(item))).toEqual(
    Array(2).fill(expect.stringContaining("the older system gave 7 under reqId old")),
  );
});

test("balance, history and trace, with users' text kept as text", async () => {
  const note = "\u001b]0;title\u0007\u009b2J\u202e";
  const { points, json } = await commandLine(
    { ...add("a", "u", 9), note, expiresAt: "2099-01-02 03:04:05" },
    deduct("b", "u", 2),
    deduct("c", "u", 50),
  );
  expect((await points("balance u")).stdout).toBe(
    "User u has 7 points.\n  7 expire at 2099-01-02 03:04:05 (Asia/Shanghai)\n",
  );
  expect(await json("balance nobody")).toMatchObject({ userId: "nobody", balance: 0 });
  expect(await json("history u --limit 1")).toMatchObject({ entries: [{ reqId: "b", point: -2 }], next: 2 });
  expect(await json("history u --before 2")).toMatchObject({ entries: [{ reqId: "a", note }], next: null });
  const [history, trace] = [(await points("history u")).stdout, (await points("trace u")).stdout];
  expect(trace).toMatch(/applied +ADD \+9 = 9.*applied +DEDUCT -2 = 7.*waiting +DEDUCT.*too few points/s);
  expect((history + trace).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("verify exits 1 and names the user on a mismatch", async () => {
  const { site, points } = await commandLine(add("a", "u"), add("b", "v"));
  expect(await points("verify")).toMatchObject({
    code: 0,
    stdout: "Checked 2 accounts and 2 entries: all agree.\n",
  });
  await site.db.query("UPDATE point_account SET balance = 9 WHERE user_id = 'v'");
  expect(await points("verify")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^User v: the balance is 9/),
  });
});

test("failures are listed, previewed, replayed and discarded", async () => {
  const { site, points, json } = await commandLine("{", deduct("a", "u", 30), deduct("b", "v", 12));
  expect((await points("failures list")).stdout).toMatch(
    /waiting +0\/5 +b +v +too few points.*invalid.*In all: 3 rows/s,
  );
  expect((await points("failures discard --reason waiting --dry-run")).stdout).toContain(
    "Would discard 2 rows, 2 users, 42 points to debit.",
  );
  expect((await points("failures replay 1 99")).code).toBe(1);
  expect((await site.retryRows()).map((row) => row.status)).toEqual([2, 0, 0]);
  await points("failures replay 1 --by night-shift");
  await points("failures discard --reason waiting");
  expect((await json("failures list")).failures).toMatchObject([
    { id: 1, status: "pending", handled: { by: "night-shift" } },
  ]);
  expect((await site.retryRows())[1]).toMatchObject({
    status: 3,
    handled_action: "discard",
    handled_by: expect.any(String),
  });
});

test("a discard keeps to its --dry-run and is undone, a message is edited, and the history has all three", async () => {
  const { site, points, json } = await commandLine("{", deduct("a", "u", 30), deduct("b", "v", 12));
  const [{ errorKey }] = (await json("failures errors")).groups;
  const { preview } = await json(`failures discard --error ${errorKey} --dry-run`);
  await points("failures replay 3");
  expect((await points(`failures discard --preview ${preview} --note mistake`)).stdout).toMatch(
    /Discarded 1 row.*Left alone.*1 row.*failures undo 2/s,
  );
  await points("failures undo 2");
  expect(await points("failures edit 1 -", "{}")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("type is required"),
  });
  await points("failures edit 1 - --by night-shift", '{"type":"ADD","reqId":"c","userId":"u","point":5}\n');
  expect((await site.retryRows()).map((row) => row.status)).toEqual([4, 0, 0, 0]);
  expect((await points("failures history")).stdout).toMatch(
    /edit +night-shift.*undo of 2.*discard, undone.*mistake.*replay/s,
  );
  expect((await points("failures history 2")).stdout).toMatch(/3 +left alone +b.*2 +discarded +a/s);
});

test("rules: a mistake changes nothing, check shows the change, and show prints what apply accepts", async () => {
  const { points, json } = await commandLine();
  const defaults = (await points("rules show")).stdout;
  const unusable = `${defaults}    usableAfter: 7 days\n    expiresAtEndOf: year\n`;
  expect((await points("rules check -", unusable)).stderr).toContain("line 20: usableAfter is too long");
  const wrong = await points("rules apply -", defaults.replace("points: 50", "point: 50"));
  expect(wrong).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("line 15: point is not a known key"),
  });
  const changed = `\uFEFF${defaults.replace("points: 50", "points: 60").replaceAll("\n", "\r\n")}`;
  expect((await points("rules check -", changed)).stdout).toContain("+ rule invite: INVITE earns 60");
  expect((await points("rules check -", `${defaults}    when: { until: 2020-01-01 }\n`)).stdout).toContain(
    "Warning: rule verify can never pay again: its days are over.",
  );
  const estimate = "rules simulate - --estimate --from 2099-01-01 --to 2099-01-01";
  expect((await points(estimate, changed)).stdout).toMatch(/^Nothing was earned from 20[2-8]\d-/);
  expect(await json("rules show")).toMatchObject({ version: 0 });

  await points("rules apply - --by operations", changed);
  expect((await points("rules apply -", (await points("rules show")).stdout)).stdout).toContain(
    "already in force",
  );
  const late = await points("rules apply - --based-on 0", `${defaults}# mine\n`);
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining("version 1 is in force, not 0") });
  expect(await json("rules history")).toMatchObject([
    {
      version: 1,
      author: "operations",
      changes: ["- rule invite: INVITE earns 50", "+ rule invite: INVITE earns 60"],
    },
    { version: 0, author: null, changes: [] },
  ]);
  expect((await points("rules show 0")).stdout).toBe(defaults);
});
