import { isDeepStrictEqual } from "node:util";
import type { Fault } from "../../core/fault.ts";
import { stringOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { isSealed } from "../../dialects/private-fields.ts";
import type { Target } from "../provider.ts";
import { UNPARSED_CALL } from "./backoff.ts";
import { QUIRKS, type Quirk, WITHOUT_IMAGES } from "./quirks.ts";

/** What to send, and to which model as we now understand it. */
export type AttemptPlan = {
  readonly request: ModelRequest;
  readonly target: Target;
  readonly reasoningDropped?: boolean;
  /** What this request's rejections have taught us. */
  readonly learned?: readonly (readonly [Quirk, Profile])[];
};

const REJECTED_SEAL =
  /bound to a different conversation|signature|thinking.{0,80}cannot be modified|encrypted.content|not persisted|without its required|item with id .{0,80} not found|reasoning_content.{0,40}(unsupported|not permitted)/i;

/** vLLM and OpenRouter count the cap against the context, and word that as an overflow. */
const CAP_TOO_HIGH =
  /max_(completion_|output_)?tokens.{0,120}(too large|less than|at most|maximum|range)|range of max_tokens|\d in the (completion|output)|requested \d+ output tokens/i;

/** Another way to ask, if the provider's rejection points to one that we haven't tried. */
export function recover(plan: AttemptPlan, fault: Fault, translated: boolean): AttemptPlan | undefined {
  const { request, target } = plan;
  // OpenAI may name the field only in `param`.
  const said = `${stringOf(fault.wire?.json.param) ?? ""} ${fault.message}`;
  const quirks = QUIRKS.filter(({ rejection, suits }) => rejection.test(said) && suits?.(request) !== false);
  const planCorrectedBy = (from: typeof quirks) => {
    for (const quirk of from) {
      const correction = quirk.correction(said);
      const profile = { ...target.profile, ...correction };
      if (isDeepStrictEqual(profile, target.profile)) continue;
      return {
        ...plan,
        target: { ...target, profile },
        learned: [...(plan.learned ?? []), [quirk, correction] as const],
      };
    }
    return undefined;
  };

  // llama.cpp reports what a chat template rejects as a 500, so these are read at any status but a rate limit's.
  const historyQuirks = fault.status === 429 ? [] : quirks.filter(({ setting }) => !setting);
  if (historyQuirks.length) return planCorrectedBy(historyQuirks);
  if (fault.status !== 400 && fault.status !== 404 && fault.status !== 422) return undefined;
  const sealed = request.messages.some(({ parts }) => parts.some(isSealed));
  if (sealed && !plan.reasoningDropped && REJECTED_SEAL.test(said)) {
    const messages = [...request.messages, { role: "assistant", parts: [], afresh: true } as const];
    return { ...plan, request: { ...request, messages }, reasoningDropped: true };
  }
  // A client of the provider's own dialect chose these settings for it, and so gets the rejection as it is.
  if (!translated) return undefined;
  const learned = planCorrectedBy(quirks.filter(({ setting }) => setting?.(request) !== undefined));
  if (learned) return learned;
  if (request.maxTokens && CAP_TOO_HIGH.test(said)) return { ...plan, request: { ...request, maxTokens: undefined } };
  const isUnexplained = fault.code === "invalid_request" && !UNPARSED_CALL.test(said);
  return isUnexplained && WITHOUT_IMAGES.suits?.(request) ? planCorrectedBy([WITHOUT_IMAGES]) : undefined;
}
