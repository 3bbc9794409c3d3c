import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { startGateway } from "../support/gateway.js";
import { relay } from "../support/relay.js";
import { bodyFor, PATHS } from "../support/scripts.js";

describe("several keys", () => {
  const KEYS = ["first-secret", "second-secret", "third-secret", "fourth-secret"];
  const keyOf = (seen) => seen.headers.authorization.slice("Bearer ".length);
  const limited = (seconds) => ({ status: 429, headers: { "retry-after": String(seconds) } });

  async function start(replyTo) {
    const { send, upstream, turns } = await startGateway({
      models: { small: (seen) => replyTo(keyOf(seen)) },
      config: (upstream) => ({ providers: { chat: { ...upstream.config("chat"), api_key: KEYS } } }),
    });
    const ask = () => send(PATHS.chat, bodyFor("chat", { model: "chat/small", stream: true }));
    return { ask, turns, used: () => upstream.requests.map(keyOf) };
  }

  test("a 429 moves on at once, and later requests stay with the key that worked", async () => {
    const { ask, used } = await start((key) => (key === KEYS[3] ? "Fine." : limited(60)));
    for (const _ of [1, 2]) expect(await (await ask()).text()).toContain("Fine.");
    expect(used()).toEqual([...KEYS, KEYS[3]]);
  });

  test("when all are limited, the client gets the shortest wait", async () => {
    const { ask, used } = await start((key) => limited(key === KEYS[1] ? 30 : 90));
    const { status, headers } = await ask();
    expect([status, headers.get("retry-after"), used()]).toEqual([429, "30", KEYS]);
  });

  test.each([
    [KEYS[2], 2],
    ["none", 4],
  ])("each 429 is in the ledger once, if the key that works is %s", async (working, failures) => {
    const { ask, turns } = await start((key) => (key === working ? "Fine." : limited(60)));
    await (await ask()).text();
    const [{ failed_attempts, fallback_from }] = await turns();
    expect([failed_attempts.map(({ status }) => status), fallback_from]).toEqual([
      Array(failures).fill(429),
      undefined,
    ]);
  });

  test("another error doesn't move on, and doesn't show the key", async () => {
    const { ask, used } = await start((key) =>
      key === KEYS[0] ? limited(60) : { status: 400, message: `Bad ${key}` },
    );
    expect((await (await ask()).json()).error.message).toBe("Bad [redacted]");
    expect(used()).toEqual(KEYS.slice(0, 2));
  });
});

describe("extra body fields", () => {
  test("of a provider and a model are merged over the request", async () => {
    const config = (upstream) => ({
      providers: { chat: { ...upstream.config("chat"), profile: { extra_body: { top_k: 20, kwargs: { a: 1 } } } } },
      models: { "chat/small": { extra_body: { enable_thinking: false, kwargs: { b: 2 } } } },
    });
    const { sent } = await relay("chat", "chat/small", { enable_thinking: true, kwargs: { c: 3 } }, { config });
    expect(sent).toMatchObject({ top_k: 20, enable_thinking: false, kwargs: { a: 1, b: 2, c: 3 } });
  });

  test("can't replace the model or the conversation", () => {
    const models = { small: { extra_body: { model: "big" } } };
    expect(() => parseConfig({ models })).toThrow("models.small.extra_body: can't set model");
  });
});
