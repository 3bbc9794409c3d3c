import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { bodyFor, DIALECTS } from "../support/scripts.js";

const start = (route) =>
  startGateway({
    config: { routes: { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }], ...route } } },
  });

test.each([
  [undefined, /^Be brief\.\s*# Your advisor.*`advisor`/s],
  ["Ask early.", /^Be brief\.\s*Ask early\.$/],
  [false, /^Be brief\.$/],
])("guidance %j follows the client's system prompt", async (guidance, expected) => {
  const { talk, upstream } = await start({ guidance });
  await talk("messages", { model: "coder", system: "Be brief." }).say("Go.");
  const system = upstream.requests[0].parts.filter(({ role }) => role === "system");
  expect(system.map(({ text }) => text).join("")).toMatch(expected);
});

test("both SDKs list a route as a model", async () => {
  const { url } = await start();
  const clients = [new Anthropic({ baseURL: url, apiKey: "x" }), new OpenAI({ baseURL: `${url}/v1`, apiKey: "x" })];
  for (const { models } of clients) expect((await models.list()).data.map(({ id }) => id)).toContain("coder");
});

test.each(DIALECTS)("a %s client gets an ordinary reply, and the last round's prompt as its context", async (api) => {
  const { talk } = await start();
  const { raw, ...reply } = await talk(api, { model: "coder", stream: true }).say("Go.");
  expect(reply).toMatchObject({
    texts: ["Asking.", "Answer."],
    advice: [],
    tokens: [api === "messages" ? 250 : 150, 30],
  });
  expect(raw.model).toBe("coder");
  expect(raw.usage.iterations.at(-1)).toMatchObject({
    type: "message",
    input_tokens: 150,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
  });
});

test("counting tokens includes guidance and hidden rounds, and asks no model", async () => {
  const { json, talk, upstream, turns } = await start();
  const count = async (model, messages) =>
    (await json("/v1/messages/count_tokens", { model, messages })).body.input_tokens;
  const chat = talk("messages", { model: "coder" });
  await chat.say("Go.");
  const known = [...chat.history, { role: "user", content: "More." }];
  const unknown = known.with(0, { role: "user", content: "No." });
  expect(await count("coder", unknown)).toBeGreaterThan(await count("chat/small", unknown));
  expect(await count("coder", known)).toBeGreaterThan(await count("coder", unknown));
  expect(upstream.requests).toHaveLength(3);
  expect(await turns()).toHaveLength(1);
});

const claude = (kind) => ({ "x-claude-code-session-id": "s", ...(kind && { "x-claude-code-request-class": kind }) });
const codex = (kind) => ({ "session-id": "s", "x-codex-turn-metadata": JSON.stringify({ request_kind: kind }) });
const COMPACT = "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.";

test.each([
  { who: "Claude Code's task", headers: claude(), advised: true },
  { who: "Claude Code's subagent", headers: claude("subagent"), advised: true },
  { who: "a task that quotes a compaction prompt", headers: claude(), says: `Explain:\n${COMPACT}`, advised: true },
  { who: "Claude Code's compaction", headers: claude(), says: COMPACT, advised: false },
  { who: "Claude Code's labelled compaction", headers: claude("compaction"), advised: false },
  { who: "Claude Code's background work", headers: claude("auxiliary"), advised: false },
  { who: "Codex's turn", headers: codex("turn"), tools: [], advised: true },
  { who: "Codex's compaction", headers: codex("compaction"), advised: false },
  {
    who: "opencode's title",
    headers: { "x-session-id": "s", "user-agent": "opencode/1.19.5" },
    tools: [],
    advised: false,
  },
  { who: "an application's question", headers: { "x-session-id": "s" }, tools: [], advised: true },
])("$who is advised: $advised", async ({ headers, says = "Go.", tools = ["read"], advised }) => {
  const { talk, upstream } = await start();
  expect((await talk("messages", { model: "coder", headers, tools }).say(says)).texts.at(-1)).toBe("Answer.");
  expect(upstream.requestsTo("big")).toHaveLength(advised ? 1 : 0);
});

test("the conversation header outranks a session header", async () => {
  const { json } = await start();
  const headers = { "x-session-id": "session", "x-conferee-conversation": "mine" };
  const response = await json("/v1/responses", bodyFor("responses", { model: "coder" }), { headers });
  expect(response.headers.get("x-conferee-conversation")).toBe("mine");
});
