import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { forcing, relay, SCHEMA, toolFor } from "../support/relay.js";
import { combinations, DIALECTS, EVERY_PATH, expectEachToExtendTheLast, UPSTREAMS } from "../support/scripts.js";

const PATCH = '*** Begin\n"quoted"\n*** End';
const grammar = { syntax: "lark", definition: "start: /.+/" };
const patchTool = { type: "custom", name: "patch", format: { type: "grammar", ...grammar } };
const namespace = (name, ...tools) => ({ type: "namespace", name, description: "A group.", tools });
const read = toolFor("responses", "read");

/** Answers the first request with a call: `item` from a Responses upstream, which sees the declared form. */
async function callingBack(up, stream, fields, { item, call }, result) {
  const first = up === "responses" ? { raw: { ...item, call_id: "call_1" } } : call;
  const { talk, upstream } = await startGateway({
    models: { small: (seen) => (seen.results.length ? "Done." : [first]) },
  });
  const { opening = [], ...request } = fields;
  const chat = talk("responses", { model: `${up}/small`, stream, ...request });
  chat.history.push(...opening);
  const [called] = (await chat.say("Go.")).raw.output;
  expect(called).toMatchObject(item);
  chat.history.push({ ...result, call_id: called.call_id });
  await chat.say("And?");
  return upstream.requests;
}

describe.each(combinations({ up: UPSTREAMS, stream: [false, true] }))(
  "$up upstream, stream $stream",
  ({ up, stream }) => {
    const output = { type: "function_call_output", output: "ok" };

    test("tells apart tools of one name in two namespaces", async () => {
      const item = { type: "function_call", namespace: "web", name: "read", arguments: "{}" };
      const tools = [namespace("files", read), namespace("web", read)];
      const requests = await callingBack(up, stream, { tools }, { item, call: { call: "web__read" } }, output);
      expect(requests[0].tools).toEqual(up === "responses" ? ["read", "read"] : ["files__read", "web__read"]);
      expectEachToExtendTheLast(requests);
    });

    test("returns the raw input of a grammar tool that an additional_tools item declared", async () => {
      const item = { type: "custom_tool_call", namespace: "edit", name: "patch", input: PATCH };
      const opening = [{ type: "additional_tools", role: "developer", tools: [namespace("edit", patchTool)] }];
      const call = { call: "edit__patch", input: { input: PATCH } };
      const result = { type: "custom_tool_call_output", output: "ok" };
      const [first, second] = await callingBack(up, stream, { opening }, { item, call }, result);
      expect(first.has(grammar.definition)).toBe(true);
      expect("tools" in first.body).toBe(up !== "responses");
      const replayed = second.parts.find(({ kind }) => kind === "call").text;
      expect(replayed).toBe(up === "responses" ? PATCH : JSON.stringify(call.input));
    });

    test("lets the client run a tool search, and offers what it finds", async () => {
      const item = { type: "tool_search_call", execution: "client", arguments: { path: "a" } };
      const tools = [{ type: "tool_search", execution: "client", parameters: SCHEMA }];
      const found = { type: "tool_search_output", execution: "client", tools: [namespace("files", read)] };
      const call = { call: "tool_search", input: item.arguments };
      const [, second] = await callingBack(up, stream, { tools }, { item, call }, found);
      expect(second.tools).toEqual(["tool_search", up === "responses" ? "read" : "files__read"]);
      expect(second.results).toEqual(["These tools are now available: read"]);
    });
  },
);

test.each(EVERY_PATH)("$api client, $up upstream, stream $stream: long names come back whole", async (path) => {
  const { api, up, stream } = path;
  const names = ["one", "two"].map((end) => `mcp__${"server.".repeat(12)}${end}`);
  const small = (seen) => (seen.results.length ? "Done." : [{ call: seen.toolChoice }]);
  const { talk, upstream } = await startGateway({ models: { small } });
  const chat = talk(api, { model: `${up}/small`, stream, tools: names, tool_choice: forcing(api, names[1]) });
  const reply = await chat.say("Go.");
  expect(reply.calls).toMatchObject([{ name: names[1] }]);
  await chat.answer(reply, "ok");
  const { parts, tools } = upstream.requests[1];
  expect(parts.find(({ kind }) => kind === "call").name).toBe(tools[1]);
});

describe.each(DIALECTS)("%s upstream", (up) => {
  test("turns a Chat client's custom tool call back into one", async () => {
    const tools = [{ type: "custom", custom: { name: "patch", format: { type: "grammar", grammar } } }];
    const called = { id: "c1", type: "custom", custom: { name: "patch", input: PATCH } };
    const json = { choices: [{ message: { role: "assistant", tool_calls: [called] }, finish_reason: "tool_calls" }] };
    const reply = up === "chat" ? { json } : [{ call: "patch", input: { input: PATCH } }];
    const { body } = await relay("chat", `${up}/small`, { tools }, { reply });
    expect(body.choices[0].message.tool_calls).toMatchObject([{ type: "custom", custom: called.custom }]);
  });

  test.each(DIALECTS)("keeps a %s client's system message where it was", async (api) => {
    const history = ["user", "assistant", "user", "system"].map((role, at) => ({ role, content: `Text ${at}` }));
    const { seen } = await relay(api, `${up}/small`, { [api === "responses" ? "input" : "messages"]: history });
    const kept = api === up || up === "responses";
    expect(seen.parts.at(-1)).toMatchObject(
      kept ? { role: "system", text: "Text 3" } : { role: "user", text: "<system>\nText 3\n</system>" },
    );
  });

  test("offers deferred tools, and those that a system message defines", async () => {
    const deferred = (name) => toolFor("messages", name, SCHEMA, { defer_loading: true });
    const tools = [toolFor("messages", "find"), deferred("read"), deferred("write")];
    const added = [
      { type: "tool_reference", name: "write" },
      { type: "tool_definition", definition: toolFor("messages", "list") },
    ];
    const loaded = [{ type: "tool_reference", tool_name: "read" }];
    const messages = [
      { role: "user", content: "Go." },
      { role: "assistant", content: [{ type: "tool_use", id: "t1", name: "find", input: {} }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: loaded }] },
      { role: "system", content: added.map((tool) => ({ type: "tool_addition", tool })) },
    ];
    const { seen, dropped } = await relay("messages", `${up}/small`, { tools, messages });
    expect([seen.tools, dropped]).toEqual([["find", "read", "write", "list"], []]);
    if (up === "messages") expect(seen.body).toMatchObject({ tools, messages });
    else expect([seen.results, seen.has("defer_loading")]).toEqual([["The tool read is now available."], false]);
  });

  test("limits the model to the allowed tools, in a namespace too", async () => {
    const tools = [namespace("files", read), toolFor("responses", "write")];
    const tool_choice = { type: "allowed_tools", mode: "required", tools: [{ type: "function", name: "read" }] };
    const { seen } = await relay("responses", `${up}/small`, { tools, tool_choice });
    expect(seen).toMatchObject(
      up === "responses" ? { body: { tools, tool_choice } } : { tools: ["files__read"], toolChoice: "required" },
    );
  });
});
