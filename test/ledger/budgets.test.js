import { expect, test } from "vitest";
import { call, inTurn, startRoute, work } from "../support/routes.js";
import { ADVICE, advisor, ask, DIALECTS, nativeAdvisor } from "../support/scripts.js";

/** Consults once for each user message. A consultation costs $0.075. */
const models = {
  small: (seen) => (seen.parts.at(-1).kind === "result" ? "Answer." : [ask(seen)]),
  big: () => ({ parts: [ADVICE], usage: { input: 10_000, output: 1000 } }),
};
const budgeted = (budget, rest) => startRoute({ route: { budget }, models, ...rest });
const named = (name) => ({ headers: { "x-conferee-conversation": name } });
const outcomes = async (gateway) => (await gateway.consultations()).map(({ error = "ok" }) => error);

test.each(DIALECTS)("on %s a budget follows a replayed history across a restart", async (api) => {
  const gateway = await budgeted({ consultations: 2 });
  const chat = gateway.agent(api);
  await chat.say("One.");
  await gateway.restart();
  await chat.say("Two.");
  expect((await chat.say("Three.")).texts).toEqual(["Answer."]);
  expect(gateway.rounds().at(-1).results.at(-1)).toContain("advisor_budget_exceeded");
  await gateway.agent(api).say("Another conversation.");
  expect(await outcomes(gateway)).toEqual(["ok", "ok", "budget_exceeded", "ok"]);
});

test.each([
  [{ consultations: 3 }, 3],
  // Each reserves its output cap, which is $0.0512, and a little for its input.
  [{ usd: 0.1 }, 2],
  [{ consultations: 0 }, 0],
  [{ usd: 0 }, 0],
])("racing requests under %j get %i consultations", async (budget, count) => {
  const gateway = await budgeted(budget);
  const refused = () => gateway.rounds().filter((seen) => seen.has("advisor_budget_exceeded")).length;
  const decided = expect.poll(() => refused() + gateway.briefs().length, { timeout: 5000 }).toBe(8);
  gateway.upstream.models.big = () => ({ ...models.big(), wait: decided });
  await Promise.all([decided, ...Array.from({ length: 8 }, () => gateway.agent("chat", named("one")).say("Go."))]);
  expect(gateway.briefs()).toHaveLength(count);
});

test.each([
  // A consultation is likely to cost between $0.025 and $0.035.
  [0.01, 0, 1],
  [0.1, 0, 1],
  [0.11, 0, 2],
  [0.11, 0.01, 1],
])("a budget of $%d with a fee of $%d admits %i, by what was really billed", async (usd, fee_usd, count) => {
  const gateway = await budgeted({ usd }, { config: { advisor: { fee_usd } } });
  for (const request of ["One.", "Two.", "Three."]) await gateway.agent("chat", named("one")).say(request);
  expect(gateway.briefs()).toHaveLength(count);
});

test("a budget too small for any consultation allows one only if its brief is short", async () => {
  const gateway = await budgeted({ usd: 0.01 });
  await gateway.agent("chat").say("Review this. ".repeat(1000));
  await gateway.agent("chat").say("Review this.");
  expect(await outcomes(gateway)).toEqual(["budget_exceeded", "ok"]);
});

test("a consultation that wasn't billed isn't counted", async () => {
  const gateway = await budgeted({ consultations: 1 }, { models: { ...models, big: inTurn({ status: 400 }, ADVICE) } });
  const chat = gateway.agent("chat");
  for (const request of ["One.", "Two.", "Three."]) await chat.say(request);
  expect(await outcomes(gateway)).toEqual(["unavailable", "ok", "budget_exceeded"]);
});

test.each([
  [{ consultations: 2 }],
  [{ usd: 0.15 }],
  [{ per_task: { consultations: 2 } }],
  [{ per_task: { usd: 0.15 } }],
])("under %j the final review is the last thing to be refused", async (budget) => {
  const gateway = await startRoute({
    route: { budget, checkpoints: { before_tools: ["edit"], done: true } },
    models: {
      small: inTurn([call("advisor")], [call("edit")], "Done.", [call("edit")], "Done now."),
      big: () => ({ ...models.big(), parts: ["REVISE"] }),
    },
  });
  expect((await work(gateway.agent("chat"), "Fix it.")).texts).toEqual(["Done now."]);
  expect((await gateway.consultations()).map(({ trigger, error = "ok" }) => `${trigger} ${error}`)).toEqual([
    "executor ok",
    "before_tools budget_exceeded",
    "done ok",
    "done budget_exceeded",
  ]);
});

test("a task's budget starts afresh when a person speaks, within the conversation's", async () => {
  const small = inTurn(
    ...Array(3)
      .fill([[call("advisor")], [call("read")], [call("advisor")], "Done."])
      .flat(),
  );
  const gateway = await budgeted(
    { consultations: 2, per_task: { consultations: 1 } },
    { models: { ...models, small } },
  );
  const chat = gateway.agent("chat");
  for (const request of ["One.", "Two.", "Three."]) await work(chat, request);
  const refused = "budget_exceeded";
  expect(await outcomes(gateway)).toEqual(["ok", refused, "ok", refused, refused, refused]);
});

test("a subagent spends from the main agent's task, and doesn't start it afresh", async () => {
  const gateway = await budgeted({ per_task: { consultations: 1 } });
  const session = { "x-claude-code-session-id": "one" };
  await gateway.agent("messages", { headers: session }).say("Fix it.");
  await gateway.agent("messages", { headers: { ...session, "x-claude-code-agent-id": "a1" } }).say("Look around.");
  expect(await outcomes(gateway)).toEqual(["ok", "budget_exceeded"]);
});

test("a route's budget holds an advisor that the client declares", async () => {
  const gateway = await budgeted({ consultations: 1 });
  const chat = gateway.agent("messages", { tools: [nativeAdvisor("messages/big")] });
  expect([(await chat.say("One.")).advice, (await chat.say("Two.")).advice]).toEqual([[ADVICE], ["max_uses_exceeded"]]);
});

test("a dollar budget refuses a model without a price", async () => {
  const gateway = await budgeted({ usd: 1 });
  const reply = await gateway.agent("chat", { tools: [advisor({ model: "chat/unpriced" })] }).say("Go.");
  expect(reply.advice).toEqual(["advisor_budget_exceeded"]);
  await expect(budgeted({ usd: 1 }, { advisor: { model: "chat/unpriced" } })).rejects.toThrow(
    "the price of chat/unpriced is unknown",
  );
  await expect(budgeted({ per_task: { usd: 1 } }, { advisor: { model: "chat/unpriced" } })).rejects.toThrow(
    "budget.per_task.usd: the price",
  );
});
