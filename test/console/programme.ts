// A small programme for the tests of the rules' pages.
import { applyRules, rulesInForce } from "@points-ledger/ledger";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import type { Locator, Page } from "playwright-core";
import { apiOf } from "../../apps/api/src/testing/running-api.js";
import { shows } from "./browser.js";

export const AS_MARKETING = `#token=${TOKENS.programme}`;

export const RULES = `payMethods: [BALANCE, CARD] # as the app has them
rules:
  - name: charging
    title: { en: Charging, zh: 充电奖励 }
    on: CHARGING
    unless: { payMethod: [BALANCE], hours: "08:00-20:00" }
    earn: { points: 1, perAmount: 1 } # agreed with finance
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

/** So many days from today, in the default `TIME_ZONE`. */
export const dayIn = (days: number): string =>
  new Date(Date.now() + (8 + 24 * days) * 3_600_000).toISOString().slice(0, 10);

/** The rules are version 1. One charge of 600.00 has happened, a week before tomorrow, and has used up `launch`. */
export async function programme() {
  const site = await createSite();
  const api = await apiOf(site);
  const apply = (source: string) => applyRules(site.db, source, { author: "colleague", now: Date.now() });
  const charge = (orderNo: string, amount: number, more?: object) =>
    api.post("events", {
      type: "CHARGING",
      reqId: orderNo,
      orderNo,
      userId: "u",
      amount,
      payMethod: "CARD",
      ...more,
    });
  await apply(RULES);
  await charge("a", 600, { occurredAt: `${dayIn(-6)} 12:00:00`, stationId: "SH-001" });
  return { site, api, url: api.url, apply, charge, inForce: () => rulesInForce(site.db) };
}

export const button = (page: Page, name: string): Locator => page.getByRole("button", { name, exact: true });

export async function applyDraft(page: Page, version: number): Promise<void> {
  await button(page, "Apply…").click();
  await button(page, "Apply now").click();
  await shows(page, [`Version ${version} is in force`]);
}
