import { execFile } from "node:child_process";
import { promisify } from "node:util";
import ts from "typescript";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ADVICE, bodyFor, PATHS, usualModels } from "../support/scripts.js";
import { PHONE, picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

const routeWith = (advisor) => ({ routes: { coder: { executor: "chat/small", advisors: [{ model: advisor }] } } });

test("the demo pair answers at first start, and still does once clients need keys", async () => {
  const gateway = await startGateway();
  const page = await open(gateway);
  await page.visit("keys");
  await page.getByLabel("Name").fill("laptop");
  await page.button("Create key").click();
  const headers = { authorization: `Bearer ${await page.card("The key for laptop").locator("pre").innerText()}` };
  expect(await page.locator(":focus").innerText()).toBe("Copy");
  const status = async () => (await gateway.json("/v1/models", undefined, { headers })).status;
  expect(await status()).toBe(200);
  page.once("dialog", (dialog) => dialog.accept());
  await page.button("Revoke laptop").click();
  await expect.poll(status).toBe(401);

  await page.visit("playground");
  await page.button("Send").click();
  await shows(page.card("Reply"), "Make the smallest change", "gave me three steps", "1 consultation");
  await picture(page, "playground");
});

test("the keyboard alone leads from the first page to a reply, which a phone scrolls to", async () => {
  const page = await open(await startGateway(), { viewport: { ...PHONE, height: 600 } });
  for (const name of ["Try the playground", "Send"]) {
    await shows(page.locator("main"), name);
    const tab = () => page.keyboard.press("Tab").then(() => page.evaluate(() => document.activeElement.textContent));
    await expect.poll(tab, { interval: 1 }).toBe(name);
    await page.keyboard.press("Enter");
  }
  await shows(page.card("Reply"), "1 consultation");
  expect((await page.card("Reply").boundingBox()).y).toBeLessThan(400);
});

test("text and advice show before the turn is over, and stopping aborts it", async () => {
  const small = (seen) => (seen.results.length ? { wait: new Promise(() => {}) } : usualModels.small(seen));
  const gateway = await startGateway({ models: { small } });
  const page = await open(gateway);
  await page.visit("playground");
  await page.getByLabel("Executor").fill("chat/small");
  await page.getByLabel("Advisor").fill("messages/big");
  await page.getByLabel("Prompt").press("Control+Enter");
  await shows(page.card("Reply"), "Asking.", ADVICE, "running");
  await page.button("Stop").click();
  await expect.poll(async () => (await gateway.turns())[0]?.status).toBe("aborted");
});

test("a route's turn opens as a timeline of rounds and advice", async () => {
  const models = { big: { price: { input: 5, output: 25 } } };
  const page = await open(await startGateway({ config: { ...routeWith("messages/big"), models } }));
  await page.visit("playground?route=coder");
  await page.button("Send").click();
  await shows(page.card("Reply"), ADVICE);
  await page.getByRole("link", { name: "Open the turn" }).click();
  const item = (index) => page.card("Timeline").getByRole("listitem").nth(index);
  await shows(item(0), "Round 1", "100 new tokens in", "unknown");
  await shows(item(1), "The executor asked", "Where do I start?", ADVICE, "1,000 new tokens in", "$0.01");
  await shows(item(2), "Round 2");
});

test("failures say their cause", async () => {
  const big = () => ({ status: 401, message: "This key was disabled." });
  const page = await open(await startGateway({ models: { big }, config: routeWith("chat/big") }));
  await page.visit("playground?route=coder");
  await page.button("Send").click();
  await shows(page.card("Reply").getByRole("listitem").nth(1), "No advice", "This key was disabled.");
  await page.getByLabel("Route").selectOption("");
  await page.getByLabel("Executor").fill("chat/big");
  await page.button("Send").click();
  await shows(page.getByRole("alert"), "This key was disabled.");
});

test("a route's advice streams if its advisor asks for that, here and not to clients", async () => {
  let finish;
  const wait = new Promise((resolve) => (finish = resolve));
  const small = (seen) => (seen.results.length ? { parts: ["Answer."], wait } : usualModels.small(seen));
  const routes = { coder: { executor: "chat/small", advisors: [{ model: "chat/big", stream: true }] } };
  const gateway = await startGateway({ models: { small }, config: { routes } });
  const page = await open(gateway);
  await page.visit("playground?route=coder");
  await page.button("Send").click();
  await shows(page.card("Reply"), ADVICE, "running");
  finish();
  const response = await gateway.send(PATHS.chat, bodyFor("chat", { model: "coder", stream: true }));
  expect(await response.text()).not.toContain('"advice"');
});

test("Back from a turn returns to the route, the prompt and the reply", async () => {
  const page = await open(await startGateway({ config: routeWith("chat/big") }));
  await page.visit("playground");
  await page.getByLabel("Route").selectOption("coder");
  await page.getByLabel("Prompt").fill("My own question");
  await page.button("Send").click();
  await page.getByRole("link", { name: "Open the turn" }).click();
  await page.card("Timeline").waitFor();
  await page.goBack();
  await shows(page.card("Reply"), "Answer.");
  const values = await Promise.all(["Route", "Prompt"].map((label) => page.getByLabel(label).inputValue()));
  expect(values).toEqual(["coder", "My own question"]);
});

/** As `tsx` runs a file in a new project, which is CommonJS. */
const asCommonJs = (code) =>
  ts.transpile(code, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022, esModuleInterop: true });

const RUNNERS = {
  curl: (code) => ["sh", ["-c", code]],
  TypeScript: (code) => [process.execPath, ["--input-type=commonjs", "-e", asCommonJs(code)]],
};

test.each(["", "coder"])("the copied request for %j prints the advice, whatever the prompt holds", async (route) => {
  const prompt = `It's "$HOME" \\ \`date\`\nand a second line`;
  const gateway = await startGateway({ config: routeWith("chat/big") });
  const { key } = (await gateway.admin("/keys", { name: "me" })).body;
  const page = await open(gateway, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.visit("playground");
  await page.getByLabel("Executor").fill("chat/small");
  await page.getByLabel("Advisor").fill("chat/big");
  await page.getByLabel("Route").selectOption(route);
  await page.getByLabel("Prompt").fill(prompt);
  for (const [language, commandFor] of Object.entries(RUNNERS)) {
    await page.button(language).click();
    await page.getByRole("button", { name: /^Cop/ }).click();
    const code = await page.evaluate(() => navigator.clipboard.readText());
    const env = { PATH: process.env.PATH, CONFEREE_API_KEY: key };
    const { stdout } = await promisify(execFile)(...commandFor(code), { env });
    for (const text of ["Answer.", ADVICE]) expect(stdout).toContain(text);
    expect(gateway.upstream.requestsTo("small").at(-1).has(prompt)).toBe(true);
  }
});
