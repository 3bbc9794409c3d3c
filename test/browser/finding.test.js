import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startTeam } from "../support/team.js";
import { picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

const rowsOf = (page) => page.locator("tbody tr");
const expectRows = (page, count) => expect.poll(() => rowsOf(page).count()).toBe(count);

test("a conversation on two routes shows each route's own cost, under a title", async () => {
  const { gateway, say } = await startTeam();
  for (const model of ["cheap", "dear"]) await say({ model, conversation: "mixed" });
  const page = await open(gateway);
  await page.getByLabel("Route", { exact: true }).selectOption("dear");
  await page.getByRole("link", { name: "Turns", exact: true }).click();
  await page.button("Conversations").click();
  await shows(rowsOf(page), "mixed", "$0.01");
  await page.getByLabel("Route", { exact: true }).selectOption("cheap");
  await shows(rowsOf(page), "$0.00025");
  await page.getByRole("link", { name: "mixed" }).click();
  await shows(page.locator(".stats"), "$0.00025");
  await page.getByTitle("Remove this filter").click();
  await shows(page.locator(".stats"), "$0.0103");
  expect(await page.title()).toBe("Conversation · Conferee");
});

test("two keys' conversations of one name stay two rows, and each opens its own turns", async () => {
  const { gateway, say, newKey } = await startTeam();
  const [ann, bob] = [await newKey("ann"), await newKey("bob")];
  await say({ key: ann.key, conversation: "main" });
  const page = await open(gateway);
  await page.visit("conversations");
  for (const { key, name } of [bob, ann, bob]) {
    await say({ key, conversation: "main", model: name === "ann" ? "cheap" : "dear" });
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await shows(rowsOf(page).first(), name);
    await expectRows(page, 2);
  }
  await rowsOf(page).first().getByRole("link").click();
  await expect.poll(() => page.locator("main h2").allInnerTexts()).toEqual(["dear", "dear"]);
  await page.visit("turns?conversation=main");
  await shows(page.locator("main"), "Several keys", "ann", "bob");
});

test("conversations sort by cost and page, with the focus on the list and Back where it was", async () => {
  const { gateway, say } = await startTeam();
  await say({ model: "dear", conversation: "costly" });
  await Promise.all(Array.from({ length: 52 }, (_, index) => say({ conversation: `c${index}` })));
  const page = await open(gateway);
  await page.visit("conversations");
  await page.button("Most costly").click();
  await shows(rowsOf(page).first(), "costly");
  const scrolled = () => page.evaluate(() => scrollY);
  for (const link of [rowsOf(page).nth(40).getByRole("link"), page.getByRole("link", { name: "Next" })]) {
    await link.scrollIntoViewIfNeeded();
    const left = await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done(scrollY))));
    expect(left).toBeGreaterThan(1000);
    await link.click();
    await expect.poll(scrolled).toBe(0);
    await page.goBack();
    await expect.poll(scrolled).toBe(left);
  }
  await page.getByRole("link", { name: "Next" }).press("Enter");
  await expectRows(page, 3);
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Conversations");
});

test("a page past the end of a list leads back to the first, and doesn't say that there is nothing", async () => {
  const { gateway, say } = await startTeam();
  await say({ conversation: "only" });
  const page = await open(gateway);
  for (const [list, query] of [
    ["conversations", "offset=50"],
    ["turns", `before=${(await gateway.turns())[0].id}`],
  ]) {
    await page.visit(`${list}?${query}`);
    await shows(page.locator("main"), `No more ${list}`);
    await page.getByRole("link", { name: "Go to the first page" }).click();
    await expectRows(page, 1);
  }
});

test("turns are found by key, day and id, the filters in force show, and the export obeys them", async () => {
  const { gateway, say, newKey } = await startTeam();
  await say({ key: (await newKey("ann")).key });
  await say({ key: (await newKey("bob")).key, model: "dear" });
  const [turn] = await gateway.turns();
  // In Tokyo this is the morning of 2 March.
  await gateway.engine.ledger.book({ ...turn, id: "turn_old", created_at: "2025-03-01T23:00:00.000Z" });
  const page = await open(gateway, { timezoneId: "Asia/Tokyo" });
  await page.visit("turns");
  await page.getByLabel("Key", { exact: true }).selectOption("ann");
  await expectRows(page, 2);
  await page.getByLabel("To", { exact: true }).fill("2025-03-01");
  await shows(page.locator("main"), "No turns match");
  await page.getByLabel("To", { exact: true }).fill("2025-03-02");
  await page.getByLabel("From").fill("2025-03-02");
  await expectRows(page, 1);
  await page.reload();
  await expect
    .poll(() => page.locator(".in-force").evaluateAll((all) => all.map(({ value }) => value)))
    .toEqual([turn.key, "2025-03-02", "2025-03-02"]);

  const [saved] = await Promise.all([page.waitForEvent("download"), page.button("Export CSV").click()]);
  expect(readFileSync(await saved.path(), "utf8")).toMatch(/^id,.*\nturn_old,.*,ann,.*\n$/);

  await page.getByLabel("Turn id or conversation").fill((await gateway.turns()).at(-1).id);
  await page.keyboard.press("Enter");
  await shows(rowsOf(page), "bob");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await expectRows(page, 3);
});

test("the Overview shows what each trigger's advice cost, and a checkpoint shows its question and call", async () => {
  const { gateway, say, finishTask } = await startTeam();
  await finishTask("REVISE: add a test.");
  await Promise.all(Array.from({ length: 21 }, () => say()));
  const page = await open(gateway);
  await shows(page.locator(".stats"), "4.5%");
  await shows(page.card("Advice by trigger"), "Checkpoint before finishing\t1\t0\t1\t0\t0\t$0.01");
  await page.visit(`turns/${(await gateway.turns())[0].id}`);
  await shows(page.card("Timeline").getByRole("listitem").nth(1), "Question", "edit", "report.sql", "add a test");
  await picture(page, "checkpoint");
});

test("a split's page leads to what a conversation costs on each arm", async () => {
  const { gateway, say } = await startTeam({ routes: { trial: { split: { cheap: 1, dear: 1 } } } });
  await Promise.all(Array.from({ length: 30 }, (_, index) => say({ model: "trial", conversation: `c${index}` })));
  const page = await open(gateway);
  await page.visit("routes");
  await shows(page.card("trial"), "50% to cheap");
  await page.getByRole("link", { name: "Compare the arms" }).click();
  await expect.poll(() => page.card("Splits").locator("td:last-child").allInnerTexts()).toEqual(["$0.00025", "$0.01"]);
  await picture(page, "split");
  await page.getByRole("link", { name: "Turns", exact: true }).click();
  await shows(page.getByRole("note"), "This route is a split");
});

test("a turn shows the round that was handed over, and what was mended", async () => {
  const planned = { executor: "chat/small", advisors: [{ model: "chat/big" }], handover: { plan_first: true } };
  const { gateway, say } = await startTeam({ routes: { planned } });
  gateway.upstream.models.big = () => '<tool_call>{"name": "edit", "arguments": {}}</tool_call>';
  await say({ model: "planned", tools: [{ type: "function", function: { name: "edit" } }] });
  const page = await open(gateway);
  await page.visit(`turns/${(await gateway.turns())[0].id}`);
  await shows(page.locator("main"), "Round 1, handed over to plan", "Mended in the model's reply", "call in text");
  await picture(page, "handover");
});

test.each(["msg_12", "請求書/3?a#b"])("the search finds a conversation named %s", async (name) => {
  const { gateway, say } = await startTeam();
  await say({ conversation: Buffer.from(name).toString("latin1") });
  const page = await open(gateway);
  await page.visit("turns");
  await page.getByRole("searchbox").fill(name);
  await page.keyboard.press("Enter");
  await shows(page.locator("main"), name, "Open the turn");
});
