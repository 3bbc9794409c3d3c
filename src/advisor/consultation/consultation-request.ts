import { latestRequest } from "../../clients/transcript/task.ts";
import { NATIVE_ADVISOR, type Outcome } from "../../core/advisors.ts";
import { newId } from "../../core/ids.ts";
import { objectOf, parseJson } from "../../core/json.ts";
import { type Call, type ConsultationTrigger, type Message, type ToolName, textOf } from "../../core/transcript.ts";
import type { Advisor } from "../advisor.ts";
import { failure } from "./failures.ts";

/** One consultation that is asked for. `refusal` is set when it will not take place. */
export type ConsultationRequest = {
  /** Its id in the ledger, which its attempts and costs carry. */
  readonly id: string;
  /** The call that it answers. A client that declared the advisor sees it under this id. */
  readonly callId?: string;
  /** The client saw it start in an earlier reply. */
  readonly resumed?: boolean;
  readonly advisor: Advisor;
  readonly trigger: ConsultationTrigger;
  /** The name of a `custom` checkpoint. */
  readonly checkpoint?: string;
  /** What the executor asks, or what a checkpoint has noticed. */
  readonly question?: string;
  /** The executor's calls that it is about. */
  readonly calls?: readonly Call[];
  /** The model that the call named. */
  readonly model?: string;
  readonly refusal?: Outcome;
};

export const newConsultationId = (): string => newId("cons");

/** What the executor's call asks for. Anthropic's tool takes no arguments, so any that it is given are ignored. */
export function readAdvisorCall(call: Call, advisor: Advisor, allows: (model: string) => boolean): ConsultationRequest {
  const input = advisor.type === NATIVE_ADVISOR ? {} : objectOf(parseJson(call.arguments));
  const field = (value: unknown) => (typeof value === "string" && value.trim()) || undefined;
  const question = field(input.prompt);
  const request = { id: newConsultationId(), callId: call.id, advisor, trigger: "executor", question } as const;
  const model = advisor.model ? undefined : field(input.model);
  const refuse = (problem: string) => ({ ...request, refusal: failure("invalid_request", problem) });
  if (!question && !advisor.forwards) return refuse('The arguments must be a JSON object with a "prompt".');
  if (model && !allows(model)) return refuse('That "model" is not allowed here. Leave it out.');
  return { ...request, model };
}

/** Where the executor gave no prompt, an advisor that isn't shown the transcript gets the user's latest message. */
export const requestWithoutPrompt = (
  callId: string,
  advisor: Advisor,
  trigger: ConsultationTrigger,
  transcript: readonly Message[],
): ConsultationRequest => ({
  id: newConsultationId(),
  callId,
  advisor,
  trigger,
  question: advisor.forwards ? undefined : textOf(latestRequest(transcript), "\n\n"),
});

/** The advisor that a call is addressed to, if any. */
export const advisorCalled = (advisors: readonly Advisor[], { name, namespace }: ToolName): Advisor | undefined =>
  namespace ? undefined : advisors.find((advisor) => advisor.tool.name === name);
