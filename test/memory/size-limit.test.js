import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";

const LONG = "y".repeat(300_000);
const user = (content) => ({ role: "user", content });
const start = (small) => startGateway({ models: { small }, config: { limits: { body_mb: 0.5 } } });
const refused = { status: 413, body: { error: { message: expect.stringContaining("twice limits.body_mb") } } };

/** Replies that each have a long text and a call, replayed as the call alone. */
async function replayedCalls(count) {
  const gateway = await start((seen) => (seen.results.length ? "Done." : [LONG, { call: "read" }]));
  const exchanges = [];
  while (exchanges.length < count) {
    const { raw } = await gateway.talk("chat", { model: "responses/small", tools: ["read"] }).say("Go.");
    const { tool_calls } = raw.choices[0].message;
    exchanges.push([
      { role: "assistant", tool_calls },
      { role: "tool", tool_call_id: tool_calls[0].id, content: "x" },
    ]);
  }
  const send = (history) =>
    gateway.json("/v1/chat/completions", { model: "responses/small", messages: [user("Go."), ...history.flat()] });
  return { gateway, exchanges, send };
}

test("a call id that a history repeats is restored once", async () => {
  const { gateway, exchanges, send } = await replayedCalls(1);
  expect((await send(Array(50).fill(exchanges[0]))).status).toBe(200);
  expect(gateway.upstream.requests.at(-1).parts.filter(({ text }) => text === LONG)).toHaveLength(1);
});

test("a history whose records are too large together is refused", async () => {
  const { exchanges, send } = await replayedCalls(4);
  expect(await send(exchanges)).toMatchObject(refused);
});

test("references that repeat an item, name too many, or continue too long a chain are refused", async () => {
  const { json } = await start(() => LONG);
  const create = (input, previous_response_id) =>
    json("/v1/responses", { model: "chat/small", input, previous_response_id });
  const chain = [];
  while (chain.length < 4) chain.push((await create("Go.", chain.at(-1)?.id)).body);
  const references = chain.map(({ output }) => ({ type: "item_reference", id: output[0].id }));
  expect((await create([references[0], user("Go.")])).status).toBe(200);
  expect(await create(Array(4).fill(references[0]))).toMatchObject(refused);
  expect(await create(references)).toMatchObject(refused);
  expect(await create("Go.", chain.at(-1).id)).toMatchObject(refused);
});
