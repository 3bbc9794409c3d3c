// Parts of a reply that are only for people to see. Each is marked, so that it can be removed when a client replays it.
import type { AdvisorType, Outcome } from "../../core/advisors.ts";
import { digest } from "../../core/ids.ts";
import { printable } from "../../core/printable.ts";
import { type Message, type Part, text } from "../../core/transcript.ts";

type Consultation = {
  readonly id: string;
  readonly headline: string;
  /** It reviews an answer that the client has already been sent. */
  readonly followsAnswer: boolean;
};

/** Something to tell a person. A refused consultation has not `started`, and nothing follows one that `isLast`. */
export type Bulletin =
  | (Consultation & { readonly type: "start" })
  | (Consultation & {
      readonly type: "end";
      readonly outcome: Outcome;
      readonly started: boolean;
      readonly isLast: boolean;
      /** The executor's latest text, if a person reads the reply. A program would take any later text for the answer. */
      readonly answerOnScreen?: string;
    })
  | { readonly type: "handover"; readonly headline: string };

/** The parts with which one kind of client shows a bulletin. */
export type Display = (bulletin: Bulletin) => Part[];

/**
 * Characters that every agent gives no width: opencode leaves stray letters where most invisible ones stand. Clients join
 * our text to a model's own reasoning, so its end is marked too.
 */
const [OPENING, CLOSING] = ["**\u2060", "\u034f"];
const MARKS = /\u2060|\u034f/g;
const SHOWN_TEXT = /\s*\*\*\u2060.*?(?:\u034f(?:\*\*(?!\u2060))?|$)\s*/gs;

const SHOWN_ID = /^(?:call|srvtoolu)_shown[0-9a-f]{20}$/;

/** Claude Code removes our advisor blocks itself, and puts this in their place if a broken reply has nothing else. */
const PLACEHOLDER = "[Advisor response]";

const plain = (words: string) => printable(words).replace(MARKS, "");

/** A text that ends with this line is removed whole. */
export const closingLineOf = ({ headline }: Bulletin): string => `${OPENING}${plain(headline)}${CLOSING}**`;

/** A bulletin as Markdown, with a title in bold. */
export function markdownOf(bulletin: Bulletin): string {
  const advice = bulletin.type === "end" && bulletin.outcome.status === "ok" ? bulletin.outcome.advice : "";
  // Codex shows the last line beside its spinner, so the closing mark can't have a line to itself.
  return advice
    ? `${OPENING}${plain(bulletin.headline)}**\n\n${plain(advice)}${CLOSING}`
    : `${closingLineOf(bulletin)}\n\n`;
}

export const asReasoning: Display = (bulletin) => [{ kind: "reasoning", text: markdownOf(bulletin) }];

/**
 * Shows a consultation as that of a declared advisor of this type. Clients take a reply's last block for its answer,
 * so the review of an answer is shown only once it is known that more will follow. A person is told in a line of
 * text if the answer went unreviewed.
 */
export const asAdvisorBlocks =
  (type: AdvisorType): Display =>
  (bulletin) => {
    if (bulletin.type === "handover") return [];
    const block = { id: `call_shown${digest(bulletin.id, 20)}`, type };
    const start: Part = { kind: "consult", ...block };
    if (bulletin.type === "start") return bulletin.followsAnswer ? [] : [start];
    const { outcome, headline, followsAnswer, started, isLast, answerOnScreen } = bulletin;
    if (isLast) return answerOnScreen !== undefined && outcome.status !== "ok" ? [text(closingLineOf(bulletin))] : [];
    const titled =
      outcome.status === "ok" ? { ...outcome, advice: printable(`${headline}:\n${outcome.advice}`) } : outcome;
    return [...(followsAnswer || !started ? [start] : []), { kind: "advice", ...block, outcome: titled }];
  };

function isShown(part: Part): boolean {
  if (part.kind === "consult" || part.kind === "advice") return SHOWN_ID.test(part.id);
  if (part.kind === "reasoning") return part.text.includes(OPENING);
  if (part.kind !== "text") return false;
  return part.text === PLACEHOLDER || part.text.startsWith(OPENING) || part.text.endsWith(`${CLOSING}**`);
}

function unshown(part: Part): Part[] {
  if (!isShown(part)) return [part];
  if (part.kind !== "reasoning") return [];
  const rest = part.text.replace(SHOWN_TEXT, "\n\n").trim();
  return rest ? [{ ...part, text: rest }] : [];
}

export const withoutShownParts = (parts: readonly Part[]): readonly Part[] =>
  parts.some(isShown) ? parts.flatMap(unshown) : parts;

/** The history without what was shown for people. Other messages stay the same objects. */
export const withoutShown = (messages: readonly Message[]): Message[] =>
  messages.flatMap((message) => {
    const parts = message.role === "assistant" ? withoutShownParts(message.parts) : message.parts;
    if (parts === message.parts) return message;
    return parts.length ? { ...message, parts } : [];
  });
