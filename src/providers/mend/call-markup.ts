// Calls as chat templates write them, for servers that leave them in the text.
import { isObject, parseJson } from "../../core/json.ts";
import type { FunctionTool } from "../../core/request.ts";
import { Cursor } from "./cursor.ts";
import { type Fields, objectText, readFields, readList, readValue } from "./literals.ts";
import { toolMeantBy, typesOf } from "./offered-tools.ts";

export type WrittenCall = { readonly tool: FunctionTool; readonly arguments: string };

type Tools = readonly FunctionTool[];
type InvokeTag = { readonly element: string; readonly parameter: string };

/** Prefixes of the tags `invoke` and `parameter`. Servers respell the bars of DeepSeek's. */
const TAG_PREFIXES = ["", "｜DSML｜", "｜｜DSML｜｜", "|DSML|", "‖DSML‖"];
const SECTION_TAGS = [
  ...["tool_call", "TOOLCALL", "tool_use", "function_call", "tools"],
  ...["minimax:tool_call", "seed:tool_call", "longcat_tool_call"],
  ...TAG_PREFIXES.flatMap((prefix) => [`${prefix}function_calls`, `${prefix}tool_calls`]),
];

/** Markers that say that a call follows. */
const OPENERS = [
  ...SECTION_TAGS.map((tag) => `<${tag}>`),
  ...["<|python_tag|>", "<|python_start|>"], // Llama
  "[TOOL_CALLS]", // Mistral
  ...["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"], // DeepSeek
  ...["<|tool_calls_section_begin|>", "<|tool_call_begin|>"], // Kimi
  ...["<|start|>assistant", "<|channel|>commentary", "<|channel|>analysis"], // Harmony
  ...["<|tool_call>", "<start_function_call>"], // Gemma
  ...["<|tool_call|>", "<|tool_call_start|>", "<|START_ACTION|>", "[TOOL_REQUEST]"], // Granite, LFM, Command, LM Studio
  ...["<|action_start|>", "<|plugin|>", "<|tools_prefix|>"], // InternLM, Apertus
];
/** What is left of a marker when a server drops special tokens, as Phi's and Harmony's. These count only at the start. */
const PLAIN_OPENERS = ["functools", "assistantcommentary", "commentary", "to="];

const CLOSERS = [
  ...SECTION_TAGS.map((tag) => `</${tag}>`),
  ...["<|python_end|>", "<|eom_id|>", "<|eot_id|>", "</s>", "<|im_end|>"],
  ...["<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<｜end▁of▁sentence｜>"],
  ...["<|tool_call_end|>", "<|tool_calls_section_end|>", "<|call|>", "<|end|>"],
  ...["<tool_call|>", "<end_function_call>", "<|tool_response>", "<start_function_response>"],
  ...["<|/tool_call|>", "<|END_ACTION|>", "[END_TOOL_REQUEST]", "<|action_end|>", "<|tools_suffix|>"],
  ...["<|endoftext|>", ";", "}"], // Small models often close one brace too many.
];

/** Tags that are a call by themselves. */
const FUNCTION_TAG = "<function=";
/** Those that have the name as an attribute, by how each starts. */
const INVOKE_TAGS = new Map(
  [
    ...TAG_PREFIXES.map((prefix) => [`${prefix}invoke`, `${prefix}parameter`] as const),
    ["function", "param"] as const, // MiniCPM
    ["xai:function_call", "parameter"] as const, // Grok
    ["function_call", "argument"] as const,
  ].map(([element, parameter]) => [`<${element} name=`, { element, parameter }]),
);
/** GLM's and LongCat's tags differ only in this. */
const PAIR_PREFIXES = ["", "longcat_"];

const BEFORE_NAME = ["function<｜tool▁sep｜>", "call:", "to="];
const FENCE = "```json";
const AFTER_NAME = [
  ...["[ARGS]", "<｜tool▁sep｜>", "<|tool_call_argument_begin|>", FENCE],
  ...["<|channel|>", "commentary", "analysis", "<|constrain|>", "json", "<|message|>"],
];

/** The fields of a call in JSON. */
const NAME_FIELDS = ["name", "tool_name"];
const ARGUMENT_FIELDS = ["arguments", "parameters", "args", "input"];
const CALL_FIELDS = [...NAME_FIELDS, ...ARGUMENT_FIELDS, "function", "type", "id", "tool_call_id"];
const QUOTED_CALL_FIELDS = CALL_FIELDS.flatMap((field) => [`"${field}"`, `'${field}'`]);

const STARTS = [...OPENERS, FUNCTION_TAG, ...INVOKE_TAGS.keys()];
/** The first three characters of each, and less, which rule out nearly every bracket in code. */
const HEADS = new Set(STARTS.flatMap((start) => [1, 2, 3].map((length) => start.slice(0, length))));

/** Whether a marker begins at `at`, or the text ends in the beginning of one. */
export function markerMayStart(text: string, at: number): boolean {
  if (!HEADS.has(text.slice(at, at + 3))) return false;
  const rest = text.slice(at, at + 32);
  return STARTS.some((start) => rest.startsWith(start) || start.startsWith(rest));
}

/**
 * Reads as many calls to these tools as come next, and leaves the cursor after their markup. Where they are the whole
 * of a reply, they need no marker: Llama writes bare JSON, or a list of Python calls.
 */
export function readCalls(cursor: Cursor, tools: Tools, opensReply: boolean): WrittenCall[] | undefined {
  const calls: WrittenCall[] = [];
  const openers = opensReply ? [...OPENERS, ...PLAIN_OPENERS] : OPENERS;
  cursor.skipSpace();
  const isBare = !markerMayStart(cursor.text, cursor.at);
  let opened = false;
  let end = cursor.at;
  for (;;) {
    if (cursor.token(...openers)) opened = true;
    else if (cursor.atEnd) return calls.length ? calls : undefined;
    else if (calls.length && cursor.take(...CLOSERS)) end = cursor.at;
    else {
      const read = readBody(cursor, tools, opened);
      if (!read) break;
      for (const call of read) calls.push(call);
      end = cursor.text.slice(0, cursor.at).trimEnd().length;
    }
  }
  if (isBare || !calls.length) return undefined;
  cursor.at = end;
  return calls;
}

function readBody(cursor: Cursor, tools: Tools, opened: boolean): WrittenCall[] | undefined {
  const readOne = () => (cursor.token("{") ? readJsonCall(cursor, tools, opened) : readNamedCall(cursor, tools));
  const start = cursor.take(FUNCTION_TAG, ...INVOKE_TAGS.keys(), "[", "{");
  if (start === "[") return readList(cursor, "]", readOne);
  const invokeTag = INVOKE_TAGS.get(start ?? "");
  let call: WrittenCall | undefined;
  if (start === "{") call = readJsonCall(cursor, tools, opened);
  else if (start === FUNCTION_TAG) call = readFunctionTag(cursor, tools);
  else if (invokeTag) call = readInvokeTag(cursor, tools, invokeTag);
  else if (opened && cursor.take("<name>")) call = readNameTag(cursor, tools);
  else if (opened) call = cursor.take(FENCE) ? readFencedCall(cursor, tools) : readNamedCall(cursor, tools);
  return call && [call];
}

function readName(cursor: Cursor, tools: Tools): FunctionTool | undefined {
  const quote = cursor.take('"');
  const name = cursor.run(/[\w.:-]{0,256}/y);
  return quote && !cursor.take('"') ? undefined : toolMeantBy(name, tools);
}

const written = (tool: FunctionTool, fields: Fields | undefined): WrittenCall | undefined =>
  fields && { tool, arguments: objectText(fields) };

/** Hermes and most others: `{"name": "read", "arguments": {…}}`, from after the brace. */
function readJsonCall(cursor: Cursor, tools: Tools, opened: boolean): WrittenCall | undefined {
  // Qwen2.5's template shows its example in doubled braces, which the model copies.
  if (opened) cursor.take("{");
  const start = cursor.at;
  // Other JSON is let go at its first field.
  if (!cursor.token(...QUOTED_CALL_FIELDS)) return opened ? readKeyedCall(cursor, tools) : undefined;
  cursor.at = start;
  const fields = readFields(cursor, ":", "}");
  if (!fields || ![...fields.keys()].every((field) => CALL_FIELDS.includes(field))) return undefined;
  const inner = fields.get("function");
  if (inner?.startsWith("{")) return readJsonCall(new Cursor(inner, 1), tools, opened);
  const firstOf = (names: readonly string[]) => names.map((name) => fields.get(name)).find(Boolean);
  const name = parseJson(firstOf(NAME_FIELDS) ?? inner ?? "");
  const tool = typeof name === "string" ? toolMeantBy(name, tools) : undefined;
  // With no arguments and no marker, `{"name": "read"}` may be an answer.
  const given = firstOf(ARGUMENT_FIELDS) ?? (opened ? "{}" : undefined);
  const json = given?.startsWith('"') ? String(parseJson(given)) : given;
  return tool && json && isObject(parseJson(json)) ? { tool, arguments: json } : undefined;
}

/** Apertus's `{"read": {…}}`, from after the brace. */
function readKeyedCall(cursor: Cursor, tools: Tools): WrittenCall | undefined {
  const tool = readName(cursor, tools);
  const fields = tool && cursor.token(":") && cursor.token("{") ? readFields(cursor, ":", "}") : undefined;
  return tool && fields && cursor.token("}") ? written(tool, fields) : undefined;
}

/** Small models put a code fence around the JSON, inside their template's marker. */
function readFencedCall(cursor: Cursor, tools: Tools): WrittenCall | undefined {
  const call = cursor.token("{") ? readJsonCall(cursor, tools, true) : undefined;
  return call && cursor.token("```") ? call : undefined;
}

/** `<name>read</name><arguments>{…}</arguments>`, from after the first tag. */
function readNameTag(cursor: Cursor, tools: Tools): WrittenCall | undefined {
  const tool = readName(cursor, tools);
  if (!tool || !["</name>", "<arguments>", "{"].every((mark) => cursor.token(mark))) return undefined;
  const fields = readFields(cursor, ":", "}");
  return fields && cursor.token("</arguments>") ? written(tool, fields) : undefined;
}

/** A name, then JSON (Mistral, DeepSeek, Kimi, Harmony, Gemma), Python's arguments (Llama), or GLM's pairs of tags. */
function readNamedCall(cursor: Cursor, tools: Tools): WrittenCall | undefined {
  cursor.token(...BEFORE_NAME);
  const tool = readName(cursor, tools);
  if (!tool) return undefined;
  if (cursor.take("(")) return written(tool, readFields(cursor, "=", ")"));
  if (cursor.take("[CALL_ID]")) cursor.run(/\w*/y);
  let fenced = false;
  for (let between = cursor.token(...AFTER_NAME); between; between = cursor.token(...AFTER_NAME))
    fenced ||= between === FENCE;
  if (cursor.take("{")) {
    const fields = readFields(cursor, ":", "}");
    return fenced && !cursor.token("```") ? undefined : written(tool, fields);
  }
  return readPairs(cursor, tool);
}

function readPairs(cursor: Cursor, tool: FunctionTool): WrittenCall | undefined {
  const fields: Fields = new Map();
  for (const prefix of PAIR_PREFIXES) {
    while (cursor.token(`<${prefix}arg_key>`)) {
      const key = cursor.until(`</${prefix}arg_key>`)?.trim();
      const value = cursor.token(`<${prefix}arg_value>`) && cursor.until(`</${prefix}arg_value>`);
      if (!key || value === undefined) return undefined;
      fields.set(key, typed(value, typesOf(tool, key)));
    }
    if (cursor.take(`</${prefix}tool_call>`)) return written(tool, fields);
  }
  return undefined;
}

/** Qwen3-Coder's `<function=read><parameter=path>…`, or Llama's `<function=read>{…}</function>`. */
function readFunctionTag(cursor: Cursor, tools: Tools): WrittenCall | undefined {
  const tool = readName(cursor, tools);
  if (!tool) return undefined;
  cursor.take(">");
  if (cursor.token("{")) {
    const fields = readFields(cursor, ":", "}");
    cursor.token("</function>", "></function>");
    return written(tool, fields);
  }
  const fields: Fields = new Map();
  while (cursor.token("<parameter=")) {
    const key = cursor.until(">");
    // The template puts each value on lines of its own.
    const value = readParameter(cursor)?.replace(/^\r?\n|\r?\n$/g, "");
    // A tag that wasn't closed would swallow the next parameter.
    if (!key || value === undefined || value.includes("\n<parameter=")) return undefined;
    fields.set(key, typed(value, typesOf(tool, key)));
  }
  return cursor.take("</function>", "</tool_call>") ? written(tool, fields) : undefined;
}

/** Qwen3-Coder may leave out the closing tag of its last parameter. */
function readParameter(cursor: Cursor): string | undefined {
  const start = cursor.at;
  const value = cursor.until("</parameter>");
  const end = value === undefined ? cursor.text.indexOf("\n</function>", start) : -1;
  if (end < 0) return value;
  cursor.at = end + 1;
  return cursor.text.slice(start, cursor.at);
}

/** DeepSeek's and MiniMax's `<invoke name="read"><parameter name="path">…`, and the like in other tags. */
function readInvokeTag(cursor: Cursor, tools: Tools, { element, parameter }: InvokeTag): WrittenCall | undefined {
  const tool = readName(cursor, tools);
  const end = tool && cursor.token(">", "/>");
  if (!tool || !end) return undefined;
  const fields: Fields = new Map();
  if (end === "/>") return written(tool, fields);
  while (cursor.token(`<${parameter} name="`)) {
    const [key, attributes = ""] = [cursor.until('"'), cursor.until(">")];
    const value = cursor.until(`</${parameter}>`)?.replace(/^<!\[CDATA\[(.*)\]\]>$/s, "$1");
    if (!key || value === undefined) return undefined;
    const isString = /string="(true|false)"/.exec(attributes)?.[1];
    fields.set(key, typed(value, isString === "true" ? ["string"] : isString ? ["any"] : typesOf(tool, key)));
  }
  return cursor.take(`</${element}>`) ? written(tool, fields) : undefined;
}

/** Between tags a value has no quotes, so only its parameter's types can tell `5` from `"5"`. */
function typed(value: string, types: readonly unknown[]): string {
  const cursor = new Cursor(value);
  const json = types.length && !types.includes("string") ? readValue(cursor) : undefined;
  cursor.skipSpace();
  return json && cursor.atEnd ? json : JSON.stringify(value);
}
