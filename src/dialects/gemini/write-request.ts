import type { JsonObject } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import { type FunctionTool, isFunction, isWebSearch, type ModelRequest, type ToolChoice } from "../../core/request.ts";
import { budgetOf, effortFor } from "../../core/thinking.ts";
import { partsOf, preambleLength, textOf } from "../../core/transcript.ts";
import type { UpstreamRequest } from "../dialect.ts";
import { objectSchema } from "../schemas.ts";
import { writeContents } from "./write-contents.ts";

/** The largest budget that every model which thinks on one takes. */
const MOST_THINKING_TOKENS = 24_576;

export function writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest {
  const { messages, tools, toolChoice } = request;
  const preamble = preambleLength(messages);
  const system = textOf(partsOf(messages.slice(0, preamble)), "\n\n");
  const functionDeclarations = tools.filter(isFunction).map(writeFunction);
  const hasFunctions = functionDeclarations.length > 0;
  const searches = tools.some(isWebSearch) && toolChoice?.mode !== "none";
  const offered = [...(hasFunctions ? [{ functionDeclarations }] : []), ...(searches ? [{ googleSearch: {} }] : [])];
  const toolConfig = {
    functionCallingConfig: toolChoice && writeChoice(toolChoice),
    // Google AI searches beside functions only if its searches are part of the conversation.
    includeServerSideToolInvocations: searches || undefined,
  };
  const body = {
    systemInstruction: system ? { parts: [{ text: system }] } : undefined,
    tools: offered.length ? offered : undefined,
    toolConfig: hasFunctions ? toolConfig : undefined,
    contents: writeContents(messages.slice(preamble), profile),
    generationConfig: writeGenerationConfig(request, profile),
  };
  return { body, headers: {} };
}

const writeFunction = ({ name, description, schema }: FunctionTool): JsonObject => ({
  name,
  description,
  parametersJsonSchema: schema && { ...objectSchema(schema), $schema: undefined },
});

function writeChoice(choice: ToolChoice): JsonObject | undefined {
  switch (choice.mode) {
    case "auto":
      return undefined;
    case "none":
      return { mode: "NONE" };
    case "required":
      return { mode: "ANY" };
    case "tool":
      return { mode: "ANY", allowedFunctionNames: [choice.name] };
  }
}

function writeGenerationConfig(request: ModelRequest, profile: Profile): JsonObject {
  const { format } = request;
  const sent = request.wire?.json ?? {};
  // Clients send a penalty of 0 by habit, and several models reject any.
  const penalty = (value: unknown) => (profile.sampling !== false && value) || undefined;
  return {
    maxOutputTokens: request.maxTokens || undefined,
    temperature: request.temperature,
    topP: request.topP,
    topK: request.topK,
    stopSequences: request.stop,
    seed: sent.seed ?? undefined,
    frequencyPenalty: penalty(sent.frequency_penalty),
    presencePenalty: penalty(sent.presence_penalty),
    responseMimeType: format && "application/json",
    responseJsonSchema: format?.schema && { ...format.schema, $schema: undefined },
    thinkingConfig: writeThinking(request, profile),
  };
}

/** Gemini 2.5 thinks on a budget, and later models at a level. */
function writeThinking({ thinking }: ModelRequest, profile: Profile): JsonObject | undefined {
  const effort = effortFor(thinking, { efforts: ["minimal", "low", "medium", "high"], ...profile });
  if (!thinking || !effort) return undefined;
  if (effort === "none") return { thinkingBudget: 0 };
  const includeThoughts = thinking.effort !== "none";
  if (profile.thinking !== "budget") return { includeThoughts, thinkingLevel: effort.toUpperCase() };
  const budget = budgetOf({ effort, budget: thinking.budget });
  return { includeThoughts, thinkingBudget: Math.min(budget, MOST_THINKING_TOKENS) };
}
