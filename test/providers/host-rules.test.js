// What particular hosts and models need, each asked through its built-in preset.
import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { forcing, relay, SCHEMA, sse, toolFor } from "../support/relay.js";
import { bodyFor, PATHS } from "../support/scripts.js";

const user = (content) => ({ role: "user", content });
const reading = (api) => ({ tools: [toolFor(api, "read")] });
const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
const chatFormat = (schema) => ({ response_format: { type: "json_schema", json_schema: { name: "out", schema } } });

/** Relays to a built-in provider that is pointed at the scripted one. */
function viaPreset(api, to, fields, options) {
  const [name] = to.split("/");
  const config = ({ url }) => ({ providers: { [name]: { base_url: `${url}/${name}/v1` } } });
  return relay(api, to, fields, { config, ...options });
}

describe("OpenAI", () => {
  test.each([
    ["gpt-5.4-mini", { reasoning_effort: "low" }, "responses"],
    ["gpt-5.5", { reasoning_effort: "low" }, "responses"],
    ["gpt-5.5", { reasoning_effort: "none" }, "chat"],
    ["gpt-5.4-mini", {}, "chat"],
  ])("%s with tools and %j is asked on %s", async (model, fields, dialect) => {
    const { seen, dropped } = await viaPreset("chat", `openai/${model}`, { ...reading("chat"), ...fields });
    expect([seen.dialect, dropped]).toEqual([dialect, []]);
  });

  test.each(["gpt-6.1-sol", "gpt-6.2-sol", "gpt-6.2-astra"])("%s is not told to stop thinking", async (model) => {
    const { sent } = await viaPreset("responses", `openai/${model}`, { reasoning: { effort: "none" } });
    expect(sent.reasoning).toEqual({ effort: "low" });
  });

  test("an Azure deployment that refuses thinking beside tools on Chat is asked on Responses", async () => {
    const message = "Function tools with reasoning_effort are not supported for gpt-5.5 in /v1/chat/completions.";
    const reply = ({ dialect }) => (dialect === "chat" ? { status: 400, message } : "Fine.");
    const { status, sent } = await viaPreset(
      "chat",
      "azure/ours",
      { ...reading("chat"), reasoning_effort: "low" },
      { reply },
    );
    expect([status, sent.reasoning.effort]).toEqual([200, "low"]);
  });

  test("an organisation that is refused summaries still gets reasoning", async () => {
    const message = "Your organization must be verified to generate reasoning summaries.";
    const refusal = { status: 400, json: { error: { message, param: "reasoning.summary" } } };
    const reply = ({ body }) => (body.reasoning?.summary ? refusal : "Fine.");
    const { sent, status } = await viaPreset(
      "messages",
      "openai/gpt-5",
      { output_config: { effort: "high" } },
      { reply },
    );
    expect([status, sent.reasoning, sent.include]).toEqual([200, { effort: "high" }, ["reasoning.encrypted_content"]]);
  });
});

describe("DeepSeek", () => {
  test("gets reasoning_content on every assistant message beside tools", async () => {
    const messages = [user("Hi."), { role: "assistant", content: "Hello." }, user("Read it.")];
    const { sent } = await viaPreset("messages", "deepseek/deepseek-flash", { messages, ...reading("messages") });
    expect(sent.messages[1]).toEqual({ role: "assistant", content: "Hello.", reasoning_content: "" });
  });

  test.each([
    ["chat", chatFormat(SCHEMA)],
    ["messages", { output_config: { format: { type: "json_schema", schema: SCHEMA } } }],
  ])("gets a %s client's output schema in the prompt", async (api, fields) => {
    const { sent, seen, dropped } = await viaPreset(api, "deepseek/deepseek-flash", fields);
    expect([sent.response_format, dropped]).toEqual([{ type: "json_object" }, ["json_schema"]]);
    expect(seen.parts[0]).toMatchObject({ role: "system", text: expect.stringContaining(JSON.stringify(SCHEMA)) });
  });

  test("gets a developer message as a system one", async () => {
    const messages = [{ role: "developer", content: "Be brief." }, user("Hi.")];
    const { sent } = await viaPreset("chat", "deepseek/deepseek-v4-pro", { messages });
    expect(sent.messages[0]).toEqual({ role: "system", content: "Be brief." });
  });

  test.each([
    ["deepseek-flash", []],
    ["deepseek-v4-pro", ["image"]],
  ])("%s drops %j of a request with an image", async (model, dropped) => {
    const messages = [user([{ type: "image_url", image_url: { url: "https://a.test/a.png" } }])];
    expect((await viaPreset("chat", `deepseek/${model}`, { messages })).dropped).toEqual(dropped);
  });
});

describe("OpenRouter", () => {
  const failure = (raw) => ({
    status: 400,
    json: { error: { message: "Provider returned error", metadata: { raw } } },
  });

  test("an error gives the words of the provider behind it", async () => {
    const { body } = await viaPreset("messages", "openrouter/small", {}, { reply: failure("No such tool.") });
    expect(body.error.message).toBe("Provider returned error: No such tool.");
  });

  test("an overflow behind it is known for one", async () => {
    const reply = failure('{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}');
    expect((await viaPreset("chat", "openrouter/small", {}, { reply })).body.error.code).toBe(
      "context_length_exceeded",
    );
  });

  test.each([
    ["messages", { thinking: budget(1200) }, { max_tokens: 1200 }],
    ["responses", { reasoning: { effort: "xhigh" } }, { effort: "high" }],
    ["chat", { reasoning_effort: "low" }, { effort: "low" }],
  ])("Claude 4.5 thinks when a %s client asks", async (api, fields, reasoning) => {
    const { sent } = await viaPreset(api, "openrouter/claude-haiku-4.5", fields);
    expect([sent.reasoning, sent.reasoning_effort]).toEqual([reasoning, undefined]);
  });
});

describe("cached tokens", () => {
  test.each([
    [
      "that are both written and read count once",
      { prompt_tokens_details: { cached_tokens: 90, cache_write_tokens: 90 } },
    ],
    ["are read under Mistral's name", { num_cached_tokens: 90 }],
  ])("%s", async (_, counts) => {
    const choices = [{ message: { content: "Hi." }, finish_reason: "stop" }];
    const json = { choices, usage: { prompt_tokens: 100, completion_tokens: 5, ...counts } };
    const { usage } = (await relay("responses", "chat/small", {}, { reply: { json } })).body;
    expect(usage).toMatchObject({ input_tokens: 100, input_tokens_details: { cached_tokens: 90 } });
  });
});

describe("Claude", () => {
  const format = async (schema) => {
    const { sent, dropped } = await relay("chat", "messages/claude-opus-5", chatFormat(schema));
    return { schema: sent.output_config?.format.schema, system: sent.system, dropped };
  };

  test("gets an output schema in its subset, with the rest in words", async () => {
    const properties = {
      minimum: { type: "integer", minimum: 1, description: "The least." },
      id: { oneOf: [{ type: "string", maxLength: 5 }, { $ref: "#/$defs/id" }] },
    };
    const $defs = { id: { type: "object", properties: { at: { type: "string", format: "date" } } } };
    expect(await format({ type: "object", properties, $defs })).toEqual({
      dropped: ["schema constraints"],
      schema: {
        type: "object",
        additionalProperties: false,
        properties: {
          minimum: { type: "integer", description: "The least. (minimum: 1)" },
          id: { anyOf: [{ type: "string", description: "(maxLength: 5)" }, { $ref: "#/$defs/id" }] },
        },
        $defs: { id: { ...$defs.id, additionalProperties: false } },
      },
    });
  });

  test("is not held to an empty object where the schema is a map", async () => {
    const { schema, system, dropped } = await format({ type: "object", additionalProperties: { type: "number" } });
    expect([schema, dropped]).toEqual([undefined, ["json_schema"]]);
    expect(system[0].text).toContain('"additionalProperties":{"type":"number"}');
  });

  test("a call that comes whole in message_start reaches the client", async () => {
    const call = { type: "tool_use", id: "toolu_1", name: "read", input: { path: "a" } };
    const message = { content: [call], stop_reason: "tool_use", usage: { input_tokens: 9, output_tokens: 1 } };
    const chunks = sse([{ type: "message_start", message }, { type: "message_stop" }]);
    const { talk } = await startGateway({ models: { small: () => ({ chunks }) } });
    const { calls } = await talk("messages", { model: "messages/small", stream: true, tools: ["read"] }).say("Go.");
    expect(calls).toEqual([{ id: "toolu_1", name: "read", input: { path: "a" } }]);
  });

  test("a call that its code made keeps the usage of zero", async () => {
    const call = {
      type: "tool_use",
      id: "toolu_1",
      name: "read",
      input: {},
      caller: { type: "code_execution_20250825" },
    };
    const json = { content: [call], stop_reason: "tool_use", usage: { input_tokens: 0, output_tokens: 0 } };
    const { body } = await relay("messages", "messages/small", reading("messages"), { reply: { json } });
    expect(body.usage).toMatchObject(json.usage);
  });

  test("4.6 on Chat keeps its opening system messages apart", async () => {
    const messages = [{ role: "system", content: "A" }, { role: "system", content: "B" }, user("Go.")];
    expect((await relay("chat", "chat/claude-sonnet-4.6", { messages })).sent.messages).toEqual(messages);
  });

  test("4.7 and later show their thinking to another dialect's client", async () => {
    const { sent } = await relay("responses", "messages/claude-opus-4-7", { reasoning: { effort: "high" } });
    expect(sent.thinking).toEqual({ type: "adaptive", display: "summarized" });
  });

  test("is not asked to clear thinking once a forced call has turned it off", async () => {
    const edits = [{ type: "clear_thinking_20251015" }, { type: "clear_tool_uses_20250919" }];
    const fields = { ...reading("messages"), thinking: budget(1024), context_management: { edits } };
    const free = await relay("messages", "messages/claude-haiku-4-5", fields);
    const tool_choice = forcing("messages", "read");
    const forced = await relay("messages", "messages/claude-haiku-4-5", { ...fields, tool_choice });
    expect(free.sent.context_management.edits).toEqual(edits);
    expect(forced.sent).toMatchObject({ thinking: { type: "disabled" }, context_management: { edits: [edits[1]] } });
  });

  test.each([
    ["claude-sonnet-4-6", "user"],
    ["claude-opus-4-7", "user"],
    ["claude-opus-5", "system"],
  ])("%s gets a later system message as %s text", async (model, role) => {
    const messages = [user("Hi."), { role: "system", content: "Be brief." }];
    const { requests } = await relay("messages", `messages/${model}`, { messages });
    expect(requests.map(({ parts }) => parts.at(-1).role)).toEqual([role]);
  });
});

describe("a provider that takes only some betas", () => {
  const fields = {
    safeguards: [{ type: "dangerous_tool_use" }],
    thinking: { type: "adaptive", display: "updates" },
    tools: [toolFor("messages", "read", SCHEMA, { defer_loading: true })],
  };
  const SENT = "dangerous-tool-use-2026-09-03,thinking-display-updates-2026-08-18,advanced-tool-use-2025-11-20";
  const knowing = (betas, body) =>
    relay("messages", "picky/claude-opus-5", body, {
      headers: { "anthropic-beta": SENT },
      config: (upstream) => ({ providers: { picky: { ...upstream.config("messages"), betas } } }),
    });
  const KNOWN = ["dangerous-tool-use", "thinking-display-updates", "tool-search-tool"];

  test("gets a field together with its beta", async () => {
    const { sent, seen } = await knowing(KNOWN, fields);
    expect(sent).toMatchObject(fields);
    expect(seen.headers["anthropic-beta"]).toBe(SENT.replace(/advanced.*/, "tool-search-tool-2025-10-19"));
  });

  test("gets neither if it doesn't know the beta, and the client is told", async () => {
    const { sent, seen, dropped } = await knowing([], fields);
    expect(JSON.stringify([sent, seen.headers])).not.toMatch(/safeguards|display|defer_loading|anthropic-beta/);
    expect(dropped).toEqual(expect.arrayContaining(["safeguards", "thinking.display", "defer_loading"]));
  });

  test("doesn't get the beta for safeguards without them", async () => {
    expect((await knowing(KNOWN, {})).seen.headers["anthropic-beta"]).toBe("thinking-display-updates-2026-08-18");
  });
});

test("Groq's word that the model called no tool is not held against later requests", async () => {
  const failure = { status: 400, message: "Tool choice is required, but model did not call a tool" };
  const { upstream, send } = await startGateway({
    models: { small: () => (upstream.requests.length === 1 ? failure : [{ call: "read" }]) },
  });
  const body = bodyFor("messages", { model: "chat/small", ...reading("messages"), tool_choice: { type: "any" } });
  for (const _ of [1, 2]) expect((await send(PATHS.messages, body)).status).toBe(200);
  expect(upstream.requests.at(-1).toolChoice).toBe("required");
});

test("OpenAI's SDK gets the usage of a stream whose chunks have an empty id", async () => {
  const usage = { prompt_tokens: 22, completion_tokens: 5 };
  const chunks = sse([{ id: "", choices: [{ delta: { content: "Hi." }, finish_reason: "stop" }], usage }]);
  const { talk } = await startGateway({ models: { small: () => ({ chunks }) } });
  expect((await talk("chat", { model: "chat/small", stream: true }).say("Go.")).tokens).toEqual([22, 5]);
});

test("Grok 4 is sent no stop sequences, and the gateway applies them", async () => {
  const { sent, body } = await viaPreset("chat", "xai/grok-4.3", { stop: ["END"] }, { reply: "One END two" });
  expect([sent.stop, body.choices[0].message.content]).toEqual([undefined, "One "]);
});

describe("Mistral", () => {
  test("gets the cache key", async () => {
    const { sent } = await viaPreset("chat", "mistral/mistral-small-latest", { prompt_cache_key: "one" });
    expect(sent.prompt_cache_key).toBe("one");
  });

  test("its SDK's tools without a type and its choice `any` are understood", async () => {
    const tools = [{ function: { name: "read", parameters: SCHEMA } }];
    const { seen } = await relay("chat", "messages/small", { tools, tool_choice: "any" });
    expect(seen).toMatchObject({ tools: ["read"], toolChoice: "required" });
  });
});
