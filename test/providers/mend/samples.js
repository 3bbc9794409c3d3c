// What chat templates make of one call, and a way to run the mender on events.
import { collect } from "../../../src/core/events.ts";
import { said } from "../../../src/core/transcript.ts";
import { Mender } from "../../../src/providers/mend/mender.ts";
import { prepareRequest } from "../../../src/providers/prepare/prepare-request.ts";

const properties = {
  path: { type: "string" },
  limit: { type: "integer" },
  tags: { anyOf: [{ type: "array" }, { type: "null" }] },
};
export const TOOLS = [
  { kind: "function", name: "read", schema: { type: "object", properties } },
  { kind: "function", name: "list", schema: { type: "object", properties: {} } },
  { kind: "function", name: "post", schema: { type: "object" } },
];

export const ARGUMENTS = '{"path":"a.ts","limit":7310945826104857601}';
const SPACED = '{"path": "a.ts", "limit": 7310945826104857601}';
const JSON_CALL = `{"name": "read", "arguments": ${SPACED}}`;
const LIMIT = "7310945826104857601";

/** Each begins with a marker, so it can follow prose. */
export const MARKUPS = {
  Hermes: `<tool_call>\n${JSON_CALL}\n</tool_call>`,
  "Hermes, unclosed": `<tool_call>\n${JSON_CALL}`,
  "Hermes, in Python's quotes": `<tool_call>{'arguments': {'path': 'a.ts', 'limit': ${LIMIT},}, 'name': 'read'}</tool_call>`,
  SmolLM2: `<tool_call>[${JSON_CALL}]</tool_call>`,
  "Qwen2.5-Coder": `<tools>\n${JSON_CALL}\n</tools>`,
  "Qwen3-Coder": `<tool_call>\n<function=read>\n<parameter=path>\na.ts\n</parameter>\n<parameter=limit>\n${LIMIT}\n</parameter>\n</function>\n</tool_call>`,
  "Llama 3.1": `<function=read>${SPACED}</function>`,
  "Llama 3, tagged": `<|python_tag|>{"type": "function", "name": "read", "parameters": ${SPACED}}<|eom_id|>`,
  "Llama 4": `<|python_start|>[read(path="a.ts", limit=${LIMIT})]<|python_end|>`,
  "Mistral, older": `[TOOL_CALLS] [${JSON_CALL}]`,
  Mistral: `[TOOL_CALLS]read[ARGS]${SPACED}`,
  "Mistral, with an id": `[TOOL_CALLS]read[CALL_ID]a1b2c3d4e[ARGS]${SPACED}`,
  "DeepSeek V3": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n\`\`\`json\n${SPACED}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  "DeepSeek V3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>${SPACED}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  "DeepSeek V4": `<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read">\n<｜DSML｜parameter name="path" string="true">a.ts</｜DSML｜parameter>\n<｜DSML｜parameter name="limit" string="false">${LIMIT}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>`,
  GLM: `<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.ts</arg_value>\n<arg_key>limit</arg_key><arg_value>${LIMIT}</arg_value>\n</tool_call>`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>${SPACED}<|tool_call_end|><|tool_calls_section_end|>`,
  MiniMax: `<minimax:tool_call>\n<invoke name="read">\n<parameter name="path">a.ts</parameter>\n<parameter name="limit">${LIMIT}</parameter>\n</invoke>\n</minimax:tool_call>`,
  Harmony: `<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>${SPACED}<|call|>`,
  "Harmony, recipient first": `<|start|>assistant to=functions.read<|channel|>commentary json<|message|>${SPACED}`,
  "Gemma 4": `<|tool_call>call:read{path:<|"|>a.ts<|"|>,limit:${LIMIT}}<tool_call|>`,
  FunctionGemma: `<start_function_call>call:read{path:<escape>a.ts<escape>,limit:${LIMIT}}<end_function_call>`,
  InternLM: `<|action_start|><|plugin|>\n${JSON_CALL}<|action_end|>`,
  Apertus: `<|tools_prefix|>[{"read": ${SPACED}}]<|tools_suffix|>`,
  LongCat: `<longcat_tool_call>read\n<longcat_arg_key>path</longcat_arg_key>\n<longcat_arg_value>a.ts</longcat_arg_value>\n<longcat_arg_key>limit</longcat_arg_key>\n<longcat_arg_value>${LIMIT}</longcat_arg_value>\n</longcat_tool_call>`,
  MiniCPM: `<function name="read"><param name="path"><![CDATA[a.ts]]></param><param name="limit">${LIMIT}</param></function>`,
  Grok: `<xai:function_call name="read">\n<parameter name="path">a.ts</parameter>\n<parameter name="limit">${LIMIT}</parameter>\n</xai:function_call>`,
  "Grok, with argument tags": `<function_call name="read">\n<argument name="path">a.ts</argument>\n<argument name="limit">${LIMIT}</argument>\n</function_call>`,
  "tool_use, with JSON": `<tool_use>\n{"name": "read", "input": ${SPACED}}\n</tool_use>`,
  "tool_use, with tags": `<tool_use>\n  <name>read</name>\n  <arguments>${SPACED}</arguments>\n</tool_use>`,
  Granite: `<|tool_call|>[${JSON_CALL}]`,
};

/** These count only as the whole of a reply. */
export const BARE = {
  "Llama 3.2": `{"name": "read", "parameters": ${SPACED}}`,
  "Llama's Python": `[read(path='a.ts', limit=${LIMIT})]`,
  "Chat's own form": `{"type": "function", "function": {"name": "read", "arguments": ${JSON.stringify(ARGUMENTS)}}}`,
  "Harmony without its tokens": `commentary to=functions.read json${SPACED}`,
  Phi: `functools[${JSON_CALL}]`,
};

export function menderFor({ profile = {}, ...fields } = {}) {
  const request = { model: "m", messages: [said("user", "Go.")], tools: TOOLS, stream: true, ...fields };
  const target = { model: "m", profile, provider: { name: "up", dialect: "chat" } };
  return new Mender(prepareRequest(request, target), profile);
}

const streamed = (part, field, pieces) => [
  { type: "open", part: { ...part, [field]: "" } },
  ...pieces.filter(Boolean).map((text) => ({ type: "delta", text })),
  { type: "close", part: { ...part, [field]: pieces.join("") } },
];

export const writing = (...pieces) => streamed({ kind: "text" }, "text", pieces);

export const calling = (name, pieces, id = "call_1") =>
  streamed({ kind: "call", id, name, wire: { dialect: "chat", json: {} } }, "arguments", [pieces].flat());

/** The mended parts as `[kind or tool, text]`. Throws if their events are out of order or don't add up to them. */
export function mend(events, options, ending = { stop: "end" }) {
  const mender = menderFor(options);
  const out = [...events.flatMap((event) => mender.mend([event])), ...mender.lastEvents(ending)];
  let deltas;
  for (const { type, text, part } of out) {
    if ((type === "open") !== (deltas === undefined)) throw new Error(`${type} is out of place`);
    if (type === "close" && (part.text ?? part.arguments).trimEnd() !== deltas.trimEnd())
      throw new Error(`the deltas add up to ${deltas}`);
    deltas = type === "close" ? undefined : (deltas ?? "") + (text ?? "");
  }
  const parts = [];
  collect(out, parts);
  return { parts: parts.map((part) => [part.name ?? part.kind, part.text ?? part.arguments]), mended: mender.mended };
}
