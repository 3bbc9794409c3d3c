import { Fault } from "../../core/fault.ts";
import type { Profile } from "../../core/profile.ts";
import {
  isMedia,
  type Media,
  type Message,
  type Part,
  preambleLength,
  type Reference,
  text,
  textOf,
} from "../../core/transcript.ts";
import { wireIn } from "../../core/wire.ts";
import type { UpstreamDialect } from "../../dialects/dialect.ts";
import { reportUntranslatedFields } from "../../dialects/private-fields.ts";
import { isSameList } from "../../reuse/lasting.ts";
import { withTrueType } from "./images.ts";
import type { ToolView } from "./tools.ts";

/** The model that a history is being prepared for. */
export type Recipient = {
  readonly issuer: string;
  readonly dialect: UpstreamDialect;
  /** Whether that is not the client's dialect. */
  readonly translated: boolean;
  readonly profile: Profile;
  readonly tools: ToolView;
  /** Whether system messages can stay in the middle of the conversation. */
  readonly takesSystem: boolean;
  /** Whether tools stay deferred until a reference loads them. */
  readonly defersTools: boolean;
  drop(what: string): void;
};

/** Leaves only what this model can take: another provider's private data is removed, and the rest is reworded. */
export function prepareParts(messages: readonly Message[], recipient: Recipient): Message[] {
  const preamble = preambleLength(messages);
  const lastDrop = messages.findLastIndex((message) => message.afresh);
  const prepared = messages.map((original, index): Message | undefined => {
    const foreign = original.issuer !== undefined && original.issuer !== recipient.issuer;
    const message =
      foreign || (index < lastDrop && original.role === "assistant") ? unsealed(original, foreign) : original;
    const parts = prepareEach(message.parts, message.role, recipient);
    if (recipient.translated && message.wire?.json.name) recipient.drop("name");
    if (message.role === "system" && recipient.profile.system_prompt === false) return asUserMessage(parts);
    if (message.role === "system" && !recipient.takesSystem) {
      if (index >= preamble) return asUserMessage(parts);
      // Without their wire form, the opening system messages merge into one.
      if (preamble > 1 && recipient.profile.system_messages !== "opening")
        return parts.length ? { role: "system", parts } : undefined;
    }
    if (!parts.length && !(message.unread && wireIn(recipient.dialect.name, message))) return undefined;
    return parts === message.parts ? message : { ...message, parts };
  });
  return prepared.filter((message) => message !== undefined);
}

/** Removes signatures and encrypted reasoning. A provider's own tool blocks stay, unless it is a `foreign` one. */
function unsealed(message: Message, foreign: boolean): Message {
  const keeps = (part: Part) => !foreign && part.kind !== "text" && part.kind !== "call" && part.kind !== "reasoning";
  const parts = message.parts.map((part) => (keeps(part) ? part : { ...part, wire: undefined, issuedId: undefined }));
  return { role: message.role, parts, wire: foreign || !message.wire ? undefined : { ...message.wire, json: {} } };
}

function asUserMessage(parts: readonly Part[]): Message | undefined {
  const said = textOf(parts, "\n\n");
  const cache = parts.findLast((part) => part.cache)?.cache;
  return said ? { role: "user", parts: [{ ...text(`<system>\n${said}\n</system>`), cache }] } : undefined;
}

type Holder = Message["role"] | "result";

function prepareEach(parts: readonly Part[], holder: Holder, recipient: Recipient): readonly Part[] {
  const prepared: Part[] = [];
  for (const part of parts) {
    const kept = preparePart(part, holder, recipient);
    if (kept && !(kept.kind === "text" && !recipient.dialect.carries.blankText && !/\S/.test(kept.text)))
      prepared.push(kept);
  }
  return isSameList(prepared, parts) ? parts : prepared;
}

function preparePart(part: Part, holder: Holder, recipient: Recipient): Part | undefined {
  if (part.wire && part.wire.dialect !== recipient.dialect.name)
    reportUntranslatedFields(part.wire.json, recipient.drop);
  if (part.kind === "text") return part;
  if (part.kind === "call") return recipient.tools.toModel(part);
  if (part.kind === "result") {
    const content = prepareEach(part.content, "result", recipient);
    // Without a flag for an error, a client's words may not say that it was one.
    const flagless = part.isError && part.wire && !recipient.dialect.carries.errorFlag;
    if (!flagless && content === part.content) return part;
    return { ...part, content: flagless ? [text("[The call failed.]"), ...content] : content };
  }
  if (part.kind === "reference") return prepareReference(part, holder, recipient);
  if (isMedia(part)) return prepareMedia(part, holder, recipient);
  if (wireIn(recipient.dialect.name, part)) return part;
  if (part.kind === "opaque" && part.text !== undefined)
    return part.text ? { ...text(part.text), cache: part.cache } : undefined;
  if (part.kind === "opaque" && part.essential) throw untranslatable(part.label, recipient);
  recipient.drop(part.kind === "opaque" ? part.label : part.kind);
  return undefined;
}

function prepareReference(part: Reference, holder: Holder, { tools, defersTools }: Recipient): Part | undefined {
  const tool = tools.find(part);
  const { name } = tools.nameOf(part);
  const native = tools.tools.some((each) => each.kind === "advisor") && part.name === "advisor";
  if (defersTools && (tool ? tool.wire : native || part.name !== "advisor")) return { ...part, name };
  return holder === "result" ? text(`The tool ${name} is now available.`) : undefined;
}

function prepareMedia(part: Media, holder: Holder, recipient: Recipient): Part {
  const { profile, dialect } = recipient;
  const misplaced = (holder === "assistant" || holder === "system") && !wireIn(dialect.name, part);
  if (misplaced || (part.kind === "image" ? profile.images : profile.files) === false) {
    recipient.drop(part.kind);
    return text(`[${part.kind === "image" ? "An image" : "A file"} was here, which this model can't read.]`);
  }
  if (part.kind === "file" && "url" in part.source && !dialect.carries.fileUrls && !wireIn(dialect.name, part)) {
    throw untranslatable("a file given by URL", recipient);
  }
  return part.kind === "image" ? withTrueType(part) : part;
}

export const untranslatable = (what: string, { issuer, dialect }: Pick<Recipient, "issuer" | "dialect">): Fault =>
  new Fault("invalid_request", `${what} can't be sent to ${issuer}, whose ${dialect.name} API has no form for it.`);
