// One small model plays executor and advisor, unless the environment names a pair. These tests check that a
// consultation survives a real server's wire format; they say nothing about the quality of the advice.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { ownPair, startGateway } from "./gateway.mjs";
import { startLlamaServer } from "./llama-server.mjs";

const DIALECTS = ["chat", "messages", "responses"];
const PROVIDERS = ["llamacpp", ...DIALECTS.map((dialect) => `custom-${dialect}`)];
const QUESTION = "What is the capital of France?";
const messages = [{ role: "user", content: QUESTION }];
/** A hosted model may think before it writes. */
const [MAX_TOKENS, ADVICE_TOKENS] = ownPair ? [4000, 4000] : [48, 16];
const PAIRS = ownPair
  ? [ownPair]
  : PROVIDERS.map((name) => ({ executor: `${name}/executor`, advisor: `${name}/advisor` }));

let llama;
let gateway;
let anthropic;
let openai;

const providersAt = (base_url) => ({
  llamacpp: { base_url },
  ...Object.fromEntries(DIALECTS.map((dialect) => [`custom-${dialect}`, { dialect, base_url }])),
});

before(async () => {
  // `advisor_20260301` cannot be capped below 1024 tokens, so keep the model from looping until then.
  llama = ownPair ? undefined : await startLlamaServer({ args: ["--repeat-penalty", 1.3] });
  gateway = await startGateway({ providers: llama ? providersAt(llama.baseUrl) : {} });
  const options = { apiKey: "unused", maxRetries: 0, timeout: 120_000 };
  anthropic = new Anthropic({ ...options, authToken: null, baseURL: gateway.url });
  openai = new OpenAI({ ...options, baseURL: `${gateway.url}/v1` });
});

after(() => Promise.all([gateway?.stop(), llama?.stop()]));

const forcedAdvisor = (model) => ({
  tools: [{ type: "conferee:advisor", parameters: { model, max_completion_tokens: ADVICE_TOKENS } }],
  tool_choice: { type: "conferee:advisor" },
});

/** Outside its beta namespace, the SDK keeps only the usage fields that it knows. */
async function readMessageStream(events) {
  let usage;
  for await (const event of events) if (event.type === "message_delta") usage = event.usage;
  return { ...(await events.finalMessage()), usage };
}

async function askMessages(api, request, stream) {
  const body = { ...request, messages, max_tokens: MAX_TOKENS };
  const { content, usage } = await (stream ? readMessageStream(api.stream(body)) : api.create(body));
  const call = content.find((block) => block.type === "server_tool_use");
  const at = content.findIndex((block) => block.type === "advisor_tool_result");
  assert.ok(call && at >= 0, `no consultation in ${JSON.stringify(content)}`);
  const result = content[at];
  assert.equal(result.tool_use_id, call.id);
  assert.equal(result.content.type, "advisor_result", JSON.stringify(result));
  const texts = content.slice(at).filter((block) => block.type === "text");
  return { advice: result.content.text, answer: texts.map((block) => block.text).join(""), usage };
}

async function readChatStream(chunks) {
  const reply = { content: "" };
  for await (const chunk of chunks) {
    const delta = chunk.choices[0]?.delta;
    reply.content += delta?.content ?? "";
    reply.consultations = delta?.consultations ?? reply.consultations;
    reply.usage = chunk.usage ?? reply.usage;
  }
  return reply;
}

/** Each client forces a consultation, checks its own API's mark of success, and gives `{advice, answer, usage}`. */
const CLIENTS = {
  Messages: ({ model, advisor, stream }) =>
    askMessages(anthropic.messages, { model, ...forcedAdvisor(advisor) }, stream),

  "Messages with advisor_20260301": ({ model, advisor, stream }) =>
    askMessages(
      anthropic.beta.messages,
      {
        model,
        betas: ["advisor-tool-2026-03-01"],
        tools: [
          {
            type: "advisor_20260301",
            name: "advisor",
            model: advisor,
            max_uses: 1,
            max_tokens: Math.max(1024, ADVICE_TOKENS),
          },
        ],
        tool_choice: { type: "tool", name: "advisor" },
      },
      stream,
    ),

  async "Chat Completions"({ model, advisor, stream }) {
    const { completions } = openai.chat;
    const body = { model, messages, max_completion_tokens: MAX_TOKENS, ...forcedAdvisor(advisor) };
    const { content, consultations, usage } = await (stream
      ? completions.create({ ...body, stream, stream_options: { include_usage: true } }).then(readChatStream)
      : completions.create(body).then(({ choices, usage }) => ({ ...choices[0].message, usage })));
    assert.equal(consultations?.[0]?.status, "ok", `consultations: ${JSON.stringify(consultations)}`);
    return { advice: consultations[0].advice, answer: content, usage };
  },

  async Responses({ model, advisor, stream }) {
    const { responses } = openai;
    const body = { model, input: QUESTION, max_output_tokens: MAX_TOKENS, ...forcedAdvisor(advisor) };
    const { output, usage } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
    const at = output.findIndex((item) => item.type === "conferee:advisor");
    assert.equal(output[at]?.status, "completed", `output: ${JSON.stringify(output)}`);
    const parts = output.slice(at).flatMap((item) => (item.type === "message" ? item.content : []));
    return { advice: output[at].advice, answer: parts.map((part) => part.text).join(""), usage };
  },
};

function assertIterations(iterations, advisor) {
  assert.ok(Array.isArray(iterations), "usage.iterations is missing");
  const advisors = iterations.filter(({ type }) => type === "advisor_message").map(({ model }) => model);
  assert.deepEqual(advisors, [advisor]);
  assert.equal(iterations.at(-1).type, "message");
  for (const entry of iterations) {
    const input = entry.input_tokens + entry.cache_read_input_tokens + entry.cache_creation_input_tokens;
    assert.ok(input > 0 && entry.output_tokens > 0, `tokens went uncounted: ${JSON.stringify(entry)}`);
  }
}

for (const { executor: model, advisor } of PAIRS) {
  describe(`a forced consultation by ${model}`, () => {
    for (const [client, ask] of Object.entries(CLIENTS)) {
      for (const stream of [false, true]) {
        test(`${client}, ${stream ? "streamed" : "unstreamed"}`, async () => {
          const { advice, answer, usage } = await ask({ model, advisor, stream });
          assert.match(advice, /\S/, "the advice is empty");
          assert.match(answer, /\S/, "the answer is empty");
          assertIterations(usage?.iterations, advisor);
        });
      }
    }
  });
}

const onLlama = { skip: ownPair && "it is about llama.cpp" };

test("a prompt beyond llama.cpp's context is refused with the server's reason", onLlama, async () => {
  const long = [{ role: "user", content: "word ".repeat(6000) }];
  await assert.rejects(anthropic.messages.create({ model: "llamacpp/executor", max_tokens: 8, messages: long }), {
    status: 400,
    message: /context|too long/,
  });
});

test("a request that llama.cpp can never take is sent once, although it answers 500", onLlama, async () => {
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  const request = { model: "llamacpp/executor", messages: [{ role: "user", content: [image] }] };
  await assert.rejects(openai.chat.completions.create(request), { status: 500, message: /image input/ });
  await sleep(200); // Its log is written by another thread.
  assert.equal(llama.log().match(/image input is not supported/g)?.length, 1, llama.log());
});
