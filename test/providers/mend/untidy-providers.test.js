import { describe, expect, test } from "vitest";
import { startGateway } from "../../support/gateway.js";
import { ADVICE, ask, bodyFor, combinations, DIALECTS, EVERY_PATH, eventsIn, PATHS } from "../../support/scripts.js";

const ID = "7310945826104857601";
const EVERY_CLIENT = combinations({ api: DIALECTS, stream: [false, true] });
const route = (advisor = "messages/big") => ({
  routes: { coder: { executor: "chat/small", advisors: [{ model: advisor }] } },
});
const callsOf = ({ calls }) => calls.map(({ name, input }) => [name, input]);
const raw = (seen) => JSON.stringify(seen.body);
const READ = ["read", { path: "a.ts" }];
const PATH = '{"path":"a.ts"}';

const line = (json) => `data: ${JSON.stringify(json)}\n\n`;
const delta = (fields, finish_reason = null) =>
  line({ id: "1", choices: [{ index: 0, delta: fields, finish_reason }] });
const usage = (prompt_tokens, completion_tokens) => line({ choices: [], usage: { prompt_tokens, completion_tokens } });
const fragment = (index, id, name, text) => delta({ tool_calls: [{ index, id, function: { name, arguments: text } }] });
const DONE = "data: [DONE]\n\n";

/** One streamed turn whose provider sends these chunks. */
async function turnOn(chunks, { up = "chat", api = "messages", ...fields } = {}) {
  const gateway = await startGateway({ models: { small: () => ({ chunks }) } });
  const reply = await gateway.talk(api, { model: `${up}/small`, tools: ["read"], stream: true, ...fields }).say("Go.");
  return { reply, turn: (await gateway.turns())[0] };
}

describe("thinking that is never closed", () => {
  const text = '<think>I need it.\n\n<tool_call>{"name": "read", "arguments": {"path": "a.ts"}}</tool_call>';

  test.each(EVERY_PATH)("may end in a call: $api on $up, stream $stream", async ({ api, up, stream }) => {
    const gateway = await startGateway({ models: { small: () => text } });
    const reply = await gateway.talk(api, { model: `${up}/small`, tools: ["read"], stream }).say("Go.");
    expect(callsOf(reply)).toEqual([READ]);
  });

  test.each(DIALECTS)("gives %s no call at the output cap", async (api) => {
    const { reply } = await turnOn([delta({ content: text }), delta({}, "length"), usage(9, 40), DONE], { api });
    expect(callsOf(reply)).toEqual([]);
  });
});

describe("a reply", () => {
  test.each(EVERY_PATH)(
    "has its thinking and its call taken from the text: $api on $up, stream $stream",
    async (path) => {
      const text = '<think>Hm.</think>Looking.\n<tool_call>{"name": "read", "arguments": {"path": "a.ts"}}</tool_call>';
      const gateway = await startGateway({ models: { small: ({ results }) => (results.length ? "Done." : text) } });
      const chat = gateway.talk(path.api, { model: `${path.up}/small`, tools: ["read"], stream: path.stream });
      const reply = await chat.say("Go.");
      expect([reply.texts, callsOf(reply)]).toEqual([["Looking.\n"], [READ]]);
      expect((await chat.answer(reply, "empty")).texts).toEqual(["Done."]);
      expect(raw(gateway.upstream.requests.at(-1))).not.toContain("<tool_call>");
      expect((await gateway.turns()).map(({ mended }) => mended)).toEqual([
        ["inline_thinking", "call_in_text"],
        undefined,
      ]);
    },
  );

  test.each(EVERY_PATH)(
    "keeps the digits of a long integer: $api on $up, stream $stream",
    async ({ api, up, stream }) => {
      const gateway = await startGateway({ models: { small: () => [{ call: "read", input: `{"id":${ID}}` }] } });
      const response = await gateway.send(PATHS[api], bodyFor(api, { model: `${up}/small`, stream }));
      const pieces = (await response.text()).split(/(?:partial_json|arguments|delta)":"/);
      const digits = pieces.map((piece) => /^\d+|(?<=id\\?":)\d+/.exec(piece)?.[0] ?? "").join("");
      expect(digits).toContain(ID);
    },
  );

  test.each(DIALECTS)("with the older function_call has a tool call on %s", async (api) => {
    const chunks = [delta({ function_call: { name: "read", arguments: PATH } }), delta({}, "function_call"), DONE];
    expect(callsOf((await turnOn(chunks, { api })).reply)).toEqual([READ]);
  });

  test("with half a call has an incomplete item on Responses", async () => {
    const chunks = [fragment(0, "a", "read", '{"path":"a.'), delta({}, "tool_calls"), DONE];
    const { send } = await startGateway({ models: { small: () => ({ chunks }) } });
    const response = await send(PATHS.responses, bodyFor("responses", { model: "chat/small", stream: true }));
    expect(eventsIn(await response.text()).at(-1).response).toMatchObject({
      status: "incomplete",
      output: [{ status: "incomplete" }],
    });
  });

  test("consults through a marked name, which never reaches the client", async () => {
    const small = (seen) => (seen.has(ADVICE) ? "Done." : [{ ...ask(seen), call: "advisor<|channel|>commentary" }]);
    const { talk } = await startGateway({ models: { small }, config: route() });
    expect(await talk("chat", { model: "coder", stream: true }).say("Go.")).toMatchObject({
      calls: [],
      texts: ["Done."],
    });
  });

  test.each([
    ["changes its index", [fragment(0, "a", "read", '{"path":'), fragment(1, undefined, undefined, '"a.ts"}')]],
    ["begins again under another", [fragment(0, "a", "read", '{"pa'), fragment(1, "a", "read", '{"path":"a.ts"}')]],
    ["comes again without its id", ["a", undefined].map((id) => fragment(0, id, "read", '{"path":"a.ts"}'))],
    ["comes whole under two", [0, 1].map((index) => fragment(index, "a", "read", '{"path":"a.ts"}'))],
    ["has a number for its id", [fragment(0, 7, "read", '{"path":'), fragment(0, 7, null, '"a.ts"}')]],
    ["has a new id in each fragment", [fragment(0, "a", "read", '{"path":'), fragment(0, "b", "read", '"a.ts"}')]],
    ["comes whole twice", [0, 0].map((index) => fragment(index, "a", "read", PATH))],
    ["opens with an empty object", ["{}", PATH].map((text) => fragment(0, "a", "read", text))],
    [
      "has its name in pieces",
      [fragment(0, "a", "re", ""), fragment(0, null, "ad", ""), fragment(0, null, null, PATH)],
    ],
    ["has its name in pieces, and no index", [fragment(null, "a", "re", ""), fragment(null, null, "ad", PATH)]],
    ["has its name with all its earlier letters", [fragment(0, "a", "re", ""), fragment(0, "a", "read", PATH)]],
    [
      "has its name in pieces, amid its arguments",
      [fragment(0, "a", "r", '{"path":'), fragment(0, null, "ead", '"a.ts"}')],
    ],
    [
      "repeats its name, with no index",
      [fragment(null, "a", "read", '{"path":'), fragment(null, null, "read", '"a.ts"}')],
    ],
  ])("has one call where a call %s", async (_, fragments) => {
    // The first piece of a name may be the whole of another tool's.
    const { reply } = await turnOn([...fragments, delta({}, "tool_calls"), DONE], { tools: ["re", "read"] });
    expect(callsOf(reply)).toEqual([READ]);
  });

  test("fails where its only call has no name", async () => {
    const chunks = [fragment(0, "a", null, PATH), delta({}, "tool_calls"), DONE];
    await expect(turnOn(chunks)).rejects.toThrow("tool call has no name");
  });

  test.each([
    ["share an id and an index", [fragment(0, "a", "read", PATH), fragment(0, "a", "list", "{}")]],
    ["have neither", [fragment(null, null, "read", PATH), fragment(null, null, "list", "")]],
    [
      "interleave under one index",
      [
        fragment(0, "a", "read", ""),
        fragment(0, "b", "list", ""),
        fragment(0, "b", null, "{}"),
        fragment(0, "a", null, PATH),
      ],
    ],
  ])("has both calls, in order, where two %s", async (_, fragments) => {
    const { reply } = await turnOn([...fragments, delta({}, "tool_calls"), DONE], { tools: ["read", "list"] });
    expect(callsOf(reply)).toEqual([READ, ["list", {}]]);
  });

  test.each([
    [64, [usage(9, 64)], "max_tokens"],
    [4000, [usage(9, 900)], "max_tokens"],
    [4000, [], "max_tokens"],
    [4000, [usage(9, 5)], "tool_use"],
  ])("with half a call, a cap of %i and the usage %j stops for %s", async (max_tokens, counts, stop) => {
    const chunks = [fragment(0, "a", "read", '{"path":"a.'), delta({}, "tool_calls"), ...counts, DONE];
    const { send } = await startGateway({ models: { small: () => ({ chunks }) } });
    const response = await send(PATHS.messages, bodyFor("messages", { model: "chat/small", stream: true, max_tokens }));
    expect(await response.text()).toContain(`"stop_reason":"${stop}"`);
  });
});

const messagesStream = (...last) =>
  [
    { type: "message_start", message: { usage: { input_tokens: 10, cache_read_input_tokens: 500, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Hi." } },
    ...last,
  ].map(line);
const blockStop = { type: "content_block_stop", index: 0 };
const messageDelta = (counts) => ({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: counts });
const messageStop = { type: "message_stop" };
const HI_ITEM = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi." }] };
const HI = delta({ content: "Hi." });

describe("a stream", () => {
  test.each([
    ["has no finish_reason", "chat", [HI, usage(9, 2), DONE]],
    ["has no blank line at its end", "chat", [HI, delta({}, "stop").trimEnd()]],
    ["has something else after its end", "chat", [HI, delta({}, "stop"), DONE, "data: bye\n\n"]],
    ["has [DONE] after message_stop", "messages", [...messagesStream(blockStop, messageDelta(), messageStop), DONE]],
    ["has no message_stop", "messages", messagesStream(blockStop, messageDelta())],
    ["ends in response.done", "responses", [line({ type: "response.done", response: { output: [HI_ITEM] } })]],
    ["never closes its block", "messages", messagesStream(messageDelta(), messageStop)],
  ])("is whole though it %s", async (_, up, chunks) => {
    expect((await turnOn(chunks, { up })).reply).toMatchObject({ texts: ["Hi."], stop: "end_turn" });
  });

  test.each([
    ["model_context_window_exceeded", "max_tokens"],
    ["sensitive", "refusal"],
  ])("that finishes with %s stops for %s", async (reason, stop) => {
    expect((await turnOn([HI, delta({}, reason), DONE])).reply.stop).toBe(stop);
  });

  test("is broken if only [DONE] follows its text", async () => {
    await expect(turnOn([HI, DONE])).rejects.toThrow(/ended before the reply did/);
  });

  test("keeps counts that later zeros would overwrite", async () => {
    expect((await turnOn([HI, delta({}, "stop"), usage(90, 2), usage(0, 0), DONE])).reply.tokens).toEqual([90, 2]);
    const zeros = messageDelta({ input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 2 });
    const { reply, turn } = await turnOn(messagesStream(blockStop, zeros, messageStop), { up: "messages" });
    expect([reply.tokens, turn.mended]).toEqual([[510, 2], ["usage"]]);
  });

  test.each([{ prompt_tokens: 0 }, { prompt_tokens: 10, prompt_tokens_details: { cached_tokens: 8990 } }])(
    "doesn't take the prompt for output where its count is %j",
    async (counts) => {
      const last = line({ choices: [], usage: { ...counts, completion_tokens: 7, total_tokens: 9007 } });
      expect((await turnOn([HI, delta({}, "stop"), last, DONE])).reply.tokens).toEqual([9000, 7]);
    },
  );

  test("has counts of zero estimated", async () => {
    const { reply, turn } = await turnOn([HI, delta({}, "stop"), usage(0, 0), DONE]);
    expect(Math.min(...reply.tokens)).toBeGreaterThan(0);
    expect(turn).toMatchObject({ mended: ["usage"], iterations: [{ estimated: true }] });
  });
});

describe("an executor that is silent after advice", () => {
  test.each(EVERY_CLIENT)("is reminded: $api, stream $stream", async ({ api, stream }) => {
    const small = (seen) => (seen.has("reply was empty") ? "Done." : seen.results.length ? [] : [ask(seen)]);
    const { talk, turns } = await startGateway({ models: { small }, config: route() });
    expect((await talk(api, { model: "coder", stream }).say("Go.")).texts).toEqual(["Done."]);
    expect((await turns())[0].mended).toEqual(["silence"]);
  });

  test("fails the turn after two reminders, and the client is told not to pay for it again", async () => {
    const small = (seen) => (seen.results.length ? [] : [ask(seen)]);
    const { json, upstream } = await startGateway({ models: { small }, config: route() });
    const { status, body, headers } = await json(PATHS.chat, bodyFor("chat", { model: "coder" }));
    expect([status, body.error.code, headers.get("x-should-retry")]).toEqual([502, "empty_reply", "false"]);
    expect(upstream.requestsTo("small")).toHaveLength(4);
  });
});

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const picture = (type = "image/png") => ({ type: "image_url", image_url: { url: `data:${type};base64,${PNG}` } });
const imagesIn = (seen) => seen.parts.filter(({ kind }) => kind === "image").length;

describe("a refusal", () => {
  test.each([
    [404, "No endpoints found that support image input", (seen) => imagesIn(seen) > 0, 0],
    [500, "image input is not supported - hint: you may need to provide the mmproj", (seen) => imagesIn(seen) > 0, 0],
    [400, "messages[1].content must be a string", (seen) => imagesIn(seen) > 0, 0],
    [400, "Unexpected item type in content.", (seen) => imagesIn(seen) > 0, 0],
    [422, "Input should be a valid string", (seen) => imagesIn(seen) > 0, 0],
    [500, 'can only concatenate str (not "list") to str', (seen) => imagesIn(seen) > 0, 0],
    [400, "Range of max_tokens should be [1, 1024]", (seen) => seen.body.max_tokens > 1024, 3],
    [400, "Only streaming requests are supported", (seen) => !seen.body.stream, 3],
    [400, "current user api does not support http call", (seen) => !seen.body.stream, 3],
    [400, "Failed to call a function.", (_, tries) => tries === 1, 3],
    [400, "At most 1 image(s) may be provided in one request.", (seen) => imagesIn(seen) > 1, 1],
    [
      400,
      "Too many images in request: 3 images provided, but the model supports a maximum of 2 images.",
      (seen) => imagesIn(seen) > 2,
      2,
    ],
    [400, "Stream must be set to true", (seen) => !seen.body.stream, 3],
    [400, "parameter.enable_thinking must be set to false for non-streaming calls", (seen) => !seen.body.stream, 3],
  ])("%i %s doesn't keep an advisor from advising", async (status, message, refuses, images) => {
    const big = (seen) => (refuses(seen, upstream.requestsTo("big").length) ? { status, message } : ADVICE);
    const { talk, upstream } = await startGateway({ models: { big }, config: route("chat/big") });
    await talk("chat", { model: "coder" }).say([{ type: "text", text: "Fix it." }, picture(), picture(), picture()]);
    expect(upstream.requestsTo("small").at(-1).has(ADVICE)).toBe(true);
    expect(imagesIn(upstream.requestsTo("big").at(-1))).toBe(images);
  });

  test("of images reaches a client whose own question is about one", async () => {
    const { talk } = await startGateway({
      models: { small: () => ({ status: 400, message: "small is not a multimodal model" }) },
    });
    await expect(talk("chat", { model: "chat/small" }).say([picture()])).rejects.toThrow(/not a multimodal/);
  });

  test.each([
    "Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 129 instead.",
    "'tools' : maximum number of items is 128",
    "Maximum tools limit reached. 129 tools have been provided but the maximum is 128.",
  ])("%s takes our advisor out of the list, once for all", async (message) => {
    const small = ({ tools }) => (tools.length > 128 ? { status: 400, message } : "Hello.");
    const { talk, upstream, turns } = await startGateway({ models: { small }, config: route() });
    const tools = Array.from({ length: 128 }, (_, n) => `tool_${n}`);
    const chat = talk("messages", { model: "coder", tools });
    await chat.say("Hello.");
    await chat.say("Again.");
    expect(upstream.requests.slice(1).map((seen) => seen.tools)).toEqual([tools, tools]);
    expect((await turns())[1].dropped).toContain("tool advisor");
  });

  test("by a strict template gets turns that alternate", async () => {
    const alternate = ({ body }) =>
      body.messages
        .filter(({ role, tool_calls }) => role !== "tool" && !tool_calls)
        .every(({ role }, at) => role === (at % 2 ? "assistant" : "user"));
    const small = (seen) => (alternate(seen) ? "Fine." : { status: 500, message: "Conversation roles must alternate" });
    const { json } = await startGateway({ models: { small } });
    const call = {
      role: "assistant",
      tool_calls: [{ id: "a", type: "function", function: { name: "f", arguments: "{}" } }],
    };
    const [user, assistant, system] = ["user", "assistant", "system"].map((role) => ({ role, content: "Hm." }));
    const messages = [assistant, user, user, call, { role: "tool", tool_call_id: "a", content: "ok" }, user, system];
    expect((await json(PATHS.chat, { model: "chat/small", messages })).status).toBe(200);
  });

  test("a model that takes no system message gets it from the user, and is rejected only once", async () => {
    const small = ({ body }) =>
      body.messages.length === 1 ? "Fine." : { status: 400, message: "System role not supported" };
    const { json, upstream } = await startGateway({ models: { small } });
    const messages = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Hm." },
    ];
    for (const _ of [1, 2]) expect((await json(PATHS.chat, { model: "chat/small", messages })).status).toBe(200);
    expect(upstream.requests).toHaveLength(3);
    expect(JSON.stringify(upstream.requests.at(-1).body.messages)).toMatch(/"user".*Be brief\..*Hm\./);
  });

  test.each([
    [400, "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details."],
    [400, "Parsing failed. The model generated output that could not be parsed."],
    [424, "Model produced invalid sequence as part of ToolUse."],
    [500, "error parsing tool call: raw='{', err=unexpected end of JSON input"],
  ])("%i %s is tried three times", async (status, message) => {
    const { json, upstream } = await startGateway({ models: { small: () => ({ status, message }) } });
    expect((await json(PATHS.chat, bodyFor("chat", { model: "chat/small" }))).status).toBe(status);
    expect(upstream.requests).toHaveLength(3);
  });

  test.each([
    ["The input (70211 tokens) is longer than the model's context length (65536 tokens).", true],
    ["Requested token count exceeds the model's maximum context length of 65536 tokens.", true],
    ["Prompt contains 40000 tokens, too large for model with 32768 maximum context length", true],
    ["The number of tokens to keep from the initial prompt is greater than the context length", true],
    ["invalid params, context window exceeds limit", true],
    ["Trying to keep the first 9000 tokens when context the overflows.", true],
    ["Range of input length should be [1, 129024]", true],
    ["Input tokens exceed the configured limit of 272000 tokens.", true],
    ["Too many input tokens. Max input tokens: 8192, request input token count: 9000", true],
    ["The input token count is 9000 but model only supports up to 8192. Reduce the input token count.", true],
    ["Total tokens of image and text exceed max message tokens.", true],
    ["Input validation error: `inputs` must have less than 4096 tokens. Given: 5000", true],
    ["Prompt has 9000 tokens, but the configured context size is 8192 tokens", true],
    ["max_tokens must be at least 1, got -120.", true],
    ["max_tokens must be at least 1, got -1.", false],
    ["Too many tokens, please wait before trying again.", false],
    ["Input tokens per minute exceed your rate limit.", false],
  ])("%s is an overflow: %s", async (message, overflows) => {
    const { json } = await startGateway({ models: { small: () => ({ status: 400, message }) } });
    const { body } = await json(PATHS.responses, bodyFor("responses", { model: "chat/small" }));
    expect(body.error.code === "context_length_exceeded").toBe(overflows);
  });
});

describe("a request", () => {
  async function sentFor(api, up, fields) {
    const { send, upstream } = await startGateway();
    const body = JSON.stringify(bodyFor(api, { model: `${up}/small`, ...fields })).replace('"ID"', ID);
    expect((await send(PATHS[api], body)).status).toBe(200);
    return upstream.requests[0];
  }

  test.each(DIALECTS)("keeps a long integer in its history on %s", async (up) => {
    const messages = [
      { role: "user", content: "Go." },
      { role: "assistant", content: [{ type: "tool_use", id: "a", name: "read", input: { id: "ID" } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "ok" }] },
    ];
    expect((await sentFor("messages", up, { messages })).parts[1].text).toBe(`{"id":${ID}}`);
  });

  test.each(DIALECTS)("names an image's true type on %s", async (up) => {
    const messages = [{ role: "user", content: [picture("image/jpeg")] }];
    expect(raw(await sentFor("chat", up, { messages }))).toMatch(/image\/png/);
  });

  test("loses Claude Code's billing line, which would defeat another provider's cache", async () => {
    const system = ["x-anthropic-billing-header: cch=1a2b3;", "Be brief."].map((text) => ({ type: "text", text }));
    expect((await sentFor("messages", "chat", { system })).parts[0].text).toBe("Be brief.");
  });
});
