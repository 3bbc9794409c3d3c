import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { relay, sse, toolFor } from "../support/relay.js";
import { combinations } from "../support/scripts.js";

const [QUERY, URL, TITLE] = ["tide tables", "https://sea.test/tides", "Tides"];
const SEARCH = { messages: { type: "web_search_20250305", name: "web_search" }, responses: { type: "web_search" } };

const whole = (json) => (seen) => (seen.path.includes("stream") ? { chunks: sse([json]) } : { json });
const cited = {
  content: "High at six.",
  annotations: [{ type: "url_citation", url_citation: { url: URL, title: TITLE } }],
};
const grounded = {
  content: { parts: [{ text: "High at six." }] },
  groundingMetadata: { webSearchQueries: [QUERY], groundingChunks: [{ web: { uri: URL, title: TITLE } }] },
  finishReason: "STOP",
};

/** For each dialect: the tool that its provider must get, and a reply that searched. */
const PROVIDERS = {
  messages: {
    tool: SEARCH.messages,
    reply: () => [
      { raw: { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: QUERY } } },
      { raw: { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [{ url: URL, title: TITLE }] } },
      "High at six.",
    ],
  },
  responses: {
    tool: SEARCH.responses,
    reply: () => [
      {
        raw: { type: "web_search_call", id: "ws_1", action: { type: "search", query: QUERY, sources: [{ url: URL }] } },
      },
      "High at six.",
    ],
  },
  chat: {
    tool: { type: "openrouter:web_search" },
    reply: ({ body }) =>
      body.stream
        ? { chunks: sse([{ choices: [{ delta: cited, finish_reason: "stop" }] }]) }
        : { json: { choices: [{ message: cited, finish_reason: "stop" }] } },
  },
  gemini: { tool: { googleSearch: {} }, reply: whole({ candidates: [grounded] }) },
};

const searching = (fields) => ({ models: { small: { web_search: true, ...fields } } });
const PAIRS = combinations({ api: Object.keys(SEARCH), up: Object.keys(PROVIDERS), stream: [false, true] });

const SOURCES = {
  messages: ({ content }) => content.find(({ type }) => type === "web_search_tool_result").content,
  responses: ({ output }) => output.find(({ type }) => type === "web_search_call").action.sources,
};

test.each(PAIRS.filter(({ api, up }) => api !== up))(
  "a $api client searches on a $up provider and goes on, stream $stream",
  async ({ api, up, stream }) => {
    const small = (seen) => (seen.has("More.") ? "Done." : PROVIDERS[up].reply(seen));
    const { talk, upstream } = await startGateway({ models: { small }, config: searching() });
    const chat = talk(api, { model: `${up}/small`, stream, tools: [SEARCH[api]] });
    const { raw, texts } = await chat.say("When is high tide?");
    expect(upstream.requests[0].body.tools).toMatchObject([PROVIDERS[up].tool]);
    expect([texts, SOURCES[api](raw)]).toMatchObject([["High at six."], [{ url: URL }]]);
    expect(raw.usage.server_tool_use).toEqual({ web_search_requests: 1 });
    expect((await chat.say("More.")).texts).toEqual(["Done."]);
    expect(upstream.requests[1].has(URL)).toBe(up === "messages" || up === "responses");
  },
);

describe("a search", () => {
  const ask = (to, tool, fields, options) =>
    relay("messages", to, { tools: [{ ...SEARCH.messages, ...tool }], ...fields }, { config: searching(), ...options });

  test("can be forced, and keeps its allowed domains", async () => {
    const tool_choice = { type: "tool", name: "web_search" };
    const { sent, dropped } = await ask("responses/small", { allowed_domains: ["sea.test"] }, { tool_choice });
    expect(sent).toMatchObject({ tool_choice: "required", tools: [{ filters: { allowed_domains: ["sea.test"] } }] });
    expect([sent.include, dropped]).toEqual([expect.arrayContaining(["web_search_call.action.sources"]), []]);
  });

  test.each([
    ["the provider is not known to have one", "responses/small", {}, {}],
    ["the provider can't keep to its filter", "gemini/small", { blocked_domains: ["spam.test"] }, searching()],
    ["the model is known to have none", "messages/small", {}, searching({ web_search: false })],
  ])("is dropped and reported where %s", async (_, to, tool, config) => {
    const { sent, dropped } = await ask(to, tool, {}, { config });
    expect([sent.tools ?? [], dropped]).toEqual([[], ["tool web_search_20250305"]]);
  });

  test("gives way to functions on a model that can't have both", async () => {
    const tools = [SEARCH.responses, toolFor("responses", "read")];
    const { sent } = await relay(
      "responses",
      "gemini/small",
      { tools },
      { config: searching({ combines_tools: false }) },
    );
    expect(sent.tools.flatMap(Object.keys)).toEqual(["functionDeclarations"]);
  });

  test("that an organisation has turned off doesn't fail the request", async () => {
    const reply = ({ body }) => (body.tools ? { status: 400, message: "Web search is not enabled." } : "Fine.");
    const options = { reply, config: searching() };
    const { status, dropped } = await relay("responses", "messages/small", { tools: [SEARCH.responses] }, options);
    expect([status, dropped]).toEqual([200, ["tool web_search"]]);
  });

  test("that was only shown to the client is not sent to Anthropic", async () => {
    const shown = await ask("responses/small", {}, {}, { reply: PROVIDERS.responses.reply });
    const messages = [
      { role: "user", content: "Go." },
      { role: "assistant", content: shown.body.content },
      { role: "user", content: "More." },
    ];
    const { sent } = await ask("messages/small", {}, { messages });
    expect(sent.messages[1].content).toEqual([{ type: "text", text: "High at six." }]);
  });
});
