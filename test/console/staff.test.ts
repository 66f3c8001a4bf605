// Freezing and closing an account, and the list of who did what.
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { consume, credit } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();

async function account() {
  const site = await createSite();
  const api = await apiOf(site);
  await consume(site, [credit("a", "u", 100), { type: "HOLD", reqId: "h", userId: "u", point: 30 }]);
  async function pageFor(token: keyof typeof TOKENS, locale = "en-US") {
    const page = await open(api.url, `#token=${TOKENS[token]}`, { locale });
    await page.getByRole("searchbox").fill("u");
    await page.keyboard.press("Enter");
    await page.locator(".account-status").waitFor();
    return page;
  }
  return { site, api, pageFor, status: async () => (await api.get("users/u")).body.status };
}

const offered = (page: Page) => page.locator(".account-status > .buttons button").allInnerTexts();
const click = (page: Page, part: string, name: string) =>
  page.locator(part).getByRole("button", { name, exact: true }).click();

test("support freezes and unfreezes, with a reason and once, and cannot close", async () => {
  const { site, pageFor, status } = await account();
  const page = await pageFor("support");
  await shows(page, ["Active"], ".account-status");
  expect(await offered(page)).toEqual(["Freeze"]);
  await click(page, ".account-status", "Freeze");
  await page.getByLabel("Reason").fill("  ");
  await click(page, "dialog", "Freeze");
  await shows(page, ["Give a reason"], "dialog");
  expect(await status()).toBe("active");

  await page.getByLabel("Reason").fill("forty invitations");
  await page.route("**/v1/events", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await click(page, "dialog", "Freeze");
  await click(page, "dialog", "Send again");
  await page.locator("dialog").waitFor({ state: "detached" });
  await shows(page, ["Frozen It can earn points, but not spend them", "Noteforty invitations", "Bysupportr"]);
  expect([await status(), await site.entryCount()]).toEqual(["frozen", 3]);

  const reader = await pageFor("read");
  await shows(reader, ["Frozen"], ".account-status");
  expect(await offered(reader)).toEqual([]);

  await click(page, ".account-status", "Unfreeze");
  await page.getByLabel("Reason").fill("they were real");
  await click(page, "dialog", "Unfreeze");
  await shows(page, ["Active"], ".account-status");
});

test("on-call closes an account in Chinese, having been told what that writes off", async () => {
  const { site, pageFor, status } = await account();
  const page = await pageFor("operate", "zh-CN");
  expect(await offered(page)).toEqual(["冻结账户", "注销账户"]);
  await click(page, ".account-status", "注销账户");
  await shows(page, ["不可撤销", "100 积分"], "dialog");
  await click(page, "dialog", "永久注销");
  await shows(page, ["请填写原因"], "dialog");
  await page.getByLabel("原因").fill("用户申请");
  await page.keyboard.press("Enter");
  expect(await status()).toBe("active");

  await click(page, "dialog", "永久注销");
  await shows(page, ["账户已注销 不能再获得或使用积分", "备注用户申请"]);
  await expect.poll(() => page.locator("main button").count()).toBe(0);
  expect([await status(), await site.balance("u")]).toEqual(["closed", 0]);
});

test("the list adds up what each person did on each day, leads to the entries, and fits a phone", async () => {
  const { api } = await account();
  for (let index = 0; index < 21; index++)
    await api.post(
      "events",
      { type: "ADJUST", reqId: `r${index}`, userId: "u", point: 100, note: `n${index}` },
      "support",
    );
  await api.post("events", { type: "ADJUST", reqId: "t", userId: "u", point: -5, note: "twice" });
  await api.post("events", { type: "FREEZE", reqId: "f", userId: "u", note: "odd" });
  const page = await open(api.url, `#token=${TOKENS.read}`);
  await page.getByRole("link", { name: "Staff" }).click();
  await shows(page, ["Adjustments\n22", "Given\n+2,100", "Taken\n-5", "Freezes\n1"], ".staff-totals");
  await shows(page, ["operater\t1\t0\t-5\t1\t0\t0", "supportr\t21\t+2,100\t0\t0\t0\t0"], "table");

  for (const width of [320, 820, 1_280]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    const lineCounts = `new Set([...document.querySelectorAll(".pages a")].map((tab) => {
      const text = document.createRange(); text.selectNodeContents(tab); return text.getClientRects().length; })).size`;
    expect(await page.evaluate(lineCounts), `no tab is broken at ${width}`).toBe(1);
  }

  await page.getByRole("link", { name: "supportr" }).click();
  await shows(page, ["Adjustments\n21", "Freezes\n0"], ".staff-totals");
  await page.locator("tbody a").first().click();
  await shows(page, ["Noten20"], ".timeline");
  await page.getByRole("link", { name: "Older" }).click();
  await shows(page, ["Noten0"], ".timeline");
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await shows(page, ["Choose a first day that is not after the last"]);
  await page.getByLabel("From").fill("2019-12-01");
  await shows(page, ["Nothing was changed in this period"]);
});
