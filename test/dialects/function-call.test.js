import { describe, expect, test } from "vitest";
import { collect } from "../../src/core/events.ts";
import { ChatStreamReader, readReply } from "../../src/dialects/chat/read-reply.ts";
import { PartStream } from "../../src/dialects/part-stream.ts";

const CALLED = { name: "read", arguments: '{"path":"a.ts"}' };
const TOOL_CALLS = [{ index: 0, id: "call_1", type: "function", function: CALLED }];
const WITH_TOOLS = { tools: [{ kind: "function", name: "read" }] };
const WITH_FUNCTIONS = { ...WITH_TOOLS, wire: { dialect: "chat", json: { functions: [{ name: "read" }] } } };

/** Each reader gives a message's parts, and what it carries for a Chat client. */
function readWhole(message, request) {
  const { parts, wire } = readReply({ choices: [{ message, finish_reason: "function_call" }] }, request);
  return { parts, carried: wire.container.message };
}

function readStreamed({ function_call: { name, arguments: json }, ...others }, request) {
  const stream = new PartStream();
  const reader = new ChatStreamReader(stream, request);
  const pieces = [{ name, arguments: "" }, ...[...json].map((piece) => ({ arguments: piece }))];
  for (const delta of pieces.map((function_call) => ({ function_call })))
    reader.read(JSON.stringify({ choices: [{ delta }] }));
  reader.read(JSON.stringify({ choices: [{ delta: others, finish_reason: "function_call" }] }));
  reader.end();
  const [events, parts] = [stream.take(), []];
  collect(events, parts);
  return { parts, carried: events.filter(({ type }) => type === "raw") };
}

describe.each([
  ["whole", readWhole],
  ["streamed", readStreamed],
])("a %s function_call", (_, read) => {
  test("is a call where the request had tools", () => {
    const { parts, carried } = read({ function_call: CALLED }, WITH_TOOLS);
    expect(parts).toMatchObject([{ kind: "call", ...CALLED }]);
    expect(JSON.stringify(carried)).not.toContain("function_call");
  });

  test("counts once beside the same call in tool_calls", () => {
    const { parts } = read({ function_call: CALLED, tool_calls: TOOL_CALLS }, WITH_TOOLS);
    expect(parts).toMatchObject([{ id: "call_1", ...CALLED }]);
  });

  test("is no call if it is empty", () => {
    expect(read({ function_call: { name: "", arguments: "" } }, WITH_TOOLS).parts).toEqual([]);
  });

  test("stays as it is for a client that sent functions", () => {
    const { parts, carried } = read({ function_call: CALLED }, WITH_FUNCTIONS);
    expect(parts).toEqual([]);
    expect(JSON.stringify(carried)).toContain('"function_call":{"name":"read"');
  });
});
