// Anthropic's advisor tool and its blocks.
import * as z from "zod";
import { advisorParameters, NATIVE_ADVISOR, nativeCode, type Outcome, outcomeText } from "../../core/advisors.ts";
import { anObject, check } from "../../core/check.ts";
import type { JsonObject } from "../../core/json.ts";
import type { AdvisorTool } from "../../core/request.ts";
import type { Advice, Consult } from "../../core/transcript.ts";
import { readCacheMark } from "../content.ts";

export const ADVISOR_BETA = "advisor-tool-2026-03-01";

const FAILURES = [
  "max_uses_exceeded",
  "too_many_requests",
  "overloaded",
  "prompt_too_long",
  "execution_time_exceeded",
  "model_not_found",
] as const;

const declaration = advisorParameters.pick({ max_uses: true, caching: true }).extend({
  name: z.literal("advisor"),
  model: z.string().min(1),
  max_tokens: z.int().min(1024).nullish(),
});

export function readNativeAdvisor(json: JsonObject, at: string): AdvisorTool {
  const { name: _, ...parameters } = check(declaration, json, at);
  const wire = { dialect: "messages", json } as const;
  const deferred = typeof json.defer_loading === "boolean" ? json.defer_loading : undefined;
  return { kind: "advisor", type: NATIVE_ADVISOR, parameters, deferred, cache: readCacheMark(json), wire };
}

const call = z.object({ id: z.string() });
const result = z.object({ tool_use_id: z.string(), content: anObject });

export const readConsult = (block: JsonObject, at: string): Consult => ({
  kind: "consult",
  type: NATIVE_ADVISOR,
  id: check(call, block, at).id,
});

export function readAdvice(block: JsonObject, at: string): Advice {
  const { tool_use_id, content } = check(result, block, at);
  return { kind: "advice", type: NATIVE_ADVISOR, id: tool_use_id, outcome: readOutcome(content) };
}

function readOutcome({ type, text, error_code }: JsonObject): Outcome {
  if (type === "advisor_redacted_result") return { status: "encrypted" };
  if (typeof text === "string") return { status: "ok", model: "", advice: text };
  return { status: "error", failure: FAILURES.find((code) => code === error_code) ?? "unavailable", message: "" };
}

const blockId = (id: string) => id.replace(/^call_/, "srvtoolu_");

export const writeConsult = ({ id }: Consult): JsonObject => ({
  type: "server_tool_use",
  id: blockId(id),
  name: "advisor",
  input: {},
});

export function writeAdvice({ id, outcome }: Advice): JsonObject {
  const stop = outcome.status === "ok" ? outcome.stop : undefined;
  const content =
    outcome.status === "error"
      ? { type: "advisor_tool_result_error", error_code: nativeCode(outcome.failure) }
      : {
          type: "advisor_result",
          text: outcomeText(outcome),
          stop_reason: stop && (stop === "length" ? "max_tokens" : "end_turn"),
        };
  return { type: "advisor_tool_result", tool_use_id: blockId(id), content };
}
