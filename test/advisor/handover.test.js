import { describe, expect, test } from "vitest";
import { call, inTurn, startRoute, work } from "../support/routes.js";
import { combinations, DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const REVISE = "REVISE: look again.";
const thinking = (thought, ...parts) => [{ thought }, ...parts];
/** The strong model is offered the client's tools only when it does the work. */
const works = (seen) => seen.tools.includes("edit");
const strong =
  (asExecutor, asAdvisor = () => REVISE) =>
  (seen) =>
    (works(seen) ? asExecutor : asAdvisor)(seen);
const handovers = async (gateway) =>
  (await gateway.turns())
    .flatMap(({ iterations }) => iterations)
    .filter(({ type }) => type === "message")
    .map(({ handover = "executor" }) => handover);
const planning = (route, rest) => startRoute({ route: { handover: { plan_first: true }, ...route }, ...rest });

describe("plan_first", () => {
  test.each(combinations({ api: DIALECTS, pair: ["messages messages", "chat messages", "messages responses"] }))(
    "on $api with $pair, each model's prompts extend its last, with its own thinking, across a restart",
    async ({ api, pair }) => {
      const [up, strongUp] = pair.split(" ");
      const task = (n) => [thinking(`Look ${n}`, call("read")), thinking(`Plan ${n}`, "1. Fix a.", call("edit"))];
      const models = {
        big: inTurn(...task(1), ...task(2)),
        small: inTurn(thinking("On", call("edit")), thinking("Over", "Done."), thinking("Again", "Done too.")),
      };
      const gateway = await planning({}, { up, advisor: { model: `${strongUp}/big` }, models });
      const chat = gateway.agent(api, { stream: true });
      const reply = await chat.say("Fix it.");
      await gateway.restart();
      await chat.answer(await chat.answer(await chat.answer(reply, "source"), "ok"), "ok");
      expect((await work(chat, "Fix another.")).texts).toEqual(["Done too."]);

      const [plan, own] = ["plan_first", "executor"];
      expect(await handovers(gateway)).toEqual([plan, plan, own, own, plan, plan, own]);
      expect(gateway.rounds()[0].has("1. Fix a.")).toBe(true);
      expect([gateway.briefs().at(-1).has("Plan 1"), gateway.briefs().at(-1).has("Over")]).toEqual([true, false]);
      expect(gateway.rounds().at(-1).has("Plan 1")).toBe(false);
      expectEachToExtendTheLast(gateway.rounds());
      expectEachToExtendTheLast(gateway.briefs());
    },
  );

  test("it lasts when no content is stored, and ends only at a listed tool", async () => {
    const models = { big: inTurn([call("edit")], [call("read")]), small: () => "Done." };
    const config = { content: { store: false } };
    const gateway = await planning({ handover: { plan_first: ["read"] } }, { models, config });
    await work(gateway.agent("chat"), "Fix it.");
    expect(await handovers(gateway)).toEqual(["plan_first", "plan_first", "executor"]);
  });

  test("the executor answers if the strong model can't", async () => {
    const gateway = await planning({}, { models: { big: () => ({ status: 400 }), small: () => "Done." } });
    expect((await gateway.agent("chat").say("Fix it.")).texts).toEqual(["Done."]);
    expect(await gateway.turns()).toMatchObject([{ failed_attempts: [{ handover: "plan_first" }] }]);
    expect(await handovers(gateway)).toEqual(["executor"]);
  });

  test("the task goes back early when its budget is spent, and the next starts afresh", async () => {
    // Each round costs $0.075.
    const big = () => ({ parts: [call("read")], usage: { input: 10_000, output: 1000 } });
    const gateway = await planning({ budget: { per_task: { usd: 0.16 } } }, { models: { big, small: () => "Done." } });
    const chat = gateway.agent("chat");
    for (const request of ["Fix it.", "Fix another."]) await work(chat, request);
    const task = ["plan_first", "plan_first", "executor"];
    expect(await handovers(gateway)).toEqual([...task, ...task]);
    expect((await gateway.turns()).at(-1).warnings).toEqual([expect.stringContaining("budget has no room")]);
  });

  test.each([
    ["our marks", "chat", (text) => text],
    ["a client's marks", "messages", (text) => [{ type: "text", text, cache_control: { type: "ephemeral" } }]],
  ])("beside %s, a returning model gets a cache mark where its last prompt ended", async (_, api, worded) => {
    const models = {
      big: inTurn([call("edit")], "Nothing to do."),
      small: inTurn([call("read")], [call("read")], "Done."),
    };
    const gateway = await planning({}, { models });
    const chat = gateway.agent(api);
    await work(chat, "Fix it.");
    await chat.say(worded("Fix another."));
    const [first, again] = gateway.briefs().map(({ body }) => body.messages);
    expect(again[first.length - 1].content.at(-1).cache_control).toEqual({ type: "ephemeral" });
  });
});

describe("take_over", () => {
  const takingOver = (checkpoints, models, config) =>
    startRoute({ route: { checkpoints, handover: { take_over: true } }, models, config });

  test.each(combinations({ api: DIALECTS, store: [true, false] }))(
    "on $api, content stored: $store, it finishes a task that advice didn't unstick, and no more",
    async ({ api, store }) => {
      const small = (seen) => (seen.has("Thanks.") ? "Welcome." : [call("edit")]);
      const big = strong(inTurn([call("edit", { path: "right" })], "Fixed."));
      const gateway = await takingOver({ stuck: 2, done: true }, { small, big }, { content: { store } });
      const chat = gateway.agent(api);
      expect((await work(chat, "Fix it.")).texts).toEqual(["Fixed."]);
      expect((await chat.say("Thanks.")).texts).toEqual(["Welcome."]);
      expect(await handovers(gateway)).toEqual([...Array(4).fill("executor"), "take_over", "take_over", "executor"]);
      expect(await gateway.consultations()).toMatchObject([{ trigger: "stuck" }]);
    },
  );

  test("it follows the second time that work is sent back", async () => {
    const small = inTurn([call("edit")], "Done.", [call("edit")], "Done again.");
    const gateway = await takingOver({ done: true }, { small, big: strong(inTurn([call("edit")], "Fixed.")) });
    expect((await work(gateway.agent("chat"), "Fix it.")).texts).toEqual(["Fixed."]);
    expect(await handovers(gateway)).toEqual([...Array(4).fill("executor"), "take_over", "take_over"]);
  });

  test("an executor that the advisor said was right to wait keeps its task", async () => {
    const small = inTurn(...Array(6).fill([call("read")]), "Ready.");
    const gateway = await takingOver({ stuck: 2 }, { small, big: () => "APPROVE" });
    expect((await work(gateway.agent("chat"), "Wait for it.")).texts).toEqual(["Ready."]);
  });
});

test.each([
  [{ advisors: [], handover: { plan_first: true } }, "handover: the work goes to the first advisor"],
  [{ advisors: [{}], handover: { plan_first: true } }, "handover: the first advisor needs another model"],
  [
    { advisors: [{ model: "chat/big", forward_transcript: false }], handover: { plan_first: true } },
    "forward_transcript off",
  ],
  [{ handover: { take_over: true } }, "handover.take_over: it follows advice"],
  [{ handover: { plan_first: "Edit" } }, "handover.plan_first: expected true, or a list"],
  [{ handover: { plan_first: [] } }, "handover.plan_first: expected true, or a list"],
])("the route %j stops the start", (route, message) => expect(startRoute({ route })).rejects.toThrow(message));
