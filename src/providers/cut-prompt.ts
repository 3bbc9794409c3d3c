import { Fault } from "../core/fault.ts";
import { type Part, partsOf, textOf } from "../core/transcript.ts";
import { promptTokens } from "../core/usage.ts";
import type { Provider } from "./provider.ts";

/** The smallest context that Ollama has had, halved as it is when a prompt overflows. Less than this is never cut. */
const ALWAYS_FITS = 1024;

const wordsIn = (parts: readonly Part[]): number =>
  parts.reduce(
    (sum, part) => sum + (part.kind === "result" ? wordsIn(part.content) : 0),
    textOf(parts, " ").match(/\S+/g)?.length ?? 0,
  );

/**
 * Ollama cuts a prompt that doesn't fit and answers what is left, and only its count of tokens gives that away. Every
 * word takes at least one token, so fewer tokens than words is an overflow. A smaller cut goes unnoticed.
 */
export const detectCutPrompts =
  (send: Provider["send"]): Provider["send"] =>
  async (options, sink) => {
    const ending = await send(options, sink);
    const read = ending.usage ? promptTokens(ending.usage) : 0;
    if (read < ALWAYS_FITS) return ending;
    const words = wordsIn(partsOf(options.request.messages));
    if (read >= words) return ending;
    const cut = `Ollama read only ${read} tokens of a prompt of ${words} words.`;
    throw new Fault("context_overflow", `${cut} Shorten it, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH.`);
  };
