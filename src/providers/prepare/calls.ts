import { digest } from "../../core/ids.ts";
import type { Profile } from "../../core/profile.ts";
import {
  type Call,
  isMedia,
  type Message,
  type Part,
  type Result,
  resultOf,
  text,
  textOf,
} from "../../core/transcript.ts";
import { isSameList, onceWhileSame } from "../../reuse/lasting.ts";

/**
 * Gives every call a legal, unique id and a result right after it, as every provider demands. A late result is moved
 * up, a missing one is supplied, and one without a call becomes text. A sound history comes out as it went in.
 */
export function prepareCalls(messages: readonly Message[], legalId: RegExp, profile: Profile): Message[] {
  const { results, calls } = pairUp(messages);
  const idFor = idMaker(legalId, profile);
  /** The calls that still need their result, with their new ids. */
  const open = new Map<Call, string>();
  const prepared: Message[] = [];
  /** The message being put together, and the id that each of its calls and results will have. */
  let [parts, ids]: [Part[], CallIds] = [[], []];

  function add(part: Part, id?: string): void {
    parts.push(part);
    ids.push(id);
  }
  function answer(call: Call, id: string): void {
    open.delete(call);
    add(results.get(call) ?? resultOf("", "No result was recorded for this call.", true), id);
  }
  function answerOpen(): void {
    for (const [call, id] of open) answer(call, id);
  }
  function finish(message: Message): void {
    if (parts.length || !message.parts.length)
      prepared.push(withIdsOnce(isSameList(parts, message.parts) ? message : { ...message, parts }, ids));
    [parts, ids] = [[], []];
  }
  function answerOpenApart(): void {
    answerOpen();
    finish({ role: "user", parts: [] });
  }

  for (const message of messages) {
    if (open.size && message.role !== "user") answerOpenApart();
    for (const part of message.parts) {
      const call = part.kind === "result" ? calls.get(part) : undefined;
      if (call) {
        const id = open.get(call);
        if (id !== undefined) answer(call, id);
        continue;
      }
      if (open.size && message.role === "user") answerOpen();
      if (part.kind === "result") for (const each of orphaned(part)) add(each);
      else if (part.kind !== "call") add(part);
      else if (message.role === "assistant") {
        const id = idFor(part);
        open.set(part, id);
        add(part, id);
      }
    }
    finish(message);
  }
  if (open.size) answerOpenApart();
  return prepared;
}

type CallIds = (string | undefined)[];

const withIdsOnce = onceWhileSame((message: Message, ids: CallIds): Message => {
  const parts = message.parts.map((part, at) => withId(part, ids[at]));
  return isSameList(parts, message.parts) ? message : { ...message, parts };
});

function withId(part: Part, id = ""): Part {
  if (part.kind === "call" && part.id !== id) return { ...part, id };
  return part.kind === "result" && part.callId !== id ? { ...part, callId: id } : part;
}

/** A result answers the latest message that made a call with its id. */
function pairUp(messages: readonly Message[]) {
  const results = new Map<Call, Result>();
  const calls = new Map<Result, Call>();
  const waiting = new Map<string, { readonly message: Message; readonly calls: Call[] }>();
  for (const message of messages) {
    for (const part of message.parts) {
      if (part.kind === "call" && message.role === "assistant") {
        const same = waiting.get(part.id);
        if (same?.message === message) same.calls.push(part);
        else waiting.set(part.id, { message, calls: [part] });
      }
      const call = part.kind === "result" && message.role === "user" && waiting.get(part.callId)?.calls.shift();
      if (!call) continue;
      results.set(call, part);
      calls.set(part, call);
    }
  }
  return { results, calls };
}

/** A call's new id depends only on the calls before it, so that a longer history keeps the same ids. */
function idMaker(legalId: RegExp, { call_id_length: length }: Profile) {
  const legal = length ? new RegExp(`^[A-Za-z0-9]{${length}}$`) : legalId;
  const used = new Set<string>();
  return (call: Call): string => {
    let id = call.issuedId ?? call.id;
    while (!legal.test(id) || used.has(id)) {
      const hash = digest(`${used.size} ${id}`, length ?? 24);
      id = length ? hash : `call_${hash}`;
    }
    used.add(id);
    return id;
  };
}

const orphaned = (result: Result): Part[] => [
  text(`[The result of an earlier tool call]\n${textOf(result.content, "\n")}`),
  ...result.content.filter(isMedia),
];
