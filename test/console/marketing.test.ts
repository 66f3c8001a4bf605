import { TOKENS } from "@points-ledger/test-kit/site";
import type { Page, Route } from "playwright-core";
import { expect, test } from "vitest";
import { shows, useBrowser } from "./browser.js";
import { AS_MARKETING, applyDraft, button, programme, RULES } from "./programme.js";

const open = useBrowser();

const textIn = async (page: Page) => (await page.locator(".cm-line").allTextContents()).join("\n");

async function write(page: Page, source: string): Promise<void> {
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

async function editYaml(url: string): Promise<Page> {
  const page = await open(url, AS_MARKETING);
  await page.getByRole("link", { name: "Rules" }).click();
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByRole("link", { name: "YAML" }).click();
  return page;
}

const onApply = (page: Page, handle: (route: Route) => Promise<void>) =>
  page.route("**/v1/rules", (route) =>
    route.request().method() === "POST" ? handle(route) : route.continue(),
  );

test("in YAML, a mistake is named at its line, times: 2 is shown to pay triple, and an old version comes back", async () => {
  const { url, inForce } = await programme();
  const page = await editYaml(url);

  await write(page, RULES.replace("points: 1,", "points: three,"));
  await shows(page, ["1 mistake to fix", "Line 7", "points must be a plain number"]);
  expect(await page.locator(".cm-lintRange-error").allTextContents()).toEqual([
    expect.stringContaining("three"),
  ]);
  expect(await button(page, "Apply…").isDisabled()).toBe(true);

  // Anywhere else, this key goes to the search box.
  await page.keyboard.type("# points/kWh");
  await expect.poll(() => textIn(page)).toMatch(/# points\/kWh$/);

  await write(page, RULES.replace("perAmount: 1 }", "perAmount: 1"));
  await shows(page, ["Line 7", "a closing } is missing"], ".verdict");
  await page.getByRole("link", { name: "Forms" }).click();
  await shows(page, ["The forms come back once"]);

  const mine = `${RULES}  - { name: double, on: CHARGING, earn: { times: 2, of: charging } }\n`;
  await write(page, mine);
  await shows(page, ["3 × in all on the points of “Charging”"], ".verdict");
  await shows(page, ["100\t300"], ".sample tfoot");
  await page.reload();
  await expect.poll(() => textIn(page)).toBe(mine);
  await applyDraft(page, 2);
  expect(await inForce()).toMatchObject({ version: 2, author: "programmer", source: mine });

  await page.getByRole("link", { name: "Versions" }).click();
  await page.getByRole("link", { name: "Version 1" }).click();
  await button(page, "Restore as a draft").click();
  await applyDraft(page, 3);
  expect((await inForce()).source).toBe(RULES);
});

test("two people's new rules are both kept, Ctrl+Z brings the clash back, and one rule changed twice is a choice", async () => {
  const { url, apply, inForce } = await programme();
  const page = await editYaml(url);
  const rule = (name: string) => `  - { name: ${name}, on: VERIFY, earn: { points: 80 } } # by ${name}\n`;
  const mine = RULES.replace("points: 1,", "points: 3,") + rule("me");
  await write(page, mine);

  // The colleague gets in after the page has last asked.
  await button(page, "Apply…").click();
  await onApply(page, async (route) => {
    await apply(RULES + rule("them"));
    await route.continue();
  });
  await button(page, "Apply now").click();
  await shows(page, ["Version 2 was applied while you were editing", "80 points each time"]);
  await page.unrouteAll();
  await button(page, "Merge into my draft").click();
  const both = mine.replace(rule("me"), rule("them") + rule("me"));
  await expect.poll(() => textIn(page)).toBe(both);

  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+z");
  await shows(page, ["Version 2 was applied while you were editing"]);
  expect(await textIn(page)).toBe(mine);
  expect(await button(page, "Apply…").isDisabled()).toBe(true);
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await expect.poll(() => textIn(page)).toBe(both);

  await apply(RULES.replace("points: 1,", "points: 2,").replace("points: 50", "points: 60") + rule("them"));
  await page.reload();
  await shows(
    page,
    ["You both changed Charging", "earns 3 points per 1.00", "earns 2 points per 1.00"],
    ".merging",
  );
  expect(await page.getByRole("radio").count()).toBe(2);
  expect(await button(page, "Merge into my draft").isDisabled()).toBe(true);
  await page.getByRole("radio", { name: "Your draft" }).check();
  await button(page, "Merge into my draft").click();
  await applyDraft(page, 4);
  expect((await inForce()).source).toBe(both.replace("points: 50", "points: 60"));
});

test("after Apply the page tells the truth, though the request or its answer is lost, or a colleague follows", async () => {
  const { url, apply } = await programme();
  const page = await editYaml(url);
  const paying = (points: number) => RULES.replace("points: 50", `points: ${points}`);

  await write(page, paying(51));
  await button(page, "Apply…").click();
  const sent = new Promise<Route>((resolve) => onApply(page, async (route) => resolve(route)));
  await button(page, "Apply now").click();
  await shows(page, ["Working…"], "dialog");
  await page.keyboard.press("Escape");
  await (await sent).abort();
  await shows(page, ["it is safe to try again"], "dialog");

  let meanwhile = async (): Promise<unknown> => undefined;
  await onApply(page, async (route) => {
    await route.fetch();
    await meanwhile();
    await route.abort();
  });
  await button(page, "Apply now").click();
  await shows(page, ["Version 2 is in force", "As it is in force"]);
  await apply(paying(52));
  await shows(page, ["Your draft was applied as version 2", "no longer in force. Version 3 is"]);

  await write(page, paying(53));
  meanwhile = () => apply(paying(54));
  await button(page, "Apply…").click();
  await button(page, "Apply now").click();
  await shows(page, ["Your draft was applied as version 4", "Version 5 is", "As it is in force"]);
  expect(await page.locator("main").innerText()).not.toMatch(/has not been applied|Version \d is in force/);
});

test("a reader sees what each rule has given and which are over, and no way to change them; on a phone, mistakes are in Chinese", async () => {
  const { url, api, charge } = await programme();
  await charge("b", 250);
  await api.post("events", { type: "REFUND", reqId: "r", userId: "u", refReqId: "b", amount: 50 });
  const page = await open(url, `#token=${TOKENS.read}`);
  await page.getByRole("link", { name: "Rules" }).click();
  const card = (name: string) => `.rule:has(h2:has-text("${name}"))`;
  await shows(
    page,
    ["Charging", "Live", "unless paid by Balance and also the time is 08:00-20:00", "Given this month\n800"],
    card("charging"),
  );
  await shows(page, ["Ended"], card("spring"));
  await shows(page, ["Budget used up", "Budget left\n0"], card("launch"));
  expect(await page.getByRole("link", { name: "Edit" }).count()).toBe(0);
  await page.goto(`${url}/#/rules/versions/0`);
  await shows(page, ["no longer in force"]);
  expect(await page.locator("main button").count()).toBe(0);
  await page.goto(`${url}/#/rules/edit`);
  await shows(page, ["This token may not change the rules"]);

  const viewport = { width: 320, height: 640 };
  const phone = await open(url, AS_MARKETING, { locale: "zh-CN", viewport, hasTouch: true });
  await phone.getByRole("link", { name: "积分规则" }).click();
  await phone.getByRole("link", { name: "编辑" }).click();
  await phone.getByRole("link", { name: "YAML" }).click();
  await write(phone, RULES.replace("budget", "budgte"));
  await shows(phone, ["第 15 行", "budgte 不是可用的键"]);
  expect(await phone.evaluate("document.documentElement.scrollWidth")).toBe(viewport.width);
});
