import { findChromium } from "@points-ledger/test-kit/servers";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

// Outside any hook, whose time limit an installation could pass.
const CHROMIUM = await findChromium();

/** Chromium would otherwise call its makers as it starts. */
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
/** Playwright turns off the cache from which Back restores a whole running page, and the headless shell must be asked for it. */
const AS_USERS_HAVE_IT = ["--disable-back-forward-cache"];

interface TabOptions extends BrowserContextOptions {
  /** Other sites that the test takes the tab to. */
  alsoAsks?: string[];
}

/**
 * One browser for the file; the function it returns opens a tab with its own storage. A test fails if its page
 * throws, breaks the content security policy, opens an alert, or asks for anything outside `base`.
 */
export function useBrowser(): (base: string, hash: string, options?: TabOptions) => Promise<Page> {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: CHROMIUM,
      args: [...QUIET, "--enable-bfcache"],
      ignoreDefaultArgs: AS_USERS_HAVE_IT,
    });
  });
  afterAll(() => browser?.close());

  return async (base, hash, { alsoAsks = [], ...options } = {}) => {
    const context = await browser.newContext({ locale: "en-US", ...options });
    const faults: string[] = [];
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.exposeFunction("reportViolation", (directive: string) => faults.push(`broke ${directive}`));
    await page.addInitScript(
      'addEventListener("securitypolicyviolation", (event) => reportViolation(event.violatedDirective))',
    );
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`opened ${dialog.type()}`));
    page.on(
      "request",
      (request) =>
        [base, ...alsoAsks].some((site) => request.url().startsWith(`${site}/`)) ||
        faults.push(`asked ${request.url()}`),
    );
    await page.goto(`${base}/${hash}`);
    return page;
  };
}

/** Waits until the part of the page holds every one of the texts. */
export async function shows(page: Page, texts: string[], part = "main"): Promise<void> {
  for (const text of texts) await expect.poll(() => page.locator(part).innerText()).toContain(text);
}
