import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useRef, useState } from "react";
import { messageOf } from "../api/request.ts";
import { admin } from "../api/session.ts";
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
  readonly passages: readonly Passage[];
  readonly turn?: string;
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

/** One streamed turn at a time. Leaving the page stops it. */
export function useReply() {
  const [reply, setReply] = useState<Reply>();
  const flight = useRef<AbortController>(undefined);
  useEffect(() => () => flight.current?.abort(), []);

  async function send(choice: Choice) {
    if (reply?.status === "streaming") return;
    flight.current = new AbortController();
    const { signal } = flight.current;
    let passages: Reply["passages"] = [];
    setReply({ status: "streaming", passages });
    try {
      const response = await admin("playground", {
        body: { ...requestFor(choice, { stream: true }), stream: true },
        // Else a repeated prompt would count as the same conversation, and use up a route's budget.
        headers: { "x-conferee-conversation": `playground-${Date.now().toString(36)}` },
        signal,
      });
      await readDeltas(response, (delta) => {
        passages = extended(passages, delta);
        setReply({ status: "streaming", passages });
      });
      setReply({ status: "done", passages, turn: response.headers.get("x-request-id") ?? undefined });
    } catch (error) {
      setReply(
        signal.aborted ? { status: "stopped", passages } : { status: "failed", passages, error: messageOf(error) },
      );
    }
  }

  return { reply, send, stop: () => flight.current?.abort() };
}
