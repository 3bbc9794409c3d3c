import { expect, test } from "vitest";
import { on, planOf, startAgent, step, verdict } from "../support/runs.js";
import { ask } from "../support/scripts.js";
import { PHONE, picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

const MARKUP = `<img src=/planted.png onerror=alert(1)><script>alert(1)</script> ![x](/planted.png) [x](javascript:alert(1))`;

async function isInert(page) {
  await shows(page.locator("main"), MARKUP);
  expect(await page.locator("main :is(img, script, a:not([href^='#/']))").count()).toBe(0);
}

test("markup from models, tools and clients is shown as text", async () => {
  const plan = planOf([step("drop", MARKUP, { action: MARKUP })], { potential_issues: [MARKUP] });
  const models = {
    small: (seen) => (seen.results.length ? MARKUP : [ask(seen, { prompt: MARKUP })]),
    big: () => MARKUP,
    reviewer: () => verdict({ lessons_learned: [MARKUP] }),
  };
  const config = { routes: { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }] } } };
  const { gateway, run } = await startAgent({ plan, replies: [on("drop", MARKUP), MARKUP], models, config });
  const { id } = await run(MARKUP);
  const page = await open(gateway);
  await page.visit("runs");
  await isInert(page);
  await page.button("Approve").click();
  await page.visit(`runs/${id}`);
  await shows(page.card("Review"), MARKUP);
  await isInert(page);
  await page.visit("playground?route=coder");
  await page.button("Send").click();
  await isInert(page);
  await page.getByRole("link", { name: "Open the turn" }).click();
  await page.card("Timeline").waitFor();
  await isInert(page);
});

test("an approval shows its arguments whole, with every invisible character escaped", async () => {
  const table = `a\u202eb\u200bc\u00a0d\u{e0041}e\u3164f\ufe0f${"x".repeat(1500)}\n\n; the end`;
  const { gateway, run, effects } = await startAgent({ replies: [on("drop", table)] });
  await run();
  const page = await open(gateway, { viewport: PHONE });
  await page.visit("runs");
  const block = page.card("Approve this call?").locator("pre");
  const shown = await block.innerText();
  expect(shown).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(shown)).toEqual({ table });
  const hidden = await block.evaluate((pre) => [
    pre.scrollWidth - pre.clientWidth,
    pre.scrollHeight - pre.clientHeight,
  ]);
  expect(hidden).toEqual([0, 0]);
  await page.button("Edit").click();
  expect(await page.getByLabel("Arguments to use instead").inputValue()).toBe(shown);
  await picture(page, "invisible");
  await page.button("Approve as edited").click();
  await expect.poll(() => effects).toEqual([`drop ${table}`]);
});
