import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { signInLink } from "../../src/server/console/sign-in-link.ts";
import { ADMIN_TOKEN } from "../support/gateway.js";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 740 };

/**
 * Starts Chromium for one file's tests. The function returned opens a page on a gateway, by default at a sign-in link.
 * The test fails if the page throws, breaks its content security policy or asks for anything from elsewhere.
 */
export function withBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET });
  });
  afterAll(() => browser?.close());

  return async ({ url }, { at = signInLink(url, ADMIN_TOKEN), ...options } = {}) => {
    const context = await browser.newContext({ viewport: DESKTOP, locale: "en-US", ...options });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("request", (request) => request.url().startsWith(`${url}/`) || troubles.push(request.url()));
    page.on("console", (line) => line.text().startsWith("Failed to load resource") || troubles.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      expect(troubles).toEqual([]);
    });
    await page.goto(at);
    await page.locator("h1").waitFor();
    return Object.assign(page, {
      visit: (path) => page.goto(`${url}/#/${path}`),
      button: (name) => page.getByRole("button", { name, exact: true }),
      card: (name) => page.getByRole("region", { name, exact: true }),
    });
  };
}

/** Waits until the element holds each of the texts. */
export async function shows(locator, ...texts) {
  for (const text of texts) await expect.poll(() => locator.innerText()).toContain(text);
}

export async function picture(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
