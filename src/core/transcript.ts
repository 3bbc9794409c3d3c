import type { AdvisorType, Outcome } from "./advisors.ts";
import type { Wired } from "./wire.ts";

/** Asks the provider to cache the prompt up to here. */
export type CacheMark = { readonly ttl?: string };

type Base = Wired & { readonly cache?: CacheMark };

export type Text = Base & {
  readonly kind: "text";
  readonly text: string;
  readonly refusal?: boolean;
  /** The first text of a later round, for dialects that join all text into one string. */
  readonly resumes?: boolean;
};

export type Media = Base & {
  readonly kind: "image" | "file";
  readonly source: { readonly url: string } | { readonly mediaType: string; readonly base64: string };
  readonly filename?: string;
};

/** Its signature or encrypted content stays in `wire`; without that it is for display only. */
export type Reasoning = Base & { readonly kind: "reasoning"; readonly text: string };

/** A `custom` tool takes free text in place of JSON; `search` is the client-run tool search of Responses. */
export type ToolForm = "custom" | "search";

export type ToolName = { readonly name: string; readonly namespace?: string; readonly form?: ToolForm };

export type Call = Base &
  ToolName & {
    readonly kind: "call";
    readonly id: string;
    /** Raw text, which a model may have left invalid. */
    readonly arguments: string;
    /** The id that the provider gave, where `id` is one that we minted. */
    readonly issuedId?: string;
  };

export type Result = Base & {
  readonly kind: "result";
  readonly callId: string;
  readonly content: readonly Part[];
  readonly isError?: boolean;
};

/** Makes a deferred tool available from here on. */
export type Reference = Base & { readonly kind: "reference"; readonly name: string };

type Consultation = Base & { readonly id: string; readonly type: AdvisorType; readonly name?: string };

/** The start of a consultation that the client can see. */
export type Consult = Consultation & { readonly kind: "consult" };

/** Its end. */
export type Advice = Consultation & { readonly kind: "advice"; readonly outcome: Outcome };

/** Something that only its own dialect can carry. Elsewhere it becomes `text`, a 400 if `essential`, or nothing. */
type Opaque = Base & {
  readonly kind: "opaque";
  readonly label: string;
  readonly text?: string;
  readonly essential?: boolean;
};

export type Part = Text | Media | Reasoning | Call | Result | Reference | Consult | Advice | Opaque;

export type Role = "system" | "user" | "assistant";

/** Why the gateway, and not the executor, started a consultation. */
export type Trigger = "user" | "forced" | "before_tools" | "stuck" | "every" | "done" | "custom";

/** Who or what started a consultation. */
export type ConsultationTrigger = Trigger | "executor";

/** What an advisor makes of the work that a checkpoint shows it. */
export type Verdict = "approve" | "revise";

/** What the gateway did at this point of a conversation. It holds no content, and is kept even when none is stored. */
export type Mark = {
  /** It consulted by itself. The message holds the advice, or nothing if none was passed on. */
  readonly trigger?: Trigger;
  /** The name of a `custom` checkpoint. */
  readonly checkpoint?: string;
  /** Missing if the consultation failed or was refused. */
  readonly verdict?: Verdict;
  /** It gave the next rounds to the advisor's model, or back to the executor. */
  readonly handover?: Handover;
  /** It had the images before this described for the executor, or tried to. */
  readonly described?: boolean;
  /** It carried over a compaction whatever there was to carry. */
  readonly carried?: boolean;
};

export type Handover = "plan_first" | "take_over" | "hand_back";

export type Message = Wired &
  Mark & {
    readonly role: Role;
    readonly parts: readonly Part[];
    /** The provider that wrote it. Its private data goes to no other. */
    readonly issuer?: string;
    /**
     * It was written without the reasoning before it, which the provider had rejected. That stays left out.
     * The name is part of the stored format.
     */
    readonly afresh?: boolean;
    /** It says something in fields that we don't read, so its own dialect needs it even without parts. */
    readonly unread?: boolean;
  };

/** The marks among these messages, without any content. */
export const marksIn = (messages: readonly Message[]): Mark[] =>
  messages.flatMap(({ trigger, checkpoint, verdict, handover, described, carried }) =>
    trigger || handover || described || carried ? [{ trigger, checkpoint, verdict, handover, described, carried }] : [],
  );

export const text = (value: string): Text => ({ kind: "text", text: value });

export const said = (role: Role, value: string): Message => ({ role, parts: [text(value)] });

export const resultOf = (callId: string, value: string, isError?: boolean): Result => ({
  kind: "result",
  callId,
  content: [text(value)],
  isError,
});

export const isCall = (part: Part): part is Call => part.kind === "call";
export const isResult = (part: Part): part is Result => part.kind === "result";
export const isText = (part: Part): part is Text => part.kind === "text";
export const isAdvisorBlock = (part: Part): part is Consult | Advice =>
  part.kind === "consult" || part.kind === "advice";
export const isMedia = (part: Part): part is Media => part.kind === "image" || part.kind === "file";

/** Every part of these messages. `flatMap` takes several times as long, which shows on a long history. */
export function partsOf(messages: readonly Message[]): Part[] {
  const all: Part[] = [];
  for (const { parts } of messages) for (const part of parts) all.push(part);
  return all;
}

export function textOf(parts: readonly Part[], separator = ""): string {
  let joined: string | undefined;
  for (const part of parts) {
    if (part.kind === "text") joined = joined === undefined ? part.text : joined + separator + part.text;
  }
  return joined ?? "";
}

/** The text of a reply as one string, with a blank line between rounds. */
export const replyText = (parts: readonly Part[]): string =>
  parts.reduce((all, part) => (isText(part) ? all + (part.resumes ? "\n\n" : "") + part.text : all), "");

/** How many system messages open the transcript. */
export function preambleLength(messages: readonly Message[]): number {
  const length = messages.findIndex((message) => message.role !== "system");
  return length < 0 ? messages.length : length;
}

/** The index of the assistant's last message, or -1. */
export const lastReplyIndex = (messages: readonly Message[]): number =>
  messages.findLastIndex(({ role }) => role === "assistant");

/** The messages after the assistant's last one. All of them, if it has none. */
export const sinceLastReply = (messages: readonly Message[]): Message[] => messages.slice(lastReplyIndex(messages) + 1);
