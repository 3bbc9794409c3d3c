import { startsTask } from "../../clients/task.ts";
import { outcomeText } from "../../core/advisors.ts";
import { isFunction, type Tool } from "../../core/request.ts";
import { isMedia, type Media, type Message, type Part } from "../../core/transcript.ts";

/** One labelled block of the advisor's brief. */
export type BriefBlock = {
  readonly label: string;
  readonly text: string;
  readonly media?: readonly Media[];
  /** What it is, for deciding what goes first when the brief is too long. */
  readonly kind: "context" | "task" | "reply" | "output";
  /** The index of its message; -1 for the tools. */
  readonly message: number;
};

type Clean = (text: string) => string;

/** Quoted text can't open or close our blocks. The bracket is swapped for one character, so a fitted brief still fits. */
const OWN_TAG = /<(?=[\s/\p{Cf}]*(?:quoted|ask)\b)/giu;
const INLINE_DATA = /;base64,[A-Za-z0-9+/=]{200}[A-Za-z0-9+/=]*/g;

export const renderBlock = ({ label, text }: Pick<BriefBlock, "label" | "text">): string =>
  `<quoted as="${label}">\n${text.replace(OWN_TAG, "[")}\n</quoted>`;

const inLabel = (name: string) => name.replace(/[^\w.:-]/g, "_").slice(0, 100);

/** The text that stands for an image or a file, if the advisor isn't sent the thing itself. */
function inPlaceOf(media: Media, clean: Clean): string | undefined {
  const { kind, source } = media;
  if ("url" in source)
    return clean(source.url) === source.url ? undefined : `[${kind} left out: its address holds a credential]`;
  // In base64, a text file could be neither redacted nor clipped.
  const isText = /^text\/|[/+](?:json|xml|yaml)$/.test(source.mediaType);
  return isText ? Buffer.from(source.base64, "base64").toString() : undefined;
}

function readable(part: Part, clean: Clean): Part {
  if (part.kind === "result") return { ...part, content: part.content.map((inner) => readable(inner, clean)) };
  const words = isMedia(part) ? inPlaceOf(part, clean) : undefined;
  return words === undefined ? part : { kind: "text", text: words };
}

function textIn(part: Part): string {
  if (part.kind === "text" || part.kind === "opaque") return part.text ?? "";
  if (part.kind === "result") return part.content.map(textIn).filter(Boolean).join("\n");
  if (part.kind === "advice") return outcomeText(part.outcome);
  return part.kind === "call" ? part.arguments : "";
}

/** Provider-run tools, such as a web search, are shown by their readable fields. */
const providerBlock = (part: Part) =>
  JSON.stringify(part.wire?.json, (key, value) =>
    /^(encrypted|cache_control|result$)/.test(key) ? undefined : value,
  ) ?? "";

const AUTHORS = { system: "the executor's instructions", user: "user", assistant: "executor" } as const;

/**
 * The executor's tools and transcript as blocks, without its thinking. A longer transcript gives the same quotes and
 * then more, which is what lets the advisor's provider cache them.
 */
export function briefBlocks(tools: readonly Tool[], transcript: readonly Message[], clean: Clean): BriefBlock[] {
  const described = tools.map(describeTool);
  const blocks: BriefBlock[] = described.length
    ? [{ label: "the executor's tools", text: clean(described.join("\n\n")), kind: "context", message: -1 }]
    : [];
  const calls = new Map<string, string>();
  transcript.forEach((message, index) => {
    const said = message.role === "assistant" ? "reply" : startsTask(message) ? "task" : "context";
    for (const part of message.parts.map((each) => readable(each, clean))) {
      const hosted = isHosted(part, message);
      const text = hosted ? providerBlock(part) : textIn(part);
      const media = (part.kind === "result" ? part.content : [part]).filter(isMedia);
      if (!text && !media.length && part.kind !== "result") continue;
      if (part.kind === "call") calls.set(part.id, `call ${calls.size + 1}: ${inLabel(part.name)}`);
      blocks.push({
        label: labelOf(part, message, calls),
        text: clean(text.replace(INLINE_DATA, ";base64,[left out]")),
        media: media.map((each) => ({ ...each, filename: each.filename && clean(each.filename) })),
        kind: part.kind === "result" || hosted ? "output" : said,
        message: index,
      });
    }
  });
  return blocks;
}

const isHosted = (part: Part, { role }: Message): boolean =>
  part.kind === "opaque" && part.text === undefined && role === "assistant";

function labelOf(part: Part, message: Message, calls: ReadonlyMap<string, string>): string {
  if (part.kind === "call") return `executor's ${calls.get(part.id)}`;
  if (part.kind === "result")
    return `${part.isError ? "error from" : "result of"} ${calls.get(part.callId) ?? "an earlier call"}`;
  if (message.trigger || part.kind === "advice") return "earlier advice";
  return isHosted(part, message) ? "provider's tool" : AUTHORS[message.role];
}

function describeTool(tool: Tool): string {
  if (!isFunction(tool)) return tool.kind === "hosted" ? tool.name : "advisor";
  return [
    [tool.namespace, tool.name].filter(Boolean).join("."),
    tool.description,
    tool.schema && JSON.stringify(tool.schema),
  ]
    .filter(Boolean)
    .join("\n");
}
