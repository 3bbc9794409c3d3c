import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { advisor, ask, combinations, DIALECTS, EVERY_PATH } from "../support/scripts.js";
import { chatStream, fragment, signed, streaming, whole } from "./requests.js";

const thoughtsIn = (seen) => seen.parts.filter(({ kind }) => kind === "reasoning").map(({ text }) => text);

describe("private data", () => {
  const small = (seen) => [{ thought: `Step ${seen.results.length}` }, { call: "read" }];

  test.each(EVERY_PATH)("$api client, $up upstream, stream $stream: goes to its issuer alone", async (path) => {
    const { api, up, stream } = path;
    const config = (upstream) => ({ providers: { other: upstream.config(up, "other") } });
    const { talk, upstream } = await startGateway({ models: { small }, config });
    const chat = talk(api, { model: `${up}/small`, stream, tools: ["read"] });
    await chat.answer(await chat.answer(await chat.say("Go."), "ok", { model: "other/small" }), "ok");
    expect(upstream.requests.map(thoughtsIn)).toEqual([[], [], ["Step 0"]]);
    expect(upstream.requests[1].has("sealed_")).toBe(false);
  });

  test.each(DIALECTS)("on %s, thinking behind a reply without calls goes to no other provider", async (api) => {
    const config = (upstream) => ({ providers: { other: upstream.config(api, "other") } });
    const { talk, upstream } = await startGateway({ models: { small: () => [{ thought: "Hm." }, "Yes."] }, config });
    const chat = talk(api, { model: `${api}/small` });
    const { raw } = await chat.say("Go.");
    if (api === "chat") chat.history[1] = raw.choices[0].message;
    await chat.say("And?", { model: "other/small" });
    expect(upstream.requests.map(thoughtsIn)).toEqual([[], []]);
  });

  test.each(DIALECTS)("empty and redacted thinking return exactly through a %s client", async (api) => {
    const redacted = { type: "redacted_thinking", data: "c2VjcmV0" };
    const script = (seen) => (seen.results.length ? "Done." : [{ thought: "" }, { raw: redacted }, ask(seen)]);
    const { chat, upstream } = await streaming(api, "messages/small", script, {
      tools: [advisor({ model: "chat/big" })],
    });
    await chat.say("And?");
    const [, second, third] = upstream.requestsTo("small").map(({ body }) => body.messages[1]);
    expect(second.content.slice(0, 2)).toEqual([
      { type: "thinking", thinking: "", signature: expect.any(String) },
      redacted,
    ]);
    expect(third).toEqual(second);
  });

  test.each(DIALECTS)("a message's phase returns through a %s client", async (api) => {
    const item = { type: "message", id: "msg_1", role: "assistant", phase: "commentary" };
    const content = [{ type: "output_text", text: "On it.", annotations: [] }];
    const script = () => ({ json: { output: [{ ...item, content }] } });
    const { chat, upstream } = await streaming(api, "responses/small", script);
    await chat.say("And?");
    expect(upstream.requests[1].body.input[1]).toMatchObject(item);
  });

  const REJECTIONS = {
    messages: "messages.1.content.0: this thinking block is bound to a different conversation",
    responses: "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false.",
  };

  test.each(combinations({ api: DIALECTS, up: Object.keys(REJECTIONS) }))(
    "$api client, $up upstream: thinking that was rejected stays out, and later thinking returns",
    async ({ api, up }) => {
      const picky = (seen) => (seen.has("Step 0") ? { status: 400, message: REJECTIONS[up] } : small(seen));
      const { chat, reply, upstream } = await streaming(api, `${up}/small`, picky);
      await chat.answer(await chat.answer(reply, "ok"), "ok");
      expect(upstream.requests.map(thoughtsIn)).toEqual([[], ["Step 0"], [], ["Step 1"]]);
    },
  );

  test("a call's signature that Gemini rejects gives way to the stand-in", async () => {
    const script = (seen) => {
      if (seen.has("c2lnLTE=")) return { status: 400, message: "Corrupted thought signature." };
      return seen.results.length ? "Done." : chatStream([fragment({ ...whole("read", "a"), ...signed })]);
    };
    const { chat, reply, upstream } = await streaming("messages", "chat/gemini-3-pro", script);
    expect((await chat.answer(reply, "ok")).texts).toEqual(["Done."]);
    expect(upstream.requests.at(-1).has("skip_thought_signature_validator")).toBe(true);
  });
});
