import type { Fault, FaultCode } from "../../core/fault.ts";
import { LimitExceeded } from "../transport/post.ts";

export const MAX_TRIES = 3;
const FIRST_BACKOFF_MS = 200;
/** Asked to wait longer than this, we go to the fallbacks, or hand the wait to the client. */
const MAX_WAIT_MS = 20_000;

/** Groq answers 498 when its flex tier has no capacity. */
const TRY_LATER = [408, 409, 429, 498];
const ABOUT_THE_REQUEST: readonly FaultCode[] = ["refused", "empty_reply", "context_overflow", "internal"];
/** llama.cpp and Ollama answer 500 to requests that their chat template or model can never take. */
const TEMPLATE_REJECTION =
  /jinja|system message must be|roles must alternate|input is not supported|no user query found/i;
/** The server couldn't parse the call that the model wrote (Groq, Ollama, llama.cpp, Gemini, Bedrock). The next may do. */
export const UNPARSED_CALL =
  /failed to call a function|failed_generation|tool call validation failed|(error parsing|failed to parse) (tool.call|input at pos)|malformed_function_call|output that could not be parsed|invalid sequence as part of ToolUse/i;
const OUT_OF_MONEY = /insufficient_quota|spend|usage limit|credit|\bbalance\b/i;

/** Whether the trouble is the provider's, so that other requests are likely to meet it too. */
export function isOutage(fault: Fault): boolean {
  const { code, status, message } = fault;
  if (ABOUT_THE_REQUEST.includes(code) || UNPARSED_CALL.test(message)) return false;
  if (fault instanceof LimitExceeded) return code === "timeout";
  if (status === 500) return !TEMPLATE_REJECTION.test(message);
  return status > 501 || TRY_LATER.includes(status);
}

/** How long to wait before trying the same model again. Undefined if that is pointless. */
export function retryDelay(fault: Fault, tries: number): number | undefined {
  const { status, message, wire, retryAfterMs } = fault;
  if (UNPARSED_CALL.test(message)) return 0;
  if (!isOutage(fault) || fault.noRetry || fault instanceof LimitExceeded) return undefined;
  if (retryAfterMs !== undefined) {
    return retryAfterMs > MAX_WAIT_MS ? undefined : retryAfterMs * (1 + Math.random() / 10);
  }
  if (status === 429 && OUT_OF_MONEY.test(JSON.stringify([wire?.json.type, wire?.json.code, message])))
    return undefined;
  return FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random());
}
