import type { Part } from "./transcript.ts";
import type { Usage } from "./usage.ts";
import type { Wire, Wired } from "./wire.ts";

export type Stop = "end" | "tools" | "length" | "refusal" | "stop_sequence" | "pause";

/** How a reply ended. `wire` is the reply's envelope. */
export type Ending = Wired & {
  readonly stop: Stop;
  /** The stop sequence at which the gateway ended the reply. A provider that did so names it in `wire`. */
  readonly stopSequence?: string;
  readonly usage?: Usage;
  /** Fields that the provider wants back on the assistant message as a whole. */
  readonly sealed?: Wire;
};

/** A whole reply. */
export type Reply = Ending & { readonly parts: readonly Part[] };

/** A reply as it is written. One part is open at a time; `delta` adds to its text or arguments. */
export type ReplyEvent =
  | ({ readonly type: "start"; readonly usage?: Usage } & Wired)
  | { readonly type: "open"; readonly part: Part }
  | { readonly type: "delta"; readonly text: string }
  /** The finished part. One that is `withdrawn` was cut short, and is no part of the reply. */
  | { readonly type: "close"; readonly part: Part; readonly withdrawn?: boolean }
  /** An event that only its own dialect has, such as a citation. */
  | { readonly type: "raw"; readonly wire: Wire }
  /** Advice as it is written, between a `consult` part and its `advice` part. */
  | { readonly type: "advising"; readonly id: string; readonly name?: string; readonly text: string };

/** Takes the events of one network chunk. A returned promise holds the source back until it settles. */
export type Sink = (events: readonly ReplyEvent[]) => Promise<void> | undefined;

/** What a part's deltas add up to. */
export const streamedText = (part: Part): string =>
  part.kind === "text" || part.kind === "reasoning" ? part.text : part.kind === "call" ? part.arguments : "";

export function eventsOf(part: Part): ReplyEvent[] {
  const text = streamedText(part);
  return [{ type: "open", part }, ...(text ? [{ type: "delta", text } as const] : []), { type: "close", part }];
}

/** Adds the parts that these events finish to `parts`. */
export function collect(events: readonly ReplyEvent[], parts: Part[]): void {
  for (const event of events) if (event.type === "close" && !event.withdrawn) parts.push(event.part);
}
