import { describe, expect, test } from "vitest";
import { startGateway } from "../support/gateway.js";
import { ADVICE, advisor, ask, EVERY_PATH, expectEachToExtendTheLast } from "../support/scripts.js";

describe.each(EVERY_PATH)("$api client, $up upstream, stream $stream", ({ api, up, stream }) => {
  test("consults in the middle of a turn, and returns the text of both rounds", async () => {
    const { talk, upstream } = await startGateway();
    const reply = await talk(api, { model: `${up}/small`, stream, tools: [advisor({ model: `${up}/big` })] }).say(
      "Go.",
    );
    expect(reply).toMatchObject({ texts: ["Asking.", "Answer."], advice: [ADVICE], calls: [], tokens: [1250, 230] });
    expectEachToExtendTheLast(upstream.requestsTo("small"));
  });

  test("keeps advice and thinking when the client returns a tool result", async () => {
    const small = (seen) =>
      seen.results.length ? "Done." : [{ thought: "Both at once." }, { call: "read", input: { path: "a" } }, ask(seen)];
    const { talk, upstream } = await startGateway({ models: { small } });
    const chat = talk(api, { model: `${up}/small`, stream, tools: ["read", advisor({ model: "chat/big" })] });
    const reply = await chat.say("Go.");
    expect(reply).toMatchObject({ calls: [{ name: "read", input: { path: "a" } }], advice: [ADVICE] });
    await chat.answer(reply, "the file");
    const { parts, results } = upstream.requestsTo("small").at(-1);
    expect(parts.map(({ kind }) => kind)).toEqual(["text", "reasoning", "call", "call", "result", "result"]);
    const inOrderOfArrival = [expect.stringContaining(ADVICE), "the file"];
    // Gemini pairs results with calls by their order.
    expect(results).toEqual(up === "gemini" ? inOrderOfArrival.toReversed() : inOrderOfArrival);
    expect(upstream.requestsTo("big")).toHaveLength(1);
  });
});
