// A real model decides to call a tool, and answers from a result that it could not have guessed.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { converse } from "../support/clients.js";
import { ownPair, startGateway } from "./gateway.mjs";
import { startLlamaServer } from "./llama-server.mjs";

const TEMPLATE = fileURLToPath(new URL("tool-template.jinja", import.meta.url));
const MAX_TOKENS = ownPair ? 4000 : 64;

const declared = { name: "get_weather", description: "Gets the current weather in a city." };
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const FIELDS = {
  messages: { tools: [{ ...declared, input_schema: parameters }], max_tokens: MAX_TOKENS },
  chat: { tools: [{ type: "function", function: { ...declared, parameters } }], max_completion_tokens: MAX_TOKENS },
  responses: { tools: [{ type: "function", ...declared, parameters, strict: false }], max_output_tokens: MAX_TOKENS },
};

const LOCAL = [
  { server: "llama.cpp, which parses the call", args: [] },
  { server: "llama.cpp, which leaves the call in the text", args: ["--skip-chat-parsing"], mend: "call_in_text" },
];

for (const { server, args, mend } of ownPair ? [{ server: ownPair.executor }] : LOCAL) {
  describe(`a tool call on ${server}`, () => {
    let llama;
    let gateway;
    before(async () => {
      const model = process.env.CONFEREE_TEST_TOOL_MODEL;
      llama = args && (await startLlamaServer({ model, args: ["--chat-template-file", TEMPLATE, ...args] }));
      gateway = await startGateway({ providers: llama ? { llamacpp: { base_url: llama.baseUrl } } : {} });
    });
    after(() => Promise.all([gateway?.stop(), llama?.stop()]));

    for (const [api, stream] of [
      ["messages", true],
      ["chat", false],
      ["responses", true],
    ]) {
      test(`${api}, ${stream ? "streamed" : "unstreamed"}`, async () => {
        const model = ownPair?.executor ?? "llamacpp/executor";
        const chat = converse(api, { baseURL: gateway.url }, { model, stream, ...FIELDS[api] });
        const reply = await chat.say("What is the weather in Paris right now?");
        assert.deepEqual(
          reply.calls.map(({ name, input }) => [name, /Paris/.test(input.city)]),
          [["get_weather", true]],
          JSON.stringify(reply.raw),
        );
        if (mend) assert.deepEqual((await gateway.lastTurn()).mended, [mend]);
        const answer = await chat.answer(reply, "It is 37 degrees and foggy.");
        assert.deepEqual(answer.calls, []);
        assert.match(answer.texts.join(""), /37/);
      });
    }
  });
}
