import { readFileSync } from "node:fs";
import { TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { shows, useBrowser } from "./browser.js";
import { dayIn, programme } from "./programme.js";

const open = useBrowser();

test("an open month has one total and says as of when, and the Chinese page's CSV has Chinese headings", async () => {
  const { url, api } = await programme();
  const page = await open(url, `#token=${TOKENS.read}`);
  await page.getByRole("link", { name: "Reports" }).click();
  await shows(page, ["+610", `As of ${dayIn(0)}`], ".report");

  await api.post("events", { type: "ADD", reqId: "later", userId: "u", point: 660 });
  await page.getByRole("link", { name: "By rule" }).click();
  await shows(page, ["Charging charging\t+600", "Total\t+1,270"], ".report-table");
  const above = await page.locator(".report").innerText();
  expect(above).toContain("+1,270");
  expect(above).not.toContain("610");

  await page.getByRole("button", { name: "中文" }).click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "下载 CSV" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8").split("\r\n")).toEqual([
    "\uFEFF规则,期初,迁入,获得,人工调整,使用,退还,收回,过期,期末",
    "charging,,0,600,0,0,0,0,0,",
    "launch,,0,10,0,0,0,0,0,",
    "无规则,,0,660,0,0,0,0,0,",
    "合计,0,0,1270,0,0,0,0,0,1270",
    "",
  ]);
});
