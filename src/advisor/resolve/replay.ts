import { currentTask } from "../../clients/transcript/task.ts";
import { outcomeText } from "../../core/advisors.ts";
import {
  type Advice,
  type Consult,
  isAdvisorBlock,
  isCall,
  isResult,
  lastReplyIndex,
  type Message,
  type Part,
  partsOf,
  resultOf,
  text,
} from "../../core/transcript.ts";
import { adviceNote } from "../prompts.ts";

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

/**
 * A call to the advisor and its answer, by the indexes of their messages. The answer is usually an advice block. If we
 * ran the call in a later request, it is the tool result that we stored then.
 */
type Pair = {
  readonly id: string;
  readonly calledIn: number;
  /** An earlier call has the same id. */
  readonly repeats: boolean;
  answeredIn?: number;
  encrypted?: boolean;
};

/** Matches the ids that Anthropic gives its own calls. Ours look alike, but are `cf` and twenty hex digits. */
const ANTHROPICS_ID = /^srvtoolu_(?!cf[0-9a-f]{20}$)\w+$/;

/**
 * Turns the advisor blocks that a client replays, and that no record has replaced, into what the executor can read:
 * a call with its result where they pair by id, and otherwise a note. A call that never got advice is dropped.
 */
export function replayAdvisorBlocks(
  messages: readonly Message[],
  { tool, native, delegated }: ReplayOptions,
): ReplayResult {
  if (!hasAdvisorBlocks(messages)) return { messages, pending: [] };
  const pairs = pairsIn(messages);
  const lastReply = lastReplyIndex(messages);
  const isPending = ({ calledIn, answeredIn, repeats }: Pair) =>
    answeredIn === undefined && calledIn === lastReply && !repeats && onlyItsResults(messages, calledIn);

  /**
   * Whether Anthropic would accept this pair as the blocks that it wrote. When we run the advisor as a function, the
   * history should show that function, so then only encrypted advice stays in blocks: nobody else can read it.
   */
  function canStayNative(pair: Pair): boolean {
    const { id, calledIn, answeredIn, repeats, encrypted = false } = pair;
    if (!native || repeats || !ANTHROPICS_ID.test(id)) return false;
    if (answeredIn === undefined) return delegated && isPending(pair);
    return (
      messages[answeredIn]?.role === "assistant" &&
      onlyItsResults(messages, calledIn, answeredIn) &&
      (!tool || encrypted)
    );
  }

  const kept = pairsKeptNative(messages, pairs, canStayNative);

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

/**
 * Of the pairs that could stay in Anthropic's blocks, those that still can once the others are rewritten.
 *
 * Anthropic rejects a call that is parted from its advice by anything but the results of its own message's calls.
 * Rewritten advice moves to a new user message, so it would part every pair that is open at that point. A message with
 * any rewritten block gains or loses calls and results, so no pair may be left open at its end either.
 */
function pairsKeptNative(
  messages: readonly Message[],
  pairs: Map<Part, Pair>,
  canStay: (pair: Pair) => boolean,
): Set<Pair> {
  const [open, closed] = [new Set<Pair>(), new Set<Pair>()];
  for (const { parts } of messages) {
    let rewritten = false;
    for (const part of parts.filter(isAdvisorBlock)) {
      const pair = pairs.get(part);
      if (part.kind === "consult" && pair && canStay(pair)) open.add(pair);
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

/** Whether the messages between `from` and `to` hold only results for the client's calls in the message at `from`. */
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

/**
 * Rewrites a message's advisor blocks. Rewritten advice is a result or a note, and those belong in a user message, so
 * the assistant's message is split around it. After a call for the client it waits until the message's end, because
 * that call's result must come in the very next user message.
 */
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
  hasAdvisorBlocks(visible) ? partsOf(currentTask(visible)).filter(isUse).length : 0;

const isUse = (part: Part) =>
  part.kind === "advice" && !(part.outcome.status === "error" && part.outcome.failure === "max_uses_exceeded");

const hasAdvisorBlocks = (messages: readonly Message[]) => messages.some(({ parts }) => parts.some(isAdvisorBlock));
