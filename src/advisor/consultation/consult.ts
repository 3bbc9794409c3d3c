import { NATIVE_ADVISOR, type Outcome } from "../../core/advisors.ts";
import type { Tool } from "../../core/request.ts";
import { isCall, type Message } from "../../core/transcript.ts";
import type { ConsultationRecord } from "../../ledger/records.ts";
import type { Target } from "../../providers/provider.ts";
import type { Advisor } from "../advisor.ts";
import { type AskAdvisorResult, askAdvisor, type ConsultationDeps, type TextSink } from "./ask-advisor.ts";
import type { ConsultationRequest } from "./consultation-request.ts";
import { failure } from "./failures.ts";
import { approves } from "./verdict.ts";

export type ConsultOptions = {
  /** The executor's tools, ours included. */
  readonly tools: readonly Tool[];
  /** The model that an advisor is when neither it nor the call names one. */
  readonly defaultModel: string;
  readonly deps: ConsultationDeps;
  find(model: string): Target | undefined;
};

export type ConsultResult = { readonly outcome: Outcome; readonly record: ConsultationRecord };

export const modelOf = ({ advisor, model }: ConsultationRequest, { defaultModel }: ConsultOptions): string =>
  advisor.model ?? model ?? defaultModel;

/** Enough of a call's arguments for a person to know it by. */
const LONGEST_ARGUMENTS = 2000;
/** An executor can make up a model's name, of any length. */
const LONGEST_NAME = 256;

/** Finds a request's models, consults them unless it is refused, and enters the outcome in the turn's tally. */
export async function consult(
  request: ConsultationRequest,
  transcript: readonly Message[],
  options: ConsultOptions,
  onText?: TextSink,
): Promise<ConsultResult> {
  const { tools, deps, find } = options;
  const { id, advisor, trigger, question, calls, refusal } = request;
  const began = Date.now();
  const model = modelOf(request, options);
  const [first, ...others] = [model, ...advisor.fallbacks].flatMap((name) => find(name) ?? []);
  const input = { id, trigger, question, calls, tools, transcript: shownTo(advisor, transcript) };
  const result: AskAdvisorResult =
    first && !refusal
      ? await askAdvisor(advisor, [first, ...others], input, deps, onText)
      : {
          outcome: refusal ?? failure("model_not_found"),
          model: first?.id ?? model.slice(0, LONGEST_NAME),
          dispatched: false,
        };
  const record = { ...recordOf(request, result, deps.feeUsd), latency_ms: Date.now() - began };
  deps.tally.consultations.push(record);
  return { outcome: result.outcome, record };
}

/** Anthropic's tool has no input, so none that an executor makes up reaches the advisor. */
function shownTo({ type, tool }: Advisor, transcript: readonly Message[]): readonly Message[] {
  if (type !== NATIVE_ADVISOR) return transcript;
  return transcript.map((message) => ({
    ...message,
    parts: message.parts.map((part) => (isCall(part) && part.name === tool.name ? { ...part, arguments: "{}" } : part)),
  }));
}

function recordOf(
  { id, advisor, trigger, checkpoint, question, calls }: ConsultationRequest,
  { outcome, ...facts }: AskAdvisorResult,
  feeUsd: number,
): ConsultationRecord {
  const about = calls?.map(({ id, name, arguments: input }) => ({
    id,
    name,
    arguments: input.slice(0, LONGEST_ARGUMENTS),
  }));
  const record = {
    id,
    name: advisor.name,
    trigger,
    checkpoint,
    question,
    calls: about?.length ? about : undefined,
    ...facts,
  };
  if (outcome.status !== "ok") {
    const failed = outcome.status === "error" ? outcome : undefined;
    return { ...record, status: "error", error: failed?.failure, cause: facts.cause ?? failed?.message };
  }
  const { advice } = outcome;
  const verdict = approves(advice) ? "approve" : "revise";
  const isCheckpoint = trigger !== "executor" && trigger !== "forced" && trigger !== "user";
  return { ...record, status: "ok", advice, verdict: isCheckpoint ? verdict : undefined, fee_usd: feeUsd || undefined };
}
