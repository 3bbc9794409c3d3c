import { describe, expect, test, vi } from "vitest";
import { startGateway } from "../support/gateway.js";
import { flood, gated, reading } from "../support/pacing.js";
import { ADVICE, advisor, ask, bodyFor, DIALECTS, eventsIn, PATHS } from "../support/scripts.js";

const HEARTBEAT = {
  messages: /event: ping/g,
  chat: /^: keepalive/gm,
  responses: /event: (keepalive|response\.in_progress)/g,
};
const SUCCESS = /message_delta|message_stop|"finish_reason":"|\[DONE\]|response\.completed/;

describe.each(DIALECTS)("a %s stream", (api) => {
  const body = bodyFor(api, { model: "chat/small", stream: true, tools: [advisor({ model: "chat/big" })] });
  const statusOf = (turns) => vi.waitFor(async () => (await turns())[0].status, { interval: 10, timeout: 4000 });

  test("sends text before a consultation, heartbeats during it, and live text after it", async () => {
    const big = gated([ADVICE]);
    async function* unfinished() {
      yield `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "Later." } }] })}\n\n`;
      await new Promise(() => {});
    }
    const small = (seen) => (seen.results.length ? { chunks: unfinished() } : ["Asking.", ask(seen)]);
    const { send } = await startGateway({
      models: { small, big: big.script },
      config: { timeouts: { heartbeat_s: 0.01 } },
    });
    const stream = reading(await send(PATHS[api], body));
    await stream.until(
      (text) => text.split("Asking.").at(-1).match(HEARTBEAT[api])?.length > 2 && text.includes("Asking."),
    );
    big.release();
    await stream.until((text) => text.includes("Later."));
    await stream.leave();
  });

  test("that is cut in a later round ends in an error, and in no success", async () => {
    const small = (seen) => (seen.results.length ? { parts: ["The fix is this."], cutAfter: 1 } : [ask(seen)]);
    const { send, turns, upstream } = await startGateway({ models: { small } });
    const text = await (await send(PATHS[api], body)).text();
    expect(JSON.stringify(eventsIn(text).at(-1))).toMatch(/"error":\{/);
    expect(text).not.toMatch(SUCCESS);
    expect(upstream.requestsTo("small")).toHaveLength(2);
    expect(await statusOf(turns)).toBe("error");
  });

  test("that fails before any content keeps the upstream's status", async () => {
    const { json } = await startGateway({ models: { small: () => ({ status: 429 }) } });
    expect((await json(PATHS[api], body)).status).toBe(429);
  });

  test("that the client leaves aborts the advisor, even with a client call in hand", async () => {
    const big = gated([ADVICE]);
    const small = (seen) => ["Asking.", ask(seen), { call: "read" }];
    const { send, turns } = await startGateway({ models: { small, big: big.script } });
    const stream = reading(await send(PATHS[api], body));
    const { finished } = await big.asked;
    await stream.leave();
    expect(await finished).toBe(false);
    expect(await statusOf(turns)).toBe("aborted");
  });
});

test.each(["small", "big"])("a client that stops reading holds back the model %s", async (model) => {
  const endless = flood();
  const { send, upstream } = await startGateway({ models: { [model]: endless.script } });
  const tools = [advisor({ model: "chat/big", stream: true })];
  const response = await send(PATHS.chat, bodyFor("chat", { model: "chat/small", stream: true, tools }));
  await endless.stalled();
  const { finished } = upstream.requestsTo(model)[0];
  expect(await Promise.race([finished, "still open"])).toBe("still open");
  await response.body.cancel();
  expect(await finished).toBe(false);
});

test("an executor that stays silent gets a 504", async () => {
  const { json } = await startGateway({ models: { small: gated([]).script }, config: { timeouts: { idle_s: 0.05 } } });
  expect((await json(PATHS.chat, bodyFor("chat", { model: "chat/small", stream: true }))).status).toBe(504);
});
