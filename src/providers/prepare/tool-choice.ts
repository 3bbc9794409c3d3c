import { invalid } from "../../core/fault.ts";
import {
  isForced,
  isFunction,
  isWebSearch,
  type ModelRequest,
  type Tool,
  type ToolChoice,
} from "../../core/request.ts";
import { canStopThinking, thinks } from "../../core/thinking.ts";
import type { Target } from "../provider.ts";
import { dialectFor } from "./dialect-for.ts";
import type { Recipient } from "./parts.ts";

/** Whether the model can be made to call a tool while it thinks as the request says. */
export function canForce(request: ModelRequest, target: Target): boolean {
  const { profile } = target;
  if (profile.forced_tools === false) return false;
  if (!thinks(request.thinking, profile)) return true;
  const barred = dialectFor(target, request).thinkingBarsForcing?.(request, profile);
  return profile.forced_tools !== "without_thinking" && !barred;
}

/** Offers the model its tools, with a `tool_choice` that it takes. */
export function prepareToolChoice(request: ModelRequest, target: Target, recipient: Recipient): ModelRequest {
  const { profile, drop } = recipient;
  const offer = request.toolChoice && offerFor(request.toolChoice, request.tools, recipient);
  const chosen = { ...request, tools: recipient.tools.tools, ...offer };
  if (!isForced(chosen.toolChoice) || (offer && canForce(request, target))) return chosen;
  if (offer && profile.forced_tools !== false && canStopThinking(profile)) {
    // A call that the client insists on matters more than thinking does.
    drop("thinking");
    return { ...chosen, thinking: { effort: "none" } };
  }
  drop("tool_choice");
  return { ...chosen, toolChoice: { mode: "auto" } };
}

type Offer = { readonly toolChoice: ToolChoice; readonly tools: readonly Tool[] };

const namesSearch = (name: string) => name.startsWith("web_search");

/** The choice under the model's names for the tools. Undefined if it forces a call to a tool that the model lacks. */
function offerFor(choice: ToolChoice, declared: readonly Tool[], recipient: Recipient): Offer | undefined {
  const { tools: view, translated, profile } = recipient;
  const functions = declared.filter(isFunction);
  const search = translated ? view.tools.filter(isWebSearch) : [];
  if (choice.mode === "tool") {
    const named = functions.filter((tool) => tool.name === choice.name);
    const tool = view.find(choice) ?? (named[0] && view.find(named[0]));
    if (!tool && !translated) return { toolChoice: choice, tools: view.tools };
    if (!tool && search.length && namesSearch(choice.name)) return { toolChoice: { mode: "required" }, tools: search };
    if (!tool && declared.every(isFunction))
      throw invalid("tool_choice", `no tool is named ${JSON.stringify(choice.name.slice(0, 100))}`);
    if (!tool) return undefined;
    if (profile.named_tools === false) return { toolChoice: { mode: "required" }, tools: [tool] };
    return { toolChoice: { ...choice, name: tool.name, form: tool.form }, tools: view.tools };
  }
  if (!translated) return { toolChoice: choice, tools: view.tools };
  // A list of allowed tools is honoured by offering no others.
  const allowed = choice.allowed && new Set(choice.allowed);
  const listed = functions.filter(({ name, namespace = name }) => allowed?.has(name) || allowed?.has(namespace));
  const allowedSearch = choice.allowed?.some(namesSearch) ? search : [];
  const tools = allowed ? [...new Set(listed.flatMap((tool) => view.find(tool) ?? [])), ...allowedSearch] : view.tools;
  return choice.mode === "required" && !tools.length ? undefined : { toolChoice: choice, tools };
}
