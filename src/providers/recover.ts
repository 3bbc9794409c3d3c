import type { Fault } from "../core/fault.ts";
import type { Profile } from "../core/profile.ts";
import { isForced, type ModelRequest } from "../core/request.ts";
import { isCall, type Part } from "../core/transcript.ts";
import { SKIP_SIGNATURE } from "../models/profiles.ts";
import type { Target } from "./provider.ts";

/** What to send, and to which model as we now understand it. */
export type Plan = { readonly request: ModelRequest; readonly target: Target; readonly afresh?: boolean };

const REJECTED_SEAL =
  /bound to a different conversation|signature|thinking.{0,80}cannot be modified|encrypted.content|not persisted|without its required|item with id .{0,80} not found/i;

type Quirk = readonly [rejection: RegExp, applies: (request: ModelRequest) => unknown, lesson: Profile];

/** Settings that we chose or translated for a model whose profile didn't know better. */
const QUIRKS: readonly Quirk[] = [
  [
    /max_completion_tokens.{0,4} instead/,
    (request) => request.maxTokens,
    { max_tokens_field: "max_completion_tokens" },
  ],
  [/tool.?choice/i, (request) => isForced(request.toolChoice) || undefined, { forced_tools: false }],
  [/prompt_cache_key/, (request) => request.cacheKey, { cache_key: false }],
  [
    /reasoning[_.](effort|summary)|support (thinking|reasoning)|encrypted content is not supported/i,
    () => true,
    { efforts: [] },
  ],
  [/temperature|top_p/, (request) => request.temperature ?? request.topP, { sampling: false }],
];

/** What a model needs of a history. An ordinary client can't put these right, whatever its dialect. */
const NEEDS: readonly (readonly [rejection: RegExp, lesson: Profile])[] = [
  [/system message must be|role .?system|mid-conversation/i, { system_messages: false }],
  [/missing a thought_signature/i, { call_signature: SKIP_SIGNATURE }],
  [/reasoning_content.{0,80}(must be passed back|is missing)/i, { replay_reasoning: true }],
];

const isSealed = (part: Part) =>
  part.kind === "reasoning" ? part.wire : isCall(part) && part.wire?.json.extra_content;

const CAP_TOO_HIGH = /max_(completion_|output_)?tokens.{0,120}(too large|less than|at most|maximum|range)/i;

/** Another way to ask, if the provider's rejection points to one that we haven't tried. */
export function recover(plan: Plan, fault: Fault, translated: boolean): Plan | undefined {
  const { request, target } = plan;
  const learning = (lesson: Profile) =>
    Object.entries(lesson).some(([field, value]) => target.profile[field as keyof Profile] !== value)
      ? { ...plan, target: { ...target, profile: { ...target.profile, ...lesson } } }
      : undefined;

  // llama.cpp reports what a chat template rejects as a 500, so these are read at any status.
  const need = NEEDS.find(([rejection]) => rejection.test(fault.message));
  if (need) return learning(need[1]);
  if (fault.status !== 400 && fault.status !== 404 && fault.status !== 422) return undefined;
  const sealed = request.messages.some(({ parts }) => parts.some(isSealed));
  if (sealed && !plan.afresh && REJECTED_SEAL.test(fault.message)) {
    const messages = [...request.messages, { role: "assistant", parts: [], afresh: true } as const];
    return { ...plan, request: { ...request, messages }, afresh: true };
  }
  // In its own dialect, a client should hear what the provider thinks of its settings.
  if (!translated) return undefined;
  for (const [rejection, applies, lesson] of QUIRKS) {
    const learned = rejection.test(fault.message) && applies(request) !== undefined && learning(lesson);
    if (learned) return learned;
  }
  if (request.maxTokens && CAP_TOO_HIGH.test(fault.message))
    return { ...plan, request: { ...request, maxTokens: undefined } };
  return undefined;
}
