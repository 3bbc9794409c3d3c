import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { thinks } from "../../core/thinking.ts";
import type { FitOptions } from "../dialect.ts";

/** OpenAI keeps some models, and its newer ones' thinking beside tools, for Responses. */
export const serves = ({ tools }: ModelRequest, profile: Profile): boolean =>
  profile.chat !== false && !(profile.thinks_with_tools === false && tools.length > 0);

export function fitSettings(request: ModelRequest, { profile, drop }: FitOptions): ModelRequest {
  if (profile.thinks_with_tools !== false || !request.tools.length || !thinks(request.thinking, profile))
    return request;
  drop("reasoning effort");
  return { ...request, thinking: { effort: "none" } };
}
