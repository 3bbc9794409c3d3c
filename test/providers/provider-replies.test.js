import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { relay, sse } from "../support/relay.js";
import { advisor, bodyFor, DIALECTS, PATHS } from "../support/scripts.js";

import { calling, chatStream, fragment, result, signed, streaming, user, whole } from "./requests.js";

describe.each(DIALECTS)("what a %s client gets", (api) => {
  const twoReads = ["a", "b"].map((path) => ({ name: "read", input: { path } }));

  test("calls without an index or an id stay apart, and thinking counts as output", async () => {
    const deltas = [{ reasoning: "Hm." }, fragment(whole("read", "a")), fragment(whole("read", "b"))];
    const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 40 };
    const { reply } = await streaming(api, "chat/small", () => chatStream(deltas, "stop", usage));
    expect(reply).toMatchObject({ calls: twoReads, tokens: [10, 30] });
    expect(new Set(reply.calls.map(({ id }) => id)).size).toBe(2);
    expect(JSON.stringify(reply.raw)).toContain("Hm.");
  });

  test("calls whose fragments interleave stay apart", async () => {
    const opening = [0, 1].map((index) => ({
      index,
      id: `c${index}`,
      function: { name: "read", arguments: '{"path":' },
    }));
    const rest = ["a", "b"].map((path, index) => ({ index, function: { arguments: `"${path}"}` } }));
    const { reply } = await streaming(api, "chat/small", () => chatStream([...opening, ...rest].map(fragment)));
    expect(reply.calls).toMatchObject(twoReads);
  });

  test.each([
    ["the client's tool", "read"],
    ["the advisor", "advisor"],
  ])("Gemini's signature returns on its call to %s", async (_, name) => {
    const call = { id: "", function: { name, arguments: '{"prompt":"How?"}' } };
    const script = (seen) => (seen.results.length ? "Done." : chatStream([fragment(call), fragment(signed), signed]));
    const tools = ["read", advisor({ model: "chat/big" })];
    const { chat, reply, upstream } = await streaming(api, "chat/gemini-3-pro", script, { tools });
    if (api === "chat") for (const each of chat.history[1].tool_calls ?? []) delete each.extra_content;
    await (reply.calls.length ? chat.answer(reply, "ok") : chat.say("And?"));
    expect(upstream.requests.at(-1).body.messages[1]).toMatchObject({ ...signed, tool_calls: [signed] });
  });

  test.each([true, false])("Mistral's thinking is shown, and returns as it came: stream %s", async (stream) => {
    const thought = (text) => ({ type: "thinking", thinking: [{ type: "text", text }], closed: true });
    const content = [thought("Let me see."), { type: "text", text: "It is 4." }];
    const pieces = [[thought("Let me ")], [thought("see."), { type: "text", text: "It is" }], " 4."];
    const script = () =>
      stream
        ? chatStream(pieces.map((content) => ({ content })))
        : { json: { choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] } };
    const { chat, reply, upstream } = await streaming(api, "chat/small", script, { stream });
    expect([reply.texts, JSON.stringify(reply.raw)]).toEqual([["It is 4."], expect.stringContaining("see.")]);
    await chat.say("And?");
    expect(upstream.requests[1].body.messages[1]).toEqual({ role: "assistant", content });
  });

  test("Messages blocks that overlap come one after the other, as llama.cpp needs", async () => {
    const events = [
      { type: "message_start", message: { usage: { input_tokens: 3 } } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "On it." } },
      { type: "content_block_start", index: 1, content_block: { type: "tool_use", id: "t1", name: "read" } },
      { type: "content_block_delta", index: 1, delta: { type: "input_json_delta", partial_json: '{"path":"a"}' } },
      { type: "content_block_stop", index: 0 },
      { type: "content_block_stop", index: 1 },
      { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 4 } },
      { type: "message_stop" },
    ];
    const { reply } = await streaming(api, "messages/small", () => ({ chunks: sse(events) }));
    expect(reply).toMatchObject({ texts: ["On it."], calls: [twoReads[0]], tokens: [3, 4] });
  });

  test("Responses events without an index, all finished at the end, are read as llama.cpp means them", async () => {
    const message = { type: "message", id: "msg_1", role: "assistant", content: [] };
    const calls = ["a", "b"].map((path) => ({ type: "function_call", call_id: path, ...whole("read", path).function }));
    const output = [{ ...message, content: [{ type: "output_text", text: "On it." }] }, ...calls];
    const events = [
      { type: "response.created", response: {} },
      { type: "response.output_item.added", item: message },
      { type: "response.output_text.delta", item_id: "msg_1", delta: "On it." },
      ...calls.flatMap((call) => [
        { type: "response.output_item.added", item: { ...call, arguments: "" } },
        { type: "response.function_call_arguments.delta", item_id: call.call_id, delta: call.arguments },
      ]),
      ...output.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { output, usage: { input_tokens: 3, output_tokens: 4 } } },
    ];
    const { reply } = await streaming(api, "responses/small", () => ({ chunks: sse(events) }));
    expect(reply).toMatchObject({ texts: ["On it."], calls: twoReads, tokens: [3, 4] });
  });
});

describe("what comes back", () => {
  test("a call's signature is streamed once, since clients join repeated strings", async () => {
    const reply = chatStream([fragment({ ...whole("read", "a"), ...signed })]);
    const { events } = await relay("chat", "chat/small", { stream: true }, { reply });
    expect(JSON.stringify(events).match(/c2lnLTE=/g)).toHaveLength(1);
  });

  test("an answer to a prompt that Ollama cut is an overflow, streamed or not", async () => {
    const config = (upstream) => ({ providers: { ollama: upstream.config("chat") } });
    const messages = [user("Go."), calling("c1"), result("c1", "word ".repeat(5000))];
    const reading = (input, stream) =>
      relay("chat", "ollama/small", { messages, stream }, { config, reply: { parts: ["Fine."], usage: { input } } });
    const error = { code: "context_length_exceeded", message: expect.stringContaining("OLLAMA_CONTEXT_LENGTH") };
    expect(await reading(2050)).toMatchObject({ status: 400, body: { error } });
    expect((await reading(2050, true)).events.at(-1)).toMatchObject({ error });
    expect((await reading(5020)).status).toBe(200);
  });

  test("a Responses stream keeps its logprobs", async () => {
    const logprobs = [{ token: "Yes", logprob: -0.1 }];
    const item = { type: "message", id: "msg_1", role: "assistant", content: [] };
    const output = [{ ...item, content: [{ type: "output_text", text: "Yes", logprobs }] }];
    const chunks = sse([
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_text.delta", output_index: 0, content_index: 0, delta: "Yes", logprobs },
      { type: "response.completed", response: { output } },
    ]);
    const { events } = await relay("responses", "responses/small", { stream: true }, { reply: { chunks } });
    const deltas = events.filter(({ type }) => type === "response.output_text.delta");
    expect(deltas.map(({ delta }) => delta).join("")).toBe("Yes");
    expect(deltas.flatMap((event) => event.logprobs)).toEqual(logprobs);
    expect(events.find(({ type }) => type === "response.output_text.done").logprobs).toEqual(logprobs);
    expect(events.at(-1).response.output).toMatchObject(output);
  });

  test("a Messages stream keeps its count of withheld thinking", async () => {
    const delta = { type: "thinking_delta", thinking: "", estimated_tokens: 50 };
    const chunks = sse([
      { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" } },
      { type: "message_stop" },
    ]);
    const { events } = await relay("messages", "messages/small", { stream: true }, { reply: { chunks } });
    expect(events).toContainEqual({ type: "content_block_delta", index: 0, delta });
  });

  test("a malformed call is an error, not an empty answer", async () => {
    const json = { choices: [{ message: {}, finish_reason: "MALFORMED_FUNCTION_CALL" }] };
    const { status, body } = await relay("messages", "chat/small", {}, { reply: { json } });
    expect([status, body.error.message]).toEqual([502, expect.stringContaining("MALFORMED_FUNCTION_CALL")]);
  });

  test("a reply that Gemini filtered, which has no message, is a refusal and is not tried again", async () => {
    const json = { choices: [{ index: 0, finish_reason: "content_filter: PROHIBITED_CONTENT" }] };
    const { body, requests } = await relay("messages", "chat/small", {}, { reply: { json } });
    expect([body.stop_reason, requests.length]).toEqual(["refusal", 1]);
  });

  test("Gemini's wait is read from its error, and a long one is handed to the client", async () => {
    const details = [{ violations: [] }, { retryDelay: "43s" }];
    const small = () => ({ status: 429, json: [{ error: { code: 429, message: "Over quota.", details } }] });
    const { json, upstream } = await startGateway({ models: { small } });
    const { headers } = await json(PATHS.chat, bodyFor("chat", { model: "chat/small" }));
    expect([headers.get("retry-after"), upstream.requests.length]).toEqual(["43", 1]);
  });

  test.each([
    ["responses", { code: "failed_to_download_image" }, 400],
    ["responses", { code: "image_file_not_found" }, 400],
    ["responses", { code: "invalid_base64_image" }, 400],
    ["responses", { code: "bio_policy" }, 400],
    ["messages", { type: "billing_error" }, 402],
    ["messages", { type: "request_too_large" }, 413],
  ])("on %s, %j inside a stream is a %i and is not tried again", async (up, error, expected) => {
    const reply = { chunks: sse([{ type: "error", error: { ...error, message: "No." } }]) };
    const { status, requests } = await relay("chat", `${up}/small`, { stream: true }, { reply });
    expect([status, requests.length]).toEqual([expected, 1]);
  });

  test("arguments that are not JSON reach a Messages client inside an object", async () => {
    const { body } = await relay("messages", "chat/small", {}, { reply: [{ call: "read", input: '{"path":' }] });
    expect(body.content[0].input).toEqual({ invalid_json: '{"path":' });
  });

  test("streamed arguments that are no object don't end a Messages client's conversation", async () => {
    const script = (seen) => (seen.results.length ? "Done." : [{ call: "read", input: "[1]" }]);
    const { chat, reply } = await streaming("messages", "chat/small", script);
    expect((await chat.answer(reply, "Bad input")).texts).toEqual(["Done."]);
  });

  const counts = { input_tokens: 9, prompt_tokens: 9 };
  test.each([
    ["messages", { content: [], usage: { ...counts, speed: "fast" } }, false],
    ["messages", { content: [], usage: { ...counts, speed: "fast", iterations: [counts] } }, false],
    ["messages", { content: [], usage: { ...counts, speed: "standard" } }, true],
    ["responses", { output: [], usage: counts, service_tier: "priority" }, false],
    ["chat", { choices: [{ message: {} }], usage: counts, service_tier: "flex" }, false],
    ["chat", { choices: [{ message: {} }], usage: counts, service_tier: "default" }, true],
  ])("a cost at another tier than the price's is not called complete: %s %j", async (up, json, complete) => {
    const config = { models: { small: { price: { input: 1, output: 1 } } } };
    const gateway = await startGateway({ models: { small: () => ({ json }) }, config });
    await gateway.json(PATHS[up], bodyFor(up, { model: `${up}/small` }));
    expect(await gateway.turns()).toMatchObject([{ cost_usd: 9e-6, cost_complete: complete }]);
  });

  test.each([
    [{ cost: 0.5, is_byok: false, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
    [{ cost: 0, is_byok: true }, undefined],
    [{ cost_in_usd_ticks: 25_000_000 }, 0.0025],
  ])("a reported cost of %j is $%s", async (reported, cost) => {
    const json = { choices: [{ message: { content: "Fine." } }], usage: { ...counts, ...reported } };
    expect((await relay("messages", "chat/small", {}, { reply: { json } })).body.usage.cost).toBe(cost);
  });

  test("cache writes are counted once in each direction", async () => {
    const reply = { parts: ["Fine."], usage: { input: 5, cacheRead: 70, cacheWrite: 25 } };
    expect((await relay("chat", "messages/small", {}, { reply })).body.usage).toMatchObject({
      prompt_tokens: 100,
      prompt_tokens_details: { cached_tokens: 70, cache_write_tokens: 25 },
    });
    expect((await relay("messages", "chat/small", {}, { reply })).body.usage).toMatchObject({
      input_tokens: 5,
      cache_creation_input_tokens: 25,
    });
  });

  test.each([
    { message: "prompt is too long: 9 tokens > 8 maximum" },
    { message: "Your input exceeds the context window of this model." },
    { message: "The input token count exceeds the maximum number of tokens allowed (8)." },
    { message: "This endpoint's maximum context length is 8 tokens." },
    { message: "Your request exceeded model token limit: 8" },
    { message: "Too big", type: "exceed_context_size_error" },
    { message: "input length and `max_tokens` exceed context limit: 7 + 2 > 8" },
    { message: "Please reduce the length of the messages or completion." },
    { message: "The prompt (length 9) is longer than the maximum model length of 8." },
    { message: "prompt too long; exceeded max context length by 1 tokens" },
  ])("an overflow is worded so that agents compact: $message", async (error) => {
    const reply = { status: 400, json: { error } };
    expect((await relay("messages", "chat/small", {}, { reply })).body.error.message).toContain("prompt is too long");
    expect((await relay("responses", "chat/small", {}, { reply })).body.error.code).toBe("context_length_exceeded");
  });
});
