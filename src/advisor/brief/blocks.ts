import { outcomeOf } from "../../clients/transcript/calls.ts";
import { estimateText } from "../../core/estimate.ts";
import type { Media } from "../../core/transcript.ts";
import type { ItemKind, RecordItem } from "./record.ts";

/** One labelled block of the advisor's brief. */
export type BriefBlock = {
  readonly label: string;
  readonly text: string;
  readonly media?: readonly Media[];
  /** What it is, for deciding what goes first when the brief is too long. */
  readonly kind: "context" | "task" | "reply" | "output";
  /** The index of its message; -1 for the tools. */
  readonly message: number;
  /** The most tokens of its text to show. Texts are cut last, once the brief is known to fit. */
  readonly limit?: number;
};

/** Quoted text can't open or close our blocks. The bracket is swapped for one character, so a fitted brief still fits. */
const OWN_TAG = /<(?=[\s/\p{Cf}]*(?:quoted|ask)\b)/giu;

export const renderBlock = ({ label, text }: Pick<BriefBlock, "label" | "text">): string =>
  `<quoted as="${label}">\n${text.replace(OWN_TAG, "[")}\n</quoted>`;

const INLINE_DATA = /;base64,[A-Za-z0-9+/=]{200}[A-Za-z0-9+/=]*/g;

const withoutInlineData = (text: string): string => text.replace(INLINE_DATA, ";base64,[left out]");

const BLOCK_KINDS: Record<ItemKind, BriefBlock["kind"]> = {
  tools: "context",
  instructions: "context",
  person: "task",
  note: "context",
  advice: "context",
  reply: "reply",
  call: "reply",
  result: "output",
  hosted: "output",
};

/** The name of an item's tool, made safe for a label. */
export const calledName = ({ call }: RecordItem): string =>
  call ? call.name.replace(/[^\w.:-]/g, "_").slice(0, 100) : "an earlier call";

const RESULT_LABELS = { ok: "result of", failed: "error from", refused: "user's refusal of" } as const;

function describe(item: RecordItem): string {
  switch (item.kind) {
    case "tools":
      return "the executor's tools";
    case "instructions":
      return "the executor's instructions";
    case "person":
      return "user";
    case "note":
      return "note from the executor's harness";
    case "reply":
      return "executor";
    case "advice":
      return "earlier advice";
    case "hosted":
      return "provider's tool";
    case "call":
      return `executor's call: ${calledName(item)}`;
    case "result":
      return `${RESULT_LABELS[item.result ? outcomeOf(item.result) : "ok"]} ${calledName(item)}`;
  }
}

/** A text may be this many times its limit, since a cut would save little. */
const SLACK = 1.3;
const isNearly = (text: string, limit: number) => estimateText(text) <= limit * SLACK;

/** An item as a block. A longer record gives the same blocks and then more, which lets a provider cache them. */
export const blockOf = (item: RecordItem, changes?: Partial<BriefBlock> & { readonly as?: string }): BriefBlock => ({
  label: `#${item.number} ${changes?.as ?? describe(item)}`,
  text: withoutInlineData(changes?.text ?? item.text),
  media: changes?.media ?? item.media,
  kind: changes?.kind ?? BLOCK_KINDS[item.kind],
  message: item.message,
  limit: changes?.limit && changes.limit * (isNearly(changes.text ?? item.text, changes.limit) ? SLACK : 1),
});

/** A block's images and files, without what their own dialect had added to them. */
export const mediaIn = ({ media = [] }: BriefBlock): Media[] =>
  media.map(({ kind, source, filename }) => ({ kind, source, filename }));
