import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { DESKTOP, PHONE, picture, shows, withBrowser } from "./browser.js";
import { busyGateway } from "./scene.js";

const open = withBrowser();

const LOOKS = { light: [DESKTOP, "light"], dark: [DESKTOP, "dark"], phone: [PHONE, "light"] };

/** Each page must come to show its text, and then fit the screen's width. */
async function tour(page, state, texts, paths = {}) {
  for (const [name, text] of Object.entries(texts)) {
    await page.visit(paths[name] ?? name.replace("overview", ""));
    await shows(page.locator("main"), text);
    for (const [look, [viewport, colorScheme]] of Object.entries(LOOKS)) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      const width = () => page.evaluate(() => document.documentElement.scrollWidth);
      await expect.poll(width, { message: `${name}, ${look}` }).toBeLessThanOrEqual(viewport.width);
      await picture(page, `${state}-${name}-${look}`);
    }
  }
}

test("a new gateway's pages say what will appear on them", async () => {
  const texts = {
    overview: "No turns in the last 30 days",
    turns: "No turns yet",
    conversations: "No conversations yet",
    playground: "The reply will stream here",
    runs: "A run needs an agent",
    keys: "No keys yet",
    routes: "No routes yet",
    "lost-turn": "No turn has the id",
    nowhere: "There is no such page",
  };
  await tour(await open(await startGateway()), "empty", texts, { "lost-turn": "turns/turn_0" });
});

test("a busy gateway's pages show its data, and fit a phone", async () => {
  const { gateway, pages } = await busyGateway();
  const texts = {
    overview: "Turns with a consultation",
    turns: "Older",
    conversations: "Consult rate",
    conversation: "Run EXPLAIN ANALYZE first",
    turn: "Should I cache the report, or fix the query?",
    "failed-turn": "not available in this region",
    runs: "Approve this call?",
    run: "Check for dependent views",
    keys: "$0.00 of $50.00 this month",
    routes: "before refund*",
  };
  await tour(await open(gateway), "full", texts, pages);
});
