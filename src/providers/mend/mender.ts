// The one place where a model's reply is mended, between the dialect's reader and the loop. It reads only what the
// model plainly meant, and passes a sound reply on unchanged.
import type { Ending, ReplyEvent, Stop } from "../../core/events.ts";
import type { Mend } from "../../core/mends.ts";
import type { Profile } from "../../core/profile.ts";
import { type FunctionTool, isFunction, type ModelRequest } from "../../core/request.ts";
import { isCall, type Part } from "../../core/transcript.ts";
import type { Usage } from "../../core/usage.ts";
import { isCalledByCode } from "../../dialects/content.ts";
import type { PreparedRequest } from "../prepare/prepare-request.ts";
import { isUnfinished } from "./arguments.ts";
import { CallStage } from "./call-stage.ts";
import type { Stage } from "./stage.ts";
import { TextStage } from "./text-stage.ts";
import { UnopenedThinkingStage } from "./unopened-thinking.ts";
import { estimatedUsage, mendedUsage, type UsageEvidence } from "./usage.ts";

/** Providers count a few tokens more or less than the cap for a reply that reached it. */
const NEAR_CAP = 0.9;
/** A server may have a lower cap of its own than the request's, or run out of context, but hardly this soon. */
const LOWEST_OWN_CAP = 128;
const NO_EVENTS: readonly ReplyEvent[] = [];

/** Mends one reply. */
export class Mender {
  /** What was mended, if anything. */
  mended?: readonly Mend[];
  readonly #prepared: PreparedRequest;
  readonly #first: Stage;
  readonly #text?: TextStage;
  /** The events being mended, how many of them have come through as they were, and the output once it differs. */
  #given: readonly ReplyEvent[] = NO_EVENTS;
  #unchanged = 0;
  #changed?: ReplyEvent[];
  #start?: ReplyEvent & { type: "start" };
  #written = "";

  constructor(prepared: PreparedRequest, profile: Profile) {
    const { request } = prepared;
    this.#prepared = prepared;
    const tools = request.tools.filter(isFunction);
    const note = (mend: Mend) => this.#note(mend);
    const last: Stage = { take: (event) => this.#emit(event) };
    const calls = tools.length
      ? new CallStage(tools, { emit: last.take, note, takesText: (tool) => prepared.tools.standsInForCustom(tool) })
      : last;
    // A reply that goes on from the client's own words may begin inside a quotation.
    const readsText = profile.mend_text !== false && request.messages.at(-1)?.role !== "assistant";
    const emit = (event: ReplyEvent) => calls.take(event);
    const text = readsText ? new TextStage(callable(tools, request), { emit, note }) : undefined;
    this.#text = text;
    // Looking for such thinking holds the text back, which costs nothing where the reply comes whole.
    const mayOpenInThinking = profile.opens_in_thinking ?? !request.stream;
    this.#first = text && mayOpenInThinking ? new UnopenedThinkingStage(text) : (text ?? calls);
  }

  /** Takes the reply's events in order, and returns those that are ready. */
  mend(events: readonly ReplyEvent[]): readonly ReplyEvent[] {
    this.#given = events;
    this.#unchanged = 0;
    this.#changed = undefined;
    for (const event of events) {
      if (event.type === "delta") this.#written += event.text;
      else if (event.type === "start") this.#start = event;
      this.#first.take(event);
    }
    this.#given = NO_EVENTS;
    return this.#changed ?? (this.#unchanged === events.length ? events : events.slice(0, this.#unchanged));
  }

  /** The events that had to wait for the reply's ending. It is called once, before `end`. */
  lastEvents(ending: Ending): readonly ReplyEvent[] {
    this.mend([]);
    if (!mayBeCut(ending, this.#prepared.request)) this.#text?.finish();
    return this.#changed ?? [];
  }

  #emit(event: ReplyEvent): void {
    if (this.#changed) this.#changed.push(event);
    else if (event === this.#given[this.#unchanged]) this.#unchanged += 1;
    else this.#changed = [...this.#given.slice(0, this.#unchanged), event];
  }

  /** How the reply really ended, given its mended parts. */
  end(ending: Ending, parts: readonly Part[]): { readonly stop: Stop; readonly usage: Usage } {
    // No model ran for such a reply, so its counts of zero are true.
    const isFromCode = parts.length > 0 && parts.every(isCalledByCode);
    const usage = (isFromCode && ending.usage) || mendedUsage(ending.usage, this.#evidence);
    if (usage !== ending.usage) this.#note("usage");
    return { usage, stop: this.#stopOf(ending, parts) };
  }

  #note(mend: Mend): void {
    if (!this.mended?.includes(mend)) this.mended = [...(this.mended ?? []), mend];
  }

  get hasBegun(): boolean {
    return this.#start !== undefined || this.#written !== "";
  }

  /** The likely usage of a reply that broke off. */
  usageSoFar(): Usage {
    return estimatedUsage(this.#evidence);
  }

  get #evidence(): UsageEvidence {
    return { request: this.#prepared.request, written: this.#written, atStart: this.#start?.usage };
  }

  #stopOf({ stop, usage }: Ending, parts: readonly Part[]): Stop {
    const { request, dialect } = this.#prepared;
    if (stop !== "end" && stop !== "tools") return stop;
    if (endsInCutCall(parts, usage, request)) {
      this.#note("cut_call");
      return "length";
    }
    if (dialect.hidesTruncation && usage && usage.output === request.maxTokens) return "length";
    // Several providers finish a reply that calls tools with a plain stop.
    return parts.some(isCall) ? "tools" : "end";
  }
}

/** Servers may report a plain stop at the output cap, and most do at a stop sequence. */
function mayBeCut({ stop, usage }: Ending, { maxTokens = Infinity, stop: sequences }: ModelRequest): boolean {
  if (stop !== "end" && stop !== "tools") return true;
  return Boolean(sequences?.length) || (usage?.output ?? 0) >= maxTokens * NEAR_CAP;
}

/** The tools that the request lets the model call. */
function callable(tools: readonly FunctionTool[], { toolChoice }: ModelRequest): readonly FunctionTool[] {
  if (toolChoice?.mode === "none") return [];
  const allowed = toolChoice?.mode === "tool" ? [toolChoice.name] : toolChoice?.allowed;
  return tools.filter(({ name, form }) => !form && (!allowed || allowed.includes(name)));
}

/**
 * Servers that parse calls from text say `tool_calls` even when the output cap stopped the model. Unfinished arguments
 * below any cap are the model's own mistake, which it hears of from the tool.
 */
function endsInCutCall(parts: readonly Part[], usage: Usage | undefined, { maxTokens }: ModelRequest): boolean {
  const last = parts.at(-1);
  if (last?.kind !== "call") return false;
  const output = usage?.output;
  if (output && output < Math.min(maxTokens ?? Infinity, LOWEST_OWN_CAP) * NEAR_CAP) return false;
  return isUnfinished(last.arguments) || (last.arguments === "{}" && Boolean(output) && output === maxTokens);
}
