import { outcomeText } from "../core/advisors.ts";
import { type Advice, type Consult, type Message, type Part, resultOf, text } from "../core/transcript.ts";
import { adviceNote } from "./prompts.ts";
import { currentTask } from "./task.ts";

export const isAdvisorBlock = (part: Part): part is Consult | Advice =>
  part.kind === "consult" || part.kind === "advice";

export type Replaying = {
  /** The function that stands for the advisor, if we run one that the client sees as blocks. */
  readonly tool?: string;
  /** The executor's provider can read its own advisor blocks. */
  readonly native: boolean;
  /** It also runs the advisor, and so takes a call that is still pending. */
  readonly delegated: boolean;
};

export type Replayed = {
  readonly messages: readonly Message[];
  /** Calls at the end of the history that have yet to be run. */
  readonly pending: readonly string[];
};

/**
 * Turns the advisor blocks that a client replays, and that no record has replaced, into what the executor can read:
 * a call with its result where they pair by id, and otherwise a note. A call that never got advice is dropped.
 */
export function replay(messages: readonly Message[], { tool, native, delegated }: Replaying): Replayed {
  if (!messages.some(({ parts }) => parts.some(isAdvisorBlock))) return { messages, pending: [] };
  const calledIn = new Map<string, number>();
  const answeredIn = new Map<string, number>();
  const encrypted = new Set<string>();
  messages.forEach(({ role, parts }, index) => {
    for (const part of parts) {
      if (part.kind === "consult" && role === "assistant") calledIn.set(part.id, index);
      const id = part.kind === "advice" ? part.id : part.kind === "result" ? part.callId : undefined;
      if (id !== undefined && calledIn.has(id)) answeredIn.set(id, index);
      if (part.kind === "advice" && part.outcome.status === "encrypted") encrypted.add(part.id);
    }
  });
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const onlyResults = (from: number, to?: number) =>
    messages.slice(from + 1, to).every(({ parts }) => parts.every((part) => part.kind === "result"));
  const pending = [...calledIn].flatMap(([id, index]) =>
    index === lastReply && !answeredIn.has(id) && (tool || delegated) && onlyResults(index) ? id : [],
  );

  /** Anthropic takes back a sound pair of its own. Beside our function, only encrypted advice needs that. */
  function staysNative(id: string): boolean {
    const [called, answered] = [calledIn.get(id), answeredIn.get(id)];
    if (!native || called === undefined || id.startsWith("srvtoolu_cf")) return false;
    if (answered === undefined) return delegated && pending.includes(id);
    return messages[answered]?.role === "assistant" && onlyResults(called, answered) && (!tool || encrypted.has(id));
  }

  const rewrite = (part: Consult | Advice): Part | undefined => {
    if (staysNative(part.id)) return part;
    const paired = tool !== undefined && (answeredIn.has(part.id) || pending.includes(part.id));
    if (part.kind === "consult")
      return paired ? { kind: "call", id: part.id, name: tool, arguments: "{}", cache: part.cache } : undefined;
    const said = outcomeText(part.outcome);
    if (paired) return { ...resultOf(part.id, said, part.outcome.status === "error" || undefined), cache: part.cache };
    return part.outcome.status === "error" ? undefined : { ...text(adviceNote("earlier", said)), cache: part.cache };
  };
  return { messages: messages.flatMap((message) => split(message, rewrite)), pending: delegated ? [] : pending };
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
  currentTask(visible)
    .flatMap(({ parts }) => parts)
    .filter(
      (part) =>
        part.kind === "advice" && !(part.outcome.status === "error" && part.outcome.failure === "max_uses_exceeded"),
    ).length;
