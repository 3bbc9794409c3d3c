import { expect, test } from "vitest";
import { signInLink } from "../../src/server/console/sign-in-link.ts";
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
  const headers = { authorization: `Bearer ${await page.evaluate(() => localStorage.getItem("conferee.session"))}` };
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
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(ADMIN_TOKEN);
});

test("a session that has ended leads back to signing in", async () => {
  const page = await open(await startGateway());
  await page.evaluate(() => localStorage.setItem("conferee.session", "cfs_old"));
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

test("a new tab shares the session, and signing out in one ends it in both", async () => {
  const gateway = await startGateway();
  const page = await open(gateway);
  const tab = await page.context().newPage();
  await tab.goto(`${gateway.url}/#/keys`);
  await shows(tab.locator("main"), "No keys yet");
  await tab.getByRole("button", { name: "Sign out" }).click();
  await shows(page.locator("h1"), "Sign in");
});

test("signing out while offline warns, and ends the session once the connection is back", async () => {
  const gateway = await startGateway();
  const page = await open(gateway);
  await shows(page.locator("main"), "No turns");
  const headers = { authorization: `Bearer ${await page.evaluate(() => localStorage.getItem("conferee.session"))}` };
  const status = async () => (await gateway.json("/admin/setup", undefined, { headers })).status;
  await page.context().setOffline(true);
  await page.button("Sign out").click();
  await shows(page.getByRole("alert"), "still valid", "Try again");
  expect(await status()).toBe(200);
  await page.context().setOffline(false);
  await expect.poll(status).toBe(401);
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);
});
