import { describe, expect, test } from "vitest";
import { approves } from "../../src/advisor/checkpoints.ts";
import { call, inTurn, startRoute, work } from "../support/routes.js";
import { bodyFor, combinations, DIALECTS, expectEachToExtendTheLast, PATHS } from "../support/scripts.js";

const REVISE = "REVISE: run the tests first.";
const checking = (checkpoints, small, big = () => REVISE, rest = {}) =>
  startRoute({ route: { checkpoints }, models: { small, big }, ...rest });
const triggers = async (gateway) => (await gateway.consultations()).map(({ trigger }) => trigger);
const times = (count, reply) => Array(count).fill(reply);

describe.each(combinations({ api: DIALECTS, stream: [false, true] }))("$api, stream $stream", ({ api, stream }) => {
  test("a revised call never reaches the client, and the executor goes on with the advice", async () => {
    const small = inTurn([call("edit", { path: "wrong" })], [call("edit", { path: "right" })], "Done.");
    const gateway = await checking({ before_tools: ["ed*"] }, small);
    const chat = gateway.agent(api, { stream });
    const reply = await chat.say("Fix it.");
    expect(reply.calls).toMatchObject([{ input: { path: "right" } }]);
    await chat.answer(reply, "ok");
    expect(gateway.briefs().map((seen) => seen.has("wrong"))).toEqual([true]);
    expect(gateway.rounds().map((seen) => seen.has(REVISE))).toEqual([false, true, true]);
    expectEachToExtendTheLast(gateway.rounds());
  });

  test("an executor that never asks is reviewed once before its final answer", async () => {
    const gateway = await checking({ done: true }, inTurn([call("edit")], "Done.", [call("read")], "Tested."));
    expect((await work(gateway.agent(api, { stream }), "Fix it.")).texts).toEqual(["Tested."]);
    expect(await gateway.consultations()).toMatchObject([{ trigger: "done", verdict: "revise", advice: REVISE }]);
    expect(gateway.rounds()[2].parts.at(-1)).toMatchObject({ role: "user", text: expect.stringContaining(REVISE) });
    expectEachToExtendTheLast(gateway.rounds());
  });
});

describe.each(DIALECTS)("%s", (api) => {
  describe.each([true, false])("content stored: %s", (store) => {
    const config = { content: { store } };

    test.each(["APPROVE", REVISE])("checkpoints fire once in each task, on %j", async (verdict) => {
      const task = [[call("read")], ...times(3, [call("edit")]), ...times(verdict === REVISE ? 2 : 1, "Done.")];
      const checkpoints = { before_tools: ["edit"], done: true };
      const gateway = await checking(checkpoints, inTurn(...task, ...task, "Hi."), () => verdict, { config });
      const chat = gateway.agent(api);
      for (const request of ["Fix it.", "Fix another.", "Say hi."]) await work(chat, request);
      expect(await triggers(gateway)).toEqual(["before_tools", "done", "before_tools", "done"]);
    });

    test("stuck fires once in each streak", async () => {
      const small = inTurn(...times(5, [call("read")]), ...times(4, [call("edit")]), "Done.");
      const gateway = await checking({ stuck: 3 }, small, undefined, { config });
      await work(gateway.agent(api), "Fix it.");
      const fired = (await gateway.turns()).flatMap((turn, index) => (turn.consultations.length ? [index] : []));
      expect(fired).toEqual([3, 8]);
      expect(gateway.rounds()[3].has(REVISE)).toBe(true);
    });
  });

  test("a failed consultation releases the call and isn't repeated", async () => {
    const small = inTurn([call("edit")], [call("edit")], "Done.");
    const big = () => ({ status: 400, message: "no credit left" });
    const gateway = await checking({ before_tools: ["edit"], done: true }, small, big);
    expect((await work(gateway.agent(api), "Fix it.")).texts).toEqual(["Done."]);
    const failed = { status: "error", cause: expect.stringContaining("no credit left") };
    expect(await gateway.consultations()).toMatchObject([failed, failed]);
    expect(gateway.rounds()).toHaveLength(3);
  });

  test("text streams while a call is held", async () => {
    let release;
    const wait = new Promise((resolve) => {
      release = resolve;
    });
    const small = () => ["Editing", call("edit", { path: "held" })];
    const gateway = await checking({ before_tools: ["edit"] }, small, () => ({ wait, parts: ["APPROVE"] }));
    const response = await gateway.send(PATHS[api], bodyFor(api, { model: "coder", stream: true }));
    let [text, early] = ["", undefined];
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (early || !text.includes("Editing")) continue;
      early = text;
      await expect.poll(() => gateway.briefs().length).toBe(1);
      release();
    }
    expect(early).not.toContain('"edit"');
    expect(text).toContain("held");
  });
});

test("without checkpoints nothing is forced, and the operator sees no consultations", async () => {
  const gateway = await checking(undefined, inTurn([call("edit")], "Done."));
  await work(gateway.agent("chat"), "Fix it.");
  expect((await gateway.admin("/usage")).body.total).toMatchObject({ turns: 2, consultations: 0, consult_rate: 0 });
});

describe("stuck", () => {
  const varied = () => inTurn(...[1, 2, 3].map((path) => [call("read", { path })]), "Done.");

  test.each([
    ["chat", "Error: no such file", 1],
    ["responses", "Chunk ID: 1\nProcess exited with code 2", 1],
    ["chat", '{"error": "denied"}', 1],
    ["chat", '{"error": null, "rows": 3}', 0],
    ["responses", "Process exited with code 0", 0],
    ["messages", "Error: this API has a flag for errors, and it is not set", 0],
  ])("on %s, three different calls that give %j fire it %i times", async (api, result, count) => {
    const gateway = await checking({ stuck: 3 }, varied());
    await work(gateway.agent(api), "Fix it.", () => result);
    expect(gateway.briefs()).toHaveLength(count);
  });

  test.each([
    [["AAAA", "BBBB"], 0],
    [["AAAA", "AAAA"], 1],
  ])("the screenshots %j fire it %i times", async (images, count) => {
    const gateway = await checking({ stuck: 2 }, inTurn([call("read")], [call("read")], "Done."));
    const shot = (step) => [{ type: "image", source: { type: "base64", media_type: "image/png", data: images[step] } }];
    await work(gateway.agent("messages"), "Look.", shot);
    expect(gateway.briefs()).toHaveLength(count);
  });

  test("withheld calls aren't counted as errors", async () => {
    const small = inTurn([call("edit"), call("edit")], [call("read")], "Done.");
    const gateway = await checking({ before_tools: ["edit"], stuck: 3 }, small);
    await work(gateway.agent("chat"), "Fix it.", () => "Error: once");
    expect(await triggers(gateway)).toEqual(["before_tools"]);
  });
});

test.each([
  ["<system-reminder>Run lint.</system-reminder>\n", 1],
  ["<system-reminder>Run lint.</system-reminder>\nNow fix another.", 2],
])("after the message %j, before_tools has fired %i times", async (message, count) => {
  const small = inTurn([call("edit")], "Done.", [call("edit")], "Done.");
  const gateway = await checking({ before_tools: ["edit"] }, small, () => "APPROVE");
  const chat = gateway.agent("chat");
  for (const request of ["Fix it.", message]) await work(chat, request);
  expect(gateway.briefs()).toHaveLength(count);
});

test.each([
  ...["APPROVE", "  approve.", "**APPROVE**", "# Approved\n", "> `APPROVE`", "1. APPROVE"].map((text) => [text, true]),
  ...["REVISE", "I can't APPROVE this", "Approver missing", "1. REVISE", "Looks good"].map((text) => [text, false]),
])("the verdict %j approves: %s", (text, expected) => expect(approves(text)).toBe(expected));

const SUMMARY = "This session is being continued from a previous conversation. Summary: the edit is made.";

test.each([
  [[SUMMARY], ["done"]],
  [["Another language model started to solve this problem. The edit is made."], ["done"]],
  [["Continue if you have next steps, or stop."], ["done"]],
  [[SUMMARY, "What time is it?"], []],
])("after a compaction that leaves %j, an answer without calls fires %j", async (texts, expected) => {
  const gateway = await checking({ done: true }, () => "Done.");
  await gateway.agent("chat").say(texts.map((text) => ({ type: "text", text })));
  expect(await triggers(gateway)).toEqual(expected);
});

test("a watched call is reviewed even if the reply ran out of tokens after it", async () => {
  const cut = { parts: [call("edit", { path: "wrong" }), "And"], stop: "length" };
  const gateway = await checking({ before_tools: ["edit"] }, inTurn(cut, [call("edit", { path: "right" })]));
  expect((await gateway.agent("messages").say("Fix it.")).calls).toMatchObject([{ input: { path: "right" } }]);
});
