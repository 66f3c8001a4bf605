// The console behind a company's proxy.
import { issuerOf } from "@points-ledger/test-kit/sign-on";
import { createSite, type Env, TOKENS } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";
import { serve, signOnProxy } from "./sign-on-proxy.js";

const open = useBrowser();
const ANN = { preferred_username: "ann", groups: ["helpdesk", "marketing"] };

async function signedOn(env?: Env, alsoAsks?: string[]) {
  const site = await createSite(env);
  const issuer = await issuerOf(site);
  const api = await apiOf(site);
  await api.post("events", { type: "ADD", reqId: "a", userId: "u", point: 100 });
  const proxy = await signOnProxy(api.url, await issuer.tokenFor(ANN));
  const page = await open(proxy.url, "", { alsoAsks });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await button("Log in").click();
  await shows(page, ["Signed in as ann (support, programme)"], "footer");
  async function fillIn(points: string) {
    await page.goto(`${proxy.url}/#/search?q=u`);
    await button("Adjust points").click();
    await page.getByLabel("Points", { exact: true }).fill(points);
    await page.getByLabel("Reason").fill("a broken charger");
  }
  return { site, issuer, api, proxy, page, button, fillIn };
}

test("there is no sign-in page, a new key changes nothing, and a person adjusts as themselves up to their limit", async () => {
  const { site, issuer, proxy, page, button, fillIn } = await signedOn({ ADJUST_DAILY_LIMIT: "50" });
  expect(await button("Sign out").count()).toBe(0);
  await fillIn("30");
  await issuer.rotate();
  proxy.token = await issuer.tokenFor(ANN);
  await button("Apply").click();
  await shows(page, ["30 points added", "Byann"]);

  await page.reload();
  await fillIn("21");
  await button("Apply").click();
  await shows(page, ["over your limit for today", "50 points a day, and have 20 left"]);
  expect(await site.balance("u")).toBe(130);
});

test("an adjustment outlives the end of the session, however that shows, and applies once", async () => {
  const { site, issuer, proxy, page, button, fillIn } = await signedOn();
  async function signOnAgain() {
    await shows(page, ["Your session has ended"], ".adjustment");
    proxy.token = await issuer.tokenFor(ANN);
    await page.locator(".adjustment").getByRole("button", { name: "Sign in again" }).click();
  }
  await fillIn("30");
  proxy.endSession();
  await button("Apply").click();
  await signOnAgain();
  await button("Log in").click();
  expect(await page.getByLabel("Reason").inputValue()).toBe("a broken charger");
  expect(await page.locator("main").innerText()).not.toContain("may have been applied");

  // The proxy's session outlasts its token.
  proxy.token = await issuer.tokenFor(ANN, { seconds: -1 });
  await button("Apply").click();
  await Promise.all([page.waitForEvent("load"), signOnAgain()]);
  expect(await site.balance("u")).toBe(100);

  // It reaches the ledger, its answer is lost, and then the session ends.
  await page.route("**/v1/events", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button("Apply").click();
  await shows(page, ["It may have been applied"]);
  proxy.turnsAway = 302;
  proxy.endSession();
  await button("Send again").click();
  await signOnAgain();
  await button("Log in").click();
  await button("Send again").click();
  await shows(page, ["30 points added"]);
  expect([await site.balance("u"), await site.entryCount()]).toEqual([130, 2]);
});

test("somebody who cannot get in is told why, and a static token works while the issuer is down", async () => {
  const { issuer, api, proxy, page, button } = await signedOn();
  proxy.token = await issuer.tokenFor({ ...ANN, groups: [] });
  await page.reload();
  await shows(page, ["You have no access yet", "ann is in no group"]);
  expect(await page.getByLabel("Token").count()).toBe(0);

  proxy.token = await issuer.tokenFor(ANN, { audience: "wiki" });
  await button("Try again").click();
  await shows(page, ["Your sign-on was not accepted", "OIDC_AUDIENCE"]);

  await issuer.rotate();
  proxy.token = await issuer.tokenFor(ANN);
  issuer.answerWith((request) => request.destroy());
  await button("Try again").click();
  await shows(page, ["The sign-on service does not answer"]);
  await shows(await open(api.url, `#token=${TOKENS.support}`), ["Signed in as supportr"], "footer");
  issuer.answerWith();
  await button("Try again").click();
  await shows(page, ["Signed in as ann"], "footer");
});

test("a form on another site cannot act through the proxy, though the browser sends its cookie", async () => {
  let html = "";
  const other = await serve((_, response) => response.setHeader("content-type", "text/html").end(html));
  const { site, proxy, page, button } = await signedOn({}, [other]);
  // As plain text, a form's one field is valid JSON.
  html = `<form method="post" enctype="text/plain" action="${proxy.url}/v1/events"><button>Win</button>
    <input type="hidden" name='{"type":"ADJUST","reqId":"x","userId":"u","point":999,"note":"a' value='b"}'></form>`;
  await page.goto(`${other}/`);
  await button("Win").click();
  await shows(page, ["another site's page"], "body");
  expect(site.context.lines).toContainEqual(
    expect.objectContaining({ msg: "refused a request", actor: "ann" }),
  );
  expect(await site.balance("u")).toBe(100);
});
