import { describe, expect, test } from "vitest";
import { sealOf } from "../../src/testing/rules.ts";
import { startGateway } from "../support/gateway.js";
import { forcing, relay, SCHEMA, sse, toolFor } from "../support/relay.js";
import { ADVICE, advisor, ask, combinations, DIALECTS } from "../support/scripts.js";

const user = (content) => ({ role: "user", content });
const FLASH = "gemini/gemini-3.5-flash";
const SIGNATURE = "c2lnLTE=";
const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 2 };
const chunk = (parts, finishReason, fields) => ({
  candidates: [{ content: { role: "model", parts }, finishReason, ...fields }],
  usageMetadata,
});
const jsonFormat = { response_format: { type: "json_schema", json_schema: { name: "out", schema: SCHEMA } } };

/** Each row: the rule, the client's API, the model, the request's fields, and fields of `generationConfig`. */
// biome-ignore format: one rule a line
const SETTINGS = [
  ["Gemini 3 thinks at the nearest level", "chat", "gemini-3.1-pro-preview", { reasoning_effort: "max" }, { thinkingConfig: { includeThoughts: true, thinkingLevel: "HIGH" } }],
  ["it thinks least when told not to", "chat", "gemini-3.5-flash", { reasoning_effort: "none" }, { thinkingConfig: { includeThoughts: false, thinkingLevel: "MINIMAL" } }],
  ["Gemini 2.5 thinks on a budget", "messages", "gemini-2.5-pro", { thinking: { type: "enabled", budget_tokens: 1500 } }, { thinkingConfig: { includeThoughts: true, thinkingBudget: 1500 } }],
  ["its Flash can stop thinking", "chat", "gemini-2.5-flash", { reasoning_effort: "none" }, { thinkingConfig: { thinkingBudget: 0 } }],
  ["Gemini 2.0 is not asked to think", "chat", "gemini-2.0-flash", { reasoning_effort: "low" }, {}],
  ["a seed and penalties are sent, unless 0", "chat", "gemini-3.5-flash", { seed: 7, frequency_penalty: 0.5, presence_penalty: 0 }, { seed: 7, frequencyPenalty: 0.5 }],
  ["sampling and stops are sent", "messages", "gemini-3.5-flash", { temperature: 0, top_k: 5, stop_sequences: ["END"] }, { temperature: 0, topK: 5, stopSequences: ["END"] }],
  ["an output schema is sent", "chat", "gemini-3.5-flash", jsonFormat, { responseMimeType: "application/json", responseJsonSchema: SCHEMA }],
  ["Gemini 2.5 gets none beside functions", "chat", "gemini-2.5-flash", { ...jsonFormat, tools: [toolFor("chat", "read")] }, {}],
];

describe("what is sent", () => {
  test.each(SETTINGS)("%s", async (_, api, model, fields, expected) => {
    const { sent } = await relay(api, `gemini/${model}`, fields);
    expect(sent.generationConfig).toEqual({ maxOutputTokens: 2000, ...expected });
  });

  test("a tool keeps its whole schema, and can be forced", async () => {
    const schema = { type: "object", properties: { a: { $ref: "#/$defs/a" } }, $defs: { a: { const: 1 } } };
    const fields = { tools: [toolFor("chat", "read", schema)], tool_choice: forcing("chat", "read"), seed: 1 };
    const { sent, dropped } = await relay("chat", FLASH, fields);
    expect(sent.tools).toEqual([{ functionDeclarations: [{ name: "read", parametersJsonSchema: schema }] }]);
    expect(sent.toolConfig).toEqual({ functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["read"] } });
    expect(dropped).toEqual([]);
  });

  test("a PDF goes inline, and an image by its address", async () => {
    const pdf = { type: "file", file: { file_data: "data:application/pdf;base64,JVBERg==" } };
    const image = { type: "image_url", image_url: { url: "https://a.test/a.PNG?v=1" } };
    expect((await relay("chat", FLASH, { messages: [user([pdf, image])] })).sent.contents[0].parts).toEqual([
      { inlineData: { mimeType: "application/pdf", data: "JVBERg==" } },
      { fileData: { mimeType: "image/png", fileUri: "https://a.test/a.PNG?v=1" } },
    ]);
  });

  test("another model's calls get the stand-in signature, and their results come alone and in order", async () => {
    const call = (id) => ({ type: "tool_use", id, name: "read", input: { path: id } });
    const result = (id, fields) => ({ type: "tool_result", tool_use_id: id, content: id, ...fields });
    const answers = [result("b", { is_error: true }), result("a"), { type: "text", text: "Go on." }];
    const messages = [user("Go."), { role: "assistant", content: [call("a"), call("b")] }, user(answers)];
    const [, calls, results, said] = (await relay("messages", FLASH, { messages })).sent.contents;
    expect(calls.parts.map((part) => part.thoughtSignature)).toEqual(["skip_thought_signature_validator", undefined]);
    expect(results.parts.map((part) => part.functionResponse.response)).toEqual([{ output: "a" }, { error: "b" }]);
    expect(said).toEqual({ role: "user", parts: [{ text: "Go on." }] });
  });
});

describe.each(DIALECTS)("a %s client", (api) => {
  async function converse(chunks) {
    const models = { "gemini-x": (seen) => (seen.parts.length === 1 ? { chunks: sse(chunks) } : "Done.") };
    const { talk, upstream } = await startGateway({ models });
    const chat = talk(api, { model: "gemini/gemini-x", stream: true, tools: ["read"] });
    const reply = await chat.say("Go.");
    await (reply.calls.length ? chat.answer(reply, "ok") : chat.say("More."));
    return { reply, replayed: upstream.requests[1].body.contents.slice(1).map(({ parts }) => parts) };
  }

  test("returns a signature that came after the last piece of text", async () => {
    const { reply, replayed } = await converse([
      chunk([{ text: "Hel" }]),
      chunk([{ text: "lo." }]),
      chunk([{ text: "", thoughtSignature: SIGNATURE }], "STOP"),
    ]);
    expect([reply.texts, replayed[0]]).toEqual([["Hello."], [{ text: "Hello.", thoughtSignature: SIGNATURE }]]);
  });

  test("returns a call's own id, and a signature that came after the call", async () => {
    const functionCall = { id: "g1", name: "read", args: { path: "a" } };
    const last = { text: "", thoughtSignature: SIGNATURE };
    const { replayed } = await converse([chunk([{ functionCall }]), chunk([last], "STOP")]);
    expect(replayed).toMatchObject([[{ functionCall }, last], [{ functionResponse: { id: "g1", name: "read" } }]]);
  });
});

describe("how a reply ends", () => {
  const read = (json) => relay("messages", FLASH, {}, { reply: { json } });

  test.each([
    ["a filtered reply", { candidates: [{ finishReason: "PROHIBITED_CONTENT" }] }, "refusal"],
    ["a blocked prompt", { promptFeedback: { blockReason: "SAFETY" } }, "refusal"],
    ["thinking that used up the cap", { candidates: [{ content: {}, finishReason: "MAX_TOKENS" }] }, "max_tokens"],
    ["a call to an unknown tool", chunk([{ functionCall: { name: "ls" } }], "UNEXPECTED_TOOL_CALL"), "tool_use"],
  ])("%s", async (_, json, stop) => {
    const { body, requests } = await read(json);
    expect([body.stop_reason, requests.length]).toEqual([stop, 1]);
  });

  test("a malformed call is asked for again", async () => {
    const replies = [{ json: chunk([], "MALFORMED_FUNCTION_CALL") }, "Fine."];
    const { body } = await relay("messages", FLASH, {}, { reply: () => replies.shift() });
    expect(body.content).toEqual([{ type: "text", text: "Fine." }]);
  });

  test("cached tokens are part of the prompt, and thinking is added to the output", async () => {
    const counts = { promptTokenCount: 10, cachedContentTokenCount: 6, candidatesTokenCount: 2, thoughtsTokenCount: 5 };
    const { body } = await read({ ...chunk([{ text: "Hi." }], "STOP"), usageMetadata: counts });
    expect(body.usage).toMatchObject({ input_tokens: 4, cache_read_input_tokens: 6, output_tokens: 7 });
  });
});

describe("the built-in provider", () => {
  const env = { GEMINI_API_KEY: "test-gemini-key" };
  const at = (path) => (upstream) => ({ providers: { gemini: { base_url: upstream.url + path } } });

  test.each([
    ["/v1beta", "/v1beta/models/small:generateContent", { "x-goog-api-key": "test-gemini-key" }],
    ["/v1beta/openai", "/v1beta/openai/chat/completions", { authorization: "Bearer test-gemini-key" }],
    ["/proxy/v1", "/proxy/v1/chat/completions", { authorization: "Bearer test-gemini-key" }],
  ])("at %s is asked at %s", async (base, path, headers) => {
    expect((await relay("chat", "gemini/small", {}, { env, config: at(base) })).seen).toMatchObject({ path, headers });
  });

  test.each(combinations({ api: DIALECTS }))(
    "gets the hidden rounds of a $api client that were made on Chat",
    async ({ api }) => {
      const thoughtSignature = sealOf("v1beta", "advisor");
      const signed = (call) => ({ ...call, extra_content: { google: { thought_signature: thoughtSignature } } });
      const calling = ({ call, input }) => {
        const called = { id: "c1", type: "function", function: { name: call, arguments: JSON.stringify(input) } };
        return { json: { choices: [{ message: { tool_calls: [signed(called)] }, finish_reason: "stop" }] } };
      };
      const small = (seen) => (seen.results.length ? "Done." : calling(ask(seen)));
      const { talk, restart, upstream } = await startGateway({ env, models: { small }, config: at("/v1beta/openai") });
      const chat = talk(api, { model: "gemini/small", tools: [advisor({ model: "chat/big" })] });
      await chat.say("Go.");
      await restart(at("/v1beta"));
      await chat.say("More.");
      const [, { parts: calls }, { parts: results }] = upstream.requests.at(-1).body.contents;
      expect(calls).toMatchObject([{ functionCall: { args: { prompt: "Where do I start?" } }, thoughtSignature }]);
      expect(results[0].functionResponse.response.output).toContain(ADVICE);
    },
  );

  test("vertex asks for a Gemini model at Google's address, with its token", async () => {
    const vertex = ({ url }) => ({ base_url: `${url}/v1`, project: "acme", region: "global", api_key: "test-token" });
    const config = (upstream) => ({ providers: { vertex: vertex(upstream) } });
    const { seen, events } = await relay("chat", "vertex/gemini-3.5-flash", { stream: true }, { config });
    expect(seen).toMatchObject({
      path: "/v1/projects/acme/locations/global/publishers/google/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
      headers: { authorization: "Bearer test-token" },
    });
    expect(JSON.stringify(events)).toContain("Fine.");
  });
});
