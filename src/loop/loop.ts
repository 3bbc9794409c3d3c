import { collect, type ReplyEvent, type Sink, type Stop } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import type { ModelRequest } from "../core/request.ts";
import {
  type Call,
  isCall,
  isText,
  type Message,
  type Part,
  type Result,
  resultOf,
  type ToolName,
} from "../core/transcript.ts";
import { inSameContainer } from "../dialects/messages/container.ts";
import type { ModelReply, ReplyListener } from "../providers/model-client.ts";
import { type Handling, Round } from "./round.ts";
import { choiceFor, rejectsChoice } from "./tool-choice.ts";

/** What the loop works with on the server's side. Each method may show things to the client through `show`. */
export type LoopHooks = {
  owns(tool: ToolName): boolean;
  /** Runs one round's calls to the server's tools. A failure is an error result. */
  run(calls: readonly Call[], transcript: readonly Message[], show: Sink): Promise<Result[]>;
  /** Messages to add before the first round. */
  open?(transcript: readonly Message[], show: Sink): Promise<Message[]>;
  /** The first round must call this tool. If it doesn't, that round is discarded and `otherwise` stands in. */
  readonly insists?: {
    readonly tool: string;
    metBy(call: Call): boolean;
    otherwise(transcript: readonly Message[], show: Sink): Promise<Message>;
  };
  /** Whether the client's calls must wait for the end of their round. */
  holdsCalls?(): boolean;
  /** Sees a round that would end the turn. With `again`, its calls are withheld and there is another round. */
  review?(calls: readonly Call[], transcript: readonly Message[]): Promise<RoundReview | undefined>;
};

export type RoundReview = { readonly message: Message; readonly again: boolean };

export type LoopOptions = {
  readonly request: ModelRequest;
  readonly hooks?: LoopHooks;
  readonly maxRounds: number;
  /** Shows only the last round's text. */
  readonly lastTextOnly?: boolean;
  readonly sink: Sink;
  ask(request: ModelRequest, listener: ReplyListener): Promise<ModelReply>;
  /** Whether a call can keep the id that the provider gave it. */
  keepsId?(call: Call): boolean;
};

export type LoopResult = {
  /** What the transcript grew by. */
  readonly added: readonly Message[];
  /** What the client was shown. */
  readonly shown: readonly Part[];
  readonly last: ModelReply;
  readonly stop: Stop;
};

const WITHHELD = "This call was not run. Read the message that follows, then decide what to do.";

/** Asks the model, runs the server's tools and asks again, until there is an answer or a call for the client. */
export async function runLoop(loop: LoopOptions): Promise<LoopResult> {
  const { hooks, maxRounds, lastTextOnly, sink, ask, keepsId = () => false } = loop;
  let { request } = loop;
  const shown: Part[] = [];
  const show = (events: readonly ReplyEvent[]) => {
    collect(events, shown);
    return sink(events);
  };
  const added: Message[] = (await hooks?.open?.(request.messages, show)) ?? [];
  const transcript = () => request.messages.concat(added);
  const isServerTool = (tool: ToolName) => hooks?.owns(tool) === true;
  const owned = (part: Part) => isCall(part) && isServerTool(part);

  for (let number = 1; ; number += 1) {
    const [isFirst, isLast] = [number === 1, !hooks || number >= maxRounds];
    const insists = isFirst ? hooks?.insists : undefined;
    const handle = (part: Part): Handling => {
      if (owned(part)) return "hide";
      const waits = isCall(part) ? hooks?.holdsCalls?.() : isText(part) && lastTextOnly && !isLast;
      return insists || waits ? "hold" : "show";
    };
    const round = new Round({ handle, keepsId, followsText: shown.some(isText) }, show);
    const usual = hooks ? choiceFor(request, isServerTool, { isFirst, isLast }) : request.toolChoice;
    const toolChoice = insists ? ({ mode: "tool", name: insists.tool } as const) : usual;
    const last = await ask(extend(request, { messages: transcript(), toolChoice }), round).catch((error) => {
      if (!insists || !rejectsChoice(error)) throw error;
    });
    if (last) request = inSameContainer(request, last);

    const calls = round.parts.filter(isCall);
    const [own, theirs] = [calls.filter(isServerTool), calls.filter((call) => !isServerTool(call))];
    const finished = last?.stop === "end" || last?.stop === "tools";
    if (!last || (insists && !(finished && own.some(insists.metBy)))) {
      if (insists) added.push(await insists.otherwise(transcript(), show));
      continue;
    }
    // A call that was cut short is never run, nor one whose result no round would be left to read.
    const runs = finished && own.length > 0 && (!isLast || theirs.length > 0);
    const parts = runs ? round.parts : round.parts.filter((part) => !owned(part));
    added.push({
      role: "assistant",
      parts,
      issuer: last.target.provider.name,
      wire: last.sealed,
      afresh: last.reasoningDropped,
    });

    await round.release((part) => !isCall(part) && !(isText(part) && lastTextOnly));
    if (runs && hooks) added.push({ role: "user", parts: await hooks.run(own, transcript(), show) });
    if (runs && !theirs.length) continue;

    // A client may run the calls of a reply that was cut short, so those are reviewed too.
    const review = (finished || theirs.length) && !isLast ? await hooks?.review?.(theirs, transcript()) : undefined;
    if (review?.again && theirs.length)
      added.push({ role: "user", parts: theirs.map(({ id }) => resultOf(id, WITHHELD, true)) });
    if (review) added.push(review.message);
    if (review?.again) continue;
    await round.release(() => true);
    return { added, shown, last, stop: finished && own.length && !runs ? "length" : last.stop };
  }
}
