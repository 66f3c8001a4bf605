import { AxeBuilder } from "@axe-core/playwright";
import { TOKENS } from "@points-ledger/test-kit/site";
import type { BrowserContextOptions, Page } from "playwright-core";
import { expect, test } from "vitest";
import { consume, credit, exhaustedRows } from "../../apps/api/src/testing/failed-rows.js";
import { useBrowser } from "./browser.js";
import { AS_MARKETING, dayIn, programme, RULES } from "./programme.js";

const open = useBrowser();

const DRAFT = `${RULES.replace("points: 50", "points: 70")}\
  - name: weekend
    title: { en: Double points at weekends, zh: 周末双倍积分 }
    on: CHARGING
    when: { from: ${dayIn(1)}, until: ${dayIn(7)}, stationId: [SH-001, SH-002 SH-003], attributes: { tier: GOLD } }
    earn: { times: 1, of: [charging] }
    budget: 100000
    expiresAfter: 90 days
  - { name: extra, on: CHARGING, earn: { points: 1, perAmount: 2 } }
`;

const READERS: [string, BrowserContextOptions][] = [
  ["in English on a desktop", { viewport: { width: 1280, height: 900 } }],
  [
    "in Chinese on a dark phone",
    { locale: "zh-CN", colorScheme: "dark", viewport: { width: 320, height: 640 }, hasTouch: true },
  ],
];

async function inspect(page: Page, name: string, sign: string): Promise<void> {
  await page.locator(sign).first().waitFor();
  await expect.poll(() => page.locator('.placeholder, [aria-busy="true"]').count()).toBe(0);
  // A tab keeps axe from one page to the next, and compiling it again would cost more than running it.
  const axeSource = (await page.evaluate('"axe" in window')) ? ";" : undefined;
  const { violations } = await new AxeBuilder({ page, axeSource })
    // Every rule runs. Only the elements that pass are not listed.
    .options({ resultTypes: ["violations"] })
    // The page has no frames, so axe needs no second tab to gather their results.
    .setLegacyMode()
    .analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found, name).toEqual([]);
  expect
    .soft(await page.evaluate("document.documentElement.scrollWidth"), name)
    .toBe(page.viewportSize()?.width);
}

/** `pages` has something that each shows once it has loaded. */
async function visit(page: Page, url: string, pages: Record<string, string>): Promise<void> {
  for (const [path, sign] of Object.entries(pages)) {
    await page.goto(`${url}/#${path}`);
    await inspect(page, path, sign);
  }
}

test.each(READERS)(
  "axe finds nothing on the pages of on-call, support and finance, %s",
  async (_, reader) => {
    const { site, api, url } = await programme();
    await exhaustedRows(
      site,
      "unroutable",
      ["x", "y", "z"].map((id) => credit(id, "u", 5)),
    );
    await consume(site, [{ type: "DEDUCT", reqId: "d", userId: "u", point: 9_000 }, "not JSON"]);
    await api.post("failures/discard", { ids: [2, 3], note: "tests" });
    await api.post("failures/undo", { discardId: 1, ids: [2] });
    await api.post("events", { type: "ADJUST", reqId: "j", userId: "u", point: 5, note: "goodwill" });

    const page = await open(url, "", reader);
    await inspect(page, "sign-in", "input");
    await page.locator("input").fill(TOKENS.operate);
    await page.keyboard.press("Enter");
    await inspect(page, "overview", ".tiles");
    await visit(page, url, {
      "/failures": ".groups",
      "/failures?status=pending": "tbody tr",
      "/failures/1": ".facts",
      "/failures/1/edit": "textarea",
      "/failures/actions": ".action-list",
      "/failures/actions/1": "tbody tr",
      "/search?q=u": ".balance",
      "/search?q=a": ".timeline",
      "/reports?by=rule": ".report-table",
      "/staff": "main table",
      "/nowhere": ".empty",
      "/failures?status=discarded": ".groups",
    });
    await page.locator(".groups .primary").click();
    await inspect(page, "replay", "dialog input");
  },
);

test.each(READERS)("axe finds nothing on the pages of marketing, %s", async (_, reader) => {
  const { url, apply } = await programme();
  const page = await open(url, AS_MARKETING, reader);
  await page.getByRole("searchbox").waitFor();
  await visit(page, url, {
    "/rules": ".given",
    "/rules/versions": ".versions",
    "/rules/versions/1": ".rule-changes",
    "/rules/edit?view=new": ".recipes",
    "/rules/edit?view=yaml": ".cm-content",
  });
  await page.locator(".cm-content").press("ControlOrMeta+a");
  await page.keyboard.insertText(DRAFT);
  await visit(page, url, { "/rules/edit?rule=weekend": ".beside-form .notice" });
  await page.locator(".rule-form [inputmode=numeric]").first().fill("lots");
  await inspect(page, "mistake", ".rule-form .fault");
  await page.locator(".draft-bar button").click();
  await page.locator(".cost button").click();
  await visit(page, url, { "/rules/edit": ".headline" });
  await page.locator(".verdict .primary").click();
  await inspect(page, "apply", "dialog .notice");
  await apply(RULES.replace("points: 50", "points: 60"));
  await inspect(page, "clash", ".sides");
});
