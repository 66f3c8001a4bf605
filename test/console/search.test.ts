// Finding a user or an order, and reading what happened to it.
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { consume, credit } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();

async function desk(events: object[], { locale = "en-US", rules = "" } = {}) {
  const site = await createSite();
  const api = await apiOf(site);
  if (rules)
    expect(
      (await api.post("rules", { source: rules, basedOn: 0 }, "programme")).body.message,
    ).toBeUndefined();
  await consume(site, events);
  const page = await open(api.url, `#token=${TOKENS.support}`, { locale });
  async function search(key: string) {
    await page.getByRole("searchbox").fill(key);
    await page.keyboard.press("Enter");
  }
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  return { site, api, page, search, link, button };
}

test("an order that has not arrived gets no account by mistake, and a new user still can", async () => {
  const { site, page, search, link, button } = await desk([]);
  await search("CD20270101");
  await link("Open it as a user's id").click();
  await shows(page, ["No such user is known"]);
  await button("Adjust points").click();
  await page.getByLabel("Points", { exact: true }).fill("30");
  await page.getByLabel("Reason").fill("late");
  await button("Apply").click();
  await shows(page, ["No such user is known. Check the id"], ".adjustment");
  expect(await site.entryCount()).toBe(0);

  await page.getByLabel("Open an account for it").check();
  await button("Apply").click();
  await shows(page, ["30 points added"]);
  await expect.poll(() => page.locator("main").innerText()).not.toContain("No such user");
});

test("an order whose number is also a user's id opens as that order, and both pages keep up with it", async () => {
  const { api, page, search, link, button } = await desk([
    credit("strangers", "1001", 5),
    { ...credit("buyers", "u", 70), orderNo: "1001" },
  ]);
  await search("u");
  await link("1001").click();
  await shows(page, ["Timeline", "buyers", "also a user's id"]);
  expect(await page.locator("main").innerText()).not.toContain("strangers");
  expect(await button("Adjust points").count()).toBe(0);

  await search("1001");
  await shows(page, ["strangers"], ".history");
  expect((await link("Open that instead").boundingBox())?.y).toBeLessThan(300);
  await api.post("events", { type: "REFUND", reqId: "undone", userId: "u", orderNo: "1001", all: true });
  await shows(page, ["undone"], ".found");
});

test("a long history pages both ways, and its date fields show the dates in force", async () => {
  const { page, search, link } = await desk(
    Array.from({ length: 65 }, (_, n) => credit(`c${n + 1}`, "u", 1)),
  );
  const startsWith = (reqId: string) =>
    expect.poll(() => page.locator(".history li a").first().innerText()).toBe(reqId);
  await search("u");
  const steps = [
    ["Older", "c45"],
    ["Older", "c25"],
    ["Older", "c5"],
    ["Newer", "c25"],
    ["Newer", "c45"],
  ] as const;
  for (const [step, first] of steps) {
    await link(step).click();
    await startsWith(first);
  }
  await page.reload();
  await link("Newer").click();
  await startsWith("c65");
  expect(await link("Newer").count()).toBe(0);

  const until = page.getByLabel("To", { exact: true });
  await until.pressSequentially("01022001");
  await shows(page, ["Nothing matches this filter"]);
  await search("u");
  await startsWith("c65");
  expect(await until.inputValue()).toBe("");
  await page.goBack();
  await expect.poll(() => until.inputValue()).toBe("2001-01-02");
});

test("a key is found in full-width characters or with an invisible one, and an id that has them as it is", async () => {
  const { page, search } = await desk([
    credit("a", "1001", 111),
    credit("b", "u-2", 222),
    credit("c", "Ａ３", 333),
  ]);
  for (const [key, points] of [
    ["１００１", "111"],
    ["\u200bu\u200b-2 \u202c", "222"],
    ["Ａ３", "333"],
  ] as const) {
    await search(key);
    await shows(page, [points], ".balance");
  }
});

const RULES = `payMethods: [WECHAT]
rules:
  - name: charging
    title: { en: Charging reward, zh: 充电奖励 }
    on: CHARGING
    earn: { points: 1, perAmount: 1 }
    expiresAfter: 1 year
  - name: hub
    title: { en: Hub bonus, zh: 枢纽站加赠 }
    on: CHARGING
    when: { stationId: [SH-001] }
    earn: { points: 5 }
`;
const charge = (orderNo: string, amount: string) => ({
  type: "CHARGING",
  reqId: `${orderNo}1`,
  userId: "7",
  orderNo,
  amount,
  payMethod: "WECHAT",
  stationId: "9",
});

test("a charge says first what it earned, and why when that is nothing", async () => {
  const { page, search } = await desk([charge("100", "52.30"), charge("200", "0.40")], { rules: RULES });
  await search("100");
  await shows(page, ["Rule “Charging reward” gave 52 points", "1 other rule did not apply"]);
  expect(await page.locator("main").innerText()).not.toContain("Hub bonus");
  await page.getByText("1 other rule").click();
  await shows(page, ["Rule “Hub bonus” did not apply"]);
  await search("200");
  await shows(page, [
    "gave 0 points: it comes to less than 1, and is rounded down",
    "“Hub bonus” did not apply",
  ]);
});

test("in Chinese a user's page has rules' titles, says which points expire, and shows no English or JSON", async () => {
  const spend = { type: "DEDUCT", reqId: "30", userId: "7", point: 20 };
  const refund = { type: "REFUND", reqId: "40", userId: "7", refReqId: "30", point: 5 };
  const events = [charge("100", "52.30"), spend, refund, { ...spend, point: 21 }];
  const { site, page, search } = await desk(events, { locale: "zh-CN", rules: RULES });
  await site.db.query(`INSERT INTO retry_message (content, status, user_id, reason, last_error)
    VALUES ('{}', 2, '7', 'failed', 'deadlock detected')`);
  await search("7");
  await shows(page, [
    "按规则“充电奖励”获得 52 积分。所得积分于",
    "对 30 退款，涉及 5 积分",
    "已被另一个不同的事件使用：使用积分，积分 20，用户 7",
  ]);
  expect((await page.locator("main").innerText()).replaceAll("reqId", "")).not.toMatch(/[a-z{]|撤回/i);
  await page.locator(".under-way summary").click();
  await shows(page, ["deadlock detected"]);
});

test("the default rules, which have no titles, are named in Chinese too", async () => {
  const { page, search } = await desk([charge("100", "52.30")], { locale: "zh-CN" });
  await search("7");
  await shows(page, ["按规则“充电”获得 52 积分"]);
});
