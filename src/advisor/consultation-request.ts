import { latestRequest } from "../clients/task.ts";
import { NATIVE_ADVISOR, type Outcome } from "../core/advisors.ts";
import { objectOf, parseJson } from "../core/json.ts";
import { type Call, type Message, type Trigger, textOf } from "../core/transcript.ts";
import type { Advisor } from "./advisor.ts";
import { failure } from "./failures.ts";

/** One consultation that is asked for. `refusal` is set when it will not take place. */
export type ConsultationRequest = {
  readonly id: string;
  readonly advisor: Advisor;
  readonly trigger: Trigger | "executor";
  readonly question?: string;
  /** The model that the call named. */
  readonly model?: string;
  readonly refusal?: Outcome;
};

/** What the executor's call asks for. Anthropic's tool takes no arguments, so any that it is given are ignored. */
export function readAdvisorCall(call: Call, advisor: Advisor, allows: (model: string) => boolean): ConsultationRequest {
  const input = advisor.type === NATIVE_ADVISOR ? {} : objectOf(parseJson(call.arguments));
  const field = (value: unknown) => (typeof value === "string" && value.trim()) || undefined;
  const request = { id: call.id, advisor, trigger: "executor", question: field(input.prompt) } as const;
  const model = advisor.model ? undefined : field(input.model);
  const refuse = (problem: string) => ({ ...request, refusal: failure("invalid_request", problem) });
  if (!request.question && !advisor.forwards) return refuse('The arguments must be a JSON object with a "prompt".');
  if (model && !allows(model)) return refuse('That "model" is not allowed here. Leave it out.');
  return { ...request, model };
}

/** Where the executor gave no prompt, an advisor that isn't shown the transcript gets the user's latest message. */
export const requestWithoutPrompt = (
  id: string,
  advisor: Advisor,
  trigger: ConsultationRequest["trigger"],
  transcript: readonly Message[],
): ConsultationRequest => ({
  id,
  advisor,
  trigger,
  question: advisor.forwards ? undefined : textOf(latestRequest(transcript), "\n\n"),
});
