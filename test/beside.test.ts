// Runs the recipes of docs/app.md, as that page has them.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { POINTS_BIN } from "@points-ledger/test-kit/points-process";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { schedulerOf } from "@points-ledger/test-kit/roles";
import { postgresClient } from "@points-ledger/test-kit/servers/postgres";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { DateTime } from "luxon";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { apiOf } from "../apps/api/src/testing/running-api.js";

const PAGE = readFileSync(new URL("../docs/app.md", import.meta.url), "utf8");
const DAY = 86_400_000;
const blocksOf = (language) =>
  [...PAGE.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))]
    .map(([, code]) => code)
    .join("\n");

async function service() {
  const site = await createSite();
  site.env.AMQP_CHANGES_EXCHANGE = `${site.env.AMQP_EXCHANGE}.changes`;
  const api = await apiOf(site);
  const db = new pg.Pool({ connectionString: site.db.url });
  onTestFinished(() => db.end());
  await db.query(blocksOf("sql"));
  const code = `${blocksOf("js")}; return { ledger, levelOf, checkIn, onCharge, redeem, topTen }`;
  const recipes = new Function("API", "TOKEN", "db", code)(api.url, TOKENS.write, db);
  async function post(...events) {
    for (const event of events) expect((await recipes.ledger("events", event)).outcome).toBe("applied");
  }
  return { site, db, post, ...recipes };
}

const refund = (userId, refReqId, point) => ({
  type: "REFUND",
  reqId: `undo-${refReqId}`,
  userId,
  refReqId,
  point,
});

test("a level from twelve months' points", async () => {
  const { site, post, levelOf } = await service();
  site.context.jump(-370 * DAY);
  await post(add("old", "a/b", 9_000));
  site.context.jump(370 * DAY);
  expect(await levelOf("a/b")).toBe("MEMBER");
  await post(add("new", "a/b", 5_000), deduct("spend", "a/b", 8_000));
  expect(await levelOf("a/b")).toBe("GOLD");
  await post(refund("a/b", "new", 1));
  expect(await levelOf("a/b")).toBe("SILVER");
});

test("a bonus for seven check-ins in a row", async () => {
  const { site, checkIn } = await service();
  const on = async (...days) => {
    for (const day of days) await checkIn("u", `2027-03-${String(day).padStart(2, "0")}`);
    return site.balance("u");
  };
  expect(await on(1, 2, 3, 3, 4, 5, 6, 8, 9, 10, 11, 2, 12, 13)).toBe(0);
  expect(await on(14, 14, 15)).toBe(50);
  expect(await on(16, 17, 18, 19, 20, 21)).toBe(100);
});

test("every fifth charge", async () => {
  const { site, post, onCharge } = await service();
  const { listen } = await rabbitOf(site);
  const messages = await listen(site.env.AMQP_CHANGES_EXCHANGE, "topic", "entry.CHARGING");
  await schedulerOf(site);
  // The first is a plug-in that failed. Each of the others earns its amount.
  const charge = (n) => ({ type: "CHARGING", reqId: `c${n}`, orderNo: n, userId: "u", payMethod: "CARD" });
  await post(...[0, ...times(14, () => 1)].map((amount, n) => ({ ...charge(n), amount })));
  await expect.poll(() => messages.length).toBe(15);
  for (const { content } of [...messages, ...messages]) await onCharge(JSON.parse(content.toString()));
  expect(await site.balance("u")).toBe(14 + 200);
});

test("a coupon with limited stock", async () => {
  const { site, db, post, redeem } = await service();
  await db.query("INSERT INTO coupon VALUES ('A'), ('B')");
  await post(add("poor", "poor", 499), add("rich", "rich", 5_000));
  expect(await redeem("poor", "P")).toEqual({ refused: "too few points" });
  const rush = () => Promise.all(["1", "2", "3", "4"].map((orderNo) => redeem("rich", orderNo)));
  const answers = await rush();
  expect(answers.map(({ code, refused }) => code ?? refused).sort()).toEqual([
    "A",
    "B",
    "sold out",
    "sold out",
  ]);
  expect([await rush(), await site.balance("rich")]).toEqual([answers, 4_000]);
});

test("a nightly load of a warehouse, and a ranking from it", async () => {
  const { site, db, post, topTen } = await service();
  const odd = '张\\"三",';
  await post(
    add("a", "a", 30),
    add("b", odd, 50),
    refund(odd, "b", 25),
    deduct("d", "a", 20),
    refund("a", "d", 9),
  );
  const cwd = await mkdtemp(join(tmpdir(), "points-beside-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const script = [
    'points() { "$NODE" "$POINTS" "$@"; }',
    `psql() { ${await postgresClient("psql", site.db.url)} "$@"; }`,
    blocksOf("sh"),
  ].join("\n");
  const { rows: days } = await db.query(
    "SELECT min(create_time), max(create_time) FROM points_change_record",
  );
  // Nearly always one day, twice.
  for (const time of Object.values<Date>(days[0])) {
    const DAY = DateTime.fromJSDate(time, { zone: site.settings().TIME_ZONE }).toISODate();
    const env = {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      DOCKER_HOST: process.env.DOCKER_HOST,
      NODE: process.execPath,
      POINTS: POINTS_BIN,
      DAY,
      WAREHOUSE: site.db.url,
    };
    await promisify(execFile)("sh", ["-c", script], { cwd, env: { ...site.env, ...env } });
  }
  expect(await topTen("2020-01-01")).toEqual([
    { userId: "a", points: 30 },
    { userId: odd, points: 25 },
  ]);
  expect(await topTen("2999-01-01")).toEqual([]);
});
