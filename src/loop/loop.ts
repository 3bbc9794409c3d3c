import { collect, type ReplyEvent, type Sink, type Stop } from "../core/events.ts";
import type { ModelRequest, ToolChoice } from "../core/request.ts";
import { type Call, isCall, isText, type Message, type Part, type Result, resultOf } from "../core/transcript.ts";
import type { Answered, Listener } from "../providers/models.ts";
import { Round } from "./round.ts";

/** What the loop works with on the server's side. Each method may show things to the client through `show`. */
export type Host = {
  owns(call: Call): boolean;
  /** Runs one round's calls to the host's tools. A failure is an error result. */
  run(calls: readonly Call[], transcript: readonly Message[], show: Sink): Promise<Result[]>;
  /** Messages to add before the first round. */
  open?(transcript: readonly Message[], show: Sink): Promise<Message[]>;
  /** The first round must call this tool. If it doesn't, that round is discarded and `otherwise` stands in. */
  readonly insists?: {
    readonly tool: string;
    otherwise(transcript: readonly Message[], show: Sink): Promise<Message[]>;
  };
  /** Whether the client's calls must wait for the end of their round. */
  holdsCalls?(): boolean;
  /** Sees a round that would end the turn. With `again`, its calls are withheld and there is another round. */
  review?(calls: readonly Call[], transcript: readonly Message[]): Promise<Review | undefined>;
};

export type Review = { readonly message: Message; readonly again: boolean };

export type Loop = {
  readonly request: ModelRequest;
  readonly host?: Host;
  readonly maxRounds: number;
  /** Shows only the last round's text. */
  readonly lastTextOnly?: boolean;
  readonly sink: Sink;
  ask(request: ModelRequest, listener: Listener): Promise<Answered>;
  /** Whether a call can keep the id that the provider gave it. */
  keepsId?(call: Call): boolean;
};

export type Looped = {
  /** What the transcript grew by. */
  readonly added: readonly Message[];
  /** What the client was shown. */
  readonly shown: readonly Part[];
  readonly last: Answered;
  readonly stop: Stop;
};

const WITHHELD = "This call was not run. Read the message that follows, then decide what to do.";

/** Asks the model, runs the host's tools and asks again, until there is an answer or a call for the client. */
export async function runLoop({
  request,
  host,
  maxRounds,
  lastTextOnly,
  sink,
  ask,
  keepsId = () => false,
}: Loop): Promise<Looped> {
  const shown: Part[] = [];
  const show = (events: readonly ReplyEvent[]) => {
    collect(events, shown);
    return sink(events);
  };
  const added: Message[] = (await host?.open?.(request.messages, show)) ?? [];
  const transcript = () => request.messages.concat(added);
  const owned = (part: Part) => isCall(part) && host?.owns(part) === true;

  for (let number = 1; ; number += 1) {
    const isLast = !host || number >= maxRounds;
    const insists = number === 1 ? host?.insists : undefined;
    const holds = (part: Part) =>
      insists || (isCall(part) ? host?.holdsCalls?.() : isText(part) && lastTextOnly && !isLast);
    const handle = (part: Part) => (owned(part) ? "hide" : holds(part) ? "hold" : "show");
    const round = new Round({ handle, keepsId, followsText: shown.some(isText) }, show);
    const toolChoice = insists
      ? ({ mode: "tool", name: insists.tool } as const)
      : choiceFor(request, host, number, isLast);
    const last = await ask({ ...request, messages: transcript(), toolChoice }, round);

    const own = round.parts.filter(isCall).filter(owned);
    const theirs = round.parts.filter(isCall).filter((call) => !owned(call));
    const finished = last.stop === "end" || last.stop === "tools";
    if (insists && !(finished && own.some((call) => call.name === insists.tool))) {
      added.push(...(await insists.otherwise(transcript(), show)));
      continue;
    }
    // A call that was cut short is never run, nor one whose result no round would be left to read.
    const runs = finished && own.length > 0 && (!isLast || theirs.length > 0);
    const parts = runs ? round.parts : round.parts.filter((part) => !owned(part));
    added.push({ role: "assistant", parts, issuer: last.target.provider.name, wire: last.sealed, afresh: last.afresh });

    const ends = !runs || theirs.length > 0;
    await round.release((part) => !isCall(part) && !(isText(part) && lastTextOnly));
    if (runs && host) added.push({ role: "user", parts: await host.run(own, transcript(), show) });
    if (!ends) continue;

    const review = finished && !isLast ? await host?.review?.(theirs, transcript()) : undefined;
    if (review?.again && theirs.length)
      added.push({ role: "user", parts: theirs.map(({ id }) => resultOf(id, WITHHELD, true)) });
    if (review) added.push(review.message);
    if (review?.again) continue;
    await round.release(() => true);
    return { added, shown, last, stop: finished && own.length && !runs ? "length" : last.stop };
  }
}

/** The host's tools stay declared to the end, since caches and signed thinking depend on the list. */
function choiceFor(
  { toolChoice, tools }: ModelRequest,
  host: Host | undefined,
  number: number,
  isLast: boolean,
): ToolChoice | undefined {
  if (!host) return toolChoice;
  const isClients = (tool: (typeof tools)[number]) =>
    tool.kind === "function" &&
    !host.owns({ kind: "call", id: "", arguments: "", name: tool.name, namespace: tool.namespace });
  // A client that requires a call to a tool of its own still needs one after ours have run.
  if (toolChoice?.mode === "tool" || (toolChoice?.mode === "required" && tools.some(isClients))) return toolChoice;
  if (isLast) return { mode: "none" };
  return toolChoice?.mode === "required" && number > 1 ? { mode: "auto" } : toolChoice;
}
