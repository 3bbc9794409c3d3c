// Well-formed traffic in each dialect, with unknown fields at every level.
import fc from "fast-check";

const { constant, constantFrom, oneof, tuple } = fc;
const list = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
const words = fc.string({ unit: constantFrom(...'ab \n"\\{}é漢😀'), maxLength: 8 }).map((text) => `w${text}`);
const data = fc.dictionary(constantFrom("p", "q"), oneof(words, fc.nat(), constant(null), list(fc.boolean())), {
  noNullPrototype: true,
});
const count = fc.integer({ min: 1, max: 999 });

/** An object with these fields, some of the optional ones, and perhaps one that no dialect has. */
function shape(required, optional = {}) {
  const fields = Object.entries({ ...required, ...optional, x_new: data });
  const model = fields.map(([name, value]) => [name, value instanceof fc.Arbitrary ? value : constant(value)]);
  return fc.record(Object.fromEntries(model), { requiredKeys: Object.keys(required), noNullPrototype: true });
}

/** Gives every `"#"` a number of its own, and every `"@"` the number that the last `"#"` got. */
function numbered(value) {
  let last = 0;
  return JSON.parse(JSON.stringify(value).replace(/"[#@]"/g, (mark) => `"id${mark === '"#"' ? ++last : last}"`));
}

const history = (opening, ...turns) => tuple(opening, list(oneof(...turns))).map((all) => all.flat(2));
const schema = shape({ type: "object", properties: { p: { type: "string" } } });
const argumentText = data.map((value) => JSON.stringify(value, null, 1));
const sampling = { temperature: constantFrom(0, 1.5, null), top_p: 0.9, stream: false };
const IMAGE = "data:image/png;base64,AAAA";

function messages() {
  const cached = { cache_control: shape({ type: "ephemeral" }, { ttl: "1h" }) };
  const text = shape({ type: "text", text: words }, cached);
  const source = oneof(
    shape({ type: "base64", media_type: "image/png", data: "AAAA" }),
    shape({ type: "url", url: "/a" }),
  );
  const media = shape({ type: constantFrom("image", "document"), source }, cached);
  const content = oneof(words, list(oneof(text, media, shape({ type: "new_block" })), 1));
  const call = shape({ type: "tool_use", id: "#", name: "read", input: data });
  const block = oneof(
    shape({ type: "text", text: words }, { citations: list(shape({ type: "char_location" })) }),
    shape({ type: "thinking", thinking: oneof(words, constant("")), signature: words }),
    shape({ type: "redacted_thinking", data: words }),
    shape({ type: "server_tool_use", id: "#", name: "web_search", input: data }),
    shape({ type: "new_block" }),
  );
  const result = shape({ type: "tool_result", tool_use_id: "@" }, { content, is_error: fc.boolean(), ...cached });
  const said = (role, content) => shape({ role, content });
  const calling = tuple(list(block), call).map((blocks) => blocks.flat());
  const tool = shape(
    { name: "#", input_schema: schema },
    { description: words, strict: true, defer_loading: true, ...cached },
  );
  return {
    request: shape(
      {
        model: "m",
        max_tokens: 2000,
        tools: list(oneof(tool, shape({ type: "web_search_20250305", name: "#" })), 1),
        messages: history(
          said("user", content),
          said(constantFrom("user", "system"), content),
          shape({ role: "system", content: [], output_config: { effort: "low" } }),
          said("assistant", oneof(words, list(block, 1))),
          tuple(said("assistant", calling), said("user", tuple(result))),
        ),
      },
      {
        ...sampling,
        top_k: count,
        system: oneof(words, list(text, 1)),
        stop_sequences: list(words),
        tool_choice: shape({ type: constantFrom("auto", "none") }, { disable_parallel_tool_use: false }),
        thinking: oneof(
          shape({ type: constantFrom("adaptive", "disabled") }),
          shape({ type: "enabled", budget_tokens: 1024 }),
        ),
        output_config: shape(
          { effort: constantFrom("low", "max", "new") },
          { format: shape({ type: "json_schema", schema }) },
        ),
      },
    ),
    reply: shape({
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: "m",
      content: list(oneof(block, call)),
      stop_reason: constantFrom("end_turn", "tool_use", "max_tokens", "stop_sequence", "refusal", "compaction", "new"),
      stop_sequence: constantFrom(null, "END"),
      usage: shape({
        input_tokens: count,
        output_tokens: count,
        cache_read_input_tokens: count,
        cache_creation_input_tokens: 0,
      }),
    }),
  };
}

const openAiUsage = (input, output) =>
  shape({
    [input]: 900,
    [output]: 100,
    total_tokens: 1000,
    [`${input}_details`]: shape({ cached_tokens: fc.nat(900) }),
    [`${output}_details`]: shape({ reasoning_tokens: fc.nat(100) }),
  });

const openAiSettings = {
  ...sampling,
  tool_choice: constantFrom("auto", "none", "required"),
  parallel_tool_calls: fc.boolean(),
  prompt_cache_key: words,
};

function chat() {
  const text = shape({ type: "text", text: words }, { cache_control: { type: "ephemeral" } });
  const part = oneof(
    text,
    shape({ type: "image_url", image_url: shape({ url: IMAGE }) }),
    shape({ type: "file", file: shape({ file_id: "f" }) }),
    shape({ type: "new_part" }),
  );
  const content = oneof(words, list(part, 1));
  const call = oneof(
    shape({ id: "#", type: "function", function: shape({ name: "read", arguments: argumentText }) }),
    shape({ id: "#", type: "custom", custom: shape({ name: "patch", input: words }) }),
  );
  const assistant = { content: oneof(words, constantFrom(null, "")), reasoning_content: words, refusal: null };
  const tool = oneof(
    shape({
      type: "function",
      function: shape({ name: "#" }, { parameters: schema, description: words, strict: false }),
    }),
    shape({ type: "custom", custom: shape({ name: "#" }) }),
    shape({ type: "new_tool" }),
  );
  const message = shape({ role: "assistant", ...assistant }, { tool_calls: list(call, 1) });
  const finish_reason = constantFrom("stop", "length", "tool_calls", "content_filter", "new");
  return {
    request: shape(
      {
        model: "m",
        tools: list(tool, 1),
        messages: history(
          shape({ role: constantFrom("system", "user"), content }),
          shape({ role: constantFrom("user", "system", "developer"), content }, { name: words }),
          oneof(shape({ role: "assistant", content }), shape({ role: "assistant", audio: { id: "a" } })),
          tuple(
            shape({ role: "assistant", function_call: data }),
            shape({ role: "function", name: "f", content: words }),
          ),
          tuple(
            shape({ role: "assistant", tool_calls: tuple(call) }, assistant),
            shape({ role: "tool", tool_call_id: "@", content }),
          ),
        ),
      },
      {
        ...openAiSettings,
        max_tokens: count,
        max_completion_tokens: count,
        stop: oneof(words, list(words)),
        reasoning_effort: constantFrom("none", "high", "new"),
        reasoning: shape({}, { effort: "low" }),
        response_format: shape({ type: "json_schema", json_schema: shape({ name: "n", schema }) }),
      },
    ),
    reply: shape({
      id: "chatcmpl-1",
      object: "chat.completion",
      created: 1,
      model: "m",
      choices: tuple(shape({ index: 0, message, finish_reason })),
      usage: openAiUsage("prompt_tokens", "completion_tokens"),
    }),
  };
}

function responses() {
  const part = oneof(
    shape({ type: "input_text", text: words }),
    shape({ type: "input_image", image_url: IMAGE }),
    shape({ type: "input_file", file_id: "f" }),
  );
  const content = oneof(words, list(part, 1));
  const done = { id: "#", status: "completed" };
  const written = oneof(
    shape({ type: "output_text", text: words, annotations: [] }),
    shape({ type: "refusal", refusal: words }),
  );
  const message = shape(
    { type: "message", ...done, role: "assistant", content: list(written, 1) },
    { phase: "commentary" },
  );
  const summary = list(shape({ type: "summary_text", text: words }));
  const reasoning = shape({ type: "reasoning", id: "#", summary, encrypted_content: words });
  const call = shape(
    { type: "function_call", ...done, call_id: "#", name: "read", arguments: argumentText },
    { namespace: "n" },
  );
  const custom = shape({ type: "custom_tool_call", ...done, call_id: "#", name: "patch", input: words });
  const hosted = shape({ type: "web_search_call", ...done });
  const tool = oneof(
    shape({ type: "function", name: "#" }, { parameters: schema, strict: null, defer_loading: true }),
    shape({ type: "custom", name: "#" }, { description: words }),
  );
  const tools = list(
    oneof(tool, shape({ type: "namespace", name: "#", tools: list(tool, 1) }), shape({ type: "web_search" })),
    1,
  );
  const said = shape({ role: constantFrom("user", "system", "developer"), content }, { type: "message" });
  const input = history(
    said,
    said,
    oneof(message, hosted, shape({ role: "assistant", content: words }), shape({ type: "additional_tools", tools })),
    tuple(reasoning, call, shape({ type: "function_call_output", call_id: "@", output: content })),
    tuple(custom, shape({ type: "custom_tool_call_output", call_id: "@", output: content })),
  );
  const echoed = { instructions: null, previous_response_id: null, store: true, tool_choice: "auto", tools: [] };
  const defaults = { max_output_tokens: null, metadata: {}, parallel_tool_calls: true, temperature: 1, top_p: 1 };
  return {
    request: shape(
      { model: "m", input: oneof(words, input, input), tools },
      {
        ...openAiSettings,
        instructions: words,
        max_output_tokens: 2000,
        store: fc.boolean(),
        reasoning: shape({}, { effort: constantFrom("none", "high", "new"), summary: "auto" }),
        text: shape({}, { verbosity: "low", format: shape({ type: "json_schema", name: "n", schema }) }),
      },
    ),
    reply: shape({
      id: "resp_1",
      object: "response",
      created_at: 1,
      model: "m",
      status: "completed",
      error: null,
      incomplete_details: null,
      ...echoed,
      ...defaults,
      output: list(oneof(message, reasoning, call, custom, hosted)),
      usage: openAiUsage("input_tokens", "output_tokens"),
    }),
  };
}

const TRAFFIC = { messages: messages(), chat: chat(), responses: responses(), gemini: gemini() };

function gemini() {
  const signed = { thoughtSignature: words };
  const part = oneof(
    shape({ text: words }, { thought: true, ...signed }),
    shape({ functionCall: shape({ name: "read" }, { id: "#", args: data }) }, signed),
    fc.record({ executableCode: data }),
  );
  const finishReason = constantFrom("STOP", "MAX_TOKENS", "SAFETY");
  const candidate = shape({ content: shape({ role: "model", parts: list(part) }), finishReason });
  const usageMetadata = shape({ promptTokenCount: count }, { candidatesTokenCount: count, thoughtsTokenCount: count });
  return { reply: shape({ candidates: tuple(candidate), usageMetadata }) };
}

export const requests = (dialect) => TRAFFIC[dialect].request.map(numbered);
export const replies = (dialect) => TRAFFIC[dialect].reply.map(numbered);

const TYPES =
  "text thinking tool_use tool_result tool_addition function custom namespace message reasoning tool user system assistant tool_search_output text_delta input_json_delta constructor";
const junk = oneof(
  constantFrom(undefined, null, true, -1, 1.5, "", [], [null], [[]], [{}], {}, { toString: 1 }, [{ toString: 1 }]),
  constantFrom(...TYPES.split(" ")),
);

const placesIn = (value) =>
  typeof value === "object" && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** These values, each with a few of its fields removed or replaced by something that doesn't belong there. */
export const damaged = (values) =>
  tuple(values, list(tuple(fc.noBias(fc.nat()), junk), 1)).map(([value, edits]) => {
    const copy = structuredClone(value);
    const places = placesIn(copy);
    for (const [at, replacement] of edits) {
      const [holder, key] = places[at % places.length];
      holder[key] = replacement;
    }
    return JSON.parse(JSON.stringify(copy));
  });
