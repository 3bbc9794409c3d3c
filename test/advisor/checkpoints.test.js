import { describe, expect, test } from "vitest";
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

describe.each([true, false])("done, with content stored: %s", (store) => {
  const config = { content: { store } };

  test("a task that only read is not reviewed", async () => {
    const gateway = await checking({ done: true }, inTurn([call("read")], "It is fine."), undefined, { config });
    await work(gateway.agent("chat"), "Look at it.");
    expect(await triggers(gateway)).toEqual([]);
  });

  test("revised work is reviewed again, three times at most", async () => {
    const small = inTurn(...times(5, [[call("edit")], "Done."]).flat());
    const gateway = await checking({ done: true }, small, undefined, { config });
    await work(gateway.agent("chat"), "Fix it.");
    expect(await triggers(gateway)).toEqual(["done", "done", "done"]);
  });

  test("changes from a task that the person broke into are reviewed with the next", async () => {
    const gateway = await checking({ done: true }, inTurn([call("edit")], "Done.", "Hi."), () => "APPROVE", { config });
    const chat = gateway.agent("messages");
    const [{ id }] = (await chat.say("Fix it.")).calls;
    await chat.say([
      { type: "tool_result", tool_use_id: id, content: "ok" },
      { type: "text", text: "That is enough. Sum up." },
    ]);
    await chat.say("Say hi.");
    expect((await gateway.turns()).map((turn) => turn.consultations.length)).toEqual([0, 1, 0]);
  });

  test("every reviews a long task after each so many rounds, and passes on only a REVISE", async () => {
    const small = inTurn(...[1, 2, 3, 4, 5, 6, 7].map((path) => [call("read", { path })]), "Done.");
    const gateway = await checking({ every: 3 }, small, inTurn("APPROVE", REVISE), { config });
    await work(gateway.agent("chat"), "Find it.");
    expect((await gateway.turns()).map((turn) => turn.consultations.length)).toEqual([0, 0, 0, 1, 0, 0, 1, 0]);
    expect(gateway.rounds().findIndex((seen) => seen.has("<advice>"))).toBe(6);
  });
});

describe("stuck counts rounds", () => {
  test("one round of parallel failures is not a streak", async () => {
    const small = inTurn(
      [1, 2, 3].map((path) => call("read", { path })),
      "None exists.",
    );
    const gateway = await checking({ stuck: 3 }, small);
    await work(gateway.agent("chat"), "Read them.", () => "Error: no such file");
    expect(await triggers(gateway)).toEqual([]);
  });

  test("a cycle fires it once, and the question names its tools", async () => {
    const small = inTurn(...times(6, [[call("edit")], [call("read")]]).flat(), "Done.");
    const gateway = await checking({ stuck: 3 }, small);
    await work(gateway.agent("responses"), "Fix it.", (step) => `Wall time: ${step} s\n${step % 2 ? "FAIL" : "ok"}`);
    expect((await gateway.turns()).findIndex((turn) => turn.consultations.length)).toBe(6);
    expect(gateway.briefs().map((seen) => seen.has("The tools: edit, read."))).toEqual([true]);
  });

  test("a person's refusals are not failures", async () => {
    const gateway = await checking({ stuck: 2 }, inTurn(...times(3, [call("edit")]), "Done."));
    await work(gateway.agent("responses"), "Fix it.", () => "exec command rejected by user");
    expect(await triggers(gateway)).toEqual([]);
  });
});

test("before_tools is not spent on an agent's plan file", async () => {
  const [plan, source] = ["/home/me/.claude/plans/fix.md", "a.ts"].map((file_path) => [call("Write", { file_path })]);
  const gateway = await checking({ before_tools: ["Write"] }, inTurn(plan, source, "Done."), () => "APPROVE");
  await work(gateway.agent("messages", { tools: ["Write"] }), "Fix it.");
  expect(await gateway.consultations()).toMatchObject([{ calls: [{ arguments: '{"file_path":"a.ts"}' }] }]);
});

test.each([
  ["APPROVE", 1],
  [REVISE, 0],
])("a watched call in the last allowed round is reviewed, and on %j the client gets %i", async (verdict, count) => {
  const small = inTurn([call("advisor")], [call("edit", { path: "late" })]);
  const gateway = await checking({ before_tools: ["edit"] }, small, () => verdict, {
    config: { limits: { rounds: 2 } },
  });
  expect((await gateway.agent("chat", { tool_choice: "required" }).say("Fix it.")).calls).toHaveLength(count);
  expect(await triggers(gateway)).toEqual(["executor", "before_tools"]);
});

test("a consultation's id is on its attempts, failed and billed", async () => {
  const big = inTurn({ status: 500, message: "down" }, "APPROVE");
  const gateway = await checking({ done: true }, inTurn([call("edit")], "Done."), big);
  await work(gateway.agent("chat"), "Fix it.");
  const { consultations, iterations, failed_attempts } = (await gateway.turns()).at(-1);
  const [{ id }] = consultations;
  expect(id).toMatch(/^cons_/);
  expect([...iterations, ...failed_attempts].map(({ consultation }) => consultation)).toEqual([undefined, id, id]);
});

describe("a subagent in the background", () => {
  const ended = ({ id }) =>
    `<task-notification>\n<task-id>a1</task-id>\n<tool-use-id>${id}</tool-use-id>\n</task-notification>`;

  test.each([
    ["general-purpose", [], ["done"]],
    ["general-purpose", ["How is it going?"], ["done"]],
    ["Explore", [], []],
  ])("of the kind %s, with %j said meanwhile, gets the reviews %j at its end", async (subagent_type, said, reviews) => {
    const small = inTurn([call("Agent", { subagent_type })], "Under way.");
    const gateway = await checking({ done: true }, small, () => "APPROVE");
    const chat = gateway.agent("messages", { tools: ["Agent"] });
    const launch = await chat.say("Fix it.");
    await chat.answer(launch, "Async agent launched successfully.");
    for (const words of said) await chat.say(words);
    expect(await triggers(gateway)).toEqual([]);
    await chat.say(ended(launch.calls[0]));
    await chat.say("Thanks.");
    expect(await triggers(gateway)).toEqual(reviews);
  });
});

test("a checkpoint fires again when the turn that it advised has failed", async () => {
  const broken = { status: 400, message: "Something broke." };
  const gateway = await checking({ done: true }, inTurn([call("edit")], "Done.", broken, "Done.", "Tested."));
  const chat = gateway.agent("messages");
  const reply = await chat.say("Fix it.");
  await expect(chat.answer(reply, "ok")).rejects.toThrow(/broke/);
  await chat.answer(reply, "ok");
  expect(await triggers(gateway)).toEqual(["done", "done"]);
  expect(gateway.rounds().at(-1).has(REVISE)).toBe(true);
});
