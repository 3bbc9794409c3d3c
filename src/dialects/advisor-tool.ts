import * as z from "zod";
import { advisorParameters, GATEWAY_ADVISORS, NATIVE_ADVISOR, type Outcome } from "../core/advisors.ts";
import { anObject, check } from "../core/check.ts";
import { invalid } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { AdvisorTool } from "../core/request.ts";

export const gatewayAdvisorType = (type: unknown) => GATEWAY_ADVISORS.find((known) => known === type);

const entry = z.object({ parameters: anObject.nullish() });

const PARAMETERS = Object.keys(advisorParameters.shape);
/** What clients put on any tool. */
const TOOL_FIELDS = ["type", "parameters", "cache_control", "defer_loading", "allowed_callers", "strict"];
/** What OpenRouter has documented for its advisor, and we don't do. */
const OPENROUTER_ONLY = ["tools", "max_tool_calls"];

/** The gateway's own advisor, which is spelled alike in every dialect. Undefined for any other tool. */
export function readGatewayAdvisor(tool: JsonObject, at: string): AdvisorTool | undefined {
  if (tool.type === NATIVE_ADVISOR) {
    throw invalid(`${at}.type`, `${NATIVE_ADVISOR} works on /v1/messages only; use conferee:advisor here`);
  }
  const type = gatewayAdvisorType(tool.type);
  if (!type && typeof tool.type === "string" && tool.type.startsWith("conferee:"))
    throw invalid(`${at}.type`, "unknown tool; Conferee's is conferee:advisor");
  if (!type) return undefined;
  const { parameters } = check(entry, tool, at);
  const fields = { ...tool, ...parameters };
  const path = parameters ? `${at}.parameters` : at;
  if ("mcp_servers" in fields) throw invalid(`${path}.mcp_servers`, "only a route's advisor can be given tools");
  const ignored = Object.entries(fields)
    .filter(([field, value]) => value != null && !PARAMETERS.includes(field) && !TOOL_FIELDS.includes(field))
    .map(([field]) => field);
  // A mistyped field would get its default in silence, and a mistyped `model` has the executor advise itself.
  const unknown = ignored.find((field) => type !== "openrouter:advisor" || !OPENROUTER_ONLY.includes(field));
  if (unknown !== undefined) {
    const where = `${Object.hasOwn(tool, unknown) ? at : path}.${unknown.slice(0, 100)}`;
    throw invalid(where, `unknown field; an advisor takes ${PARAMETERS.join(", ")}`);
  }
  return { kind: "advisor", type, parameters: check(advisorParameters, fields, path), ignored };
}

/** A result that a client replays. Whatever is not plainly advice counts as a failure. */
export const readAdvisorResult = ({ advice, model, message }: JsonObject): Outcome =>
  typeof advice === "string"
    ? { status: "ok", model: typeof model === "string" ? model : "", advice }
    : { status: "error", failure: "unavailable", message: typeof message === "string" ? message : "" };
