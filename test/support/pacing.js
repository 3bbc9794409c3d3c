import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";

/** A Chat model that streams text without end, and counts the chunks that were taken from it. */
export function flood() {
  const chunk = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "x".repeat(16_000) } }] })}\n\n`;
  let sent = 0;
  function* chunks() {
    for (; ; sent += 1) yield chunk;
  }
  return {
    script: () => ({ chunks: chunks() }),
    /** Resolves with the bytes sent, once they stop growing. */
    async stalled() {
      for (let before = 0; !sent || before !== sent; await sleep(100)) before = sent;
      return sent * chunk.length;
    },
  };
}

/** A model that answers only after `release`. `asked` resolves with the first request that it gets. */
export function gated(parts) {
  const gate = {};
  const wait = new Promise((resolve) => (gate.release = resolve));
  gate.asked = new Promise((resolve) => {
    gate.script = (seen) => resolve(seen) ?? { parts, wait };
  });
  return gate;
}

/** Reads a response on demand. */
export function reading(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  return {
    async until(enough) {
      while (!enough(text)) text += (await reader.read()).value ?? expect.unreachable(`the stream ended: ${text}`);
      return text;
    },
    leave: () => reader.cancel(),
  };
}
