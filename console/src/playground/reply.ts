import { EventSourceParserStream } from "eventsource-parser/stream";
import { observable } from "../api/observable.ts";
import { messageOf, Refusal, withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import type { TurnRecord } from "../api/types.ts";
import { type Choice, requestFor } from "./snippets.ts";

/** A stretch of text from one speaker. */
export type Passage = {
  readonly at: number;
  readonly from: "executor" | "advisor";
  readonly name?: string;
  readonly text: string;
};

export type Reply = {
  readonly status: "streaming" | "done" | "stopped" | "failed";
  /** The route or model that was asked. */
  readonly model: string;
  readonly passages: readonly Passage[];
  /** When the request was sent, or the last text came. */
  readonly heardAt: number;
  /** The ledger's account, once the turn is over. A request that was refused at once has none. */
  readonly turn?: TurnRecord;
  readonly error?: string;
};

type Delta = { content?: string; refusal?: string; advice?: { name?: string; text: string } };

function extended(passages: readonly Passage[], { content, refusal, advice }: Delta): readonly Passage[] {
  const text = advice?.text ?? content ?? refusal;
  if (!text) return passages;
  const from = advice ? "advisor" : "executor";
  // Advisors that are asked together speak at once, so each goes on with its own passage.
  const since = passages.findLastIndex((each) => each.from !== from) + 1;
  const open = passages.slice(since).find(({ name }) => name === advice?.name);
  if (open) return passages.with(open.at, { ...open, text: open.text + text });
  return [...passages, { at: passages.length, from, name: advice?.name, text: text.trimStart() }];
}

async function readDeltas({ body }: Response, onDelta: (delta: Delta) => void): Promise<void> {
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (;;) {
    const data = (await events?.read().catch(() => undefined))?.value?.data;
    if (data === undefined) throw new Error("The connection broke before the reply was complete.");
    if (data === "[DONE]") return;
    const { error, choices } = JSON.parse(data);
    if (error) throw new Error(error.message);
    onDelta(choices?.[0]?.delta ?? {});
  }
}

/** The gateway records a turn that its client left only once it has noticed. */
const LOOKUP_WAITS_MS = [0, 200, 800, 2000];

/** The turn's id comes with the response, which a provider that hangs never starts. So it is found by its conversation. */
async function findTurn(conversation: string, tries: number): Promise<TurnRecord | undefined> {
  for (const wait of LOOKUP_WAITS_MS.slice(0, tries)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    const { data } = await (await admin(withQuery("turns", { conversation }))).json();
    if (data.length) return data[0];
  }
  return undefined;
}

/** The latest reply. It stays, and goes on streaming, while another page is open. */
const reply = observable<Reply | undefined>(undefined);
let flight: AbortController | undefined;

export const useReply = reply.useValue;
export const stop = (): void => flight?.abort();

/** Streams one turn at a time. */
export async function send(choice: Choice): Promise<void> {
  if (reply.get()?.status === "streaming") return;
  flight = new AbortController();
  const { signal } = flight;
  // Else a repeated prompt would count as the same conversation, and use up a route's budget.
  const conversation = `playground-${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 6)}`;
  let current: Reply = { status: "streaming", model: choice.model, passages: [], heardAt: Date.now() };
  let tries = LOOKUP_WAITS_MS.length;
  reply.set(current);
  try {
    const body = { ...requestFor(choice, { stream: true }), stream: true };
    const headers = { "x-conferee-conversation": conversation };
    await readDeltas(await admin("playground", { body, headers, signal, streamed: true }), (delta) => {
      current = { ...current, passages: extended(current.passages, delta), heardAt: Date.now() };
      reply.set(current);
    });
    current = { ...current, status: "done" };
  } catch (error) {
    current = signal.aborted
      ? { ...current, status: "stopped" }
      : { ...current, status: "failed", error: messageOf(error) };
    if (error instanceof Refusal) tries = 1;
  }
  reply.set(
    await findTurn(conversation, tries).then(
      (turn) => ({ ...current, turn }),
      (error) => ({ ...current, error: current.error ?? `How the turn ended is not known. ${messageOf(error)}` }),
    ),
  );
}
