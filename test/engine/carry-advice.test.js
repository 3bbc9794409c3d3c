import { describe, expect, test } from "vitest";
import { call, inTurn, startRoute, wholeText, work } from "../support/routes.js";
import { ADVICE } from "../support/scripts.js";

describe("after a compaction", () => {
  const SUMMARY = "This session is being continued from a previous conversation. Summary: the query is slow.";
  const session = (id, more) => ({ headers: { "x-claude-code-session-id": id, ...more } });

  test("the executor gets the latest advice, once, and keeps it", async () => {
    const gateway = await startRoute({ models: { big: inTurn("Older advice.", ADVICE, "For the subagent.") } });
    for (const request of ["One.", "Two."]) await gateway.agent("messages", session("a")).say(request);
    await gateway.agent("messages", session("a", { "x-claude-code-agent-id": "sub" })).say("Look around.");
    gateway.upstream.models.small = inTurn([call("read")], "Done.");
    await work(gateway.agent("messages", session("a")), SUMMARY);
    const carried = (seen) => wholeText(seen).match(/Older advice|For the subagent|1\. Add the index/g);
    expect(gateway.rounds().slice(-2).map(carried)).toEqual([["1. Add the index"], ["1. Add the index"]]);
    await gateway.agent("messages", session("b")).say(SUMMARY);
    expect(carried(gateway.rounds().at(-1))).toBeNull();
  });

  test.each([true, false])("a step that is kept after the summary changes nothing, storing: %s", async (store) => {
    const big = (seen) => (!seen.tools.includes("edit") ? ADVICE : [call("read")]);
    const route = { checkpoints: { stuck: 2 }, handover: { take_over: true } };
    const models = { small: () => [call("edit")], big };
    const gateway = await startRoute({ route, models, config: { content: { store } } });
    const chat = gateway.agent("messages", session("a"));
    let reply = await chat.say("Fix it.");
    for (let step = 0; step < 5; step++) reply = await chat.answer(reply, "Error: no such file");
    chat.history.splice(0, chat.history.length - 1, { role: "user", content: SUMMARY });
    for (let step = 0; step < 2; step++) {
      reply = await chat.answer(reply, "ok");
      expect(reply.calls).toMatchObject([{ name: "read" }]);
    }
    const notes = wholeText(gateway.briefs().at(-1)).match(/was summarised|You are taking over/g);
    expect(notes).toEqual(store ? ["was summarised", "You are taking over"] : null);
  });

  test("advice goes to no other user of the same conversation's name", async () => {
    const gateway = await startRoute({ models: { big: () => ADVICE } });
    const as = (user_id) => gateway.agent("messages", { ...session("a"), metadata: { user_id } });
    await as("first").say("One.");
    gateway.upstream.models.small = () => "Done.";
    for (const user of ["second", "first"]) await as(user).say(SUMMARY);
    expect(
      gateway
        .rounds()
        .slice(-2)
        .map((seen) => seen.has(ADVICE)),
    ).toEqual([false, true]);
  });

  test("the model that took a task over goes on with it, but not once it has finished", async () => {
    const big = (seen) => (!seen.tools.includes("edit") ? "REVISE" : seen.has(SUMMARY) ? "Fixed." : [call("read")]);
    const route = { checkpoints: { stuck: 2 }, handover: { take_over: true } };
    const gateway = await startRoute({ route, models: { small: () => [call("edit")], big } });
    const agent = () => gateway.agent("messages", session("a"));
    const chat = agent();
    let reply = await chat.say("Fix it.");
    for (let step = 0; step < 4; step++) reply = await chat.answer(reply, "Error: no such file");
    expect(reply.calls).toMatchObject([{ name: "read" }]);
    expect((await agent().say(SUMMARY)).texts).toEqual(["Fixed."]);
    expect((await agent().say(`${SUMMARY} Later.`)).calls).toMatchObject([{ name: "edit" }]);
  });

  test("advice on work that has been approved since is not carried", async () => {
    const models = { small: inTurn([call("advisor")], [call("edit")], "Done."), big: inTurn(ADVICE, "APPROVE") };
    const gateway = await startRoute({ route: { checkpoints: { done: true } }, models });
    await work(gateway.agent("messages", session("a")), "Fix it.");
    await gateway.agent("messages", session("a")).say(SUMMARY);
    expect(gateway.rounds().at(-1).has(ADVICE)).toBe(false);
  });
});
