import { expect, test } from "vitest";
import { on, planOf, replan, startAgent, step } from "../support/runs.js";
import { PHONE, picture, shows, withBrowser } from "./browser.js";

const open = withBrowser();

test("a run is started, answered, approved and reviewed on a phone", async () => {
  const steps = [step("peek", "old"), step("drop", "old", { dependencies: [1] })];
  const question = planOf([], { recommendation: "clarify", missing_information: ["Which table?"] });
  const { gateway, effects } = await startAgent({
    plan: question,
    replies: [on("peek", "old"), on("drop", "old")],
    models: { planner: ({ has }) => [replan(has("The old one.") ? planOf(steps) : question)] },
  });
  const page = await open(gateway, { viewport: PHONE, hasTouch: true });
  await page.visit("runs");
  await page.getByLabel("Task").fill("Tidy up.");
  await page.button("Start").tap();
  await shows(page.card("The agent needs an answer"), "Which table?");
  await page.getByLabel("Your answer").fill("The old one.");
  await page.button("Answer").tap();
  await shows(page.card("Approve this plan?"), "high risk", "after step 1", '"table": "old"');
  await picture(page, "approval");
  expect(effects).toEqual([]);
  await page.button("Approve").tap();
  await shows(page.card("Review"), "8 of 10");
  await shows(page.card("Plan").getByRole("listitem").last(), "done");
  expect(effects).toEqual(["peek old", "drop old"]);
});

test("the inbox edits one call and denies the next", async () => {
  const { gateway, effects, run, told } = await startAgent({ replies: [on("drop", "users"), on("drop", "logs")] });
  await run();
  const page = await open(gateway);
  await page.getByRole("link", { name: "Runs 1 waiting" }).click();
  await page.button("Edit").click();
  for (const [json, problem] of [
    ["{", "not valid JSON"],
    ['{"table": 1}', "don't fit drop"],
  ]) {
    await page.getByLabel("Arguments to use instead").fill(json);
    await page.button("Approve as edited").click();
    await shows(page.getByRole("alert"), problem);
  }
  await page.getByLabel("Arguments to use instead").fill('{"table": "drafts"}');
  await page.button("Approve as edited").click();
  await shows(page.card("Approve this call?"), '"logs"');
  await page.getByLabel("Note").fill("We need those.");
  await page.button("Deny").click();
  await shows(page.locator("main"), "Nothing is waiting", "completed");
  expect(effects).toEqual(["drop drafts"]);
  expect(told().at(-1)).toContain("We need those.");
});
