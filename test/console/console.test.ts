import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { applyRules } from "@points-ledger/ledger";
import { openDatabase } from "@points-ledger/postgres";
import { createDatabase } from "@points-ledger/test-kit/database";
import { consumerOf, proxyTo } from "@points-ledger/test-kit/roles";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";
import { consume, credit, exhaustedRows } from "../../apps/api/src/testing/failed-rows.js";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows, useBrowser } from "./browser.js";

const open = useBrowser();
const AS_OPERATOR = `#token=${TOKENS.operate}`;

const RULES = `payMethods: [BALANCE, WECHAT]
rules:
  - { name: charging, on: CHARGING, unless: { payMethod: [BALANCE] }, earn: { points: 1, perAmount: 1 } }
  - { name: bonus, on: CHARGING, when: { minAmount: 50 }, earn: { points: 2, perKwh: 1 }, dailyCap: 30, expiresAfter: 90 days }`;

test("under a path prefix, a token leaves the address, lasts for the tab, and is told why it cannot act", async () => {
  const secret = "a+secret&with=signs?/in#it-0123";
  const site = await createSite({ API_TOKENS: `support:read:${secret}` });
  const api = await apiOf(site);
  await exhaustedRows(
    site,
    "constructor",
    Array.from({ length: 21 }, (_, n) => credit(`r${n}`, "u", 1)),
  );
  const gateway = createServer(({ url = "", method, headers }, response) => {
    request(api.url + url.replace("/tools/points", ""), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    ).end();
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void gateway.close());
  const base = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}/tools/points`;

  const page = await open(base, `#token=${secret}`);
  await shows(page, ["21 events need a person", "Nothing is consuming the queue"]);
  expect(page.url()).toBe(`${base}/#/`);
  expect(await page.evaluate("localStorage.length + document.cookie.length")).toBe(0);

  await page.getByRole("link", { name: "Review failures" }).click();
  await page.reload();
  await shows(page, ["Other reason", "The token support has the role read"]);
  expect(await page.getByRole("button", { name: "Replay" }).count()).toBe(0);
  await page.getByRole("link", { name: "Older" }).click();
  await expect.poll(() => page.locator("tbody tr").count()).toBe(1);

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  await page.getByLabel("Token").waitFor();
});

test("in Chinese on a dark phone, pages are worded in Chinese and fit the screen", async () => {
  const site = await createSite();
  const { url } = await apiOf(site);
  await applyRules(site.db, RULES, { author: "operations", now: Date.now() });
  const charge = { type: "CHARGING", userId: "u", kwh: 20 };
  const long = "x".repeat(200);
  await consume(site, [
    { ...charge, reqId: long, orderNo: long, amount: "60.5", payMethod: "WECHAT" },
    { ...charge, reqId: "b", orderNo: "o", amount: 10, payMethod: "BALANCE" },
    { ...charge, reqId: "y".repeat(200), orderNo: long, amount: 1e12, payMethod: "WECHAT" },
    { ...credit("later", "u", 1), deliverAt: "2999-01-01 08:00:00" },
  ]);
  const phone = { viewport: { width: 320, height: 640 }, hasTouch: true };
  const page = await open(url, AS_OPERATOR, {
    ...phone,
    locale: "zh-CN",
    colorScheme: "dark",
    timezoneId: "UTC",
  });

  const pages = {
    "#/": ["1 个事件待人工处理"],
    "#/failures": ["幂等键冲突", "事件列表", "#1"],
    "#/failures?status=discarded": ["没有已丢弃的事件"],
    "#/failures/1": ["消息原文", "已被另一个不同的事件使用：充电，金额"],
    "#/failures/2": ["未找到"],
    "#/search?q=u": [
      "按规则“bonus”获得 30 积分。原为 40 积分，受每日上限限制。",
      "规则“充电”排除了该支付方式。规则“bonus”不适用：未达到最低金额。",
      "定于 2999-01-01 08:00:00 处理。",
      "过期时间",
    ],
    [`#/search?q=${long}`]: ["微信支付"],
    "#/search?q=nobody": ["没有找到相关记录"],
    "#/nowhere": ["页面不存在"],
    "#/rules": ["每 1 度电得 2 积分", "金额不低于 50 元", "90 天后过期"],
  };
  for (const [hash, texts] of Object.entries(pages)) {
    await page.goto(`${url}/${hash}`);
    await shows(page, texts);
    expect(await page.evaluate("document.documentElement.scrollWidth"), hash).toBe(phone.viewport.width);
  }

  const scheme = (): Promise<string> => page.evaluate("getComputedStyle(document.body).colorScheme");
  expect(await scheme()).toBe("dark");
  await page.getByRole("button", { name: "切换到浅色" }).tap();
  await page.getByRole("button", { name: "English" }).tap();
  await page.reload();
  await shows(page, ["2 points per 1 kWh"]);
  expect(await scheme()).toBe("light");
});

test("an outage is named above the last figures, and goes when it ends", async () => {
  const proxy = await proxyTo((await createDatabase()).url);
  const db = openDatabase(proxy.url);
  onTestFinished(() => db.close());
  const site = await createSite({}, db);
  const api = await apiOf(site);
  await consume(site, [credit("a", "u", 4321)]);
  const page = await open(api.url, AS_OPERATOR);
  await page.clock.install();
  await page.getByRole("searchbox").waitFor();
  await page.goto(`${api.url}/#/search?q=u`);
  await shows(page, ["4,321"]);

  proxy.cut();
  await page.clock.fastForward(60_000);
  await shows(page, ["PostgreSQL is unavailable", "may be out of date", "4,321"]);
  proxy.restore();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);

  await consumerOf(site);
  await page.getByRole("link", { name: "Overview" }).click();
  await shows(page, ["No retry job is running"]);
  await shows(page, ["Ready", `pid ${process.pid}`, "no alert is sent"], ".role-table");
  proxy.cut();
  await page.clock.fastForward(60_000);
  await shows(page, ["PostgreSQL is unavailable", "1 consumer", "Not known without PostgreSQL"]);
  proxy.restore();

  await api.stop();
  await page.getByRole("link", { name: "Rules" }).click();
  await shows(page, ["The API does not answer"]);
});
