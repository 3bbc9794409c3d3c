import { describe, expect, test } from "vitest";
import { FORCE } from "../support/forcing.js";
import { startGateway } from "../support/gateway.js";
import {
  ADVICE,
  advisor,
  advisorsIn,
  ask,
  bodyFor,
  combinations,
  DIALECTS,
  eventsIn,
  expectEachToExtendTheLast,
  PATHS,
} from "../support/scripts.js";

const BIG = { model: "chat/big" };
/** An executor that makes these calls in its first round, and then answers. */
const calling = (calls) => (seen) => (seen.results.length ? "Answer." : calls(seen));
const resultsOf = (upstream) =>
  upstream
    .requestsTo("small")
    .at(-1)
    .results.map((result) => JSON.parse(result));

/** One turn on Chat with these advisors. */
async function turn(advisors, { models, config, ...fields } = {}) {
  const gateway = await startGateway({ models, config });
  const tools = [advisors].flat().map((parameters) => advisor(parameters));
  const reply = await gateway.talk("chat", { model: "chat/small", tools, ...fields }).say("Speed up the report.");
  return { ...gateway, reply, brief: gateway.upstream.requestsTo("big")[0] };
}

describe("parameters", () => {
  test("by default the advisor gets the prompt alone and 1400 tokens", async () => {
    const { brief, upstream } = await turn(BIG, { system: "Be terse." });
    expect(["Where do I start?", "Speed up", "Be terse."].map(brief.has)).toEqual([true, false, false]);
    expect(brief.body.max_tokens).toBe(1400);
    expect(resultsOf(upstream)).toEqual([{ status: "ok", model: "chat/big", advice: ADVICE }]);
  });

  test.each([
    [{ max_tokens: 7 }, { max_tokens: 7 }],
    [{ max_tokens: 7, max_completion_tokens: 9 }, { max_tokens: 9 }],
    [{ temperature: 0 }, { temperature: 0 }],
    [{ reasoning: { effort: "high" } }, { reasoning_effort: "high" }],
    [
      { instructions: "Mind locks." },
      { messages: [{ content: expect.stringMatching(/advisor.*Mind locks\.$/s) }, {}] },
    ],
  ])("%j reaches the advisor", async (parameters, sent) => {
    expect((await turn({ ...BIG, ...parameters })).brief.body).toMatchObject(sent);
  });

  test("a forwarded transcript is quoted, needs no prompt, and ends with an ask", async () => {
    const models = { small: calling((seen) => [ask(seen, {})]) };
    const { brief } = await turn({ ...BIG, forward_transcript: true }, { models, system: "Be terse." });
    const [system, ...rest] = brief.parts;
    expect(system.text).not.toContain("Be terse.");
    expect(rest.map(({ text }) => text).join()).toMatch(/<quoted.*Be terse\..*Speed up the report\..*<\/ask>$/s);
  });

  test.each([
    [undefined, false],
    [false, true],
  ])("with redact %s, a secret is sent: %s", async (redact, sent) => {
    const models = { small: calling((seen) => [ask(seen, { prompt: "Why does db_password=example-4471 fail?" })]) };
    expect((await turn({ ...BIG, redact }, { models })).brief.has("example-4471")).toBe(sent);
  });

  test.each([
    ["the declared model", "chat/big", "chat/other", "chat/big"],
    ["the call's model", undefined, "chat/other", "chat/other"],
    ["the request's model", undefined, undefined, "chat/small"],
  ])("%s advises", async (_, declared, called, model) => {
    const executor = calling((seen) => [ask(seen, { prompt: "How?", model: called })]);
    const models = { small: (seen) => (seen.tools.length ? executor(seen) : ADVICE), other: () => ADVICE };
    const { upstream } = await turn({ model: declared }, { models });
    expect(resultsOf(upstream)).toEqual([{ status: "ok", model, advice: ADVICE }]);
    expect("model" in upstream.requests[0].body.tools[0].function.parameters.properties).toBe(!declared);
  });
});

describe("names", () => {
  test.each([
    ["phaseo:advisor", undefined, "phaseo_advisor"],
    ["phaseo:advisor", " Security-reviewer ", "phaseo_advisor_security_reviewer"],
    ["openrouter:advisor", "db", "advisor_db"],
    ["phaseo:advisor", "n".repeat(64), expect.stringMatching(/^phaseo_advisor_\w{1,49}$/)],
  ])("%s named %s is a function that works", async (type, name, called) => {
    const { reply, upstream } = await turn([], { tools: [advisor({ ...BIG, name }, type)] });
    expect(upstream.requests[0].tools).toEqual([called]);
    expect(reply.advice).toEqual([ADVICE]);
  });

  test.each(combinations({ api: DIALECTS, stream: [false, true] }))(
    "named advisors run together and count their own uses: %j",
    async ({ api, stream }) => {
      let bothAsked;
      const wait = new Promise((resolve) => (bothAsked = resolve));
      const models = {
        small: calling(() => ["advisor_a", "advisor_b", "advisor_a"].map((call) => ({ call, input: { prompt: "?" } }))),
        a: () => ({ parts: ["From a."], wait }),
        b: () => bothAsked() ?? "From b.",
      };
      const { talk } = await startGateway({ models });
      const tools = ["a", "b"].map((name) => advisor({ name, model: `chat/${name}`, stream: true }));
      const { advice, raw } = await talk(api, { model: "messages/small", stream, tools }).say("Go.");
      expect(advice).toEqual(["From a.", "From b.", expect.stringContaining("max_uses_exceeded")]);
      expect(raw.usage.server_tool_use.advisor_requests).toBe(2);
    },
  );

  test.each(DIALECTS)("a client's own function named advisor stays the client's on %s", async (api) => {
    const small = (seen) => seen.tools.map((call) => ({ call, input: { prompt: "?" } }));
    const { talk } = await startGateway({ models: { small } });
    const reply = await talk(api, { model: "chat/small", tools: ["advisor", advisor(BIG)] }).say("Go.");
    expect(reply).toMatchObject({ calls: [{ name: "advisor" }], advice: [ADVICE] });
  });
});

describe("a forced consultation", () => {
  const once = (first) => (seen) => (seen.has(ADVICE) ? "Answer." : first(seen));
  const EXECUTORS = {
    obeys: [once((seen) => [ask(seen)]), {}, "Where do I start?"],
    "can't be forced": [once(() => "Unadvised."), { forced_tools: false }, "Speed up."],
    "can't be told which tool": [once(() => "Unadvised."), { named_tools: false }, "Speed up."],
    "ignores the force": [once(() => ["Unadvised.", { call: "read" }]), {}, "Speed up."],
    "rejects the force": [
      once((seen) =>
        seen.toolChoice === "auto" ? "Unadvised." : { status: 400, message: "tool_choice is not supported" },
      ),
      {},
      "Speed up.",
    ],
    "leaves out the prompt": [once((seen) => [ask(seen, {})]), {}, "Speed up."],
  };

  test.each(combinations({ api: DIALECTS, executor: Object.keys(EXECUTORS) }))(
    "comes before the answer on $api when the executor $executor",
    async ({ api, executor }) => {
      const [small, profile, prompt] = EXECUTORS[executor];
      const { talk, upstream } = await startGateway({
        models: { small },
        config: { models: { "chat/small": profile } },
      });
      const tools = ["read", advisor(BIG), advisor({ name: "second", model: "chat/other" })];
      const reply = await talk(api, { model: "chat/small", stream: true, tools, tool_choice: FORCE[api] }).say(
        "Speed up.",
      );
      expect(reply).toMatchObject({ texts: ["Answer."], advice: [ADVICE], calls: [] });
      expect(upstream.requestsTo("big").map((seen) => seen.has(prompt))).toEqual([true]);
      expect(upstream.requests.at(-1).toolChoice).toBe("auto");
    },
  );
});

describe("failures", () => {
  test.each([["{}"], ['{"prompt":" "}'], ['{"prompt":7}'], ["[]"], ['{"prompt":']])(
    "the arguments %s are invalid, and use up nothing",
    async (input) => {
      const small = (seen) => [[ask(seen, input)], [ask(seen)], "Answer."][seen.results.length];
      const { reply } = await turn(BIG, { models: { small } });
      expect(reply.advice).toEqual(["advisor_invalid_request", ADVICE]);
    },
  );

  test.each([
    ["a refusal", { parts: ["I won't."], stop: "refusal" }, 1, 1],
    ["an empty reply", { parts: [] }, 1, 1],
    ["thinking without advice", { parts: [{ thought: "I won't." }], stop: "length" }, 1, 1],
    ["a lasting server error", { status: 500, message: "I won't." }, 3, 0],
  ])("%s is an error result, and then a fallback's turn", async (_, scripted, tries, billed) => {
    const models = { bad: () => scripted };
    const { reply, upstream, turns } = await turn({ model: "messages/bad" }, { models });
    expect(reply.texts).toEqual(["Asking.", "Answer."]);
    expect(resultsOf(upstream)).toEqual([
      { status: "error", error: "advisor_request_failed", message: expect.any(String) },
    ]);
    expect(upstream.requests.at(-1).has("I won't.")).toBe(false);
    expect(upstream.requestsTo("bad")).toHaveLength(tries);
    expect(reply.raw.usage.iterations).toHaveLength(2 + billed);
    expect((await turns())[0].consultations).toMatchObject([{ status: "error", cause: expect.any(String) }]);

    const saved = await turn({ model: "messages/bad", fallbacks: ["nowhere/x", "chat/big"] }, { models });
    expect(resultsOf(saved.upstream)).toEqual([{ status: "ok", model: "chat/big", advice: ADVICE }]);
    expect(saved.reply.raw.usage.server_tool_use.advisor_requests).toBe(1);
  });

  test("an executor that never stops asking keeps the tool, and must answer in the last round", async () => {
    const small = (seen) => (seen.toolChoice === "none" ? "Answer." : [ask(seen)]);
    const { reply, upstream } = await turn(
      { ...BIG, max_uses: 2 },
      { models: { small }, config: { limits: { rounds: 4 } } },
    );
    expect(reply).toMatchObject({ advice: [ADVICE, ADVICE, "advisor_max_uses_exceeded"], texts: ["Answer."] });
    expectEachToExtendTheLast(upstream.requestsTo("small"));
  });

  test("one that asks even then ends as truncated", async () => {
    const { reply } = await turn(BIG, { models: { small: (seen) => [ask(seen)] }, config: { limits: { rounds: 2 } } });
    expect(reply).toMatchObject({ advice: [ADVICE], calls: [], stop: "length" });
  });
});

describe("what the client sees", () => {
  const schema = { type: "object" };
  test.each([
    ["messages", { output_config: { format: { type: "json_schema", schema } } }],
    ["chat", { response_format: { type: "json_object" } }],
    ["responses", { text: { format: { type: "json_object" } } }],
  ])("structured output on %s is the last round's text alone", async (api, format) => {
    const { talk } = await startGateway({
      models: { small: (seen) => (seen.results.length ? '{"a":1}' : ["Asking.", ask(seen)]) },
    });
    const reply = await talk(api, { model: "chat/small", stream: true, tools: [advisor(BIG)], ...format }).say("Go.");
    expect(reply).toMatchObject({ texts: ['{"a":1}'], advice: [ADVICE] });
  });

  test.each([
    ["chat", (event) => event.choices?.[0]?.delta.advice?.text],
    ["responses", (event, id) => event.type === "response.output_text.delta" && event.item_id === id && event.delta],
  ])("advice streams on %s, without thinking, and is retried until it has begun", async (api, pieceOf) => {
    const parts = [{ thought: "Private musing." }, ADVICE];
    const replies = [{ parts, cutAfter: 1 }, { parts }];
    const { send } = await startGateway({ models: { big: () => replies.shift() } });
    const body = bodyFor(api, { model: "chat/small", stream: true, tools: [advisor({ ...BIG, stream: true })] });
    const text = await (await send(PATHS[api], body)).text();
    const events = eventsIn(text);
    const id = events.find(({ item }) => item?.type === "conferee:advisor")?.item.id;
    expect(events.map((event) => pieceOf(event, id) || "").join("")).toBe(ADVICE);
    expect(text).not.toContain("Private");
  });

  test("advice that breaks off once streamed fails, and no fallback repeats it", async () => {
    const models = { bad: () => ({ parts: [ADVICE], cutAfter: 1 }) };
    const { reply, brief } = await turn(
      { model: "chat/bad", fallbacks: ["chat/big"], stream: true },
      { models, stream: true },
    );
    expect([reply.advice, brief]).toEqual([["advisor_request_failed"], undefined]);
  });

  test("consultations that a Chat client replays never go upstream", async () => {
    const { json, upstream } = await startGateway();
    const consultations = [{ status: "ok", model: "chat/big", advice: "Old advice." }];
    const messages = [
      { role: "user", content: "Go." },
      { role: "assistant", content: "Done.", consultations },
      { role: "user", content: "More." },
    ];
    await json(PATHS.chat, { model: "chat/small", messages });
    expect(upstream.requests[0].has("consultations")).toBe(false);
  });

  test.each([
    ["chat", "declared", [1250, 230]],
    ["messages", "declared", [1250, 230]],
    ["messages", "route", [250, 30]],
    ["chat", "route", [150, 30]],
    ["responses", "route", [150, 30]],
  ])("usage on %s with a %s advisor totals %j and lists every pass", async (api, how, tokens) => {
    const { talk, upstream } = await startGateway({
      config: { routes: { coder: { executor: "chat/small", advisors: [BIG] } } },
    });
    const reply = await talk(api, { model: "coder", tools: how === "declared" ? [advisor(BIG)] : undefined }).say(
      "Go.",
    );
    const cache = { cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };
    expect(reply).toMatchObject({ tokens, advice: how === "declared" ? [ADVICE] : [] });
    expect(advisorsIn(upstream.requests[0])).toEqual(["advisor"]);
    expect(reply.raw.usage).toMatchObject({
      server_tool_use: { advisor_requests: 1 },
      iterations: [
        { type: "message", input_tokens: 100, ...cache },
        { type: "advisor_message", model: "chat/big", input_tokens: 1000, ...cache },
        { type: "message", input_tokens: 150, ...cache },
      ],
    });
  });
});
