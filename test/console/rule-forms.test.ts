import { readFileSync } from "node:fs";
import { parseDraft } from "@points-ledger/rules";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { shows, useBrowser } from "./browser.js";
import { AS_MARKETING, applyDraft, button, dayIn, programme, RULES } from "./programme.js";

const open = useBrowser();

async function edit(url: string, options?: { locale: string }): Promise<Page> {
  const page = await open(url, AS_MARKETING, options);
  await page.getByRole("searchbox").waitFor();
  await page.goto(`${url}/#/rules/edit`);
  return page;
}

const form = (page: Page): Locator => page.locator(".rule-form");
const field = (within: Locator, label: string): Locator => within.getByLabel(label, { exact: true }).first();
const draftIn = (page: Page): Promise<string> =>
  page.evaluate(
    'JSON.parse(Object.entries(localStorage).find(([key]) => key.includes("draft"))?.[1] ?? "{}").source',
  );

async function enter(input: Locator, text: string): Promise<void> {
  await input.fill(text);
  await input.press("Enter");
}

test("by keyboard alone, a recipe becomes tomorrow's double points, is priced on comparable days, and pays what was shown", async () => {
  const { url, site, charge, inForce } = await programme();
  const page = await edit(url);
  const { keyboard } = page;
  async function tabTo(target: Locator, key = "Tab"): Promise<void> {
    await target.and(page.locator(":not(:disabled)")).waitFor();
    for (let presses = 0; (await target.and(page.locator(":focus")).count()) === 0; presses++) {
      expect(presses).toBeLessThan(80);
      await keyboard.press(key);
    }
  }
  async function press(target: Locator, key?: string): Promise<void> {
    await tabTo(target, key);
    await keyboard.press("Enter");
  }

  await press(page.getByRole("link", { name: "Add a rule" }));
  await press(page.getByRole("button", { name: "Limited-time offer" }));
  await tabTo(field(form(page), "Total multiplier"));
  await shows(page, ["100\t300"], ".sample tfoot");
  await keyboard.type("2");
  const [year, month, day] = dayIn(1).split("-");
  for (const label of ["First day", "Last day"]) {
    await tabTo(field(form(page), label));
    await keyboard.type(`${month}${day}${year}`);
  }
  await tabTo(form(page).getByRole("checkbox", { name: "SH-001" }).first());
  await keyboard.press("Space");
  await shows(
    page,
    ["A charge earns 2 × in all on the points of “Charging” when at station SH-001"],
    ".rule-form",
  );
  await shows(page, ["100\t200"], ".sample tfoot");

  await press(button(page, "Done"));
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Edit Limited-time offer");
  await tabTo(field(page.locator(".sample"), "Amount"));
  await press(button(page, "Estimate"));
  await shows(
    page,
    [
      "+600 points, against the rules in force (+100%)",
      `latest comparable days: ${dayIn(-6)} to ${dayIn(-6)}`,
    ],
    ".cost",
  );
  await press(button(page, "Apply…"), "Shift+Tab");
  await press(button(page, "Apply now"));
  await shows(page, ["Version 2 is in force"], ".applied:focus");

  expect((await inForce()).source).toMatch(RULES);
  site.context.jump(24 * 3_600_000);
  const { body } = await charge("b", 100, { stationId: "SH-001" });
  expect(body.point).toBe(200);
});

test("every key of the example's rules can be entered in a form", async () => {
  const { url, inForce } = await programme();
  const page = await edit(url);
  const group = (name: string): Locator => form(page).getByRole("group", { name, exact: true });
  const choose = (label: string, option: string) => field(form(page), label).selectOption({ label: option });
  async function addBlank(name: string): Promise<void> {
    await page.getByRole("link", { name: "Add a rule" }).click();
    await page.getByRole("button", { name: "Nothing" }).click();
    await enter(field(form(page), "Internal name"), "charging");
    await shows(page, ["Another rule is named charging"]);
    await enter(field(form(page), "Internal name"), name);
  }

  await addBlank("all");
  await choose("Kind of reward", "By the kWh");
  await choose("How often", "Once a week");
  await choose("First time", "Not the user's first");
  await choose("Usable", "After some hours");
  await choose("Expire", "After some months");
  await choose("Good through", "The end of that year");
  for (const [label, text] of Object.entries({
    "Title in Chinese": "全部",
    "Title in English": "All: of it",
    Points: "1.5",
    "For each kWh of": "2",
    "First day": "2031-03-01",
    "Last day": "2031-05-31",
    "From the time": "22:00",
    "Until the time": "06:00",
    "Add to: Stations": "007",
    "Add to: Pay methods": "cash",
    "Least amount": "19.90",
    Attribute: "tier",
    "Its values": "GOLD，PLATINUM",
    "Budget for all users": "100,000",
    "Daily cap per user": "10",
    "Monthly cap per user": "200",
    "Lifetime cap per user": "3000",
    "Months until expiry": "6",
  }))
    await enter(field(form(page), label), text);
  await group("Only when").getByRole("checkbox", { name: "Sunday" }).check();
  await form(page).getByText("Except when").click();
  await enter(field(group("Except when").last(), "Least amount"), "500");

  await addBlank("share");
  await choose("Event", "An action in the app");
  await shows(page, ["Name the action that it is for"], ".rule-form");
  await enter(field(form(page), "Add to: Actions"), "share");

  await addBlank("more");
  await choose("Kind of reward", "A multiple of other rules");
  await enter(field(form(page), "Total multiplier"), "1");
  await shows(page, ["The total must be a number above 1"], ".rule-form");
  await enter(field(form(page), "Total multiplier"), "1.1");
  await group("On the points of").getByRole("checkbox", { name: "All: of it" }).check();
  await choose("Usable", "At once");
  await button(page, "Done").click();
  await applyDraft(page, 2);

  const { source, rules } = await inForce();
  expect(
    source,
  ).toBe(`${RULES.replace("CARD] # as the app has them\n", "CARD, CASH] # as the app has them\nactions: [share]\n")}\
  - name: all
    title: { en: "All: of it", zh: 全部 }
    on: CHARGING
    when: { first: false, from: 2031-03-01, until: 2031-05-31, hours: 22:00-06:00, stationId: [007], payMethod: [CASH], minAmount: 19.90, attributes: { tier: [GOLD, PLATINUM] }, weekdays: [SUN] }
    unless: { minAmount: 500 }
    earn: { points: 1.5, perKwh: 2 }
    oncePer: week
    dailyCap: 10
    monthlyCap: 200
    lifetimeCap: 3000
    budget: 100000
    usableAfter: 48 hours
    expiresAfter: 6 months
    expiresAtEndOf: year
  - name: share
    on: ACTION
    when: { action: [share] }
    earn: { points: 10 }
  - name: more
    on: CHARGING
    earn: { times: 0.1, of: [charging, all] }
    usableAfter: 0 days
    expiresAfter: 6 months
    expiresAtEndOf: year
`);
  const keysIn = (rules: object[]) => new Set(JSON.stringify(rules).match(/"\w+":/g));
  const example = readFileSync(new URL("../../examples/rules.yaml", import.meta.url), "utf8");
  expect(keysIn(rules.rules)).toEqual(keysIn(parseDraft(example).rules));
});

test("what would stop at once or start again is said before Apply, and a removal can be undone", async () => {
  const { url } = await programme();
  const page = await edit(url);
  await page.getByRole("link", { name: "Edit Charging" }).click();
  await shows(page, ["100\t100"], ".sample tfoot");
  await field(page.locator(".sample"), "Pay method").selectOption("BALANCE");
  await shows(page, ["Charging did not apply: it excludes this pay method and hour"], ".sample");

  // Emptying a field on the way to another value keeps the comment beside it.
  await field(form(page), "Points").fill("");
  await field(form(page), "Points").pressSequentially("2.5");
  await enter(field(form(page), "Budget for all users"), "500");
  await shows(page, ["“Charging” stops at once: it has given 600 points already"]);
  expect(await draftIn(page)).toContain(
    "earn: { points: 2.5, perAmount: 1 } # agreed with finance\n    budget: 500",
  );
  await button(page, "Done").click();

  await page.getByRole("link", { name: "Edit launch" }).click();
  await enter(field(form(page), "Internal name"), "opening");
  await button(page, "Remove this rule").click();
  await expect.poll(() => draftIn(page)).not.toContain("opening");
  await button(page, "Undo").click();
  await button(page, "Apply…").click();
  await shows(
    page,
    ["its budget of 500 is spent", "opening starts again from 0", "10 points given as launch"],
    "dialog",
  );
});

test("a day that does not exist is a mistake, and not a rule with no end", async () => {
  const { url } = await programme();
  const page = await edit(url);
  await page.getByRole("link", { name: "Edit invite" }).click();
  async function type(label: string, keys: string): Promise<void> {
    await field(form(page), label).pressSequentially(keys);
    await field(form(page), "Points").focus();
  }
  await type("Last day", "04312031");
  await shows(page, ["There is no such day"], ".rule-form");
  await type("Last day", "04302031");
  await type("First day", "040131");
  await shows(page, ["There is no such day"], ".rule-form");
  await field(form(page), "First day").focus();
  await field(form(page), "Points").focus();
  expect(parseDraft(await draftIn(page)).rules.at(-1)?.when).toEqual({ until: "2031-04-30" });
});

test("text that is composed with a Chinese input method reaches the file whole, and only once it is chosen", async () => {
  const { url } = await programme();
  const page = await edit(url, { locale: "zh-CN" });
  const chromium = await page.context().newCDPSession(page);
  async function compose(syllables: string): Promise<void> {
    for (let length = 1; length <= syllables.length; length++) {
      await chromium.send("Input.dispatchKeyEvent", {
        type: "rawKeyDown",
        key: "Process",
        windowsVirtualKeyCode: 229,
      });
      const text = syllables.slice(0, length);
      await chromium.send("Input.imeSetComposition", { text, selectionStart: length, selectionEnd: length });
    }
  }
  /** With Enter, as some input methods have it. */
  async function choose(text: string): Promise<void> {
    await chromium.send("Input.dispatchKeyEvent", {
      type: "rawKeyDown",
      key: "Enter",
      windowsVirtualKeyCode: 229,
    });
    await chromium.send("Input.insertText", { text });
  }

  await page.getByRole("link", { name: "新增规则" }).click();
  await page.getByRole("button", { name: "周末双倍积分" }).click();
  await field(form(page), "中文名称").selectText();
  await compose("chun'jie");
  // The page is drawn again in the middle of the word.
  await shows(page, ["100\t200"], ".sample tfoot");
  expect(await draftIn(page)).not.toContain("chun");
  await choose("春节");
  await compose("fu'li");
  await choose("：福利");

  await field(form(page), "合计倍数").selectText();
  await compose("2.5");
  await choose("２。５");
  await field(form(page), "添加到：站点").focus();
  await compose("hong'qiao");
  await choose("【虹桥站】；");
  await compose("sh");
  await choose("ｓｈ－００１");
  await page.keyboard.press("Enter");

  await shows(
    page,
    ["若站点为 虹桥站 或 SH-001，且当天是周六或周日，“充电奖励”的积分合计按 2.5 倍发放"],
    ".rule-form",
  );
  await enter(field(form(page), "添加到：支付方式"), "余额");
  expect(parseDraft(await draftIn(page)).rules.at(-1)).toMatchObject({
    title: { zh: "春节：福利" },
    when: { stationId: ["虹桥站", "SH-001"], payMethod: ["BALANCE"] },
    earn: { times: "1.5" },
  });

  await page.getByRole("link", { name: "YAML" }).click();
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.type("# ");
  await compose("bei'zhu");
  await choose("备注");
  await expect.poll(() => draftIn(page)).toMatch(/\n# 备注$/);
});
