import { isFunction, type ModelRequest } from "../../core/request.ts";
import { withDescribedFormat } from "../described-format.ts";
import type { FitOptions } from "../dialect.ts";

export const PENALTIES = ["frequency_penalty", "presence_penalty"];

export function fitSettings(request: ModelRequest, options: FitOptions): ModelRequest {
  const { profile, drop } = options;
  const hasFunctions = request.tools.some(isFunction);
  if (request.parallelTools === false && hasFunctions) drop("parallel_tool_calls");
  if (profile.sampling === false) for (const field of PENALTIES) if (request.wire?.json[field]) drop(field);
  if (!request.format || !hasFunctions || profile.combines_tools !== false) return request;
  return { ...withDescribedFormat(request, options), format: undefined };
}
