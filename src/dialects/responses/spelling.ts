import type { JsonObject } from "../../core/json.ts";
import type { ToolForm } from "../../core/transcript.ts";
import { usageCodec } from "../openai-usage.ts";

export const { readUsage, writeUsage } = usageCodec("responses", "input_tokens", "output_tokens");

export const wired = (json: JsonObject, container?: JsonObject) => ({ dialect: "responses", json, container }) as const;

/** The name that the client-run tool search goes by where it has to be a function. */
export const SEARCH_TOOL = "tool_search";

export const BLANK_TEXT = { type: "output_text", annotations: [] };

const FORMS = {
  function: { call: "function_call", output: "function_call_output", field: "arguments", prefix: "fc" },
  custom: { call: "custom_tool_call", output: "custom_tool_call_output", field: "input", prefix: "ctc" },
  search: { call: "tool_search_call", output: "tool_search_output", field: "arguments", prefix: "tsc" },
} as const;

export const spellingOf = (form: ToolForm | undefined) => FORMS[form ?? "function"];

/** An id for an output item that we made. It is recognisable, so that it is left out when the item goes upstream. */
export const ownItemId = (prefix: string, turnId: string, index: number): string =>
  `${prefix}_cf_${turnId.replace(/^turn_/, "")}_${index}`;

export const isOwnItemId = (id: unknown): boolean => typeof id === "string" && /^[a-z]+_cf_/.test(id);

export const responseId = (turnId: string): string => turnId.replace(/^turn/, "resp");
