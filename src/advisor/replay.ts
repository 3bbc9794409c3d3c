import { currentTask } from "../clients/task.ts";
import { outcomeText } from "../core/advisors.ts";
import {
  type Advice,
  type Consult,
  isAdvisorBlock,
  isCall,
  isResult,
  type Message,
  type Part,
  partsOf,
  resultOf,
  text,
} from "../core/transcript.ts";
import { adviceNote } from "./prompts.ts";

export type ReplayOptions = {
  /** The function that stands for the advisor, if we run one that the client sees as blocks. */
  readonly tool?: string;
  /** The executor's provider can read its own advisor blocks. */
  readonly native: boolean;
  /** It also runs the advisor, and so takes a call that is still pending. */
  readonly delegated: boolean;
};

export type ReplayResult = {
  readonly messages: readonly Message[];
  /** Calls at the end of the history that have yet to be run. */
  readonly pending: readonly string[];
};

/** A call and what answers it: advice, or the result that a record holds for a call that we ran late. */
type Pair = {
  readonly id: string;
  readonly calledIn: number;
  /** An earlier call has the same id. */
  readonly repeats: boolean;
  answeredIn?: number;
  encrypted?: boolean;
};

/** An id that Anthropic takes, and that we didn't mint. */
const ANTHROPICS_ID = /^srvtoolu_(?!cf[0-9a-f]{20}$)\w+$/;

/**
 * Turns the advisor blocks that a client replays, and that no record has replaced, into what the executor can read:
 * a call with its result where they pair by id, and otherwise a note. A call that never got advice is dropped.
 */
export function replayAdvisorBlocks(
  messages: readonly Message[],
  { tool, native, delegated }: ReplayOptions,
): ReplayResult {
  if (!messages.some(({ parts }) => parts.some(isAdvisorBlock))) return { messages, pending: [] };
  const pairs = pairsIn(messages);
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const isPending = ({ calledIn, answeredIn, repeats }: Pair) =>
    answeredIn === undefined && calledIn === lastReply && !repeats && onlyItsResults(messages, calledIn);

  /** Anthropic takes back a sound pair of its own. Beside our function, only encrypted advice needs that. */
  function isSound(pair: Pair): boolean {
    const { id, calledIn, answeredIn, repeats, encrypted = false } = pair;
    if (!native || repeats || !ANTHROPICS_ID.test(id)) return false;
    if (answeredIn === undefined) return delegated && isPending(pair);
    return (
      messages[answeredIn]?.role === "assistant" &&
      onlyItsResults(messages, calledIn, answeredIn) &&
      (!tool || encrypted)
    );
  }

  const kept = unbroken(messages, pairs, isSound);

  function rewrite(part: Consult | Advice): Part | undefined {
    const { id, cache } = part;
    const pair = pairs.get(part);
    if (pair && kept.has(pair)) return part;
    const name = pair && (pair.answeredIn !== undefined || isPending(pair)) ? tool : undefined;
    if (part.kind === "consult") return name ? { kind: "call", id, name, arguments: "{}", cache } : undefined;
    const [said, failed] = [outcomeText(part.outcome), part.outcome.status === "error"];
    if (name) return { ...resultOf(id, said, failed || undefined), cache };
    return failed ? undefined : { ...text(adviceNote("earlier", said)), cache };
  }

  return {
    messages: messages.flatMap((message) => split(message, rewrite)),
    pending: tool ? [...pairs.values()].filter(isPending).map(({ id }) => id) : [],
  };
}

/** A pair can't stay as it is around rewritten advice, nor stay open past a message that is rewritten in any way. */
function unbroken(messages: readonly Message[], pairs: Map<Part, Pair>, isSound: (pair: Pair) => boolean): Set<Pair> {
  const [open, closed] = [new Set<Pair>(), new Set<Pair>()];
  for (const { parts } of messages) {
    let rewritten = false;
    for (const part of parts.filter(isAdvisorBlock)) {
      const pair = pairs.get(part);
      if (part.kind === "consult" && pair && isSound(pair)) open.add(pair);
      else if (part.kind === "advice" && pair && open.delete(pair)) closed.add(pair);
      else {
        rewritten = true;
        if (part.kind === "advice") open.clear();
      }
    }
    if (rewritten) open.clear();
  }
  return new Set([...closed, ...open]);
}

/** Whether nothing but results of the client calls in the message at `from` lies between it and `to`. */
function onlyItsResults(messages: readonly Message[], from: number, to?: number): boolean {
  const open = new Set(messages[from]?.parts.filter(isCall).map(({ id }) => id));
  return messages
    .slice(from + 1, to)
    .every(({ parts }) => parts.every((part) => isResult(part) && open.delete(part.callId)));
}

/** Each block's pair. A call takes the first answer that follows it, and any other answer has no pair. */
function pairsIn(messages: readonly Message[]): Map<Part, Pair> {
  const pairs = new Map<Part, Pair>();
  const latest = new Map<string, Pair>();
  messages.forEach(({ role, parts }, index) => {
    for (const part of parts) {
      if (part.kind === "consult" && role === "assistant") {
        const pair = { id: part.id, calledIn: index, repeats: latest.has(part.id) };
        latest.set(part.id, pair);
        pairs.set(part, pair);
      }
      if (part.kind !== "advice" && part.kind !== "result") continue;
      const pair = latest.get(part.kind === "advice" ? part.id : part.callId);
      if (!pair || pair.answeredIn !== undefined) continue;
      pair.answeredIn = index;
      pair.encrypted = part.kind === "advice" && part.outcome.status === "encrypted";
      pairs.set(part, pair);
    }
  });
  return pairs;
}

/** Rewritten advice belongs on the user's side, so it cuts the assistant's message in two. */
function split(message: Message, rewrite: (part: Consult | Advice) => Part | undefined): Message[] {
  if (!message.parts.some(isAdvisorBlock)) return [message];
  const pieces: { role: Message["role"]; parts: Part[] }[] = [];
  const late: Part[] = [];
  let awaitsClient = false;
  let changed = false;
  for (const original of message.parts) {
    const part = isAdvisorBlock(original) ? rewrite(original) : original;
    changed ||= part !== original;
    if (!part) continue;
    const role = original.kind === "advice" && part !== original ? "user" : message.role;
    awaitsClient ||= original.kind === "call";
    if (role !== message.role && awaitsClient) late.push(part);
    else if (pieces.at(-1)?.role === role) pieces.at(-1)?.parts.push(part);
    else pieces.push({ role, parts: [part] });
  }
  if (!changed) return [message];
  if (late.length) pieces.push({ role: "user", parts: late });
  return pieces.map((piece) => ({ ...piece, issuer: message.issuer }));
}

/** Anthropic's `max_uses` counts a whole task, across requests that only return tool results. */
export const usesSoFar = (visible: readonly Message[]): number =>
  partsOf(currentTask(visible)).filter(
    (part) =>
      part.kind === "advice" && !(part.outcome.status === "error" && part.outcome.failure === "max_uses_exceeded"),
  ).length;
