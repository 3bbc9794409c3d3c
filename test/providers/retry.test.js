import { afterEach, describe, expect, test, vi } from "vitest";
import { Fault } from "../../src/core/fault.ts";
import { retryDelay } from "../../src/providers/retry/backoff.ts";
import { converse } from "../support/clients.js";
import { startGateway } from "../support/gateway.js";
import { advisor, bodyFor, DIALECTS, PATHS } from "../support/scripts.js";

afterEach(() => vi.useRealTimers());

/** The route `r` asks `first`, which follows the script, and falls back on `second`. */
async function startRoute(first, { up = "chat", ...config } = {}) {
  const routes = { r: { executor: `${up}/first`, fallbacks: ["messages/second"] } };
  const gateway = await startGateway({ models: { first, second: () => "Second." }, config: { routes, ...config } });
  return {
    ...gateway,
    ask: (fields) => gateway.json(PATHS.chat, bodyFor("chat", { model: "r", ...fields })),
    asked: () => gateway.upstream.requests.map(({ model }) => model).join(" "),
    lastTurn: async () => (await gateway.turns()).at(-1),
  };
}

const bare = (status, message, fields) => ({ status, json: { error: { message, ...fields } } });

test.each([
  ["a 429", 3, true, { status: 429 }],
  ["Groq's 498", 3, true, { status: 498 }],
  ["a 500", 3, true, { status: 500 }],
  ["a 504", 3, true, { status: 504 }],
  ["a 529", 3, true, { status: 529 }],
  ["a 400", 1, false, { status: 400 }],
  ["a 401", 1, false, { status: 401 }],
  ["a long retry-after", 1, true, { status: 429, headers: { "retry-after": "60" } }],
  ["a long retry-after-ms", 1, true, { status: 429, headers: { "retry-after-ms": "60000", "retry-after": "0" } }],
  ["a distant retry-after date", 1, true, { status: 503, headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }],
  ["x-should-retry: false", 1, true, { status: 500, headers: { "x-should-retry": "false" } }],
  ["a spend cap", 1, true, bare(429, "You have reached your specified API usage limits.")],
  ["a spent quota", 1, true, bare(429, "Check your plan.", { code: "insufficient_quota" })],
  ["a chat template's 500", 1, false, bare(500, "Jinja Exception: Unexpected message role.")],
  ["an oversized reply", 1, false, "long ".repeat(4000)],
  ["silence", 1, true, { wait: new Promise(() => {}) }],
])("after %s the fallback answers: %i tries first, cool-down %s", async (what, tries, cools, failure) => {
  const timeouts = what === "silence" ? { idle_s: 0.5 } : {};
  const { ask, asked, lastTurn } = await startRoute(() => failure, { limits: { reply_mb: 0.01 }, timeouts });
  expect((await ask()).body.choices[0].message.content).toBe("Second.");
  const once = `${"first ".repeat(tries)}second`;
  expect(asked()).toBe(once);
  const turn = await lastTurn();
  expect(turn.iterations.at(-1).model).toBe("messages/second");
  expect(turn.failed_attempts.map(({ model }) => model)).toEqual(Array(tries).fill("chat/first"));
  await ask();
  expect(asked()).toBe(`${once} ${cools ? "second" : once}`);
});

test("the client gets the first model's error and its retry-after when no model answers", async () => {
  const { ask, upstream } = await startRoute(() => ({
    status: 429,
    message: "Slow.",
    headers: { "retry-after": "60" },
  }));
  upstream.models.second = () => ({ status: 500 });
  const { status, headers, body } = await ask();
  expect([status, headers.get("retry-after"), body.error.message]).toEqual([429, "60", "Slow."]);
});

test("an oversized reply is a 502 that names the limit", async () => {
  const { ask } = await startRoute(() => "long ".repeat(4000), { limits: { reply_mb: 0.01 } });
  const message = expect.stringContaining("limits.reply_mb");
  expect(await ask({ model: "chat/first" })).toMatchObject({ status: 502, body: { error: { message } } });
});

test("waits are jittered, grow, and are never shorter than the provider asked", () => {
  const waits = (details, tries) =>
    Array.from({ length: 50 }, () => retryDelay(new Fault("overloaded", "Busy.", details), tries));
  for (const [sample, least, most] of [
    [waits({}, 1), 100, 300],
    [waits({}, 2), 200, 600],
    [waits({ retryAfterMs: 5000 }, 1), 5000, 5500],
  ]) {
    expect(new Set(sample).size).toBeGreaterThan(1);
    expect(sample.filter((wait) => !(wait >= least && wait <= most))).toEqual([]);
  }
});

describe.each(DIALECTS)("a stream from %s", (up) => {
  test("is tried again if it breaks before any content", async () => {
    const replies = [{ parts: ["Lost."], cutAfter: 0 }, "Whole."];
    const { talk, asked } = await startRoute(() => replies.shift(), { up });
    expect(await talk("chat", { model: "r", stream: true }).say("Hi.")).toMatchObject({ texts: ["Whole."] });
    expect(asked()).toBe("first first");
  });

  test("ends in an error once content is out, and the client's next try goes to the fallback", async () => {
    const { talk, asked } = await startRoute(() => ({ parts: ["The start of a reply."], cutAfter: 1 }), { up });
    const chat = talk("chat", { model: "r", stream: true });
    await expect(chat.say("Hi.")).rejects.toThrow("broke off");
    expect(asked()).toBe("first");
    await chat.say("Hi.");
    expect(asked()).toBe("first second");
  });
});

describe("a model that is cooling down", () => {
  async function startCooling() {
    const route = await startRoute(() => ({ status: 429, message: "Private.", headers: { "retry-after": "60" } }));
    await route.ask();
    route.upstream.models.first = () => "First.";
    return route;
  }

  test("is named in the record, without the earlier request's error text", async () => {
    const { ask, lastTurn } = await startCooling();
    await ask();
    expect((await lastTurn()).failed_attempts).toMatchObject([
      { model: "chat/first", code: "rate_limited", message: "skipped: cooling down after rate_limited" },
    ]);
  });

  test("is still tried when its fallbacks fail, and leads again once it has answered", async () => {
    const { ask, asked, upstream } = await startCooling();
    upstream.models.second = () => ({ status: 400 });
    await ask();
    await ask();
    expect(asked()).toBe("first second second first first");
  });

  test("leads again after the time that it asked for", async () => {
    const { ask, asked } = await startCooling();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 30_000 });
    await ask();
    vi.setSystemTime(Date.now() + 31_000);
    await ask();
    expect(asked()).toBe("first second second first");
  });

  test("is skipped as an advisor too", async () => {
    const { talk, upstream, lastTurn } = await startCooling();
    const tools = [advisor({ model: "chat/first", fallbacks: ["chat/big"] })];
    await talk("chat", { model: "chat/small", tools }).say("Go.");
    expect(upstream.requestsTo("first")).toHaveLength(1);
    expect(await lastTurn()).toMatchObject({
      consultations: [{ model: "chat/big", status: "ok" }],
      failed_attempts: [{ type: "advisor_message", model: "chat/first", code: "rate_limited" }],
    });
  });
});

test("the record names a model that could not be sent the request", async () => {
  const routes = { r: { executor: "messages/small", fallbacks: ["chat/small"] } };
  const gateway = await startGateway({ config: { routes } });
  const audio = [{ type: "input_audio", input_audio: { data: "AAAA", format: "wav" } }];
  await gateway.talk("chat", { model: "r" }).say(audio);
  expect(gateway.upstream.requests).toMatchObject([{ dialect: "chat" }]);
  expect((await gateway.turns())[0].failed_attempts).toMatchObject([
    { model: "messages/small", code: "invalid_request", message: expect.stringContaining("input_audio") },
  ]);
});

test.each(DIALECTS)("the %s SDK doesn't retry what the provider said not to", async (api) => {
  const small = () => ({ status: 500, headers: { "x-should-retry": "false" } });
  const { url, upstream } = await startGateway({ models: { small } });
  const chat = converse(api, { baseURL: url, maxRetries: 2 }, { model: "messages/small" });
  await expect(chat.say("Go.")).rejects.toMatchObject({ status: 500 });
  expect(upstream.requests).toHaveLength(1);
});
