// The record is all that an advisor could be shown. A brief quotes from it, and the advisor can look up the rest.
import { personsParts } from "../../clients/transcript/notes.ts";
import { outcomeText } from "../../core/advisors.ts";
import { isFunction, type Tool } from "../../core/request.ts";
import { type Call, isMedia, type Media, type Message, type Part, type Result } from "../../core/transcript.ts";
import { attachedText } from "../../redact/mask-request.ts";
import { isAdviceNote } from "../prompts.ts";

/** `note` is what an agent adds on the user's side, and `hosted` the work of a tool that the provider runs. */
export type ItemKind = "tools" | "instructions" | "person" | "note" | "reply" | "call" | "result" | "hosted" | "advice";

/** One part of the transcript, or the list of tools. Its text is not yet masked. */
export type RecordItem = {
  readonly kind: ItemKind;
  /** A call and its result share a number. It stays the same as the transcript grows. */
  readonly number: number;
  readonly text: string;
  readonly media: readonly Media[];
  /** The index of its message; -1 for the tools. */
  readonly message: number;
  /** The call that it is, or that it answers. */
  readonly call?: Call;
  readonly result?: Result;
};

/** The executor's tools and transcript, without its thinking. It reads no more of a text than it takes to classify it. */
export function recordOf(tools: readonly Tool[], transcript: readonly Message[]): RecordItem[] {
  const items: RecordItem[] = [];
  if (tools.length)
    items.push({ kind: "tools", number: 0, text: tools.map(describeTool).join("\n\n"), media: [], message: -1 });
  const calls = new Map<string, RecordItem>();
  let count = 0;
  transcript.forEach((message, index) => {
    const spoken = new Set<Part>(personsParts(message));
    for (const part of message.parts) {
      const kind = kindOf(part, message, spoken);
      const text = kind === "hosted" ? hostedText(part) : textIn(part);
      const result = part.kind === "result" ? part : undefined;
      const media = (result?.content ?? [part]).filter(isMedia).filter((each) => attachedText(each) === undefined);
      if (!text && !media.length && kind !== "call" && kind !== "result") continue;
      const answered = result && calls.get(result.callId);
      const call = part.kind === "call" ? part : answered?.call;
      const item = { kind, number: answered?.number ?? ++count, text, media, message: index, call, result };
      if (part.kind === "call") calls.set(part.id, item);
      items.push(item);
    }
  });
  return items;
}

function kindOf(part: Part, { role, trigger }: Message, spoken: ReadonlySet<Part>): ItemKind {
  if (part.kind === "call" || part.kind === "result") return part.kind;
  if (trigger || part.kind === "advice") return "advice";
  if (role === "system") return "instructions";
  if (role === "assistant") return part.kind === "opaque" && part.text === undefined ? "hosted" : "reply";
  if (part.kind === "text" && isAdviceNote(part.text)) return "advice";
  // Only a person attaches things.
  return spoken.has(part) || part.kind !== "text" ? "person" : "note";
}

function textIn(part: Part): string {
  switch (part.kind) {
    case "text":
    case "opaque":
      return part.text ?? "";
    case "result":
      return part.content.map(textIn).filter(Boolean).join("\n");
    case "advice":
      return outcomeText(part.outcome);
    case "image":
    case "file":
      return attachedText(part) ?? "";
    case "call":
      return part.arguments;
    case "reasoning":
    case "reference":
    case "consult":
      return "";
  }
}

/** Provider-run tools, such as a web search, are shown by their readable fields. */
const hostedText = (part: Part) =>
  JSON.stringify(part.wire?.json, (key, value) =>
    /^(encrypted|cache_control|result$)/.test(key) ? undefined : value,
  ) ?? "";

export function toolName(tool: Tool): string {
  if (!isFunction(tool)) return tool.kind === "hosted" ? tool.name : "advisor";
  return [tool.namespace, tool.name].filter(Boolean).join(".");
}

const describeTool = (tool: Tool): string =>
  [toolName(tool), ...(isFunction(tool) ? [tool.description, tool.schema && JSON.stringify(tool.schema)] : [])]
    .filter(Boolean)
    .join("\n");
