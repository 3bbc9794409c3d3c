import { describe, expect, test } from "vitest";
import { ADVICE, callsOnce, claude, coder, codex, opencode } from "../support/agents.js";
import { startGateway } from "../support/gateway.js";
import { combinations, DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const AGENTS = { messages: claude(), responses: codex(), chat: opencode() };

async function start(api, { route, small = callsOnce("advisor"), big = () => ADVICE, config, ...request } = {}) {
  const gateway = await startGateway({ config: { ...coder(route), ...config }, models: { small, big } });
  const chat = gateway.talk(api, { model: "coder", tools: ["Edit"], headers: AGENTS[api], ...request });
  /** As the agent does: opencode sends its reasoning back, which the SDK's users don't. */
  async function say(words) {
    const reply = await chat.say(words);
    if (api === "chat") chat.history.at(-1).reasoning_content = reply.raw.choices[0].message.reasoning_content;
    return { ...reply, json: JSON.stringify(reply.raw) };
  }
  return { ...gateway, chat, say };
}

describe.each(combinations({ api: DIALECTS, store: [true, false] }))("$api agent, store $store", ({ api, store }) => {
  test("is shown the advice, and no model reads what it was shown", async () => {
    const small = (seen) => [{ thought: "Hmm." }, ...[callsOnce("advisor")(seen)].flat()];
    const { say, upstream } = await start(api, { small, config: { content: { store } } });
    expect((await say("Speed it up.")).json).toContain(ADVICE);
    await say("Thanks.");
    const prompts = upstream.requestsTo("small");
    expect(JSON.stringify(prompts[2].body).split(ADVICE).length - 1).toBe(store ? 1 : 0);
    expect(upstream.requests.filter((seen) => seen.has("the executor's question"))).toEqual([]);
    if (store) expectEachToExtendTheLast(prompts);
  });
});

describe.each(DIALECTS)("%s", (api) => {
  test("an agent is told that the budget is spent", async () => {
    const { say } = await start(api, { route: { budget: { consultations: 0 } } });
    expect((await say("Go.")).json).toContain(api === "messages" ? "advisor_tool_result_error" : "the budget is spent");
  });

  test("show_advice turns it off for an agent, and on for any other client", async () => {
    const hidden = await start(api, { route: { show_advice: false } });
    expect((await hidden.say("Go.")).json).not.toContain(ADVICE);
    const shown = await start(api, { route: { show_advice: true }, headers: {} });
    expect((await shown.say("Go.")).advice).toEqual([expect.stringContaining(ADVICE)]);
  });

  test("advice can't drive the terminal", async () => {
    const { say } = await start(api, { big: () => "Look\u001b[2J here" });
    expect((await say("Go.")).json).toContain("Look[2J here");
  });
});

describe.each(["messages", "responses"])("%s agent", (api) => {
  test.each([
    ["APPROVE", false],
    [`REVISE\n${ADVICE}`, true],
  ])("the answer stays last after a final review of %j", async (verdict, isShown) => {
    const small = (seen) => (seen.results.length ? "Done." : [{ call: "Edit" }]);
    const { chat } = await start(api, {
      route: { checkpoints: { done: true } },
      small,
      big: () => verdict,
      stream: true,
    });
    const { texts, advice } = await chat.answer(await chat.say("Fix it."), "edited");
    expect(texts.at(-1)).toBe("Done.");
    expect([...texts, ...advice].join().includes("sent back the finished work")).toBe(isShown);
  });
});

describe.each(combinations({ stream: [true, false], up: DIALECTS }))("stream $stream, on $up", ({ stream, up }) => {
  const IN_TERMINAL = {
    messages: claude({ "user-agent": "claude-cli/2.1.358 (external, cli)" }),
    responses: { ...codex(), originator: "codex-tui" },
  };

  test.each([
    ["messages", 0, /^\W*No advice on the finished work: the budget is spent\W*$/],
    ["messages", 1, /^Done\.$/],
    ["responses", 0, /^Done\.\W*No advice on the finished work: the budget is spent\W*$/],
    ["responses", 1, /^Done\.\W*The advisor approved the finished work\W*$/],
  ])("a person on %s with %i consultations left reads %s last, and no model does", async (api, consultations, last) => {
    const { chat, upstream } = await start(api, {
      route: { executor: `${up}/small`, checkpoints: { done: true }, budget: { consultations } },
      small: (seen) => (seen.results.length ? "Done." : [{ call: "Edit" }]),
      big: () => "APPROVE",
      headers: IN_TERMINAL[api],
      stream,
    });
    expect((await chat.answer(await chat.say("Fix it."), "edited")).texts.at(-1)).toMatch(last);
    await chat.say("Thanks.");
    const prompts = upstream.requestsTo("small");
    const said = prompts[2].parts.filter(({ role, kind }) => role === "assistant" && kind === "text");
    expect(said.map(({ text }) => text)).toEqual(["Done."]);
    expectEachToExtendTheLast(prompts);
  });
});

test("no model reads the placeholder that Claude Code leaves for a consultation in a broken reply", async () => {
  const { chat, upstream } = await start("messages", { small: () => "Done." });
  const content = ["[Advisor response]", "I will st"].map((text) => ({ type: "text", text }));
  chat.history.push({ role: "user", content: "Fix it." }, { role: "assistant", content });
  await chat.say("Go on.");
  const said = upstream.requestsTo("small")[0].parts.filter(({ role }) => role === "assistant");
  expect(said.map(({ text }) => text)).toEqual(["I will st"]);
});

test("Codex is told of a handover", async () => {
  const { say } = await start("responses", { route: { handover: { plan_first: true } }, big: () => "Planned." });
  expect((await say("Go.")).texts).toEqual([expect.stringContaining("messages/big starts this task"), "Planned."]);
});

describe.each(DIALECTS)("asking for advice on %s", (api) => {
  test.each([
    ["@advisor is this safe?", 1],
    ["Is this safe, @Advisor?", 1],
    ["Mail me@advisor.example, install @advisor/core and grep for `@advisor`.", 0],
    ["<system-reminder>@advisor</system-reminder>\nFix it.", 0],
  ])("%j consults %i times in its task", async (words, times) => {
    const small = (seen) => (seen.results.length ? "Done." : [{ call: "Edit" }]);
    const { chat, turns, upstream } = await start(api, { small, headers: {} });
    await chat.answer(await chat.say(words), "@advisor look at this");
    const consultations = (await turns()).flatMap((turn) => turn.consultations);
    expect(consultations.map(({ trigger, verdict }) => [trigger, verdict])).toEqual(times ? [["user", undefined]] : []);
    expect(upstream.requestsTo("small")[0].has(ADVICE)).toBe(times > 0);
  });

  test("the header adds an advisor that the key may use, and the reply is an ordinary one", async () => {
    const { talk, admin } = await start(api);
    const ask = (advisor, key) =>
      talk(api, { model: "chat/small", key, headers: { "x-conferee-advisor": advisor } }).say("Go.");
    expect(await ask("messages/big")).toMatchObject({ texts: ["Done."], calls: [], advice: [] });
    await expect(ask("nowhere/big")).rejects.toMatchObject({ status: 404 });
    const { key } = (await admin("/keys", { name: "small only", models: ["chat/small"] })).body;
    await expect(ask("messages/big", key)).rejects.toMatchObject({ status: 403 });
  });
});

test("a key for a route may declare that route's advisor, and no other", async () => {
  const { talk, admin } = await start("messages");
  const { key } = (await admin("/keys", { name: "route only", models: ["coder"] })).body;
  const declaring = (model) =>
    talk("messages", { model: "coder", key, tools: [{ type: "advisor_20260301", name: "advisor", model }] }).say("Go.");
  expect((await declaring("messages/big")).advice).toEqual([ADVICE]);
  await expect(declaring("chat/big")).rejects.toMatchObject({ status: 403 });
});

test.each([
  [undefined, "small", true],
  ["chat/tiny", "tiny", false],
  ["scout", "tiny", true],
])("with subagents: %s, a subagent runs on %s and gets no final review", async (subagents, model, hasAdvisor) => {
  const checkpoints = { done: true };
  const scout = { executor: "chat/tiny", advisors: [{ model: "messages/big" }], checkpoints };
  const works = (seen) => (seen.results.length ? "Done." : [{ call: "Edit" }]);
  const config = coder({ subagents, checkpoints, handover: { plan_first: true } }, { scout });
  const { talk, upstream } = await startGateway({ config, models: { small: works, tiny: works } });
  const chat = talk("messages", {
    model: "coder",
    tools: ["Edit"],
    headers: claude({ "x-claude-code-agent-id": "a" }),
  });
  await chat.answer(await chat.say("@advisor fix it."), "edited");
  expect(upstream.requests.map((seen) => [seen.model, seen.tools.includes("advisor")])).toEqual([
    [model, hasAdvisor],
    [model, hasAdvisor],
  ]);
});
