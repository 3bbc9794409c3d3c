import { expect, test } from "vitest";
import { signInLink } from "../../src/server/console-link.ts";
import { ADMIN_TOKEN, startGateway } from "../support/gateway.js";
import { picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

test("a link signs in once, leaves the address, and lasts until signing out", async () => {
  const gateway = await startGateway();
  const at = signInLink(gateway.url, ADMIN_TOKEN);
  const page = await open(gateway, { at });
  await shows(page.locator("h1"), "Overview");
  expect(page.url()).toBe(`${gateway.url}/#/`);
  await page.reload();
  const headers = { authorization: `Bearer ${await page.evaluate(() => sessionStorage.getItem("conferee.session"))}` };
  const status = async () => (await gateway.json("/admin/setup", undefined, { headers })).status;
  expect(await status()).toBe(200);
  await page.button("Sign out").click();
  await expect.poll(status).toBe(401);
  await page.reload();
  await shows(page.locator("h1"), "Sign in");
  await page.goto(at);
  await shows(page.getByRole("alert"), "has been used");
  await picture(page, "sign-in");
});

test("a pasted token signs in by keyboard, on the page that was asked for", async () => {
  const gateway = await startGateway();
  const page = await open(gateway, { at: `${gateway.url}/#/keys` });
  await page.keyboard.press("Tab");
  await page.keyboard.type("wrong\n");
  await shows(page.getByRole("alert"), "not this gateway's admin token");
  await page.getByLabel("Admin token").fill(` ${ADMIN_TOKEN} `);
  await page.keyboard.press("Enter");
  await shows(page.locator("main"), "No keys yet");
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(ADMIN_TOKEN);
});

test("a session that has ended leads back to signing in", async () => {
  const page = await open(await startGateway());
  await page.evaluate(() => sessionStorage.setItem("conferee.session", "cfs_old"));
  await page.reload();
  await shows(page.locator("body"), "This session has ended");
});

test("a lost connection is reported, and trying again recovers", async () => {
  const page = await open(await startGateway());
  await page.route("**/admin/setup", (route) => route.abort());
  await page.visit("playground");
  await shows(page.getByRole("alert"), "can't be reached");
  await page.unrouteAll();
  await page.button("Try again").click();
  await page.button("Send").waitFor();
});
