import { type AdvisorResult, advisorResult } from "../core/advisors.ts";
import type { Reply, ReplyEvent, Sink, Stop } from "../core/events.ts";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { type Call, isCall, type Part, replyText } from "../core/transcript.ts";
import { NO_TOKENS, promptTokens } from "../core/usage.ts";
import { writeAssistantReply } from "../dialects/chat/write-reply.ts";
import type { Engine } from "../engine/engine.ts";
import { Turn } from "../engine/turn/turn.ts";
import { ANYONE } from "../keys/caller.ts";
import { openChannel } from "./channel.ts";
import { checkOpen } from "./check-open.ts";
import { type ChatMessage, checkOptions, type GenerateOptions, readOptions } from "./generate-options.ts";

export type ToolCall = { readonly id: string; readonly name: string; readonly arguments: string };

export type Generated = {
  /** The turn's id in the ledger. */
  readonly id: string;
  readonly text: string;
  readonly toolCalls: readonly ToolCall[];
  /** The consultations of the advisors in `advisors`. A route's are in the ledger. */
  readonly consultations: readonly AdvisorResult[];
  readonly stop: Stop;
  /** `costUsd` is undefined when a price is unknown. */
  readonly usage: { readonly inputTokens: number; readonly outputTokens: number; readonly costUsd?: number };
  /** Append this to `messages` to go on. */
  readonly message: ChatMessage;
};

export type StreamEvent =
  | { readonly type: "text" | "reasoning"; readonly text: string }
  | { readonly type: "consulting"; readonly name?: string }
  /** Advice as it is written, from an advisor with `stream: true`. */
  | { readonly type: "advice"; readonly name?: string; readonly text: string }
  | { readonly type: "consultation"; readonly result: AdvisorResult }
  | { readonly type: "tool_call"; readonly call: ToolCall }
  | { readonly type: "done"; readonly result: Generated };

const toolCallOf = ({ id, name, arguments: raw }: Call): ToolCall => ({ id, name, arguments: raw });

const aborted = (cause?: unknown) => new Fault("aborted", "The caller aborted the turn.", { cause });

/** Calls `stop` if the caller's signal is aborted, now or before `work` is over. */
async function withAbortHandler<T>(
  signal: AbortSignal | undefined,
  stop: (fault: Fault) => void,
  work: () => Promise<T>,
) {
  const onAbort = () => stop(aborted(signal?.reason));
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);
  try {
    return await work();
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}

/** Streams if it is given a sink. */
async function runTurn(engine: Engine, options: GenerateOptions, signal: AbortSignal, sink?: Sink): Promise<Generated> {
  signal.throwIfAborted();
  checkOpen(engine);
  const id = newId("turn");
  const request = readOptions(options, sink !== undefined);
  const turn = new Turn(engine, request, { id, caller: ANYONE, signal, conversation: options.conversation });
  return resultOf(id, await turn.run(sink ?? (() => undefined)));
}

/** Rejects with a Fault. */
export async function generate(engine: Engine, options: GenerateOptions): Promise<Generated> {
  checkOptions(options);
  const leaving = new AbortController();
  return withAbortHandler(
    options.signal,
    (fault) => leaving.abort(fault),
    () => runTurn(engine, options, leaving.signal),
  );
}

function resultOf(id: string, reply: Reply): Generated {
  const { parts, stop, usage } = reply;
  const { content, tool_calls } = writeAssistantReply(reply);
  return {
    id,
    text: replyText(parts),
    toolCalls: parts.filter(isCall).map(toolCallOf),
    consultations: parts.flatMap((part) => (part.kind === "advice" ? [advisorResult(part.outcome, part.name)] : [])),
    stop,
    usage: { inputTokens: promptTokens(usage ?? NO_TOKENS), outputTokens: usage?.output ?? 0, costUsd: usage?.costUsd },
    message: { role: "assistant", content, tool_calls } as ChatMessage,
  };
}

/** The turn starts with the first read. Leaving the loop early aborts it; a Fault is thrown after the events before it. */
export async function* stream(engine: Engine, options: GenerateOptions): AsyncGenerator<StreamEvent, void> {
  checkOptions(options);
  const leaving = new AbortController();
  const channel = openChannel<readonly ReplyEvent[]>(
    () => leaving.abort(aborted()),
    engine.config.timeouts.idle_s * 1000,
  );
  const stop = (fault: Fault) => {
    leaving.abort(fault);
    channel.fail(fault);
  };
  const generating = withAbortHandler(options.signal, stop, () =>
    runTurn(engine, options, leaving.signal, channel.push),
  );
  const over = generating.then(channel.close, channel.close);
  let open: Part | undefined;
  try {
    for await (const events of channel.readable) {
      for (const event of events) {
        if (event.type === "open") open = event.part;
        const told = streamEventOf(event, open);
        if (told) yield told;
      }
    }
    yield { type: "done", result: await generating };
  } finally {
    await over;
  }
}

function streamEventOf(event: ReplyEvent, open: Part | undefined): StreamEvent | undefined {
  if (event.type === "advising") return { type: "advice", name: event.name, text: event.text };
  if (event.type === "open" && open?.kind === "text" && open.resumes) return { type: "text", text: "\n\n" };
  if (event.type === "delta" && (open?.kind === "text" || open?.kind === "reasoning"))
    return { type: open.kind, text: event.text };
  if (event.type !== "close" || event.withdrawn) return undefined;
  const { part } = event;
  if (part.kind === "consult") return { type: "consulting", name: part.name };
  if (part.kind === "advice") return { type: "consultation", result: advisorResult(part.outcome, part.name) };
  return part.kind === "call" ? { type: "tool_call", call: toolCallOf(part) } : undefined;
}
