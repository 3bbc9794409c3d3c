import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { PRICES } from "../support/routes.js";
import { DIALECTS } from "../support/scripts.js";
import { startTeam } from "../support/team.js";
import { picture, shows, withBrowser } from "./browser.js";
import { REAL_ENDINGS } from "./real-endings.js";

const open = withBrowser();

/** A playground in which `small` gives whatever `send` is passed. */
async function playground(provider, providers) {
  const gateway = await startGateway({ config: { models: PRICES, providers } });
  const page = await open(gateway);
  await page.visit("playground");
  await page.getByLabel("Executor").fill(`${provider}/small`);
  await page.getByLabel("Advisor").fill("");
  async function send(scripted) {
    gateway.upstream.models.small = () => scripted;
    await page.button("Send").click();
  }
  return { page, send, reply: page.card("Reply") };
}

test.each(DIALECTS)("the playground says when %s refuses, filters, hits the cap or fails", async (dialect) => {
  const { page, send, reply } = await playground(dialect);
  const { capped, refused, filtered, broken, forbidden } = REAL_ENDINGS[dialect];
  const [model, badge] = [`${dialect}/small`, reply.getByRole("status")];
  for (const [scripted, word, notice] of [
    [refused, "refused", `${model} refused to answer`],
    [capped, "cut off", `${model} reached a limit on tokens`],
    [filtered, "refused", "its provider filtered the reply"],
    [forbidden, "failed", `${model} failed with status 403`],
    [broken, "failed", `${model} failed with status 5`],
  ]) {
    await send(scripted);
    await shows(reply, notice, "cost $", "Open the turn");
    expect(await badge.innerText()).toBe(word);
    await picture(page, `playground-${dialect}-${word.replace(" ", "-")}`);
  }
  await page.getByRole("link", { name: "Open the turn" }).click();
  await shows(page.getByRole("alert"), `${model} failed with status 5`);
  await page.visit("turns");
  await expect
    .poll(() => page.locator("tbody .badge").allInnerTexts())
    .toEqual(["error", "error", "refused", "cut off", "refused"]);
});

test("a proxy's error page is shown by its title, and an empty reply is no success", async () => {
  const html = "<!DOCTYPE html><html><head><title>Access denied</title></head><body><h1>Sorry</h1></body></html>";
  const proxy = createServer((_, response) => response.writeHead(403, { "content-type": "text/html" }).end(html));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const base_url = `http://127.0.0.1:${proxy.address().port}/v1`;
  const { page, send, reply } = await playground("proxy", { proxy: { dialect: "chat", base_url } });
  await send();
  await shows(reply.getByRole("alert"), "proxy/small failed with status 403", "Access denied");
  expect(await reply.innerText()).not.toContain("<");
  await page.getByLabel("Executor").fill("chat/small");
  await send({ parts: [] });
  await shows(reply, "without any text");
  expect(await reply.locator(".badge.good").count()).toBe(0);
});

test("a provider that hangs is named, and stopping leads to its turn", async () => {
  const { page, send, reply } = await playground("messages");
  await page.clock.install();
  await send({ wait: new Promise(() => {}) });
  await shows(reply, "running");
  await page.clock.fastForward(6000);
  await shows(reply, "Nothing has come from messages/small for");
  await page.button("Stop").click();
  await shows(reply, "before messages/small had finished", "cost $", "Open the turn");
});

test("a turn that a fallback answered is marked and counted, and the Overview leads to it", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "cheap" });
  await say({ model: "flaky" });
  const page = await open(gateway);
  await shows(page.locator("main"), "0 failed · 1 answered by a fallback");
  await shows(page.card("Failures by provider").getByRole("row", { name: /messages/ }), "messages\t3\t1\t0");
  await page.getByRole("link", { name: "that a fallback answered" }).click();
  await expect.poll(() => page.locator("tbody .badge").allInnerTexts()).toEqual(["ok", "fallback"]);
  await page.locator("tbody a").click();
  await shows(page.locator("main"), "A fallback answered in place of messages/down", "503: Overloaded.");
});

test("a consultation that a budget refused is not shown as one that failed", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "broke" });
  const page = await open(gateway);
  await page.visit("turns?consulted=false");
  await shows(page.locator("tbody"), "1 not sent");
  expect(await page.locator("tbody").innerText()).not.toMatch(/consultation|failed/);
});

test("a request that hangs gives up, and can be tried again", async () => {
  const page = await open(await startGateway());
  await page.clock.install();
  await page.route("**/admin/keys", () => {});
  await page.visit("keys");
  await shows(page.locator("main"), "Loading");
  await page.clock.fastForward(16_000);
  await shows(page.getByRole("alert"), "did not answer");
  await page.unrouteAll();
  await page.button("Try again").click();
  await shows(page.locator("main"), "No keys yet");
});

test("a table of the Overview that can't be loaded says so", async () => {
  const { gateway, say } = await startTeam();
  await say();
  const page = await open(gateway);
  await page.route("**/admin/usage?*by=trigger*", (route) => route.abort());
  await page.reload();
  await shows(page.card("Advice by trigger"), "can't be reached", "Try again");
});
