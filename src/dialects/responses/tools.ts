import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import type { JsonObject } from "../../core/json.ts";
import { isWebSearch, type Tool, type ToolChoice } from "../../core/request.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import { gatewayAdvisorType, readGatewayAdvisor } from "../advisor-tool.ts";
import { readEach, readType } from "../content.ts";
import { choiceMode, NO_PARAMETERS } from "../openai.ts";
import { SEARCH_TOOL, wired } from "./spelling.ts";
import { readSearchOptions, writeSearchTool } from "./web-search.ts";

const described = z.object({
  description: z.string().nullish(),
  parameters: anObject.nullish(),
  strict: z.boolean().nullish(),
  format: z.object({ definition: z.string().optional() }).nullish(),
});
const named = z.object({ name: z.string().min(1) });
const group = named.extend({ tools: z.array(z.unknown()) });
const allowedTools = z.object({
  mode: choiceMode,
  tools: z.array(z.object({ type: z.string(), name: z.string().nullish() })),
});

export const readTools = (list: readonly unknown[], at: string, namespace?: JsonObject): Tool[] =>
  readEach(list, at, (json, at) => readToolOnce(json, at, namespace)).flat();

/** A tool's namespace is the object around it, so that can't change either. */
const readToolOnce = onceIfLasting(readTool);

function readTool(json: JsonObject, at: string, namespace: JsonObject | undefined): Tool | Tool[] {
  const type = readType(json, at);
  if (type === "namespace") return readTools(check(group, json, at).tools, `${at}.tools`, json);
  const wire = wired(json, namespace);
  const searches = type === "tool_search" && json.execution === "client";
  if (type !== "function" && type !== "custom" && !searches) {
    return readGatewayAdvisor(json, at) ?? { kind: "hosted", name: type, search: readSearchOptions(json), wire };
  }
  const { description, parameters, strict, format } = check(described, json, at);
  return {
    kind: "function",
    name: searches ? SEARCH_TOOL : check(named, json, at).name,
    namespace: namespace && String(namespace.name),
    form: searches ? "search" : type === "custom" ? "custom" : undefined,
    description: description ?? undefined,
    schema: parameters ?? undefined,
    strict: strict ?? undefined,
    grammar: format?.definition,
    wire,
  };
}

export function writeTools(tools: readonly Tool[]): unknown[] {
  const written: unknown[] = [];
  const members = new Map<JsonObject, unknown[]>();
  for (const tool of tools) {
    if (tool.kind === "function" && tool.inline) continue;
    const namespace = wireIn("responses", tool)?.container;
    if (namespace && !members.has(namespace)) {
      members.set(namespace, []);
      written.push({ ...namespace, tools: members.get(namespace) });
    }
    ((namespace && members.get(namespace)) || written).push(writeTool(tool));
  }
  return written;
}

function writeTool(tool: Tool): JsonObject | undefined {
  const carried = wireIn("responses", tool)?.json;
  if (!carried && isWebSearch(tool)) return writeSearchTool(tool.search);
  if (tool.kind !== "function" || tool.form === "search") return carried;
  const { name, description, schema = NO_PARAMETERS, strict = false } = tool;
  if (carried) return overlay(carried, { name, parameters: tool.schema });
  // In Responses `strict` is true by default, which would make every property required.
  return { type: "function", name, description, parameters: schema, strict };
}

export function readChoice(json: string | JsonObject): ToolChoice {
  const advisor = gatewayAdvisorType(typeof json === "string" ? json : json.type);
  if (advisor) return { mode: "tool", name: advisor };
  if (typeof json === "string") return { mode: check(choiceMode, json, "tool_choice") };
  const wire = wired(json);
  if (json.type === "allowed_tools") {
    const allowed = check(allowedTools, json, "tool_choice");
    return { mode: allowed.mode, allowed: allowed.tools.map((tool) => tool.name ?? tool.type), wire };
  }
  if (json.type !== "function" && json.type !== "custom") {
    return { mode: "required", allowed: [readType(json, "tool_choice")], wire };
  }
  const form = json.type === "custom" ? "custom" : undefined;
  return { mode: "tool", name: check(named, json, "tool_choice").name, form, wire };
}

export function writeChoice(choice: ToolChoice): unknown {
  const carried = wireIn("responses", choice)?.json;
  if (choice.mode !== "tool") return carried ?? choice.mode;
  return { ...carried, type: choice.form ? "custom" : "function", name: choice.name };
}
