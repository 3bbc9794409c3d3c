import { describe, expect, test } from "vitest";
import { forcing, relay, SCHEMA, toolFor } from "../support/relay.js";
import { DIALECTS } from "../support/scripts.js";

import { budget, calling, forced, oneCall, pick, result, user } from "./requests.js";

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
