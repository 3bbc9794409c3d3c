import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { thinks } from "../../core/thinking.ts";
import { withDescribedFormat } from "../described-format.ts";
import type { FitOptions } from "../dialect.ts";

const thinksBesideBarredTools = ({ tools, thinking }: ModelRequest, profile: Profile) =>
  profile.thinks_with_tools === false && tools.length > 0 && thinks(thinking, profile);

/** OpenAI keeps some models, and its newer ones' thinking beside tools, for Responses. */
export const serves = (request: ModelRequest, profile: Profile): boolean =>
  profile.chat !== false && !thinksBesideBarredTools(request, profile);

export function fitSettings(sent: ModelRequest, options: FitOptions): ModelRequest {
  const { profile, drop } = options;
  const request = sent.format?.schema && profile.json_schema === false ? withDescribedFormat(sent, options) : sent;
  if (!thinksBesideBarredTools(request, profile)) return request;
  drop("reasoning effort");
  return { ...request, thinking: { effort: "none" } };
}
