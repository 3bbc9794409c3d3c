import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { forcing, relay, SCHEMA, sse, toolFor } from "../support/relay.js";
import { advisor, ask, bodyFor, combinations, DIALECTS, EVERY_PATH, PATHS } from "../support/scripts.js";

const user = (content) => ({ role: "user", content });
const calling = (...ids) => ({
  role: "assistant",
  tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "read", arguments: "{}" } })),
});
const result = (id, content = "ok") => ({ role: "tool", tool_call_id: id, content });
const oneCall = (id) => ({ messages: [user("Go."), calling(id), result(id)] });
const forced = (api) => ({ tools: [toolFor(api, "read")], tool_choice: forcing(api, "read") });
const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
const sampled = { temperature: 0.3, top_p: 0.9, top_k: 5 };
const unsampled = { temperature: undefined, top_p: undefined, top_k: undefined };

/** Each row: the rule, the client's API, the model, the request's fields, and fields of what is sent. */
// biome-ignore format: one rule a line
const RULES = [
  ["newer Claude models get no sampling", "messages", "messages/claude-opus-4-7", sampled, unsampled],
  ["older ones get none while thinking", "messages", "messages/claude-haiku-4-5", { ...sampled, thinking: budget(1024) }, unsampled],
  ["older ones get it otherwise", "messages", "messages/claude-haiku-4-5", sampled, sampled],
  ["Anthropic's temperature ends at 1", "chat", "messages/claude-haiku-4-5", { temperature: 1.6 }, { temperature: 1 }],
  ["the newest Claude models are never forced", "chat", "messages/claude-opus-5-5", forced("chat"), { tool_choice: { type: "auto" } }],
  ["a forced call turns a thinking budget off", "chat", "messages/claude-haiku-4-5", { ...forced("chat"), reasoning_effort: "low" }, { thinking: undefined, tool_choice: forcing("messages", "read") }],
  ["a forced call leaves adaptive thinking on", "chat", "messages/claude-opus-5", { ...forced("chat"), reasoning_effort: "low" }, { thinking: { type: "adaptive", display: "summarized" }, tool_choice: forcing("messages", "read") }],
  ["a model that can't think is forced whatever the effort", "chat", "messages/claude-3-5-haiku", { ...forced("chat"), reasoning_effort: "low" }, { thinking: undefined, tool_choice: forcing("messages", "read") }],
  ["a budget becomes adaptive thinking", "messages", "messages/claude-opus-4-7", { thinking: budget(1024) }, { thinking: { type: "adaptive" } }],
  ["adaptive thinking becomes a budget under the cap", "messages", "messages/claude-haiku-4-5", { thinking: { type: "adaptive" } }, { thinking: budget(1500) }],
  ["thinking keeps its options in another form", "messages", "messages/claude-opus-4-7", { thinking: { ...budget(1024), display: "summarized" } }, { thinking: { type: "adaptive", display: "summarized" } }],
  ["a budget is at least 1024", "chat", "messages/claude-haiku-4-5", { max_tokens: 1100, reasoning_effort: "high" }, { thinking: budget(1024) }],
  ["thinking stays on where it can't be turned off", "messages", "messages/claude-fable-5", { thinking: { type: "disabled" } }, { thinking: undefined }],
  ["Sonnet 5.5 thinks between tools", "messages", "messages/claude-sonnet-5-5", { thinking: { type: "between_tools" } }, { thinking: { type: "between_tools" } }],
  ["other Claude models don't", "messages", "messages/claude-opus-5-5", { thinking: { type: "between_tools" } }, { thinking: { type: "adaptive" } }],
  ["Claude gets an effort that it knows", "chat", "messages/claude-opus-5", { reasoning_effort: "minimal" }, { output_config: { effort: "low" } }],
  ["a translated history doesn't end as a prefill", "chat", "messages/small", { messages: [user("Go."), { role: "assistant", content: "So" }] }, { messages: [user("Go."), { role: "assistant", content: "So" }, user("Continue.")] }],
  ["Anthropic gets no blank text", "chat", "messages/small", { messages: [user("Go."), { role: "assistant", content: " \n" }, user("")] }, { messages: [user("Go.")] }],
  ["Anthropic gets no foreign fields", "chat", "messages/small", { user: "u", messages: [{ ...user("Go."), name: "ann" }] }, { user: undefined, messages: [user("Go.")] }],
  ["OpenAI's reasoning models get max_completion_tokens", "chat", "chat/gpt-5", {}, { max_tokens: undefined, max_completion_tokens: 2000 }],
  ["gpt-5.6 doesn't think beside tools on Chat", "messages", "chat/gpt-5.6", { tools: [toolFor("messages", "read")] }, { reasoning_effort: "none" }],
  ["OpenAI gets the nearest effort that the model takes", "messages", "chat/gpt-5", { output_config: { effort: "max" } }, { reasoning_effort: "high" }],
  ["a Codex model keeps xhigh", "responses", "responses/gpt-5.1-codex-max", { reasoning: { effort: "xhigh" } }, { reasoning: { effort: "xhigh" } }],
  ["a pro model gets no low effort", "responses", "responses/gpt-5.2-pro", { reasoning: { effort: "low" } }, { reasoning: { effort: "medium" } }],
  ["GPT-6 Astra can't stop thinking", "responses", "responses/gpt-6-astra", { reasoning: { effort: "none" } }, { reasoning: { effort: "low" } }],
  ["Gemini 2.5 Flash can", "messages", "chat/gemini-2.5-flash", { thinking: { type: "disabled" } }, { reasoning_effort: "none" }],
  ["Gemini 3 Flash thinks as little as it can", "messages", "chat/gemini-3-flash", { thinking: { type: "disabled" } }, { reasoning_effort: "minimal" }],
  ["Kimi K3 gets its effort", "chat", "chat/kimi-k3", { reasoning_effort: "low" }, { reasoning_effort: "low" }],
  ["Mistral thinks hard or not at all", "messages", "chat/mistral-small-latest", { thinking: budget(1024) }, { reasoning_effort: "high" }],
  ["its reasoning models get no sampling", "chat", "responses/o3", sampled, unsampled],
  ["a Chat stream is asked for usage", "messages", "chat/small", { stream: true }, { stream_options: { include_usage: true } }],
  ["unstored reasoning is asked for encrypted", "chat", "responses/gpt-5", {}, { store: false, include: ["reasoning.encrypted_content"] }],
  ["Responses gets a cap of at least 16", "messages", "responses/small", { max_tokens: 0 }, { max_output_tokens: 16 }],
  ["Responses tools are flat and not strict", "chat", "responses/small", { tools: [toolFor("chat", "read")] }, { tools: [toolFor("responses", "read", SCHEMA, { strict: false })] }],
  ["Gemini gets no empty parameters, and no name that starts with a digit", "chat", "chat/gemini-3-pro", { tools: [toolFor("chat", "3d", { type: "object", properties: {} })] }, { tools: [{ type: "function", function: { name: "_3d" } }] }],
  ["DeepSeek is not forced while it thinks", "chat", "chat/deepseek-v4", forced("chat"), { tool_choice: "auto" }],
  ["nor is Kimi", "chat", "chat/kimi-k3", forced("chat"), { tool_choice: "auto" }],
  ["Qwen gets one system message, first", "chat", "chat/qwen3", { messages: [{ role: "system", content: "A" }, { role: "developer", content: "B" }, user("Go.")] }, { messages: [{ role: "system", content: "A\n\nB" }, user("Go.")] }],
];

const pick = (object, like) => Object.fromEntries(Object.keys(like).map((field) => [field, object[field]]));

describe("what is sent", () => {
  test.each(RULES)("%s", async (_, api, to, fields, expected) => {
    expect(pick((await relay(api, to, fields)).sent, expected)).toEqual(expected);
  });

  test("the client's anthropic-version is kept, and the newer one gets no sampling", async () => {
    const headers = { "anthropic-version": "2026-10-21" };
    const { seen, dropped } = await relay("messages", "messages/small", sampled, { headers });
    expect([pick(seen.body, sampled), pick(seen.headers, headers)]).toEqual([unsampled, headers]);
    expect(dropped).toEqual(["temperature", "top_k", "top_p"]);
  });

  test("Anthropic gets no document in an assistant message", async () => {
    const file = { role: "assistant", content: [{ type: "file", file: { file_data: "cGRm" } }] };
    const { seen, dropped } = await relay("chat", "messages/small", { messages: [user("Go."), file, user("And?")] });
    expect([seen.has("cGRm"), dropped]).toEqual([false, ["file"]]);
  });

  test("three cache marks end the system prompt, the last prompt and this one", async () => {
    const messages = [{ role: "system", content: "Be brief." }, ...oneCall("c1").messages];
    const { sent } = await relay("chat", "messages/small", { messages, tools: [toolFor("chat", "read")] });
    const marked = [sent.system, ...sent.messages.map(({ content }) => content)].map(
      ([last]) => "cache_control" in last,
    );
    expect(marked).toEqual([true, true, false, true]);
  });

  test("a client's own cache marks get no others beside them", async () => {
    const messages = [
      user([{ type: "text", text: "Go.", cache_control: { type: "ephemeral", ttl: "1h" } }]),
      user("Now."),
    ];
    const { sent } = await relay("chat", "messages/small", { messages, tools: [toolFor("chat", "read")] });
    expect(JSON.stringify(sent).match(/"cache_control":\{.*?\}/g)).toEqual([expect.stringContaining("1h")]);
  });

  test.each(DIALECTS)("on %s, late, missing and stray results are put right", async (up) => {
    const messages = [user("Go."), calling("a", "b"), user("Wait."), result("b", "late"), result("z", "stray")];
    const { seen } = await relay("chat", `${up}/small`, { messages });
    expect(seen.parts.slice(3).map(({ kind, id, text }) => [kind, id, text])).toEqual([
      ["result", "a", expect.stringContaining("No result")],
      ["result", "b", "late"],
      ["text", undefined, "Wait."],
      ["text", undefined, expect.stringContaining("stray")],
    ]);
  });

  test.each([
    ["messages/small", "functions.read:0", /^[\w-]+$/],
    ["chat/small", "x".repeat(41), /^.{1,40}$/],
    ["responses/small", "x".repeat(65), /^.{1,64}$/],
    ["chat/mistral-large", "call_1", /^[A-Za-z0-9]{9}$/],
  ])("%s gets a legal call id in place of %s", async (to, id, legal) => {
    const [, call, answer] = (await relay("chat", to, oneCall(id))).seen.parts;
    expect([call.id, answer.id]).toEqual([expect.stringMatching(legal), call.id]);
  });

  test("alternatives at the root of a schema are pooled for Anthropic", async () => {
    const schema = { anyOf: [{ $ref: "#/$defs/file" }, { properties: { url: {} } }], $defs: { file: SCHEMA } };
    const { sent } = await relay("chat", "messages/small", { tools: [toolFor("chat", "read", schema)] });
    expect(sent.tools[0].input_schema).toMatchObject({ type: "object", properties: { path: {}, url: {} } });
    expect(sent.tools[0].input_schema).not.toHaveProperty("anyOf");
  });

  test("Gemini gets a schema without references or unknown keywords", async () => {
    const properties = { file: { $ref: "#/$defs/file" }, mode: { const: "r" }, size: { type: ["integer", "null"] } };
    const schema = { $schema: "draft", type: "object", properties, $defs: { file: SCHEMA } };
    const { sent } = await relay("chat", "chat/gemini-3-pro", { tools: [toolFor("chat", "read", schema)] });
    expect(sent.tools[0].function.parameters.properties).toEqual({
      file: { ...SCHEMA, additionalProperties: undefined },
      mode: { enum: ["r"] },
      size: { type: "integer", nullable: true },
    });
    expect(JSON.stringify(sent.tools)).not.toContain("$");
  });

  test("a long chain of references in a schema is cut short", async () => {
    const nested = (depth, inner) => (depth ? { type: "array", items: nested(depth - 1, inner) } : inner);
    const $defs = { ...Array.from({ length: 150 }, (_, at) => nested(150, { $ref: `#/$defs/${at + 1}` })) };
    const schema = { type: "object", properties: { first: { $ref: "#/$defs/0" } }, $defs };
    expect((await relay("chat", "chat/gemini-3-pro", { tools: [toolFor("chat", "read", schema)] })).status).toBe(200);
  });

  test("a call that Gemini didn't make gets the stand-in signature", async () => {
    const { seen } = await relay("chat", "chat/gemini-3-pro", oneCall("c1"));
    expect(seen.has("skip_thought_signature_validator")).toBe(true);
  });

  test.each(["deepseek-v4", "kimi-k3"])("%s gets reasoning_content beside every call", async (model) => {
    expect((await relay("chat", `chat/${model}`, oneCall("c1"))).sent.messages[1].reasoning_content).toBe("");
  });

  const off = { thinking: { type: "disabled" }, reasoning_effort: undefined };
  test.each([
    ["deepseek/deepseek-v4", "chat", { ...off, ...forced("chat") }, { ...off, ...forced("chat") }],
    ["deepseek/deepseek-v4", "messages", forced("messages"), { ...off, ...forced("chat") }],
    [
      "deepseek/deepseek-v4",
      "responses",
      { reasoning: { effort: "max" } },
      { thinking: undefined, reasoning_effort: "max" },
    ],
    ["kimi/kimi-k2.6", "responses", { reasoning: { effort: "none" } }, off],
    ["kimi/kimi-k3", "responses", { reasoning: { effort: "none" } }, { thinking: undefined, reasoning_effort: "low" }],
    ["chat/small", "chat", off, off],
    ["responses/small", "chat", off, { thinking: undefined, reasoning: { effort: "none" } }],
  ])("%s thinks as a %s client asks, or stops for a forced call: %j", async (to, api, fields, expected) => {
    const config = (upstream) => ({ providers: { deepseek: upstream.config("chat"), kimi: upstream.config("chat") } });
    expect(pick((await relay(api, to, fields, { config })).sent, expected)).toEqual(expected);
  });

  test("reasoning that nothing follows is not replayed", async () => {
    const reasoning = (id) => ({ type: "reasoning", id, summary: [] });
    const input = [user("Go."), reasoning("rs_1"), reasoning("rs_2"), user("And?")];
    expect((await relay("responses", "responses/small", { input })).sent.input).toEqual([user("Go."), user("And?")]);
  });

  test.each([
    ["ollama", { tool_choice: "auto", max_tokens: 50 }, 2],
    ["llamacpp", { tool_choice: "required", max_tokens: 50 }, 1],
  ])("%s gets the tool_choice and the cap that it reads", async (name, expected, offered) => {
    const config = (upstream) => ({ providers: { [name]: upstream.config("chat") } });
    const tools = [toolFor("chat", "read"), toolFor("chat", "write")];
    const fields = { ...forced("chat"), tools, max_tokens: undefined, max_completion_tokens: 50 };
    const { sent } = await relay("chat", `${name}/small`, fields, { config });
    expect([pick(sent, expected), sent.tools.length]).toEqual([expected, offered]);
  });
});

const chatStream = (deltas, finish_reason = "stop", usage) => ({
  chunks: sse([
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ]),
});
const fragment = (fields) => ({ tool_calls: [fields] });
const whole = (name, path) => ({ id: "", function: { name, arguments: JSON.stringify({ path }) } });
const signed = { extra_content: { google: { thought_signature: "c2lnLTE=" } } };

async function streaming(api, to, script, fields) {
  const { talk, upstream } = await startGateway({ models: { [to.split("/")[1]]: script } });
  const chat = talk(api, { model: to, stream: true, tools: ["read"], ...fields });
  return { chat, upstream, reply: await chat.say("Go.") };
}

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

const thoughtsIn = (seen) => seen.parts.filter(({ kind }) => kind === "reasoning").map(({ text }) => text);

describe("private data", () => {
  const small = (seen) => [{ thought: `Step ${seen.results.length}` }, { call: "read" }];

  test.each(EVERY_PATH)("$api client, $up upstream, stream $stream: goes to its issuer alone", async (path) => {
    const { api, up, stream } = path;
    const config = (upstream) => ({ providers: { other: upstream.config(up, "other") } });
    const { talk, upstream } = await startGateway({ models: { small }, config });
    const chat = talk(api, { model: `${up}/small`, stream, tools: ["read"] });
    await chat.answer(await chat.answer(await chat.say("Go."), "ok", { model: "other/small" }), "ok");
    expect(upstream.requests.map(thoughtsIn)).toEqual([[], [], ["Step 0"]]);
    expect(upstream.requests[1].has("sealed_")).toBe(false);
  });

  test.each(DIALECTS)("on %s, thinking behind a reply without calls goes to no other provider", async (api) => {
    const config = (upstream) => ({ providers: { other: upstream.config(api, "other") } });
    const { talk, upstream } = await startGateway({ models: { small: () => [{ thought: "Hm." }, "Yes."] }, config });
    const chat = talk(api, { model: `${api}/small` });
    const { raw } = await chat.say("Go.");
    if (api === "chat") chat.history[1] = raw.choices[0].message;
    await chat.say("And?", { model: "other/small" });
    expect(upstream.requests.map(thoughtsIn)).toEqual([[], []]);
  });

  test.each(DIALECTS)("empty and redacted thinking return exactly through a %s client", async (api) => {
    const redacted = { type: "redacted_thinking", data: "c2VjcmV0" };
    const script = (seen) => (seen.results.length ? "Done." : [{ thought: "" }, { raw: redacted }, ask(seen)]);
    const { chat, upstream } = await streaming(api, "messages/small", script, {
      tools: [advisor({ model: "chat/big" })],
    });
    await chat.say("And?");
    const [, second, third] = upstream.requestsTo("small").map(({ body }) => body.messages[1]);
    expect(second.content.slice(0, 2)).toEqual([
      { type: "thinking", thinking: "", signature: expect.any(String) },
      redacted,
    ]);
    expect(third).toEqual(second);
  });

  test.each(DIALECTS)("a message's phase returns through a %s client", async (api) => {
    const item = { type: "message", id: "msg_1", role: "assistant", phase: "commentary" };
    const content = [{ type: "output_text", text: "On it.", annotations: [] }];
    const script = () => ({ json: { output: [{ ...item, content }] } });
    const { chat, upstream } = await streaming(api, "responses/small", script);
    await chat.say("And?");
    expect(upstream.requests[1].body.input[1]).toMatchObject(item);
  });

  const REJECTIONS = {
    messages: "messages.1.content.0: this thinking block is bound to a different conversation",
    responses: "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false.",
  };

  test.each(combinations({ api: DIALECTS, up: Object.keys(REJECTIONS) }))(
    "$api client, $up upstream: thinking that was rejected stays out, and later thinking returns",
    async ({ api, up }) => {
      const picky = (seen) => (seen.has("Step 0") ? { status: 400, message: REJECTIONS[up] } : small(seen));
      const { chat, reply, upstream } = await streaming(api, `${up}/small`, picky);
      await chat.answer(await chat.answer(reply, "ok"), "ok");
      expect(upstream.requests.map(thoughtsIn)).toEqual([[], ["Step 0"], [], ["Step 1"]]);
    },
  );

  test("a call's signature that Gemini rejects gives way to the stand-in", async () => {
    const script = (seen) => {
      if (seen.has("c2lnLTE=")) return { status: 400, message: "Corrupted thought signature." };
      return seen.results.length ? "Done." : chatStream([fragment({ ...whole("read", "a"), ...signed })]);
    };
    const { chat, reply, upstream } = await streaming("messages", "chat/gemini-3-pro", script);
    expect((await chat.answer(reply, "ok")).texts).toEqual(["Done."]);
    expect(upstream.requests.at(-1).has("skip_thought_signature_validator")).toBe(true);
  });
});

describe("a rejection that says what to change", () => {
  const rejecting = (message, isWrong, status = 400) => ({
    reply: (seen) => (isWrong(seen) ? { status, message } : "Fine."),
  });

  test.each([
    ["Use 'max_completion_tokens' instead.", { max_output_tokens: 99 }, '"max_tokens"'],
    ["This model does not support this tool_choice", forced("responses"), '"tool_choice":{'],
    ["Unknown field prompt_cache_key", { prompt_cache_key: "k" }, "prompt_cache_key"],
    ['"small" does not support thinking', { reasoning: { effort: "low" } }, "reasoning_effort"],
    ["Unsupported value: 'temperature'", { temperature: 0 }, "temperature"],
    ["max_tokens is too large: 99999", { max_output_tokens: 99_999 }, "99999"],
    ["Model small does not support parameter reasoningEffort.", { reasoning: { effort: "low" } }, "reasoning_effort"],
    [
      "The maximum context length is 8192 tokens (9 in the messages, 32000 in the completion).",
      { max_output_tokens: 32_000 },
      "32000",
    ],
  ])("is acted on for a setting that we translated: %s", async (message, fields, wrong) => {
    const options = rejecting(message, ({ body }) => JSON.stringify(body).includes(wrong));
    const { status, requests } = await relay("responses", "chat/small", fields, options);
    expect([status, requests.length]).toEqual([200, 2]);
  });

  test.each([
    { param: "reasoning_effort", message: "'xhigh' is not supported. Supported values are: 'low' and 'high'." },
    { message: "reasoning_effort xhigh is not supported, supported values: [<ReasoningEffort.high: 'high'>]" },
  ])("gets the nearest effort of those that it lists: $message", async (error) => {
    const reply = ({ body }) => (body.reasoning_effort === "xhigh" ? { status: 400, json: { error } } : "Fine.");
    const { requests } = await relay("responses", "chat/small", { reasoning: { effort: "xhigh" } }, { reply });
    expect(requests.map(({ body }) => body.reasoning_effort)).toEqual(["xhigh", "high"]);
  });

  test("leaves out replayed reasoning_content for a provider that has no such field", async () => {
    const options = rejecting("property 'reasoning_content' is unsupported", (seen) => seen.has("Hm."));
    const messages = [user("Go."), { role: "assistant", content: "Yes.", reasoning_content: "Hm." }, user("And?")];
    const { status, sent } = await relay("chat", "chat/small", { messages }, options);
    expect([status, sent.messages[1]]).toEqual([200, { role: "assistant", content: "Yes." }]);
  });

  /** Gives a function that sends a request to one gateway, and resolves with the bodies of its tries. */
  async function repeatedly({ reply }) {
    const { json, upstream } = await startGateway({ models: { small: reply } });
    return async (api, fields) => {
      await json(PATHS[api], bodyFor(api, { model: "chat/small", ...fields }));
      return upstream.requests.splice(0).map(({ body }) => body);
    };
  }

  test("is remembered for a setting, but not for another value or for the provider's own dialect", async () => {
    const tries = await repeatedly(rejecting("temperature is out of range", ({ body }) => body.temperature > 1));
    expect(await tries("responses", { temperature: 2 })).toHaveLength(2);
    expect(await tries("responses", { temperature: 2 })).toHaveLength(1);
    expect(await tries("responses", { temperature: 0.5 })).toMatchObject([{ temperature: 0.5 }]);
    expect(await tries("chat", { temperature: 2 })).toMatchObject([{ temperature: 2 }]);
  });

  test.each([
    ["System message must be at the beginning.", (seen) => !seen.has("<system>"), 1],
    ["System message must be at the beginning.", () => true, 2],
    ["messages.1: role 'system' can't be here", (seen) => !seen.has("<system>"), 2],
  ])(
    "is remembered for a history only if it is about the model and the change helped: %#",
    async (message, isWrong, count) => {
      const tries = await repeatedly(rejecting(message, isWrong));
      const messages = [user("Go."), { role: "system", content: "Hurry." }];
      await tries("chat", { messages });
      expect(await tries("chat", { messages })).toHaveLength(count);
    },
  );

  test("is acted on when llama.cpp gives it the status 500", async () => {
    const options = rejecting("System message must be at the beginning.", (seen) => !seen.has("<system>"), 500);
    const messages = [user("Go."), { role: "system", content: "Hurry." }];
    expect((await relay("chat", "chat/small", { messages }, options)).status).toBe(200);
  });

  test("reaches a client that chose the setting in the provider's own dialect", async () => {
    const options = rejecting("Unsupported value: 'temperature'", () => true);
    const { status, requests } = await relay("chat", "chat/small", { temperature: 0 }, options);
    expect([status, requests.length]).toEqual([400, 1]);
  });

  test.each([
    ["System message must be at the beginning.", "<system>"],
    ["Function call is missing a thought_signature in functionCall parts.", "thought_signature"],
    ["Unexpected role 'user' after role 'tool'", "I have the result."],
    ["The reasoning_content in the thinking mode must be passed back to the API.", "reasoning_content"],
  ])("is acted on for a history in any dialect, once: %s", async (message, needed) => {
    const fields = { messages: [...oneCall("c1").messages, user("And?"), { role: "system", content: "Hurry." }] };
    const cured = await relay(
      "chat",
      "chat/small",
      fields,
      rejecting(message, (seen) => !seen.has(needed)),
    );
    const hopeless = await relay(
      "chat",
      "chat/small",
      fields,
      rejecting(message, () => true),
    );
    expect([cured.status, hopeless.status, hopeless.requests.length]).toEqual([200, 400, 2]);
  });
});
