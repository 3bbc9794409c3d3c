import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import {
  ADVICE,
  ask,
  bodyFor,
  combinations,
  DIALECTS,
  eventsIn,
  expectEachToExtendTheLast,
  nativeAdvisor,
  PATHS,
} from "../support/scripts.js";

const OLD = "Index the table first.";
const text = (value) => ({ type: "text", text: value });
const user = (...content) => ({ role: "user", content: content.map((each) => (each.type ? each : text(each))) });
const assistant = (...content) => ({ ...user(...content), role: "assistant" });
const call = (id = "srvtoolu_a") => ({ type: "server_tool_use", id, name: "advisor", input: {} });
const advice = (tool_use_id = "srvtoolu_a", content = { type: "advisor_result", text: OLD }) => ({
  type: "advisor_tool_result",
  tool_use_id,
  content,
});
const ENCRYPTED = { type: "advisor_redacted_result", encrypted_content: "c2VhbGVk" };
const READ = { type: "tool_use", id: "toolu_r", name: "read", input: {} };
const FILE = { type: "tool_result", tool_use_id: "toolu_r", content: "the file" };
const RANKED = { models: { "native/small": { rank: 8 }, "native/big": { rank: 3 } } };
const tools = [nativeAdvisor("chat/big")];
const typesOf = ({ content }) => content.map(({ type }) => type);
const timesSeen = (seen, what) => JSON.stringify(seen.body).split(what).length - 1;

describe("run by the gateway", () => {
  test.each(DIALECTS)("a %s executor sees a function, and the client sees blocks", async (up) => {
    const { talk, send, upstream } = await startGateway();
    const fields = { model: `${up}/small`, tools };
    const [whole, streamed] = await Promise.all(
      [false, true].map((stream) => talk("messages", { ...fields, stream }).say("Go.")),
    );
    const id = expect.stringMatching(/^srvtoolu_\w+$/);
    const content = [text("Asking."), call(id), advice(id, { type: "advisor_result", text: ADVICE }), text("Answer.")];
    for (const reply of [whole, streamed])
      expect(reply).toMatchObject({ raw: { content }, tokens: [250, 30], stop: "end_turn" });
    expect(upstream.requests[0].tools).toEqual(["advisor"]);
    expect(upstream.requests.at(-1).results).toEqual([ADVICE]);
    expect(upstream.requestsTo("big")[0].has("Where do I start?")).toBe(false);

    const events = eventsIn(
      await (await send(PATHS.messages, bodyFor("messages", { ...fields, stream: true }))).text(),
    );
    expect(
      events.filter(({ type }) => type !== "content_block_delta").map(({ type, index = "" }) => type + index),
    ).toEqual([
      "message_start",
      ...[0, 1, 2, 3].flatMap((index) => [`content_block_start${index}`, `content_block_stop${index}`]),
      "message_delta",
      "message_stop",
    ]);
  });

  test("max_uses counts a task across tool results, and starts again when the user speaks", async () => {
    const { talk } = await startGateway({ models: { small: (seen) => [ask(seen), { call: "read" }] } });
    const chat = talk("messages", { model: "chat/small", tools: ["read", nativeAdvisor("chat/big", { max_uses: 1 })] });
    const first = await chat.say("Go.");
    const second = await chat.answer(first, "the file");
    const third = await chat.say([{ ...FILE, tool_use_id: second.calls[0].id }, text("Now the other report.")]);
    expect([first, second, third].flatMap((reply) => reply.advice)).toEqual([ADVICE, "max_uses_exceeded", ADVICE]);
  });

  test.each([
    ["end", { text: ADVICE, stop_reason: "end_turn" }],
    ["length", { text: `${ADVICE}\n\n[Advisor output truncated at max_tokens=2048.]`, stop_reason: "max_tokens" }],
  ])("with max_tokens, advice that stops at its %s says so", async (stop, content) => {
    const { talk, upstream } = await startGateway({ models: { big: () => ({ parts: [ADVICE], stop }) } });
    const { raw } = await talk("messages", {
      model: "chat/small",
      tools: [nativeAdvisor("chat/big", { max_tokens: 2048 })],
    }).say("Go.");
    expect(raw.content[2].content).toEqual({ type: "advisor_result", ...content });
    expect(upstream.requestsTo("big")[0].body.max_tokens).toBe(2048);
  });

  test.each([
    [undefined, false],
    [{ type: "ephemeral", ttl: "1h" }, true],
  ])("caching %j marks the advisor's prompt: %s", async (caching, marked) => {
    const { talk, upstream } = await startGateway();
    await talk("messages", { model: "chat/small", tools: [nativeAdvisor("messages/big", { caching })] }).say("Go.");
    expect(timesSeen(upstream.requestsTo("big")[0], '"ttl":"1h"') > 0).toBe(marked);
  });

  test.each([
    ["too_many_requests", { status: 429 }],
    ["overloaded", { status: 529 }],
    ["prompt_too_long", { status: 400, message: "prompt is too long" }],
    ["execution_time_exceeded", { wait: new Promise(() => {}) }, { timeouts: { advisor_s: 0.3 } }],
    ["model_not_found", { status: 404, message: "model not found" }],
    ["unavailable", { status: 401 }],
  ])("%s fails one consultation, and neither the request nor the next", async (code, scripted, config = {}) => {
    const { talk, upstream, restart } = await startGateway({ models: { big: () => scripted }, config });
    const say = () => talk("messages", { model: "chat/small", tools }).say("Go.");
    expect(await say()).toMatchObject({ advice: [code], texts: ["Asking.", "Answer."] });
    expect(upstream.requestsTo("small")[1].results).toEqual([code]);
    upstream.models.big = () => ADVICE;
    if (config.timeouts) await restart({});
    expect((await say()).advice).toEqual([ADVICE]);
  });

  test("a reply never ends on advice, and can be replayed", async () => {
    const { talk } = await startGateway({
      models: { small: (seen) => (seen.results.length ? [] : ["Done.", ask(seen)]) },
    });
    const chat = talk("messages", { model: "messages/small", tools });
    expect(typesOf((await chat.say("Go.")).raw).at(-1)).toBe("text");
    expect((await chat.say("Well?")).stop).toBe("end_turn");
  });

  test.each([false, true])(
    "the provider's own tools keep their container and their pause, stream %s",
    async (stream) => {
      const run = { type: "server_tool_use", id: "srvtoolu_x", name: "code_execution", input: { code: "1" } };
      const ran = { type: "code_execution_tool_result", tool_use_id: run.id, content: {} };
      const content = [run, ran, { type: "tool_use", id: "toolu_a", name: "advisor", input: {} }];
      const replies = [
        { json: { content, stop_reason: "tool_use", container: { id: "container_1" } } },
        { parts: [{ raw: { ...run, id: "srvtoolu_y" } }], stop: "pause" },
        "Answer.",
      ];
      const { talk, upstream, json } = await startGateway({ models: { small: () => replies.shift() } });
      const fields = {
        model: "messages/small",
        tools: [{ type: "code_execution_20250825", name: "code_execution" }, ...tools],
        tool_choice: { type: "tool", name: "advisor" },
      };
      const chat = talk("messages", { ...fields, stream });
      expect(await chat.say("Go.")).toMatchObject({ stop: "pause_turn", advice: [ADVICE] });
      expect(upstream.requestsTo("small")[1].body.container).toBe("container_1");
      const { body } = await json(PATHS.messages, { ...fields, max_tokens: 99, messages: chat.history });
      expect(body.content).toEqual([text("Answer.")]);
      expectEachToExtendTheLast(upstream.requestsTo("small"));
    },
  );
});

describe("replay", () => {
  const HISTORIES = {
    "a sound pair": [user("Go."), assistant(call(), advice(), "Done."), user("Go on.")],
    "advice without its call": [user("Summary."), assistant(advice(), "Done."), user("Go on.")],
    "a message between call and advice": [
      user("Go."),
      assistant(call()),
      user("Run lint."),
      assistant(advice(), "Done."),
      user("Go on."),
    ],
    "advice before its call": [user("Go."), assistant(advice(), call(), "Done."), user("Go on.")],
    "an id that Anthropic wouldn't take": [user("Go."), assistant(call("a-1"), advice("a-1"), "Done."), user("Go on.")],
    "a pair split by a client call": [
      user("Go."),
      assistant(call(), READ),
      user(FILE),
      assistant(advice(), "Done."),
      user("Go on."),
    ],
  };
  const SETUPS = [
    ...DIALECTS.map((up) => ({ model: `${up}/small`, tools })),
    { model: "chat/small" },
    { model: "native/small" },
    { model: "native/small", tools },
    { model: "native/small", tools: [nativeAdvisor("native/big")] },
  ];
  const start = () => startGateway({ models: { small: () => "Answer." }, config: RANKED });

  test.each(Object.keys(HISTORIES))("%s reaches the executor once, with the tool or without", async (name) => {
    const { json, upstream } = await start();
    for (const setup of SETUPS) {
      const { status } = await json(PATHS.messages, { ...setup, max_tokens: 99, messages: HISTORIES[name] });
      expect([setup, status, timesSeen(upstream.requests.at(-1), OLD)]).toEqual([setup, 200, 1]);
    }
    expect(upstream.requestsTo("big")).toEqual([]);
  });

  test("no arrangement of blocks is rejected, or loses its advice", async () => {
    const { json, upstream } = await start();
    const id = fc.constantFrom("srvtoolu_a", "srvtoolu_b");
    const block = fc.oneof(
      id.map(call),
      id.map((each) => advice(each)),
      id.map((each) => advice(each, ENCRYPTED)),
      fc.constantFrom("Text.", READ),
    );
    const message = fc.oneof(
      fc.array(block, { minLength: 1, maxLength: 4 }).map((blocks) => assistant(...blocks)),
      fc.constantFrom(user("More."), user(FILE)),
    );
    const property = fc.asyncProperty(
      fc.array(message, { maxLength: 5 }),
      fc.constantFrom(...SETUPS),
      async (rest, setup) => {
        // A history that ends in the assistant's text is a prefill, which another API refuses.
        const isPrefill = rest.at(-1)?.role === "assistant" && rest.at(-1).content.at(-1).type === "text";
        const messages = [user("Go."), ...rest, ...(isPrefill ? [user("More.")] : [])];
        const { body } = await json(PATHS.messages, { ...setup, max_tokens: 99, messages });
        expect(body.error).toBeUndefined();
        expect(timesSeen(upstream.requests.at(-1), OLD)).toBe(timesSeen({ body: rest }, OLD));
      },
    );
    await fc.assert(property, {
      seed: 1,
      numRuns: 120,
      examples: [[[assistant(READ, advice(), call())], SETUPS.at(-1)]],
    });
  });

  test.each(combinations({ up: DIALECTS, ending: ["pause", "result"] }))(
    "a pending call opens the response, once: %j",
    async ({ up, ending }) => {
      const { json, upstream } = await start();
      const messages =
        ending === "pause" ? [user("Go."), assistant(call())] : [user("Go."), assistant(call(), READ), user(FILE)];
      const send = () => json(PATHS.messages, { model: `${up}/small`, tools, max_tokens: 99, messages });
      const { body } = await send();
      expect(body.content).toEqual([advice("srvtoolu_a", { type: "advisor_result", text: ADVICE }), text("Answer.")]);
      messages.push(assistant(...body.content), user("Go on."));
      await send();
      expect(upstream.requestsTo("big")).toHaveLength(1);
      expectEachToExtendTheLast(upstream.requestsTo("small"));
    },
  );
});

describe("run by the provider", () => {
  const iterations = [
    { type: "message", input_tokens: 10, output_tokens: 1 },
    { type: "advisor_message", model: "big", input_tokens: 500, output_tokens: 50 },
    { type: "message", input_tokens: 20, output_tokens: 2 },
  ];
  const content = [call(), advice("srvtoolu_a", ENCRYPTED), text("Answer.")];
  const usage = { input_tokens: 30, output_tokens: 3, iterations };
  const models = {
    small: (seen) => (seen.tools.length ? "Ours." : { json: { content, stop_reason: "end_turn", usage } }),
  };
  const declared = [nativeAdvisor("native/big", { max_uses: 2 })];

  test("the ledger ties its bill to its consultation", async () => {
    const { talk, turns } = await startGateway({ models, config: RANKED });
    await talk("messages", { model: "native/small", betas: undefined, tools: declared }).say("Go.");
    const [{ iterations: billed, consultations }] = await turns();
    expect(billed.map(({ consultation }) => consultation)).toEqual([undefined, expect.any(String), undefined]);
    expect(consultations).toMatchObject([{ id: billed[1].consultation }]);
  });

  test.each([false, true])("encrypted advice goes back to it, and to no other, stream %s", async (stream) => {
    const { talk, upstream } = await startGateway({ models, config: RANKED });
    const chat = talk("messages", { model: "native/small", stream, betas: undefined, tools: declared });
    const { raw, tokens } = await chat.say("Go.", { tool_choice: { type: "tool", name: "advisor_20260301" } });
    expect(upstream.requests[0].body).toMatchObject({
      tools: [nativeAdvisor("big", { max_uses: 2 })],
      tool_choice: { name: "advisor" },
    });
    expect([raw.content, tokens]).toMatchObject([content, [30, 3]]);
    expect(raw.usage).toMatchObject({
      iterations: [{}, { model: "native/big" }, {}],
      server_tool_use: { advisor_requests: 1 },
    });
    await chat.say("Go on.", { tools });
    await chat.say("And on.", { model: "messages/small" });
    const [, back, elsewhere] = upstream.requests;
    expect([back.has("c2VhbGVk"), elsewhere.has("c2VhbGVk")]).toEqual([true, false]);
    expect(elsewhere.results).toEqual([expect.stringContaining("encrypted")]);
  });

  test.each([
    ["a route has a budget", { budget: { consultations: 2 } }],
    ["a route has a checkpoint", { checkpoints: { done: true } }],
    ["a fallback is elsewhere", { fallbacks: ["chat/small"] }],
  ])("the gateway takes over when %s", async (_, route) => {
    const routes = { coder: { executor: "native/small", advisors: [{ model: "native/big" }], ...route } };
    const { talk } = await startGateway({ models, config: { ...RANKED, routes } });
    expect((await talk("messages", { model: "coder", tools: declared }).say("Go.")).texts).toEqual(["Ours."]);
  });
});

describe("advisor.strict", () => {
  const beta = { "anthropic-beta": "advisor-tool-2026-03-01" };
  test.each([
    ["a weaker advisor", { model: "native/big", tools: [nativeAdvisor("native/small")] }, beta, /weaker/],
    ["a missing beta header", { tools }, {}, /anthropic-beta/],
    [
      "blocks without the tool",
      { messages: [user("Go."), assistant(call(), advice(), "Done."), user("More.")] },
      beta,
      /messages/,
    ],
  ])("alone rejects %s", async (_, fields, headers, message) => {
    const { json, restart } = await startGateway({ config: RANKED });
    const send = () => json(PATHS.messages, bodyFor("messages", { model: "chat/small", ...fields }), { headers });
    const served = await send();
    expect([served.status, served.headers.has("x-conferee-warning")]).toEqual([200, fields.model !== undefined]);
    await restart({ ...RANKED, advisor: { strict: true } });
    expect(await send()).toMatchObject({ status: 400, body: { error: { message: expect.stringMatching(message) } } });
  });
});

describe("many calls at once", () => {
  const six = (make) => Array.from({ length: 6 }, (_, index) => make(index));
  const REFUSED = "max_uses_exceeded";

  test.each([
    [undefined, [ADVICE, ADVICE, ADVICE, ADVICE, REFUSED, REFUSED]],
    [5, [ADVICE, ADVICE, ADVICE, ADVICE, ADVICE, REFUSED]],
  ])("are bounded when max_uses is %s", async (max_uses, expected) => {
    const small = (seen) => (seen.results.length ? "Answer." : six(() => ask(seen, {})));
    const { talk, upstream } = await startGateway({ models: { small } });
    const chat = talk("messages", { model: "chat/small", tools: [nativeAdvisor("chat/big", { max_uses })] });
    expect(await chat.say("Go.")).toMatchObject({ advice: expected, texts: ["Answer."] });
    expect(upstream.requestsTo("big")).toHaveLength(max_uses ?? 4);
  });

  test("are bounded when the history ends with them", async () => {
    const { json, upstream } = await startGateway();
    const messages = [user("Go."), assistant(...six((index) => call(`srvtoolu_${index}`)))];
    const { body } = await json(PATHS.messages, bodyFor("messages", { model: "chat/small", tools, messages }));
    expect(typesOf(body)).toEqual([...six(() => "advisor_tool_result"), "text"]);
    expect(upstream.requestsTo("big")).toHaveLength(4);
  });
});
