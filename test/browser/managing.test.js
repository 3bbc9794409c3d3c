import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspace } from "../support/cli.js";
import { ADMIN_TOKEN } from "../support/gateway.js";
import { startTeam } from "../support/team.js";
import { PHONE, picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

test("a key is edited in place, on a phone and under a long name", async () => {
  const { gateway, say, newKey } = await startTeam();
  const name = "alexandra.konstantinopoulos@engineering.example.com";
  const { key } = await newKey(name, { models: ["cheap"] });
  await say({ key });
  const page = await open(gateway, { viewport: PHONE });
  await page.visit("keys");
  await shows(page.locator("tbody"), "$0.00025 in all");
  const { x, width } = await page.button(`Revoke ${name}`).boundingBox();
  expect(x + width).toBeLessThanOrEqual(PHONE.width);
  for (const [budget, status] of [
    ["0.0001", 402],
    ["5", 200],
  ]) {
    await page.button(`Edit ${name}`).click();
    await page.getByLabel("Budget in USD").fill(budget);
    await picture(page, "key-edit-phone");
    await page.button("Save").click();
    await shows(page.locator("tbody"), `of $${budget}`);
    expect((await say({ key })).status).toBe(status);
  }
  expect(await page.locator(":focus").innerText()).toBe("Edit");
  expect((await say({ key, model: "dear" })).status).toBe(403);
});

test("saving a key changes only the fields that were edited, and keeps what changed elsewhere meanwhile", async () => {
  const { gateway, newKey } = await startTeam();
  const { id } = await newKey("ann", { models: [], budget_usd: 5, budget_period: "daily" });
  const page = await open(gateway);
  await page.visit("keys");
  await page.button("Edit ann").click();
  await gateway.admin(`/keys/${id}`, { budget_usd: 50, rpm: 1 }, { method: "PATCH" });
  await page.getByLabel("Name").fill("Annette");
  await page.button("Save").click();
  await shows(page.locator("tbody"), "Annette", "Nothing", "1 request a minute", "of $50.00 today");
  await page.button("Edit Annette").click();
  await page.getByLabel("Budget in USD").fill("");
  await page.button("Save").click();
  await shows(page.locator("tbody"), "$0.00 in all");
});

test("the key form reads model lists as the command line does, and names its own fields", async () => {
  const { gateway } = await startTeam();
  const page = await open(gateway);
  await page.visit("keys");
  async function create(models, budget = "") {
    await page.getByLabel("Name").fill("ci");
    await page.getByLabel("Routes and models").fill(models);
    await page.getByLabel("Budget in USD").fill(budget);
    await page.button("Create key").click();
  }
  await create(",");
  await shows(page.getByRole("alert"), "Routes and models: name at least one");
  await create("", "5000000");
  await shows(page.getByRole("alert"), "Budget in USD: expected an amount from 0 to 1,000,000");
  await create("chat/{small,big}, codr");
  await shows(page.getByRole("note"), '"codr" matches no route');
  expect((await gateway.admin("/keys")).body.data).toMatchObject([{ models: ["chat/{small,big}", "codr"] }]);
});

test("the config is reloaded from the Routes page, which says why if it is refused", async () => {
  const { serve, folder } = workspace({}, { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN });
  const page = await open(await serve());
  await page.visit("routes");
  async function reload(executor) {
    const advisors = [{ model: "demo/advisor", fallbacks: ["demo/spare"] }];
    writeFileSync(join(folder, "conferee.yaml"), JSON.stringify({ routes: { coder: { executor, advisors } } }));
    await page.button("Reload the config").click();
  }
  await reload("demo/executor");
  await shows(page.locator("main"), "Reloaded at", "falls back on demo/spare");
  await reload("nowhere/big");
  await shows(page.getByRole("alert"), "old config stays in force", "line 1: routes.coder.executor");
  await shows(page.card("coder"), "demo/executor");
});
