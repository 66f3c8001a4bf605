import { applyRules, rulesInForce } from "@points-ledger/ledger";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import type { Page, Route } from "playwright-core";
import { expect, test } from "vitest";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();

const RULES = `payMethods: [BALANCE, CARD]
rules:
  - name: charging
    on: CHARGING
    unless: { payMethod: [BALANCE], hours: "08:00-20:00" }
    earn: { points: 1, perAmount: 1 }
  - name: spring
    on: CHARGING
    when: { until: 2020-03-31 }
    earn: { points: 7 }
  - name: launch
    on: CHARGING
    earn: { points: 10 }
    budget: 10
  - name: invite
    on: INVITE
    earn: { points: 50 }
`;

async function programme() {
  const site = await createSite();
  const api = await apiOf(site);
  const apply = (source: string) => applyRules(site.db, source, { author: "colleague", now: Date.now() });
  await apply(RULES);
  const occurredAt = `${new Date(Date.now() + 8 * 3_600_000).toISOString().slice(0, 8)}01T00:00+08:00`;
  const charge = { type: "CHARGING", reqId: "a", orderNo: "a", userId: "u", amount: 600, payMethod: "CARD" };
  await api.post("events", { ...charge, occurredAt: Date.parse(occurredAt) - 1 });
  return { url: api.url, apply, inForce: () => rulesInForce(site.db) };
}

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const textIn = async (page: Page) => (await page.locator(".cm-line").allTextContents()).join("\n");

async function write(page: Page, source: string): Promise<void> {
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

test("marketing fixes a mistake, prices the change, meets a colleague, applies, and goes back", async () => {
  const { url, apply, inForce } = await programme();
  const page = await open(url, `#token=${TOKENS.programme}`);
  await page.getByRole("link", { name: "Rules" }).click();
  await page.getByRole("link", { name: "Edit" }).click();

  await write(page, RULES.replace("points: 1,", "points: three,"));
  await shows(page, ["1 mistake to fix", "Line 6", "points must be a plain number"]);
  expect(await page.locator(".cm-lintRange-error").allTextContents()).toEqual([
    expect.stringContaining("three"),
  ]);
  expect(await button(page, "Apply…").isDisabled()).toBe(true);

  // Anywhere else, this key goes to the search box.
  await page.keyboard.type("# points/kWh");
  await expect.poll(() => textIn(page)).toMatch(/# points\/kWh$/);

  const mine = RULES.replace("points: 1,", "points: 3,");
  await write(page, mine);
  await shows(page, ["3 points per 1.00 paid"], ".verdict ins");
  await button(page, "Simulate").click();
  await shows(page, ["610", "1,810", "+1,200"], ".cost");
  await shows(page, ["charging", "600", "1,800"], ".cost-chart tbody tr:first-child");
  await page.reload();
  await expect.poll(() => textIn(page)).toBe(mine);

  // The colleague gets in after the page has last asked.
  await button(page, "Apply…").click();
  await page.route("**/v1/rules", async (route) => {
    if (route.request().method() === "POST") await apply(RULES.replace("points: 50", "points: 80"));
    await route.continue();
  });
  await button(page, "Apply now").click();
  await shows(page, ["Version 2 was applied while you were editing", "80 points each time"]);
  await page.unrouteAll();
  expect(await textIn(page)).toBe(mine);
  await button(page, "Merge into my draft").click();
  const both = mine.replace("points: 50", "points: 80");
  await expect.poll(() => textIn(page)).toBe(both);

  await apply(both.replace("points: 3,", "points: 2,"));
  await page.reload();
  await button(page, "Merge into my draft").click();
  await shows(page, ["You both changed these lines"]);
  expect(await textIn(page)).toMatch(
    /<<<<<<< Your draft\n.*points: 3,.*\n=======\n.*points: 2,.*\n>>>>>>> Version 3/,
  );
  expect(await button(page, "Apply…").isDisabled()).toBe(true);
  await write(page, both);
  await button(page, "Apply…").click();
  const sent = new Promise<Route>((resolve) =>
    page.route("**/v1/rules", (route) =>
      route.request().method() === "POST" ? resolve(route) : route.continue(),
    ),
  );
  await button(page, "Apply now").click();
  await shows(page, ["Working…"], "dialog");
  await page.keyboard.press("Escape");
  await (await sent).abort();
  await page.getByRole("dialog").getByText("it is safe to try again").waitFor();
  await page.unrouteAll();
  await button(page, "Apply now").click();
  await shows(page, ["Version 4 is in force"]);
  expect(await inForce()).toMatchObject({ version: 4, author: "programmer", source: both });

  await page.getByRole("link", { name: "Versions" }).click();
  await page.getByRole("link", { name: "Version 1" }).click();
  await button(page, "Restore as a draft").click();
  await button(page, "Apply…").click();
  await button(page, "Apply now").click();
  await shows(page, ["Version 5 is in force"]);
  expect((await inForce()).source).toBe(RULES);
});

test("a reader sees which rules are over and no way to change them; on a phone, mistakes are in Chinese", async () => {
  const { url } = await programme();
  const page = await open(url, `#token=${TOKENS.read}`);
  await page.getByRole("link", { name: "Rules" }).click();
  const card = (name: string) => `.rule:has(h2:has-text("${name}"))`;
  await shows(page, ["Live", "both of these at once", "and the time is 08:00-20:00"], card("charging"));
  await shows(page, ["Ended"], card("spring"));
  await shows(page, ["Budget used up"], card("launch"));
  expect(await page.getByRole("link", { name: "Edit" }).count()).toBe(0);
  await page.goto(`${url}/#/rules/versions/0`);
  await shows(page, ["no longer in force"]);
  expect(await page.locator("main button").count()).toBe(0);
  await page.goto(`${url}/#/rules/edit`);
  await shows(page, ["This token may not change the rules"]);

  const viewport = { width: 320, height: 640 };
  const phone = await open(url, `#token=${TOKENS.programme}`, { locale: "zh-CN", viewport, hasTouch: true });
  await phone.getByRole("link", { name: "积分规则" }).click();
  await phone.getByRole("link", { name: "编辑" }).click();
  await write(phone, RULES.replace("budget", "budgte"));
  await shows(phone, ["第 14 行", "budgte 不是可用的键"]);
  expect(await phone.evaluate("document.documentElement.scrollWidth")).toBe(viewport.width);
});
