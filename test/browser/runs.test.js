import { expect, test } from "vitest";
import { on, planOf, replan, startAgent, step, verdict } from "../support/runs.js";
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

test("a decision that comes second leaves a lasting notice of the first", async () => {
  const { gateway, effects, run, approve } = await startAgent({ replies: [on("drop", "users")] });
  const waiting = await run();
  const page = await open(gateway);
  await page.visit("runs");
  await shows(page.card("Approve this call?"), '"users"');
  // The other decision lands while this one is on its way.
  await page.route("**/admin/approvals/*", (route) => approve(waiting, { by: "Ann" }).then(() => route.continue()), {
    times: 1,
  });
  await page.button("Deny").click();
  await shows(
    page.locator("main"),
    "Nothing is waiting",
    "already approved by Ann through the admin token, and it ran",
  );
  await picture(page, "overtaken");
  await page.button("Dismiss").click();
  await expect.poll(() => page.locator("main").innerText()).not.toContain("already approved");
  expect(effects).toEqual(["drop users"]);
});

test("an answer that was being typed doesn't carry over to the next question", async () => {
  const asking = (question) => replan(planOf([], { recommendation: "clarify", missing_information: [question] }));
  const planner = ({ has }) => [asking(has("Archive it.") ? "Drop the live table?" : "Archive the old one?")];
  const { gateway, run, answer } = await startAgent({ plan: {}, models: { planner } });
  const waiting = await run();
  const page = await open(gateway);
  await page.visit(`runs/${waiting.id}`);
  await page.getByLabel("Your answer").fill("Yes, do that.");
  await answer(waiting, "Archive it.");
  await shows(page.card("The agent needs an answer"), "Drop the live table?");
  await shows(page.locator("main"), "“Archive the old one?” is no longer open");
  expect(await page.getByLabel("Your answer").inputValue()).toBe("");
});

test("a run's page keeps a denied call, the approved plan and every cost", async () => {
  const price = { price: { input: 1000, output: 0 } };
  const costing = (part) => ({ parts: [part], usage: { input: 10, output: 1 } });
  const replies = [on("drop", "old"), on("drop", "users"), replan(planOf([step("drop", "all")]))];
  const { gateway, run, approve, deny } = await startAgent({
    plan: {},
    models: {
      planner: () => costing(replan(planOf([step("drop", "old")]))),
      doer: ({ results }) => costing(replies[results.length]),
    },
    config: { models: { doer: price, planner: price } },
  });
  const { id } = await deny(await deny(await approve(await run()), { by: "Ann" }));
  const page = await open(gateway);
  await page.visit(`runs/${id}`);
  await shows(page.card("Plan"), '"old"', "done");
  await shows(page.card("A plan that was denied"), '"all"');
  await shows(page.card("Journal"), "Refused a call to drop", '"table": "users"', "Denied by Ann");
  await shows(page.card("Details"), "$0.04");
  expect((await page.card("Journal").innerText()).match(/\$[\d.]+/g)).toEqual(Array(4).fill("$0.01"));
  await picture(page, "denied-run");
});

test("a paused run says why and can be tried at once, and cancelling its review keeps the final reply", async () => {
  const { gateway, run } = await startAgent({
    plan: planOf([step("peek", "a")]),
    models: {
      doer: () => (isUp ? "All tidy." : { status: 429, headers: { "retry-after": "600" } }),
      reviewer: () => ({ wait: new Promise(() => {}) }),
    },
  });
  let isUp = false;
  const { id } = await run();
  const page = await open(gateway);
  await page.visit(`runs/${id}`);
  await shows(page.card("Paused"), "messages/doer failed", "It tries again at");
  await picture(page, "paused-run");
  isUp = true;
  await page.button("Try now").click();
  await shows(page.card("Outcome"), "All tidy.");
  page.once("dialog", (dialog) => dialog.accept());
  await page.button("Cancel the run").click();
  await shows(page.card("Why it ended"), "cancelled");
  await shows(page.card("Outcome"), "All tidy.");
});

test("an old run is found by page and by search, and one reviewed as a failure says so", async () => {
  const reviewer = () => verdict({ task_success: false });
  const { gateway, run, begin } = await startAgent({ plan: planOf([step("peek", "a")]), models: { reviewer } });
  await run("Find the needle.");
  for (let count = 0; count < 50; count++) await begin();
  const page = await open(gateway);
  await page.visit("runs");
  await page.getByRole("link", { name: "Older" }).click();
  await shows(page.getByRole("table"), "Find the needle.", "unsuccessful");
  await page.getByRole("link", { name: "Newest" }).click();
  await page.getByLabel("Search runs").fill("NEEDLE");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("table"), "Find the needle.");
  await picture(page, "found-run");
});
