import { once } from "node:events";
import { request } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { expect, test } from "vitest";
import { until } from "../support/cli.js";
import { startGateway } from "../support/gateway.js";
import { gated } from "../support/pacing.js";
import { advisor, ask, bodyFor, combinations, DIALECTS, PATHS } from "../support/scripts.js";

const body = (fields, api = "chat") => bodyFor(api, { model: "chat/small", ...fields });
const named = (count) => Array.from({ length: count }, (_, index) => `t${index}`);

/** A request whose headers the gateway has accepted or refused, and whose body is still to be sent. */
function announce(url, headers) {
  const sending = request(url, { method: "POST", agent: false, headers: { expect: "100-continue", ...headers } });
  const answer = once(sending, "response").then(async ([response]) => ({
    status: response.statusCode,
    headers: response.headers,
    body: await readJson(response),
  }));
  return { sending, answer };
}

test.each([
  ["too large", PATHS.chat, 413, "limits.body_mb", 100 << 20],
  ["for no endpoint", "/v1/nothing", 404, "POST /v1/nothing", 1000],
  ["for the admin API, without its token", "/admin/keys", 401, "admin token", 1000],
])("a body that is %s is refused before it is sent", async (_name, path, status, words, length) => {
  const { url } = await startGateway();
  const { sending, answer } = announce(url + path, { "content-length": length });
  expect(await answer).toMatchObject({ status, body: { error: { message: expect.stringContaining(words) } } });
  sending.destroy();
});

test("JSON may nest 256 deep, and no deeper", async () => {
  const { json } = await startGateway();
  const nested = (depth) => json(PATHS.chat, body({ extra: JSON.parse("[".repeat(depth) + "]".repeat(depth)) }));
  expect((await nested(255)).status).toBe(200);
  expect(await nested(256)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("nests more than 256") } },
  });
});

test("JSON may have a million values, and commas in text are not values", async () => {
  const { json } = await startGateway();
  const sending = (extra) => json(PATHS.chat, body({ model: "demo/executor", extra }));
  expect((await sending(Array(999_000).fill("a,b"))).status).toBe(200);
  expect(await sending(Array(1_000_000).fill(0))).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("more than 1000000 values") } },
  });
});

test("the arguments of a request's calls may have a million values between them", async () => {
  const { json } = await startGateway();
  const rows = JSON.stringify({ rows: Array(400_000).fill(0) });
  const step = (id) => [
    { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "put", arguments: rows } }] },
    { role: "tool", tool_call_id: id, content: "ok" },
  ];
  const sending = (...ids) => json(PATHS.chat, body({ model: "demo/executor", messages: ids.flatMap(step) }));
  expect((await sending("a", "b")).status).toBe(200);
  expect(await sending("a", "b", "c")).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("more than 1000000 JSON values") } },
  });
});

test("brackets inside strings are not nesting, and brackets after an escaped backslash are", async () => {
  const { json } = await startGateway();
  expect((await json(PATHS.chat, body({ extra: `say "${"[".repeat(1000)}` }))).status).toBe(200);
  const unclosed = await json(PATHS.chat, `{"path": "C:\\\\", "extra": ${"[".repeat(1_000_000)}`);
  expect(unclosed.body.error.message).toContain("nests more than 256");
});

test.each(combinations({ api: DIALECTS, limit: ["tools", "advisors"] }))(
  "on $api, limits.$limit admits that many and names itself at one more",
  async ({ api, limit }) => {
    const { talk } = await startGateway({ models: { small: () => "Done." }, config: { limits: { [limit]: 2 } } });
    const toolsOf = (count) => named(count).map((name) => (limit === "tools" ? name : advisor({ name })));
    const say = (count) => talk(api, { model: "chat/small", tools: toolsOf(count) }).say("Go.");
    expect((await say(2)).texts).toEqual(["Done."]);
    await expect(say(3)).rejects.toThrow(new RegExp(`400.*at most 2 .*limits.${limit}`));
  },
);

test("an executor that only ever consults is cut off at limits.rounds", async () => {
  const config = { limits: { rounds: 3 } };
  const { talk, upstream } = await startGateway({ models: { small: (seen) => [ask(seen)] }, config });
  const tools = [advisor({ model: "chat/big", max_uses: 99 })];
  expect((await talk("chat", { model: "chat/small", tools }).say("Go.")).stop).toBe("length");
  expect(upstream.requestsTo("small")).toHaveLength(3);
});

test.each([
  { what: "line", piece: "x".repeat(1000), stream: true },
  { what: "event", piece: `${"x".repeat(1000)}\ndata: `, stream: true },
  { what: "whole reply", piece: "x".repeat(1000), stream: false },
])("an endless $what ends at limits.reply_mb, and is not tried again", async ({ piece, stream }) => {
  function* endless() {
    for (yield "data: "; ; ) yield piece;
  }
  const config = { limits: { reply_mb: 1 } };
  const { talk, upstream } = await startGateway({ models: { small: () => ({ chunks: endless() }) }, config });
  await expect(talk("chat", { model: "chat/small", stream }).say("Go.")).rejects.toThrow(/502.*limits.reply_mb/);
  expect(upstream.requests).toHaveLength(1);
  expect(await upstream.requests[0].finished).toBe(false);
});

test("limits.concurrent_turns holds for requests that upload together, and leaves health checks alone", async () => {
  let release;
  const wait = new Promise((resolve) => (release = resolve));
  const { url, send, upstream } = await startGateway({
    models: { small: () => ({ parts: ["Done."], wait }) },
    config: { limits: { concurrent_turns: 2 } },
  });
  const uploads = named(5).map(() => announce(url + PATHS.chat));
  await Promise.all(uploads.map(({ sending }) => once(sending, "continue")));
  const answers = [];
  for (const { sending, answer } of uploads) {
    answer.then((each) => answers.push(each));
    sending.end(JSON.stringify(body()));
  }
  await until(() => answers.length + upstream.requests.length === 5);
  expect((await send("/readyz")).status).toBe(200);
  release();
  await until(() => answers.length === 5);
  expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 200, 200]);
  expect(answers[0].headers["retry-after"]).toBe("1");
  expect(answers[0].body.error.message).toContain("limits.concurrent_turns");
  expect((await send(PATHS.chat, body())).status).toBe(200);
});

test.each(["states its length", "comes in chunks"])(
  "a large request that %s is refused while others fill the room, and a small one is not",
  async (how) => {
    const gate = gated(["Done."]);
    const gateway = await startGateway({ models: { slow: gate.script }, config: { limits: { in_flight_mb: 2 } } });
    const large = (model) => JSON.stringify(bodyFor("chat", { model }, "word ".repeat(160_000)));
    const first = gateway.json(PATHS.chat, large("chat/slow"));
    await gate.asked;
    const sent = () => (how === "comes in chunks" ? new Blob([large("chat/small")]).stream() : large("chat/small"));
    const second = () => fetch(gateway.url + PATHS.chat, { method: "POST", body: sent(), duplex: "half" });
    const refused = await second();
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
    expect((await refused.json()).error.message).toContain("limits.in_flight_mb");
    expect((await gateway.json(PATHS.chat, body())).status).toBe(200);
    gate.release();
    await first;
    expect((await second()).status).toBe(200);
  },
);

test("a short request counts for the memory that its values, or its stored history, will take", async () => {
  const gate = gated(["Done."]);
  const { json } = await startGateway({ models: { slow: gate.script }, config: { limits: { in_flight_mb: 2 } } });
  const long = (api, model) => json(PATHS[api], bodyFor(api, { model }, "word ".repeat(160_000)));
  const previous_response_id = (await long("responses", "chat/small")).body.id;
  const first = long("chat", "chat/slow");
  await gate.asked;
  expect((await json(PATHS.chat, body({ extra: Array(60_000).fill({}) }))).status).toBe(503);
  expect((await json(PATHS.responses, body({ previous_response_id }, "responses"))).status).toBe(503);
  gate.release();
  await first;
});
