import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { text } from "../../src/core/transcript.ts";
import { StopWatcher } from "../../src/providers/prepare/stop-sequences.ts";
import { startGateway } from "../support/gateway.js";
import { relay } from "../support/relay.js";
import { call, inTurn, startRoute } from "../support/routes.js";
import { combinations, expectEachToExtendTheLast } from "../support/scripts.js";

const stopping = (api, sequences) => ({ [api === "chat" ? "stop" : "stop_sequences"]: sequences });

describe.each(combinations({ api: ["messages", "chat"], stream: [false, true] }))(
  "$api to Responses, stream $stream",
  ({ api, stream }) => {
    const options = { stream, ...stopping(api, ["never", "<THE END>"]) };

    test("the reply ends at a sequence, is billed in full, and is replayed as the client saw it", async () => {
      const parts = [{ thought: "Hm." }, "One, two<THE END> buckle", call("edit")];
      const small = inTurn({ parts, usage: { input: 100, output: 40 } }, "Again.");
      const gateway = await startRoute({ up: "responses", models: { small } });
      const chat = gateway.agent(api, options);
      const reply = await chat.say("Count.");
      expect(reply).toMatchObject({ texts: ["One, two"], calls: [], tokens: [100, 40] });
      expect([reply.stop, reply.raw.stop_sequence]).toEqual(
        api === "chat" ? ["stop", undefined] : ["stop_sequence", "<THE END>"],
      );
      expect(await gateway.turns()).toMatchObject([{ cost_complete: true, iterations: [{ output_tokens: 40 }] }]);
      await chat.say("Go on.");
      expect(["Hm.", "One, two", "buckle"].map(gateway.rounds()[1].has)).toEqual([true, true, false]);
      expectEachToExtendTheLast(gateway.rounds());
    });

    test("thinking, arguments and an unfinished sequence end nothing", async () => {
      const small = () => [{ thought: "never" }, "Near <THE EN", call("read", { path: "never" })];
      const gateway = await startGateway({ models: { small } });
      const reply = await gateway.talk(api, { model: "responses/small", tools: ["read"], ...options }).say("Go.");
      expect(reply).toMatchObject({ texts: ["Near <THE EN"], calls: [{ input: { path: "never" } }] });
    });

    test("a reply that met a sequence before it ran out of tokens is not truncated", async () => {
      const gateway = await startGateway({
        models: { small: () => ({ parts: ["Now or never and"], stop: "length" }) },
      });
      const reply = await gateway.talk(api, { model: "responses/small", ...options }).say("Go.");
      expect(reply).toMatchObject({ texts: ["Now or "], stop: api === "chat" ? "stop" : "stop_sequence" });
    });
  },
);

test("whitespace, which Anthropic rejects as a sequence, still ends the reply", async () => {
  const { sent, body, dropped } = await relay("chat", "messages/small", { stop: ["\n", "END"] }, { reply: "One\nTwo" });
  expect([sent.stop_sequences, body.choices[0].message.content, dropped]).toEqual([["END"], "One", []]);
});

test("so does a fifth sequence, which OpenAI rejects", async () => {
  const { sent, body } = await relay("messages", "chat/small", { stop_sequences: [..."12345"] }, { reply: "a5b" });
  expect(sent.stop).toEqual([..."1234"]);
  expect(body).toMatchObject({ content: [{ text: "a" }], stop_reason: "stop_sequence", stop_sequence: "5" });
});

test("more sequences than can be watched for are refused", async () => {
  const stop = Array.from({ length: 65 }, (_, index) => `<${index}>`);
  const { status, body, requests } = await relay("chat", "responses/small", { stop });
  expect([status, body.error.message, requests]).toEqual([400, expect.stringContaining("at most 64"), []]);
});

test("however the text is divided, it ends where a model writing one character at a time would stop", () => {
  const words = fc.string({ unit: fc.constantFrom("a", "b", "😀"), minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(words), fc.array(words, { minLength: 1, maxLength: 3 }), (pieces, sequences) => {
      const whole = pieces.join("");
      const metIn = (written) => sequences.find((sequence) => written.endsWith(sequence));
      const written = [...whole].reduce((all, character) => (metIn(all) ? all : all + character), "");
      const expected = written.slice(0, written.length - (metIn(written)?.length ?? 0));

      const watcher = new StopWatcher(sequences);
      const events = watcher.cut([
        { type: "open", part: text("") },
        ...pieces.map((piece) => ({ type: "delta", text: piece })),
        { type: "close", part: text(whole) },
      ]);
      const deltas = events.flatMap((event) => event.text ?? []);
      expect([deltas.join(""), events.at(-1).part.text, watcher.met]).toEqual([expected, expected, metIn(written)]);
      expect(deltas.every((delta) => delta.isWellFormed())).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});
