import { deduct, times } from "@points-ledger/test-kit/events";
import { consumerOf, mailOf, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import type { Locator, Page, Route } from "playwright-core";
import { expect, test } from "vitest";
import { consume, credit, exhaustedRows } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();
const AS_OPERATOR = `#token=${TOKENS.operate}`;

/** More presses than any page has stops before its buttons. */
const MOST_TABS = 30;

async function pressWithKeyboard(page: Page, name: string): Promise<void> {
  for (let presses = 0; presses < MOST_TABS; presses++) {
    await page.keyboard.press("Tab");
    if ((await page.evaluate("document.activeElement.textContent")) === name)
      return page.keyboard.press("Enter");
  }
  throw new Error(`the Tab key does not reach ${name}`);
}

test("from an alert's link to a fix that can be seen, by keyboard alone", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  const { mails } = await mailOf(site);
  await exhaustedRows(site, "unroutable", [
    credit("a", "u", 1000),
    credit("b", "u", 200),
    credit("c", "v", 34),
  ]);
  await consumerOf(site);
  await retryJobOf(site, { CONSOLE_URL: url });
  await expect.poll(() => mails).toHaveLength(1);

  const page = await open(url, "");
  await page.goto(/href="([^"]+)"/.exec(mails[0].html)[1]);
  await page.getByLabel("Token").waitFor();
  await page.keyboard.type("a-wrong-token\n");
  await shows(page, ["That token is not known"]);
  await page.keyboard.type(`${TOKENS.operate}\n`);
  await shows(page, ["No queue took it", "1,234"]);

  await pressWithKeyboard(page, "Replay");
  await shows(page, ["Replay 3 events?", "1,234"], "dialog");
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  expect(await site.entryCount()).toBe(0);

  await page.keyboard.press("Enter");
  await shows(page, ["Replay 3 events?"], "dialog");
  await exhaustedRows(site, "unroutable", [credit("since-the-preview", "u", 5)]);
  await pressWithKeyboard(page, "Replay");
  await shows(page, ["Fixed: 3 events applied", "Replayed by operater"]);

  await page.keyboard.type("/u\n");
  await shows(page, ["1,200"], ".balance");
  await page.getByRole("link", { name: "Overview" }).press("Enter");
  await shows(page, ["1 event needs a person", "3 events in all"]);
  await page.getByRole("slider").press("Home");
  await shows(page, ["0 events, "], ".readout");
});

test("a message that is HTML stays text, fails again when replayed, and can be discarded", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  await mailOf(site);
  await consumerOf(site);
  await retryJobOf(site);
  const html = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const message = JSON.stringify({ type: "<i>ADD</i>", reqId: html, userId: html });
  await consume(site, [message, { ...credit("a", html, 1), note: html }]);

  const page = await open(url, AS_OPERATOR);
  await page.getByRole("link", { name: "Review failures" }).click();
  await page.getByRole("link", { name: "Failure 1" }).click();
  await shows(page, [message, 'not "<i>ADD</i>"']);
  await page.getByRole("link", { name: html }).first().click();
  await page.getByRole("link", { name: "Open that user" }).click();
  await shows(page, [`Note${html}`, "Invalid message"]);
  expect(await page.locator("main :is(img, script, i)").count()).toBe(0);

  await page.getByRole("link", { name: "Failure 1" }).click();
  await page.getByRole("button", { name: "Replay" }).click();
  await shows(page, ["1 event would fail again"], "dialog");
  await page.getByRole("dialog").getByRole("button", { name: "Replay" }).click();
  await shows(page, ["1 event failed again"]);

  await page.getByRole("link", { name: "Failure 1" }).click();
  await page.getByRole("button", { name: "Discard" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Discard" }).click();
  await shows(page, ["1 event discarded"]);
  expect(await site.retryRows()).toMatchObject([{ status: 3, handled_by: "operater" }]);

  const policy = (await fetch(url)).headers.get("content-security-policy");
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
});

test("a group, some ticked rows and an edit: each keeps to its preview, and all are in the history", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await consume(site, [credit("ten", "u", "ten"), credit("six", "u", "six"), "{"]);
  await exhaustedRows(site, "nacked", [...times(45, (n) => credit(`r${n}`, "u", 2)), deduct("d", "u", 7)]);
  const page = await open(api.url, AS_OPERATOR, { viewport: { width: 1280, height: 600 } });
  const press = (name, within: Page | Locator = page) =>
    within.getByRole("button", { name, exact: true }).click();
  const dialog = page.getByRole("dialog");
  await page.getByRole("link", { name: "Review failures" }).click();
  await shows(
    page,
    ["To credit\n+90", "To debit\n-7", "Such as: point must be", "not valid JSON"],
    ".groups",
  );

  await page.getByRole("link", { name: "Show events" }).first().click();
  await page.getByRole("link", { name: "Older" }).click();
  const row = page.getByRole("link", { name: "Failure 10" });
  await row.scrollIntoViewIfNeeded();
  const place = () => page.evaluate("[location.hash, Math.round(scrollY)]");
  const left = await place();
  expect(left[1]).toBeGreaterThan(0);
  for (const goBack of [() => page.locator("a.back").click(), () => page.evaluate("history.back()")]) {
    await row.click();
    await shows(page, ["Message, as it was sent"]);
    await goBack();
    await expect.poll(place).toEqual(left);
  }

  for (const id of [10, 11, 12]) await page.getByLabel(`Select row ${id}`).check();
  await press("Discard", page.locator(".ticked-bar"));
  await shows(page, ["Discard 3 events?"], "dialog");
  await page.evaluate("history.back()");
  await dialog.waitFor({ state: "detached" });
  await press("Discard", page.locator(".ticked-bar"));
  await dialog.getByLabel("Why").fill("a load test");
  await api.post("failures/discard", { ids: [12] });
  await press("Discard", dialog);
  await shows(page, ["2 events discarded", "1 event left alone", "a load test"]);

  await press("Undo");
  await shows(page, ["Put back 2 events?"], "dialog");
  await press("Undo", dialog);
  await shows(page, ["2 events put back"]);
  await page.goto(`${api.url}/#/failures?status=discarded`);
  await shows(page, ["#12", "operater"], "tbody");
  expect(await page.locator("tbody tr").count()).toBe(1);

  await page.goto(`${api.url}/#/failures/1`);
  await page.getByRole("link", { name: "Edit and resend" }).click();
  const message = page.getByLabel("Corrected message");
  await message.fill(JSON.stringify(credit("another", "u", 10)));
  await press("Check");
  await shows(page, ["This cannot be sent", "the reqId ten"]);
  await message.fill(JSON.stringify(credit("ten", "u", 10)));
  await press("Check");
  await shows(page, ["would change by +10"]);
  await press("Send");
  await shows(page, ["1 event still on the way", "Nothing is consuming the queue"]);

  await page.goto(`${api.url}/#/failures/actions`);
  await shows(page, [
    "edited failure 1",
    "put back 2 events",
    "discarded 2 events",
    "undone",
    "discarded 1 event",
  ]);
  await press("中文");
  await page.goto(`${api.url}/#/failures`);
  await shows(page, ["字段 point 应为允许范围内的整数，实际为“six”", "消息不是合法的 JSON"], ".groups");
});

test("a dialog retries its preview, tells of a colleague's change, and stays until the outcome is known", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await exhaustedRows(site, "nacked", [credit("a", "u", 1)]);
  const page = await open(api.url, AS_OPERATOR);
  const press = (name) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await page.getByRole("link", { name: "Review failures" }).click();
  await page.route("**/failures/preview", (route) => route.abort(), { times: 1 });
  await page.getByRole("button", { name: "Replay" }).click();
  await press("Try again");
  await shows(page, ["Replay 1 event?"], "dialog");

  await api.post("failures/discard", { ids: [1] });
  const sent = new Promise<Route>((resolve) => void page.route("**/failures/replay", resolve));
  await press("Replay");
  await shows(page, ["Working…"], "dialog");
  for (const _ of times(3, Number)) await page.keyboard.press("Escape");
  await (await sent).continue();
  await page.getByRole("dialog").getByText("This has changed since you looked").waitFor();
  await press("Look again");
  await shows(page, ["There is nothing left to do"], "dialog");
  expect(await site.retryRows()).toMatchObject([{ status: 3 }]);

  // What we say of a failed send is stored in English.
  await site.db.query("UPDATE retry_message SET last_error = 'the broker refused the message'");
  await press("Cancel");
  await page.getByRole("button", { name: "中文" }).click();
  for (const address of ["failures?status=discarded", "failures/1"]) {
    await page.goto(`${api.url}/#/${address}`);
    await shows(page, ["被 RabbitMQ 拒收", "队列可能已满", address === "failures/1" ? "消息原文" : "#1"]);
    expect(await page.locator("main").innerText()).not.toContain("refused the message");
  }
  await page.getByText("查看原始错误").click();
  await shows(page, ["the broker refused the message"]);
});
