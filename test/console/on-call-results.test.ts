import { deduct, times } from "@points-ledger/test-kit/events";
import { consumerOf, mailOf, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite, type Env, TOKENS } from "@points-ledger/test-kit/site";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { consume, credit, exhaustedRows } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();

async function onCall(env?: Env) {
  const site = await createSite(env);
  const api = await apiOf(site);
  const page = await open(api.url, `#token=${TOKENS.operate}`);
  await page.getByRole("searchbox").waitFor();
  const press = (name: string, within = "main") =>
    page.locator(within).getByRole("button", { name, exact: true }).click();
  return { site, api, page, press, go: (path: string) => page.goto(`${api.url}/#/${path}`) };
}

const loseAnswer = (page: Page, path: string) =>
  page.route(`**/v1/failures/${path}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });

test("an edit and a discard whose answers are lost are already done when confirmed again, and a later deliverAt is scheduled", async () => {
  const { site, api, page, press, go } = await onCall();
  await consume(site, [credit("ten", "u", "ten"), "{"]);
  await mailOf(site);
  await consumerOf(site);
  await retryJobOf(site);

  await go("failures/1/edit");
  await page
    .getByLabel("Corrected message")
    .fill(JSON.stringify({ ...credit("ten", "u", 10), deliverAt: "2099-01-01 08:00:00" }));
  await press("Check");
  await shows(page, ["It would be scheduled"]);
  await loseAnswer(page, "1/edit");
  await press("Send");
  await shows(page, ["It may have been sent"]);
  await press("Send");
  await shows(page, [
    "This was already done",
    "Result of the edit",
    "1 event scheduled",
    "Applied\n0",
    "2099-01-01 08:00:00",
  ]);
  expect(await site.balance("u")).toBe(0);

  await go("failures/2");
  await press("Discard");
  await loseAnswer(page, "discard");
  await press("Discard", "dialog");
  await shows(page, ["It is safe to confirm again"], "dialog");
  await press("Discard", "dialog");
  await shows(page, ["This was already done", "1 event discarded"]);
  expect((await api.get("failures/actions")).body.actions).toHaveLength(2);
});

test("another text under the same preview is not taken for the edit that was sent", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  await consume(site, [credit("ten", "u", "ten")]);
  const [sent, other] = [10, 11].map((point) => JSON.stringify(credit("ten", "u", point)));
  const { throughId } = (await api.post("failures/1/edit/preview", { content: sent })).body;
  const { body } = await api.post("failures/1/edit", { content: sent, throughId });
  expect((await api.post("failures/1/edit", { content: sent, throughId })).body).toMatchObject({
    id: null,
    rows: 0,
    repeatOf: body.id,
  });
  expect((await api.post("failures/1/edit", { content: other, throughId })).body.code).toBe("not_open");
});

test("single rows of a group's discard are put back, and the discard says what has since become of each", async () => {
  const { site, api, page, press, go } = await onCall();
  await exhaustedRows(
    site,
    "nacked",
    times(4, (n) => credit(`r${n}`, "u", 2)),
  );
  await api.post("failures/discard", { reason: "nacked" });

  await go("failures/1");
  await press("Put back");
  await shows(page, ["Put back 1 event?"], "dialog");
  await press("Undo", "dialog");
  await shows(page, ["1 event put back"]);

  await go("failures/actions/1");
  await shows(page, ["No longer discarded: 1 of 4 events"]);
  expect(await page.getByLabel("Select row 1").isDisabled()).toBe(true);
  await page.getByLabel("Select row 2").check();
  await press("Put back");
  await press("Undo", "dialog");
  await shows(page, ["1 event put back"]);
  expect((await site.retryRows()).map(({ status }) => status)).toEqual([2, 2, 3, 3]);

  await api.post("failures/replay", { ids: [3, 4] });
  await go("failures/actions/1");
  await shows(page, ["No longer discarded: 4 of 4 events", "Since put back"]);
  await page.getByRole("link", { name: "Since replayed" }).first().click();
  await shows(page, ["Result of the replay"]);
});

test("of 66 different errors the page says that it lists 50, and a spend says that it has too few points", async () => {
  const { site, page, go } = await onCall();
  await exhaustedRows(
    site,
    "nacked",
    times(66, (n) => credit(`r${n}`, "u", 2)),
  );
  await site.db.query("UPDATE retry_message SET reason = 'theirs', last_error = repeat('no ', id::int)");
  await consume(site, [deduct("d", "u", 7)]);
  await go("failures");
  await shows(page, ["These are the 50 largest of 66 different errors"]);
  for (const path of ["failures?status=pending", "failures/67", "search?q=d"]) {
    await go(path);
    await shows(page, ["Too few points"]);
    expect(await page.locator("main").innerText()).not.toContain("Waiting for another event");
  }
});

test("an alert tells the time as the console does", async () => {
  const { site, page, go } = await onCall({ TIME_ZONE: "Asia/Kathmandu" });
  const { mails } = await mailOf(site);
  await exhaustedRows(site, "unroutable", [credit("a", "u", 1)]);
  await retryJobOf(site);
  await expect.poll(() => mails).toHaveLength(1);
  const [, time] = /dates from (\S+ \S+) Asia\/Kathmandu/.exec(mails[0].text);
  await go("failures/1");
  await shows(page, [`Since\n${time}`]);
});
