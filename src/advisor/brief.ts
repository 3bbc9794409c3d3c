import { estimateText } from "../core/estimate.ts";
import type { Tool } from "../core/request.ts";
import { type CacheMark, type Message, type Part, said, type Trigger, text } from "../core/transcript.ts";
import type { Advisor } from "./advisor.ts";
import { clipText, fit } from "./fit.ts";
import { advisorPrompt, askText } from "./prompts.ts";
import { type Quote, quotesOf, renderQuote } from "./quotes.ts";

/** What a consultation is about. */
export type Matter = {
  readonly trigger: Trigger | "executor";
  readonly question?: string;
  readonly tools: readonly Tool[];
  readonly transcript: readonly Message[];
};

export type Brief = { readonly messages: readonly Message[]; readonly shortened: boolean };

/** Room for the ask and the question is set aside whatever they say, so that they never move the transcript's cuts. */
const ASK_TOKENS = 250;
const QUESTION_SHARE = 0.1;
const SMALLEST_ROOM = 200;

/** The advisor's prompt, within `room` tokens. Undefined if nothing useful fits. */
export function briefFor(
  advisor: Advisor,
  matter: Matter,
  room: number,
  maxTokens: number | undefined,
): Brief | undefined {
  const { clean } = advisor;
  const system = clean(advisorPrompt(advisor.instructions, advisor.toolServers.length > 0));
  const free = room - estimateText(system) - ASK_TOKENS;
  if (free < SMALLEST_ROOM) return undefined;
  const questionRoom = advisor.forwards ? Math.floor(free * QUESTION_SHARE) : free;
  const fitted = fit(advisor.forwards ? quotesOf(matter.tools, matter.transcript, clean) : [], free - questionRoom);
  if (!fitted) return undefined;

  const asked = clean(matter.question ?? "");
  const question = clipText(asked, questionRoom);
  const shortened = fitted.shortened || question !== asked;
  const marked = advisor.cache ? cachePoints(fitted.quotes, matter.transcript, advisor) : [];
  const parts = fitted.quotes.flatMap((quote) => partsOf(quote, marked.includes(quote) ? advisor.cache : undefined));
  const label = matter.trigger === "forced" ? "user" : "the executor's question";
  const ask = [
    question && renderQuote({ label, text: question }),
    askText({ trigger: matter.trigger, shortened, maxTokens }),
  ];
  parts.push(text(ask.filter(Boolean).join("\n")));
  return { messages: [said("system", system), { role: "user", parts }], shortened };
}

function partsOf(quote: Quote, cache: CacheMark | undefined): Part[] {
  const media = (quote.media ?? []).map(({ kind, source, filename }) => ({ kind, source, filename }));
  const parts: Part[] = [text(renderQuote(quote)), ...media];
  return cache ? parts.with(-1, { ...(parts.at(-1) as Part), cache }) : parts;
}

/**
 * Marks the end, and the places where this advisor's last two briefs ended. A provider looks back only 20 blocks from
 * a mark, so without those the cache would miss after a few tool calls; two, because the last may have failed.
 */
function cachePoints(
  quotes: readonly Quote[],
  transcript: readonly Message[],
  advisor: Advisor,
): (Quote | undefined)[] {
  const consulted = ({ trigger, parts }: Message, index: number) => {
    // The results of withheld calls were added after the advisor had read the transcript.
    if (trigger) return [index - (trigger === "before_tools" && parts.length ? 2 : 1)];
    return parts.some((part) => part.kind === "call" && part.name === advisor.tool.name) ? [index] : [];
  };
  const earlier = transcript.flatMap(consulted).filter((index) => index < transcript.length - 1);
  const ends = [...new Set(earlier)].slice(-2).map((end) => quotes.findLast((quote) => quote.message <= end));
  return [...ends, quotes.at(-1)];
}
