import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { forcing, relay, SCHEMA, toolFor } from "../support/relay.js";
import { combinations, DIALECTS, EVERY_PATH } from "../support/scripts.js";

const [PNG, PDF] = ["aW1hZ2UgYnl0ZXM=", "cGRmIGJ5dGVz"];
const [PNG_URL, PDF_URL] = [`data:image/png;base64,${PNG}`, `data:application/pdf;base64,${PDF}`];

const MEDIA = {
  messages: [
    { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } },
    { type: "document", title: "a.pdf", source: { type: "base64", media_type: "application/pdf", data: PDF } },
  ],
  chat: [
    { type: "image_url", image_url: { url: PNG_URL } },
    { type: "file", file: { filename: "a.pdf", file_data: PDF_URL } },
  ],
  responses: [
    { type: "input_image", image_url: PNG_URL, detail: "auto" },
    { type: "input_file", filename: "a.pdf", file_data: PDF_URL },
  ],
  gemini: [{ inlineData: { mimeType: "image/png" } }, { inlineData: { mimeType: "application/pdf" } }],
};

const lastContent = ({ messages, input, contents }) => {
  if (contents) return contents.at(-1).parts;
  const last = (messages ?? input).at(-1);
  return last.output ?? last.content[0].content ?? last.content;
};
const mediaIn = (body) => lastContent(body).filter(({ text }) => text === undefined);

const STOPS = {
  messages: { end: "end_turn", tools: "tool_use", length: "max_tokens", refusal: "refusal" },
  chat: { end: "stop", tools: "tool_calls", length: "length", refusal: "content_filter" },
  responses: { end: "completed", tools: "completed", length: "max_output_tokens", refusal: "content_filter" },
};

const CACHED_USAGE = {
  messages: { input_tokens: 200, cache_read_input_tokens: 1000, output_tokens: 30 },
  chat: { prompt_tokens: 1200, prompt_tokens_details: { cached_tokens: 1000 }, total_tokens: 1230 },
  responses: { input_tokens: 1200, input_tokens_details: { cached_tokens: 1000 }, total_tokens: 1230 },
};

describe.each(EVERY_PATH)("$api client, $up upstream, stream $stream", ({ api, up, stream }) => {
  test("carries a system prompt, media, thinking, parallel calls, their results and cached usage", async () => {
    const calls = ["a", "b"].map((path) => ({ call: "read", input: { path } }));
    const usage = { input: 200, cacheRead: 1000, output: 30 };
    const small = (seen) =>
      seen.results.length ? "Done." : { parts: [{ thought: "Hm." }, "On it.", ...calls], usage };
    const { talk, upstream } = await startGateway({ models: { small } });
    const chat = talk(api, { model: `${up}/small`, stream, system: "Be brief.", tools: ["read"] });

    const reply = await chat.say(MEDIA[api]);
    expect(reply).toMatchObject({ texts: ["On it."], stop: STOPS[api].tools, raw: { usage: CACHED_USAGE[api] } });
    expect(reply.calls).toMatchObject(calls.map(({ input }) => ({ name: "read", input })));
    expect(JSON.stringify(reply.raw)).toContain("Hm.");
    expect(upstream.requests[0].parts[0]).toMatchObject({ role: "system", text: "Be brief." });
    expect(mediaIn(upstream.requests[0].body)).toMatchObject(MEDIA[up]);

    expect(await chat.answer(reply, "the file")).toMatchObject({ texts: ["Done."], stop: STOPS[api].end });
    const { parts, results } = upstream.requests[1];
    expect(parts.slice(3, 7).map(({ kind }) => kind)).toEqual(["reasoning", "text", "call", "call"]);
    expect(results).toEqual(["the file", "the file"]);
  });

  test("gives the stop reason that the reply calls for, and keeps an error's status and words", async () => {
    const { talk, upstream } = await startGateway();
    const ask = (scripted) => {
      upstream.models.small = () => scripted;
      return talk(api, { model: `${up}/small`, stream, tools: ["read"] }).say("Go.");
    };
    for (const [given, parts, expected] of [
      ["end", ["Text.", { call: "read" }], "tools"],
      ["length", ["Text.", { call: "read" }], "length"],
      ["refusal", ["No."], "refusal"],
    ]) {
      expect((await ask({ parts, stop: given })).stop).toBe(STOPS[api][expected]);
    }
    for (const status of [400, 401, 413, 429, 529]) {
      await expect(ask({ status, message: "Not now" })).rejects.toMatchObject({
        status,
        message: expect.stringContaining("Not now"),
      });
    }
  });
});

const SETTINGS = {
  messages: {
    tool_choice: { ...forcing("messages", "read"), disable_parallel_tool_use: true },
    output_config: { format: { type: "json_schema", schema: SCHEMA } },
    max_tokens: 3000,
    temperature: 0.5,
  },
  chat: {
    tool_choice: forcing("chat", "read"),
    parallel_tool_calls: false,
    response_format: { type: "json_schema", json_schema: { name: "output", schema: SCHEMA, strict: true } },
    max_tokens: 3000,
    temperature: 0.5,
  },
  responses: {
    tool_choice: forcing("responses", "read"),
    parallel_tool_calls: false,
    text: { format: { type: "json_schema", name: "output", schema: SCHEMA, strict: true } },
    max_output_tokens: 3000,
    temperature: 0.5,
  },
};

const HIGH_EFFORT = {
  messages: { thinking: { type: "adaptive" }, output_config: { effort: "high" } },
  chat: { reasoning_effort: "high" },
  responses: { reasoning: { effort: "high" } },
};

describe.each(combinations({ api: DIALECTS, up: DIALECTS }))("$api client, $up upstream", ({ api, up }) => {
  test("carries a forced tool, a schema, a cap and a temperature, and drops nothing", async () => {
    const { sent, dropped } = await relay(api, `${up}/small`, { tools: [toolFor(api, "read")], ...SETTINGS[api] });
    expect(sent).toMatchObject({ tools: [toolFor(up, "read")], ...SETTINGS[up] });
    expect(dropped).toEqual([]);
  });

  test("carries each mode of tool_choice, and an effort level", async () => {
    const { talk, upstream } = await startGateway({
      config: { models: { [`${up}/small`]: { thinking: "adaptive" } } },
    });
    for (const mode of ["auto", "none", "required"]) {
      const tool_choice = api === "messages" ? { type: mode.replace("required", "any") } : mode;
      await talk(api, { model: `${up}/small`, tools: ["read"], tool_choice, ...HIGH_EFFORT[api] }).say("Go.");
      expect(upstream.requests.at(-1)).toMatchObject({ toolChoice: mode, body: HIGH_EFFORT[up] });
    }
  });

  test("carries an image and a PDF in a tool result", async () => {
    const { talk, upstream } = await startGateway({ models: { small: () => [{ call: "read" }] } });
    const chat = talk(api, { model: `${up}/small`, tools: ["read"] });
    await chat.answer(await chat.say("Go."), MEDIA[api]);
    expect(mediaIn(upstream.requests[1].body)).toMatchObject(MEDIA[up]);
  });
});

describe("an image that a client serialised into a result's text", () => {
  const withOutput = (output) => ({
    input: [
      { type: "function_call", call_id: "c1", name: "shot", arguments: "{}" },
      { type: "function_call_output", call_id: "c1", output },
    ],
  });
  const packed = withOutput(JSON.stringify([MEDIA.responses[0]]));

  test("follows the tool messages as an image", async () => {
    const { sent, seen } = await relay("responses", "chat/small", packed);
    expect(mediaIn(sent)).toEqual([MEDIA.chat[0]]);
    expect(seen.results).toEqual(["[image attached below]"]);
  });

  test("becomes a placeholder for a model that can't see", async () => {
    const { seen, dropped } = await relay("responses", "chat/deepseek-chat", packed);
    expect([seen.has(PNG), dropped]).toEqual([false, ["image"]]);
  });

  test("is not confused with JSON that only mentions one", async () => {
    const output = '{"type":"input_image","count":3}';
    expect((await relay("responses", "chat/small", withOutput(output))).seen.results).toEqual([output]);
  });
});

const saying = (part) => [{ role: "user", content: [part] }];
const failedRead = [
  { role: "user", content: "Go." },
  { role: "assistant", content: [{ type: "tool_use", id: "t1", name: "read", input: {} }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: "No such file", is_error: true }] },
];

test.each([
  ["messages", "chat", { top_k: 5, metadata: { user_id: "u" } }, ["metadata", "top_k"]],
  ["messages", "chat", { tools: [{ type: "web_search_20250305", name: "s" }] }, ["tool web_search_20250305"]],
  ["messages", "chat", { tools: [toolFor("messages", "read", SCHEMA, { strict: true })] }, ["strict"]],
  ["chat", "messages", { reasoning_effort: "ultra" }, ["reasoning effort"]],
  ["responses", "chat", { reasoning: { effort: "ultra" } }, ["reasoning effort"]],
  ["chat", "messages", { seed: 1, logprobs: true }, ["logprobs", "seed"]],
  ["chat", "messages", { temperature: 0.2, top_p: 0.9 }, ["top_p"]],
  ["chat", "messages", { temperature: 0.2, reasoning_effort: "low" }, ["temperature"]],
  ["chat", "messages", { max_tokens: 500, reasoning_effort: "low" }, ["reasoning effort"]],
  ["responses", "chat", { text: { verbosity: "low" }, truncation: "auto" }, ["text.verbosity", "truncation"]],
  ["chat", "messages", { messages: [{ role: "user", name: "ann", content: "Go." }] }, ["name"]],
  ["responses", "chat", { input: saying({ ...MEDIA.responses[0], detail: "low" }) }, ["detail"]],
  ["messages", "chat", { messages: saying({ ...MEDIA.messages[1], citations: { enabled: true } }) }, ["citations"]],
])("%s to %s drops and reports %j", async (api, up, fields, expected) => {
  const { status, dropped, seen } = await relay(api, `${up}/small`, fields);
  expect([status, dropped]).toEqual([200, expected]);
  for (const name of expected) expect(seen.body).not.toHaveProperty(name);
  const own = await relay(api, `${api}/small`, fields);
  expect(own).toMatchObject({ dropped: [], sent: fields });
});

test.each(["chat", "responses"])("a result's error flag reaches a model on %s as words", async (up) => {
  const { seen, dropped } = await relay("messages", `${up}/small`, { messages: failedRead });
  expect([seen.results, dropped]).toEqual([["[The call failed.]\nNo such file"], []]);
});

test.each([
  ["chat", "response_format", { response_format: { type: "regex", regex: "a+" } }],
  ["responses", "text.format", { text: { format: { type: "grammar", grammar: "a+" } } }],
  [
    "chat",
    "tool_choice",
    { tools: [toolFor("chat", "read")], tool_choice: { type: "function", function: { name: "raed" } } },
  ],
])("%s to messages refuses a %s that can't be honoured", async (api, field, fields) => {
  const { status, body, requests } = await relay(api, "messages/small", fields);
  expect([status, body.error.message, requests]).toEqual([400, expect.stringContaining(field), []]);
});

test.each(["chat", "responses"])("a prefill is refused where the model would begin anew: %s", async (up) => {
  const messages = [...saying({ type: "text", text: "Go." }), { role: "assistant", content: "{" }];
  const { status, body, requests } = await relay("messages", `${up}/small`, { messages });
  expect([status, body.error.message, requests]).toEqual([400, expect.stringContaining("A prefill"), []]);
});

test("keeps the functions when the tool that the client forces is one that the upstream lacks", async () => {
  const tools = [{ type: "web_search" }, toolFor("responses", "read")];
  const { seen, dropped } = await relay("responses", "chat/small", { tools, tool_choice: { type: "web_search" } });
  expect([seen.tools, seen.toolChoice, dropped]).toEqual([["read"], "auto", ["tool web_search", "tool_choice"]]);
});

test("a namespace's description reaches a model of another dialect, once", async () => {
  const members = ["read", "write"].map((name) => toolFor("responses", name, SCHEMA, { description: "A tool." }));
  const tools = [{ type: "namespace", name: "files", description: "Paths are absolute.", tools: members }];
  const { sent } = await relay("responses", "messages/small", { tools });
  expect(sent.tools.map(({ description }) => description)).toEqual([
    "A tool.\n\nAbout all the files tools: Paths are absolute.",
    "A tool.",
  ]);
});

test.each([
  ["chat", "messages", "field n ", { n: 2 }],
  ["chat", "responses", "modalities", { modalities: ["text", "audio"] }],
  ["chat", "messages", "input_audio", { messages: saying({ type: "input_audio", input_audio: { data: "AA==" } }) }],
  ["chat", "responses", "file stored", { messages: saying({ type: "file", file: { file_id: "file_1" } }) }],
  ["messages", "chat", "mcp_servers", { mcp_servers: [{ type: "url", name: "db" }] }],
  ["messages", "chat", "thread", { thread: { type: "continue", previous_message_id: "msg_1" } }],
  ["messages", "chat", "resumption", { resumption: { type: "enabled", token: "t" } }],
  ["messages", "responses", "compaction", { compaction: { type: "summarize" } }],
  ["messages", "chat", "by URL", { messages: saying({ type: "document", source: { type: "url", url: "/a.pdf" } }) }],
  ["responses", "messages", "input_image stored", { input: saying({ type: "input_image", file_id: "file_1" }) }],
  ["responses", "chat", "compaction", { input: [{ type: "compaction", encrypted_content: "x" }] }],
  [
    "responses",
    "chat",
    "conversation",
    { conversation: "conv_1", input: [{ type: "function_call_output", call_id: "c1", output: "ok" }] },
  ],
])("%s to %s refuses a request with %s", async (api, up, named, fields) => {
  const { status, body, requests } = await relay(api, `${up}/small`, fields);
  expect([status, body.error.message, requests]).toEqual([400, expect.stringContaining(named), []]);
});
