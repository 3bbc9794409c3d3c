import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { relay } from "../support/relay.js";
import { bodyFor, PATHS } from "../support/scripts.js";

import { forced, oneCall, user } from "./requests.js";

describe("a rejection that says what to change", () => {
  const rejecting = (message, isWrong, status = 400) => ({
    reply: (seen) => (isWrong(seen) ? { status, message } : "Fine."),
  });

  test.each([
    ["Use 'max_completion_tokens' instead.", { max_output_tokens: 99 }, '"max_tokens"'],
    ["This model does not support this tool_choice", forced("responses"), '"tool_choice":{'],
    ["Unknown field prompt_cache_key", { prompt_cache_key: "k" }, "prompt_cache_key"],
    ['"small" does not support thinking', { reasoning: { effort: "low" } }, "reasoning_effort"],
    ["Unsupported value: 'temperature'", { temperature: 0 }, "temperature"],
    ["max_tokens is too large: 99999", { max_output_tokens: 99_999 }, "99999"],
    ["Model small does not support parameter reasoningEffort.", { reasoning: { effort: "low" } }, "reasoning_effort"],
    [
      "The maximum context length is 8192 tokens (9 in the messages, 32000 in the completion).",
      { max_output_tokens: 32_000 },
      "32000",
    ],
  ])("is acted on for a setting that we translated: %s", async (message, fields, wrong) => {
    const options = rejecting(message, ({ body }) => JSON.stringify(body).includes(wrong));
    const { status, requests } = await relay("responses", "chat/small", fields, options);
    expect([status, requests.length]).toEqual([200, 2]);
  });

  test.each([
    { param: "reasoning_effort", message: "'xhigh' is not supported. Supported values are: 'low' and 'high'." },
    { message: "reasoning_effort xhigh is not supported, supported values: [<ReasoningEffort.high: 'high'>]" },
  ])("gets the nearest effort of those that it lists: $message", async (error) => {
    const reply = ({ body }) => (body.reasoning_effort === "xhigh" ? { status: 400, json: { error } } : "Fine.");
    const { requests } = await relay("responses", "chat/small", { reasoning: { effort: "xhigh" } }, { reply });
    expect(requests.map(({ body }) => body.reasoning_effort)).toEqual(["xhigh", "high"]);
  });

  test("leaves out replayed reasoning_content for a provider that has no such field", async () => {
    const options = rejecting("property 'reasoning_content' is unsupported", (seen) => seen.has("Hm."));
    const messages = [user("Go."), { role: "assistant", content: "Yes.", reasoning_content: "Hm." }, user("And?")];
    const { status, sent } = await relay("chat", "chat/small", { messages }, options);
    expect([status, sent.messages[1]]).toEqual([200, { role: "assistant", content: "Yes." }]);
  });

  /** Gives a function that sends a request to one gateway, and resolves with the bodies of its tries. */
  async function repeatedly({ reply }) {
    const { json, upstream } = await startGateway({ models: { small: reply } });
    return async (api, fields) => {
      await json(PATHS[api], bodyFor(api, { model: "chat/small", ...fields }));
      return upstream.requests.splice(0).map(({ body }) => body);
    };
  }

  test("is remembered for a setting, but not for another value or for the provider's own dialect", async () => {
    const tries = await repeatedly(rejecting("temperature is out of range", ({ body }) => body.temperature > 1));
    expect(await tries("responses", { temperature: 2 })).toHaveLength(2);
    expect(await tries("responses", { temperature: 2 })).toHaveLength(1);
    expect(await tries("responses", { temperature: 0.5 })).toMatchObject([{ temperature: 0.5 }]);
    expect(await tries("chat", { temperature: 2 })).toMatchObject([{ temperature: 2 }]);
  });

  test.each([
    ["System message must be at the beginning.", (seen) => !seen.has("<system>"), 1],
    ["System message must be at the beginning.", () => true, 2],
    ["messages.1: role 'system' can't be here", (seen) => !seen.has("<system>"), 2],
  ])(
    "is remembered for a history only if it is about the model and the change helped: %#",
    async (message, isWrong, count) => {
      const tries = await repeatedly(rejecting(message, isWrong));
      const messages = [user("Go."), { role: "system", content: "Hurry." }];
      await tries("chat", { messages });
      expect(await tries("chat", { messages })).toHaveLength(count);
    },
  );

  test("is acted on when llama.cpp gives it the status 500", async () => {
    const options = rejecting("System message must be at the beginning.", (seen) => !seen.has("<system>"), 500);
    const messages = [user("Go."), { role: "system", content: "Hurry." }];
    expect((await relay("chat", "chat/small", { messages }, options)).status).toBe(200);
  });

  test("reaches a client that chose the setting in the provider's own dialect", async () => {
    const options = rejecting("Unsupported value: 'temperature'", () => true);
    const { status, requests } = await relay("chat", "chat/small", { temperature: 0 }, options);
    expect([status, requests.length]).toEqual([400, 1]);
  });

  test.each([
    ["System message must be at the beginning.", "<system>"],
    ["Function call is missing a thought_signature in functionCall parts.", "thought_signature"],
    ["Unexpected role 'user' after role 'tool'", "I have the result."],
    ["The reasoning_content in the thinking mode must be passed back to the API.", "reasoning_content"],
  ])("is acted on for a history in any dialect, once: %s", async (message, needed) => {
    const fields = { messages: [...oneCall("c1").messages, user("And?"), { role: "system", content: "Hurry." }] };
    const cured = await relay(
      "chat",
      "chat/small",
      fields,
      rejecting(message, (seen) => !seen.has(needed)),
    );
    const hopeless = await relay(
      "chat",
      "chat/small",
      fields,
      rejecting(message, () => true),
    );
    expect([cured.status, hopeless.status, hopeless.requests.length]).toEqual([200, 400, 2]);
  });
});
