import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { call } from "../support/routes.js";

const CACHE_MB = 2;
const CONVERSATIONS = 16;

// Code that V8 dropped between two readings would pass for the cache's memory.
setFlagsFromString("--expose-gc --no-flush-bytecode");
const collectGarbage = runInNewContext("gc");

/** The least of several readings, since garbage can outlast a collection, and buffers are freed a moment after one. */
async function megabytesInUse() {
  let least = Infinity;
  for (let reading = 0; reading < 8; reading++) {
    collectGarbage();
    await setTimeout(40);
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    least = Math.min(least, (heapUsed + arrayBuffers) / 2 ** 20);
  }
  return least;
}

/** Takes about twenty times as much memory parsed as written. */
const table = { rows: Array.from({ length: 2500 }, (_, row) => [row % 10, [row % 7]]) };
const opening = { role: "user", content: "Load the table. ".repeat(40) };

const models = {
  small: () => "Done.",
  refusing: () => ({ status: 400 }),
  caller: ({ results }) => (results.length ? "Done." : [call("load", table)]),
};
const routes = { falling: { executor: "messages/refusing", fallbacks: ["chat/small"] } };

const chatBody = JSON.stringify({
  model: "messages/small",
  messages: [
    opening,
    {
      role: "assistant",
      tool_calls: [{ id: "one", type: "function", function: { name: "load", arguments: JSON.stringify(table) } }],
    },
    { role: "tool", tool_call_id: "one", content: "Loaded." },
  ],
});

const twice = (body) => async (send) => {
  for (const _ of [1, 2]) await send("/v1/chat/completions", body);
};

/** Each has one conversation, of enough turns to fill its cache. */
const CONVERSATIONS_WITH = {
  "call arguments that the provider takes as objects": twice(chatBody),
  "bodies that only the ordinary parser reads": twice(`\ufeff${chatBody}`),
  "a fallback of another dialect": twice(chatBody.replace("messages/small", "falling")),
  async "stored replies that the client sends back shortened"(send) {
    const body = { model: "messages/caller", tools: [{ type: "function", name: "load" }] };
    const [{ call_id }] = (await send("/v1/responses", { ...body, input: [opening] })).output;
    const input = [
      opening,
      { type: "function_call", call_id, name: "load", arguments: "{}" },
      { type: "function_call_output", call_id, output: "Loaded." },
    ];
    for (const _ of [1, 2]) await send("/v1/responses", { ...body, input });
  },
};

test.for(Object.keys(CONVERSATIONS_WITH))("the memory kept stays near limits.cache_mb, with %s", async (kind) => {
  const gateway = await startGateway({ models, config: { routes, limits: { cache_mb: CACHE_MB } } });
  for (let number = 0; number < CONVERSATIONS; number++) {
    const headers = { "x-conferee-conversation": `conversation-${number}` };
    await CONVERSATIONS_WITH[kind](async (path, body) => {
      const response = await gateway.json(path, body, { headers });
      expect(response.status).toBe(200);
      return response.body;
    });
  }
  const full = await megabytesInUse();
  gateway.engine.caches.close();
  const kept = full - (await megabytesInUse());
  expect(kept).toBeGreaterThan(CACHE_MB / 10);
  expect(kept).toBeLessThan(CACHE_MB * 1.3);
});
