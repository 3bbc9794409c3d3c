import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { UPSTREAMS } from "../support/scripts.js";

const SUMMARY = "The sum was 4. Größe bleibt.";
const input = [
  { role: "user", content: "What is 2+2?" },
  { role: "assistant", content: "A long answer." },
];
const routes = { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }], checkpoints: { done: true } } };

async function start(small = () => SUMMARY) {
  const gateway = await startGateway({ models: { small }, config: { routes } });
  const options = { apiKey: "unused", maxRetries: 0 };
  const openai = new OpenAI({ ...options, baseURL: `${gateway.url}/v1` });
  return { ...gateway, openai, anthropic: new Anthropic({ ...options, baseURL: gateway.url }) };
}

describe("compacting a Responses history", () => {
  test.each(UPSTREAMS)("gives one that a %s model can go on from", async (up) => {
    const { openai, upstream, turns } = await start();
    const { output, usage } = await openai.responses.compact({ model: "coder", input });
    expect(output.map(({ type }) => type)).toEqual(["message", "compaction"]);
    expect([usage.output_tokens > 0, (await turns()).length, upstream.requests[0].tools]).toEqual([true, 1, []]);

    await openai.responses.create({ model: `${up}/small`, input: [...output, { role: "user", content: "And 3+3?" }] });
    const texts = upstream.requests[1].parts.map(({ text }) => text);
    expect(texts).toEqual(["What is 2+2?", expect.stringContaining(SUMMARY), "And 3+3?"]);
  });

  test("reads a stored response", async () => {
    const { openai, upstream } = await start();
    const { id } = await openai.responses.create({ model: "chat/small", input });
    const { output } = await openai.responses.compact({ model: "chat/small", previous_response_id: id });
    expect([upstream.requests[1].has("A long answer."), output[0].content[0].text]).toEqual([true, "What is 2+2?"]);
  });

  test("fails if the summary was cut short, so that the client keeps its history", async () => {
    const { openai } = await start(() => ({ parts: ["The su"], stop: "length" }));
    await expect(openai.responses.compact({ model: "chat/small", input })).rejects.toThrow("nothing was compacted");
  });
});

test("a Responses prompt is counted without asking a model", async () => {
  const { openai, upstream } = await start();
  const count = (text) => openai.responses.inputTokens.count({ model: "responses/small", input: text });
  const [short, long] = [await count("Hi."), await count("Hi. ".repeat(100))];
  expect([short.object, upstream.requests]).toEqual(["response.input_tokens", []]);
  expect(long.input_tokens - short.input_tokens).toBeGreaterThan(100);
});

test("both SDKs can look one model up", async () => {
  const { openai, anthropic } = await start();
  expect(await openai.models.retrieve("chat/small")).toMatchObject({ id: "chat/small", object: "model" });
  expect(await anthropic.models.retrieve("coder")).toMatchObject({ id: "coder", type: "model" });
  await expect(anthropic.models.retrieve("nobody/small")).rejects.toMatchObject({ status: 404 });
});
