import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { createConferee } from "../../src/library/index.ts";
import { converse } from "../support/clients.js";
import { FORCE } from "../support/forcing.js";
import { providersOf, scratchFolder, startUpstream } from "../support/gateway.js";
import { flood, gated } from "../support/pacing.js";
import {
  ADVICE,
  advisor,
  ask,
  bodyFor,
  combinations,
  DIALECTS,
  expectEachToExtendTheLast,
  PATHS,
} from "../support/scripts.js";

async function open(models, config) {
  const upstream = await startUpstream(models);
  const turns = [];
  const conferee = createConferee(
    { data_dir: scratchFolder(), providers: providersOf(upstream), ...config },
    { env: {}, onTurn: (turn) => turns.push(turn) },
  );
  onTestFinished(() => conferee.close());
  const talk = (api, options) => converse(api, { baseURL: "http://localhost", fetch: conferee.fetch }, options);
  return { conferee, upstream, turns, talk };
}

async function all(events) {
  const read = [];
  for await (const event of events) read.push(event);
  return read;
}

const ASKING = { model: "chat/small", prompt: "Go.", advisors: [{ model: "messages/big" }] };
const CONSULTED = { status: "ok", model: "messages/big", advice: ADVICE };

describe("generate", () => {
  test("returns text, consultations, usage and cost", async () => {
    const price = { input: 1, output: 1 };
    const { conferee, turns } = await open({}, { models: { "chat/small": { price }, "messages/big": { price } } });
    expect(await conferee.generate(ASKING)).toMatchObject({
      id: turns[0].id,
      text: "Asking.\n\nAnswer.",
      consultations: [CONSULTED],
      stop: "end",
      usage: { inputTokens: 1250, outputTokens: 230, costUsd: 0.00148 },
    });
  });

  test("goes on from its own message, with the advice restored", async () => {
    const { conferee, upstream } = await open({
      small: (seen) => (seen.results.length ? "Done." : [ask(seen), { call: "read" }]),
    });
    const options = {
      ...ASKING,
      prompt: undefined,
      messages: [{ role: "user", content: "Go." }],
      tools: [{ name: "read" }],
    };
    const { message, toolCalls } = await conferee.generate(options);
    options.messages.push(message, { role: "tool", tool_call_id: toolCalls[0].id, content: "the file" });
    await conferee.generate(options);
    expect(upstream.requests.at(-1).results).toEqual([expect.stringContaining(ADVICE), "the file"]);
  });

  test.each([
    [{ prompt: undefined }, "invalid_request"],
    [{ advisors: [{ max_uses: 0 }] }, "invalid_request"],
    [{ advisors: [], consult: true }, "invalid_request"],
    [{ model: "nowhere/x" }, "model_not_found"],
    [{ signal: AbortSignal.abort() }, "aborted"],
  ])("and stream reject %j as %s", async (options, code) => {
    const { conferee, upstream } = await open();
    await expect(conferee.generate({ ...ASKING, ...options })).rejects.toMatchObject({ name: "Fault", code });
    await expect(all(conferee.stream({ ...ASKING, ...options }))).rejects.toMatchObject({ name: "Fault", code });
    expect(upstream.requests).toEqual([]);
  });
});

describe("stream", () => {
  test("tells a turn in order, and adds up to its result", async () => {
    const { conferee } = await open();
    const events = await all(conferee.stream({ ...ASKING, advisors: [{ model: "messages/big", stream: true }] }));
    const joined = (type) => events.flatMap((event) => (event.type === type ? event.text : [])).join("");
    const kinds = events.map(({ type }) => type).filter((type, index, types) => type !== types[index - 1]);
    expect(kinds).toEqual(["text", "consulting", "advice", "consultation", "text", "done"]);
    expect([joined("text"), joined("advice")]).toEqual([events.at(-1).result.text, ADVICE]);
  });

  test("an early break aborts the turn", async () => {
    const { conferee, upstream, turns } = await open({ small: flood().script });
    for await (const _ of conferee.stream(ASKING)) break;
    expect(turns).toMatchObject([{ status: "aborted" }]);
    expect(await upstream.requests[0].finished).toBe(false);
  });

  test.each([
    ["its signal is aborted", {}, (controller) => controller.abort()],
    ["it has been idle too long", { timeouts: { idle_s: 0.3 } }, () => {}],
  ])("one that nobody reads ends when %s", async (_, config, act) => {
    const endless = flood();
    const { conferee, turns } = await open({ small: endless.script }, config);
    const controller = new AbortController();
    const events = conferee.stream({ ...ASKING, signal: controller.signal });
    await events.next();
    await endless.stalled();
    act(controller);
    await vi.waitFor(() => expect(turns).toMatchObject([{ status: "aborted" }]), 4000);
    await expect(all(events)).rejects.toMatchObject({ code: "aborted" });
  });
});

const request = (conferee, stream, signal) =>
  conferee.fetch(`http://localhost${PATHS.chat}`, {
    method: "POST",
    body: JSON.stringify(bodyFor("chat", { model: "chat/small", stream, tools: [advisor({ model: "chat/big" })] })),
    signal,
  });

test.each([
  ["generate", (conferee, signal) => conferee.generate({ ...ASKING, signal })],
  ["stream", (conferee, signal) => all(conferee.stream({ ...ASKING, signal }))],
  ["fetch", (conferee, signal) => request(conferee, false, signal)],
  ["a streamed fetch", async (conferee, signal) => (await request(conferee, true, signal)).text()],
])("a signal aborts %s in the middle of a consultation", async (_, start) => {
  const big = gated([ADVICE]);
  const { conferee, turns } = await open({ big: big.script });
  const controller = new AbortController();
  const running = start(conferee, controller.signal);
  const { finished } = await big.asked;
  controller.abort();
  await expect(running).rejects.toThrow(/aborted/);
  expect(await finished).toBe(false);
  await vi.waitFor(() => expect(turns).toMatchObject([{ status: "aborted" }]));
});

describe("fetch", () => {
  test.each(combinations({ api: DIALECTS, stream: [false, true] }))(
    "serves the official SDK: %j",
    async ({ api, stream }) => {
      const { talk } = await open();
      const chat = talk(api, { model: "chat/small", stream, tools: [advisor({ model: "chat/big" })] });
      expect(await chat.say("Go.")).toMatchObject({ texts: ["Asking.", "Answer."], advice: [ADVICE] });
      await expect(chat.say("Go.", { model: "nowhere/x" })).rejects.toMatchObject({ status: 404 });
    },
  );
});

test.each([false, true])(
  "the demo models consult without a key and say that they are scripts, forced %s",
  async (consult) => {
    const { conferee } = await open();
    const { text, consultations } = await conferee.generate({
      model: "demo/executor",
      prompt: "Hi.",
      advisors: [{ model: "demo/advisor" }],
      consult,
    });
    expect(text).toMatch(/is a script.*gave me three steps/s);
    expect(consultations).toMatchObject([{ status: "ok", advice: expect.stringContaining("is a script") }]);
  },
);

test("whatever the models do, turns end, uses are capped, and each prompt extends the last", async () => {
  const ROUNDS = 4;
  const { talk, upstream } = await open({}, { limits: { rounds: ROUNDS } });
  const call = fc.record({
    call: fc.constantFrom("advisor", "advisor", "read", "unknown"),
    input: fc.constantFrom({ prompt: "?" }, { prompt: "?" }, {}),
    id: fc.constantFrom(undefined, "same", "no good!"),
  });
  const part = fc.oneof(fc.constantFrom("Text.", " ", { thought: "Hm." }), call);
  const reply = fc.record({
    parts: fc.array(part, { maxLength: 3 }),
    stop: fc.constantFrom(undefined, undefined, "end", "length"),
  });
  const dialect = fc.constantFrom(...DIALECTS);
  const scenario = fc.record({
    api: dialect,
    up: dialect,
    stream: fc.boolean(),
    forced: fc.boolean(),
    rounds: fc.array(reply, { minLength: 3, maxLength: 8 }),
    big: fc.constantFrom(ADVICE, ADVICE, [], { status: 400 }, [{ call: "read" }]),
  });
  const unlessSilent = ({ message }) => void expect(message).toContain("said nothing after its consultation");
  let run = 0;
  const property = fc.asyncProperty(scenario, async ({ api, up, stream, forced, rounds, big }) => {
    const script = [...rounds];
    Object.assign(upstream.models, { small: () => script.shift() ?? "Done.", big: () => big });
    upstream.requests.length = 0;
    const chat = talk(api, {
      model: `${up}/small`,
      stream,
      tools: ["read", advisor({ model: "chat/big", max_uses: 2 })],
    });
    const first = await chat.say(`Task ${run++}.`, forced && { tool_choice: FORCE[api] }).catch(unlessSilent);
    const [asked, advised] = ["small", "big"].map((model) => upstream.requestsTo(model).length);
    expect(asked).toBeLessThanOrEqual(ROUNDS);
    expect(forced ? [1, 2] : [0, 1, 2]).toContain(advised);
    if (!first) return;
    expect(first.raw.usage.server_tool_use.advisor_requests).toBe(advised);
    expect(first.calls.map(({ name }) => name)).not.toContain("advisor");
    await (first.calls.length ? chat.answer(first, "the file") : chat.say("Go on.")).catch(unlessSilent);
    expectEachToExtendTheLast(upstream.requestsTo("small"));
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test.each([
  [{ advisor: { model: "demo/advisor" } }, /"advisor"/],
  [{ advisors: { model: "demo/advisor" } }, /options\.advisors: expected array/],
  [{ tools: [{ name: "look", input_schema: {} }] }, /"input_schema"/],
  [{ schema: z.object({}) }, /toJSONSchema/],
  [{ consult: true }, /needs an advisor/],
  [{ advisors: [{ model: "demo/advisor", maxUses: 1 }] }, /^options\.advisors\.0\.maxUses: unknown field/],
  [{ advisors: [{ model: "demo/advisor" }], tools: [{ name: "" }] }, /^options\.tools\.0\.name: /],
  [{ system: "Be brief.", messages: [{ role: "usr", content: "Hi." }] }, /^options\.messages\.0\.role: /],
])("a mistaken option is refused by name (%#)", async (mistake, expected) => {
  const conferee = createConferee({ data_dir: ":memory:" }, { env: {} });
  onTestFinished(() => conferee.close());
  const options = { model: "demo/executor", prompt: "Go.", ...mistake };
  await expect(conferee.generate(options)).rejects.toThrow(expected);
  await expect(conferee.stream(options).next()).rejects.toThrow(expected);
});

test.each([
  [{ redactor: (text) => text }, /"redactor"/],
  [{ redact: /CUST-\d+/ }, /options\.redact: expected a function/],
])("a mistaken redactor is refused, and doesn't pass for none (%#)", (mistake, expected) => {
  expect(() => createConferee({ data_dir: ":memory:" }, { env: {}, ...mistake })).toThrow(expected);
});

test("once closed it says so, and doesn't blame the provider", async () => {
  const { conferee } = await open({ small: () => "Done." });
  const options = { model: "chat/small", prompt: "Go." };
  await conferee.generate(options);
  await conferee.close();
  await expect(conferee.generate(options)).rejects.toThrow("has been closed");
  await expect(all(conferee.stream(options))).rejects.toThrow("has been closed");
  await expect(conferee.fetch("http://localhost/v1/models")).rejects.toThrow("has been closed");
});

test("an async onTurn that fails is reported, and doesn't end the process", async () => {
  const [failure, onError] = [new Error("The database is down."), vi.fn()];
  const conferee = createConferee(
    { data_dir: ":memory:" },
    { env: {}, onTurn: () => Promise.reject(failure), onError },
  );
  await conferee.generate({ model: "demo/executor", prompt: "Go." });
  await conferee.close();
  expect(onError.mock.calls).toEqual([[failure]]);
});
