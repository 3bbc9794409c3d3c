import * as z from "zod";

export const NATIVE_ADVISOR = "advisor_20260301";
export const GATEWAY_ADVISORS = ["conferee:advisor", "phaseo:advisor", "openrouter:advisor"] as const;
export type AdvisorType = typeof NATIVE_ADVISOR | (typeof GATEWAY_ADVISORS)[number];

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

const count = z.int().positive();
const modelName = z.string().trim().min(1);

/** One advisor, as a request or a route spells it. */
export const advisorParameters = z.object({
  name: z
    .string()
    .trim()
    .regex(/^[A-Za-z0-9 _-]{1,64}$/, "a name is 1 to 64 letters, digits, spaces, _ or -")
    .nullish(),
  model: modelName.nullish(),
  instructions: z.string().nullish(),
  forward_transcript: z.boolean().nullish(),
  max_uses: count.nullish(),
  max_completion_tokens: count.nullish(),
  max_tokens: count.nullish(),
  reasoning: z.object({ effort: z.enum(EFFORTS).nullish(), max_tokens: count.nullish() }).nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  fallbacks: z.array(modelName).max(8).nullish(),
  caching: z
    .union(
      [z.literal(false), z.object({ type: z.literal("ephemeral"), ttl: z.enum(["5m", "1h"]).optional() })],
      'expected false or {"type":"ephemeral","ttl":"5m" or "1h"}',
    )
    .nullish(),
  redact: z.boolean().nullish(),
  stream: z.boolean().nullish(),
});
export type AdvisorParameters = z.infer<typeof advisorParameters>;

/** Why a consultation gave no advice. Each dialect spells these in its own way. */
export type AdviceFailure =
  | "invalid_request"
  | "max_uses_exceeded"
  | "budget_exceeded"
  | "too_many_requests"
  | "overloaded"
  | "prompt_too_long"
  | "execution_time_exceeded"
  | "model_not_found"
  | "unavailable";

export type Outcome =
  | { readonly status: "ok"; readonly model: string; readonly advice: string; readonly stop?: "end" | "length" }
  | { readonly status: "error"; readonly failure: AdviceFailure; readonly message: string }
  /** Advice that only Anthropic can decrypt. */
  | { readonly status: "encrypted" };

const OWN_CODES: readonly AdviceFailure[] = ["invalid_request", "max_uses_exceeded", "budget_exceeded"];

/** The result of a gateway advisor, as both the executor and the client read it. */
export type AdvisorResult =
  | { status: "ok"; name?: string; model: string; advice: string }
  | { status: "error"; name?: string; error: string; message: string };

export function advisorResult(outcome: Outcome, name: string | undefined): AdvisorResult {
  if (outcome.status === "ok") return { status: "ok", name, model: outcome.model, advice: outcome.advice };
  const failed = outcome.status === "error" ? outcome : undefined;
  const code = failed && OWN_CODES.includes(failed.failure) ? failed.failure : "request_failed";
  return { status: "error", name, error: `advisor_${code}`, message: failed?.message ?? outcomeText(outcome) };
}

/** Anthropic's tool has seven codes, and none for a spent budget or a bad call. */
export const nativeCode = (failure: AdviceFailure): string =>
  failure === "budget_exceeded" ? "max_uses_exceeded" : failure === "invalid_request" ? "unavailable" : failure;

export function outcomeText(outcome: Outcome): string {
  if (outcome.status === "ok") return outcome.advice;
  if (outcome.status === "error") return nativeCode(outcome.failure);
  return "[The advisor answered here, but its advice is encrypted for another provider.]";
}
