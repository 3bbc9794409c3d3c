import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ADVICE, ask, combinations, DIALECTS, expectEachToExtendTheLast, UPSTREAMS } from "../support/scripts.js";

const routeOn = (up) => ({ routes: { coder: { executor: `${up}/small`, advisors: [{ model: "chat/big" }] } } });
const read = (path, id) => ({ call: "read", input: { path }, id });

/** Advice that says which consultation it came from. */
function numberedAdvice() {
  let count = 0;
  return () => `Advice ${++count}.`;
}
const adviceIn = ({ parts }) => parts.flatMap(({ text }) => text.match(/Advice \d+/) ?? []);

describe.each(combinations({ api: DIALECTS, up: UPSTREAMS }))("$api client, $up upstream", ({ api, up }) => {
  test("hidden rounds and reasoning return exactly after calls, text, a retry and a restart", async () => {
    const steps = [
      (seen) => [{ thought: "Ask." }, "Asking.", ask(seen)],
      () => [{ thought: "Read." }, read("a")],
      (seen) => [{ thought: "Ask again." }, ask(seen)],
      () => [{ thought: "Answer." }, "Done."],
    ];
    const small = (seen) => steps[seen.results.length](seen);
    const gateway = await startGateway({ models: { small }, config: routeOn(up) });
    const chat = gateway.talk(api, { model: "coder", stream: true, tools: ["read"] });
    await chat.answer(await chat.say("Go."), "the file");
    await gateway.restart();
    const resumed = gateway.talk(api, { model: "coder", stream: true, tools: ["read"] });
    resumed.history.push(...chat.history);
    await chat.say("More.");
    await resumed.say("More.");

    const requests = gateway.upstream.requestsTo("small");
    expectEachToExtendTheLast(requests);
    const [first, retried] = requests.slice(-2);
    expect(retried.body).toEqual(first.body);
    expect(first.results).toEqual([expect.stringContaining(ADVICE), "the file", expect.stringContaining(ADVICE)]);
    const thoughts = first.parts.filter(({ kind }) => kind === "reasoning").map(({ text }) => text);
    expect(thoughts).toEqual(["Ask.", "Read.", "Ask again.", "Answer."]);
    const turns = await gateway.turns();
    expect(turns.map(({ restored }) => restored)).toEqual([undefined, 1, 2, 2]);
    expect(new Set(turns.map(({ conversation }) => conversation)).size).toBe(1);
  });
});

describe("replies that read the same", () => {
  const small = (seen) => (seen.tools.length && !seen.results.length ? [ask(seen)] : "Yes.");
  const start = () => startGateway({ models: { small, big: numberedAdvice() }, config: routeOn("chat") });
  const user = (content) => ({ role: "user", content });
  const after = (messages) => [...messages, { role: "assistant", content: "Yes." }, user("Why?")];
  const hi = [user("Hi.")];
  const weatherIn = (city) => [
    ...hi,
    {
      role: "assistant",
      tool_calls: [{ id: "c1", type: "function", function: { name: "weather", arguments: JSON.stringify({ city }) } }],
    },
    { role: "tool", tool_call_id: "c1", content: "sunny" },
  ];
  const hearing = (data) => [user([{ type: "input_audio", input_audio: { data, format: "wav" } }])];
  const billed = (prompt) => [{ role: "system", content: `x-anthropic-billing-header: a\n${prompt}` }, ...hi];
  const named = (name) => ({ messages: hi, headers: { "x-conferee-conversation": name } });
  const image = (url) => [user([{ type: "image_url", image_url: { url } }])];

  test.each([
    ["question", { messages: hi }, { messages: [user("Ho.")] }],
    ["system prompt", { messages: billed("Be brief.") }, { messages: billed("Be kind.") }],
    ["image", { messages: image("https://example.com/a.png") }, { messages: image("https://example.com/b.png") }],
    ["audio", { messages: hearing("AAAA") }, { messages: hearing("BBBB") }],
    ["earlier arguments", { messages: weatherIn("Paris") }, { messages: weatherIn("Rome") }],
    ["conversation's name", named("a"), named("b")],
  ])("stay apart when only the %s differs", async (_what, ...conversations) => {
    const { json, upstream } = await start();
    upstream.models.small = (seen) => (adviceIn(seen).length ? "Yes." : [ask(seen)]);
    const send = (messages, headers) => json("/v1/chat/completions", { model: "coder", messages }, { headers });
    for (const { messages, headers } of conversations) await send(messages, headers);
    for (const { messages, headers } of conversations) await send(after(messages), headers);
    expect(upstream.requestsTo("small").slice(-2).map(adviceIn)).toEqual([["Advice 1"], ["Advice 2"]]);
  });

  test("a plain reply doesn't inherit the hidden rounds of an earlier one", async () => {
    const { talk, upstream } = await start();
    await talk("chat", { model: "coder" }).say("Hi.");
    const plain = talk("chat", { model: "chat/small" });
    await plain.say("Hi.");
    await plain.say("Why?");
    expect(
      upstream
        .requestsTo("small")
        .at(-1)
        .parts.map(({ text }) => text),
    ).toEqual(["Hi.", "Yes.", "Why?"]);
  });

  test("neither gets any advice back when nothing sets them apart", async () => {
    const { json, upstream, turns } = await start();
    for (const messages of [hi, hi, after(hi)]) await json("/v1/chat/completions", { model: "coder", messages });
    expect(adviceIn(upstream.requests.at(-1))).toEqual(["Advice 3"]);
    expect((await turns()).at(-1).restore_misses).toBe(1);
  });

  test("a client can send back the conversation's name that it was given", async () => {
    const { json, upstream } = await start();
    const first = await json("/v1/chat/completions", { model: "coder", messages: hi });
    const headers = { "x-conferee-conversation": first.headers.get("x-conferee-conversation") };
    await json("/v1/chat/completions", { model: "coder", messages: after(hi) }, { headers });
    expect(adviceIn(upstream.requests.at(-1))).toEqual(["Advice 1"]);
  });

  test("one key's records are not found with another", async () => {
    const { memory } = (await start()).engine;
    const call = { kind: "call", id: `call_cf${"0".repeat(20)}`, name: "read", arguments: "{}" };
    const reply = { role: "assistant", parts: [call] };
    const recall = (owner, messages) => memory.recall({ messages }, { owner, providers: [], tracked: false });
    await (await recall("mine", [])).remember({ added: [reply], shown: [call] }).saving;
    expect(await recall("mine", [reply])).toMatchObject({ restored: 1, misses: 0 });
    expect(await recall("theirs", [reply])).toMatchObject({ restored: 0, misses: 1 });
  });
});

describe("a client that rewrites its history", () => {
  const result = ({ id }) => ({ role: "tool", tool_call_id: id, content: "the file" });
  const calling = (...calls) => [{ role: "assistant", tool_calls: calls }, ...calls.map(result)];
  const to = (call, path) => ({ ...call, function: { name: "read", arguments: JSON.stringify({ path }) } });

  test.each([
    ["edits a call", (a, b) => calling(a, to(b, "edited")), ["a", "edited"]],
    ["drops the last call", (a) => calling(a), ["a"]],
    ["adds a call", (a, b) => calling(a, b, to({ ...a, id: "own" }, "c")), ["a", "b", "c"]],
    ["replays each call apart", (a, b) => [...calling(a), ...calling(b)], ["a", "b"]],
  ])("keeps its advice when it %s", async (_how, rewrite, paths) => {
    const small = (seen) => [[ask(seen)], [read("a"), read("b")]][seen.results.length] ?? "Done.";
    const { talk, upstream } = await startGateway({ models: { small }, config: routeOn("messages") });
    const chat = talk("chat", { model: "coder", tools: ["read"] });
    await chat.say("Go.");
    chat.history.push(...rewrite(...chat.history.pop().tool_calls));
    await chat.say("Go on.");
    const { parts, results } = upstream.requests.at(-1);
    expect(parts.filter(({ name }) => name === "read").map(({ text }) => JSON.parse(text).path)).toEqual(paths);
    expect(results).toEqual([expect.stringContaining(ADVICE), ...paths.map(() => "the file")]);
  });

  test.each([
    ["edits the text", "Key: [gone].", ["Key: [gone]."]],
    ["respaces the text", "Key: 123. Reading.\n", ["Key: 123.", "Reading."]],
    ["leaves the text out", null, ["Key: 123.", "Reading."]],
  ])("keeps its advice when it %s beside a call", async (_how, content, texts) => {
    const steps = (seen) => [
      ["Key: 123.", ask(seen)],
      [{ thought: "Hm." }, "Reading.", read("a")],
    ];
    const small = (seen) => steps(seen)[seen.results.length] ?? "Done.";
    const { talk, upstream } = await startGateway({ models: { small }, config: routeOn("messages") });
    const chat = talk("chat", { model: "coder", tools: ["read"] });
    await chat.say("Go.");
    const { tool_calls } = chat.history.pop();
    chat.history.push({ role: "assistant", content, tool_calls }, result(tool_calls[0]));
    await chat.say("Go on.");
    const { parts, results } = upstream.requests.at(-1);
    expect(parts.filter(({ role, kind }) => role === "assistant" && kind === "text").map(({ text }) => text)).toEqual(
      texts,
    );
    expect(results).toEqual([expect.stringContaining(ADVICE), "the file"]);
  });

  test("keeps a text reply's advice when it trims a tool result and forks the session", async () => {
    const small = (seen) => [[read("a")], [ask(seen)]][seen.results.length] ?? "Done.";
    const { talk, upstream } = await startGateway({ models: { small }, config: routeOn("chat") });
    const session = (id) => talk("chat", { model: "coder", tools: ["read"], headers: { "x-session-id": id } });
    const [chat, fork] = [session("a"), session("b")];
    await chat.answer(await chat.say("Go."), "the file");
    fork.history.push(...chat.history.map((each) => (each.role === "tool" ? { ...each, content: "[cleared]" } : each)));
    await fork.say("More.");
    expect(upstream.requests.at(-1).results).toEqual(["[cleared]", expect.stringContaining(ADVICE)]);
  });
});
