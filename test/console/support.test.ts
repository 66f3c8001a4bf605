// Support's and finance's pages.
import { readFile } from "node:fs/promises";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { consume, credit } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();
const USER = "1874839201938475620";

test("a user's page adds up, pages through the whole history, and keeps another's order apart", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  const intake = await site.openIntake();
  const expiring = (n: number) => ({ ...credit(`c${n}`, USER, 1e9), expiresAt: `${2100 + n}-01-01` });
  await Promise.all(
    Array.from({ length: 25 }, (_, n) => intake.submit({ via: "queue", bytes: bytesOf(expiring(n)) })),
  );
  await consume(site, [
    { type: "HOLD", reqId: "hold", userId: USER, point: 100 },
    { type: "CAPTURE", reqId: "capture", userId: USER, refReqId: "hold", point: 80 },
    { type: "HOLD", reqId: "open", userId: USER, point: 7 },
    { ...credit("strangers", "other", 5), orderNo: USER },
  ]);
  const page = await open(url, `#token=${TOKENS.read}`);
  await page.getByRole("searchbox").fill(USER);
  await page.keyboard.press("Enter");
  await shows(page, ["24,999,999,913"], ".balance");
  await shows(page, ["+25,000,000,000", "-80", "24,999,999,920"], ".sum");
  await shows(page, ["other", "strangers"], ".found");
  await shows(page, ["Paid with points", "-80\nHeld -100"], ".history");
  expect(await page.locator(".history").innerText()).not.toContain("strangers");
  expect(await page.getByRole("button", { name: "Adjust points" }).count()).toBe(0);

  for (const width of [320, 800, 1_280]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    const brokenOrCut = `[...document.querySelectorAll("h1, .balance strong, .change strong")].filter((one) =>
      one.getBoundingClientRect().height > 50 || one.parentElement.scrollWidth > one.parentElement.clientWidth).length`;
    expect(await page.evaluate(brokenOrCut), `at ${width}`).toBe(0);
  }

  for (const year of ["2108", "2116", "2124"]) {
    await page.getByRole("button", { name: "Later" }).click();
    await shows(page, [`${year}-01-02`], ".expiries");
  }
  const lines = () => page.locator(".history li").count();
  await page.getByRole("link", { name: "Older" }).click();
  await expect.poll(lines).toBe(8);
  await page.getByLabel("Kind").selectOption("spent");
  await expect.poll(lines).toBe(3);
  await page.getByRole("link", { name: "capture", exact: true }).click();
  await shows(page, ["Timeline"]);
  await page.goBack();
  await expect.poll(lines).toBe(3);
  await page.getByLabel("To", { exact: true }).fill("2001-01-01");
  await shows(page, ["Nothing matches this filter"]);

  await site.db.query("INSERT INTO retry_message (content, status, req_id) VALUES ('{}', 1, 'by-sql')");
  await page.goto(`${url}/#/search?q=by-sql`);
  await shows(page, ["Sent on"]);
  expect(await page.locator("main").innerText()).not.toContain("Failure");
});

test("an adjustment needs a reason, and applies once after a double click, a lost answer and a reload", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  await consume(site, [credit("a", "u", 100)]);
  const page = await open(url, `#token=${TOKENS.support}`);
  await page.getByRole("searchbox").fill("u");
  await page.keyboard.press("Enter");
  const button = (name: string) => page.getByRole("button", { name, exact: true });

  await button("Adjust points").click();
  await page.getByLabel("Points", { exact: true }).fill("1,001");
  await button("Apply").click();
  await shows(page, ["at most 1,000 points", "Give a reason"]);
  await page.getByLabel("Points", { exact: true }).fill("５０");
  await page.getByLabel("Reason").pressSequentially("a/b");
  await button("Apply").dblclick();
  await shows(page, ["50 points added", "Notea/b", "Bysupportr"]);
  expect(await site.balance("u")).toBe(150);

  await button("Close").click();
  await button("Adjust points").click();
  await page.getByLabel("Take away").check();
  await page.getByLabel("Points", { exact: true }).fill("30");
  await page.getByLabel("Reason").fill("given twice");
  // The request reaches the API, and its answer is lost.
  await page.route("**/v1/events", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button("Apply").click();
  await shows(page, ["It may have been applied"]);
  await page.reload();
  await button("Send again").click();
  await shows(page, ["30 points taken away"]);
  expect([await site.balance("u"), await site.entryCount()]).toEqual([120, 3]);
});

test("a month's report adds up, has a chart, and saves as CSV", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  await consume(site, [
    credit("a", "u", 1_500),
    { type: "DEDUCT", reqId: "b", userId: "u", point: 400, stationId: "西湖" },
  ]);
  const page = await open(url, `#token=${TOKENS.read}`, { locale: "zh-CN" });
  await page.getByRole("link", { name: "报表" }).click();
  await shows(page, ["+1,500", "-400", "目前应付\n1,100"], ".sum");
  await page.getByRole("slider").press("Home");
  await shows(page, ["-01"], ".legend");

  await page.getByRole("link", { name: "按站点" }).click();
  await shows(page, ["西湖", "无站点"], "table");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "下载 CSV" }).click(),
  ]);
  expect(download.suggestedFilename()).toMatch(/^points-.*-01-to-.*-by-station\.csv$/);
  expect(await readFile(await download.path(), "utf8")).toMatch(/^\uFEFF站点,期初.*\r\n西湖,.*,-400,/);

  await page.getByLabel("月份").selectOption({ index: 1 });
  await shows(page, ["该月没有积分变动"]);
});
