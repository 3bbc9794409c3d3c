import { isFunction, type ModelRequest, type Tool } from "../../core/request.ts";
import { preambleLength } from "../../core/transcript.ts";
import type { UpstreamDialect } from "../../dialects/dialect.ts";
import { clientOf } from "../../dialects/index.ts";
import { issuerOf, type Target } from "../provider.ts";
import { withCacheMarks } from "./cache-marks.ts";
import { prepareCalls } from "./calls.ts";
import { dialectFor } from "./dialect-for.ts";
import { withLatestImages } from "./images.ts";
import { prepareParts, untranslatable } from "./parts.ts";
import { prepareSettings } from "./settings.ts";
import { splitStops } from "./stop-sequences.ts";
import { prepareToolChoice } from "./tool-choice.ts";
import { ToolView } from "./tools.ts";
import { withoutVolatileOpening } from "./volatile.ts";
import { canSearch, SearchView } from "./web-search.ts";

export { canForce } from "./tool-choice.ts";

export type PreparedRequest = {
  readonly request: ModelRequest;
  readonly dialect: UpstreamDialect;
  readonly tools: ToolView;
  /** Present if the model was given a web search that a client of another dialect asked for. */
  readonly searches?: SearchView;
  /** Stop sequences that the model can't be sent, and that are applied to its reply. */
  readonly stops?: readonly string[];
  /** What the model can't take and won't be sent. */
  readonly dropped: readonly string[];
};

/**
 * Prepares a request for one model. It is pure, and a longer history gives a longer prompt with the same beginning.
 * Throws an `invalid_request` Fault for something that the answer depends on and that the model can't be sent.
 */
export function prepareRequest(sent: ModelRequest, target: Target): PreparedRequest {
  const { profile, provider } = target;
  const dialect = dialectFor(target, sent);
  const translated = sent.wire?.dialect !== dialect.name;
  const dropped = new Set(
    translated ? sent.droppableFields?.filter((field) => !dialect.carries.fields?.includes(field)) : [],
  );
  const drop = (what: string) => void dropped.add(what);
  const [requiredField] = (translated && sent.requiredFields) || [];
  if (translated && endsInPrefill(sent)) throw untranslatable(PREFILL, { issuer: provider.name, dialect });
  if (requiredField) throw untranslatable(`The field ${requiredField}`, { issuer: provider.name, dialect });

  const betas = provider.strictness?.betas;
  const { request: original = sent, canDefer = true } = (betas && dialect.keepBetas?.(sent, betas, drop)) ?? {};
  const takesSystem = (profile.system_messages ?? (!translated || dialect.carries.systemMessages)) === true;
  const defersTools = !translated && canDefer && (takesSystem || !loadsToolsInPlace(original));
  const offered = withinToolLimit(original, profile.max_tools, drop);
  const declared = defersTools || translated ? offered : offered.map(undeferred);
  const keepsSearch = canSearch(original, target);
  const tools = new ToolView(declared, { dialect, translated, profile, drop, keepsSearch });
  const recipient = { issuer: issuerOf(target), dialect, translated, profile, tools, takesSystem, defersTools, drop };
  // An agent may open its prompt with a line that changes each time. Only Claude leaves that out of its cache's key.
  const steady =
    !translated && /claude/i.test(target.model) ? original.messages : withoutVolatileOpening(original.messages);
  const readable = withLatestImages(prepareParts(steady, recipient), profile.max_images, drop);
  const history = original.continues ? readable : prepareCalls(readable, dialect.carries.callId, profile);
  const wantsMarks = original.cachePrompt || original.repliesByOthers;
  const marks = wantsMarks && (dialect.carries.cacheMarks || profile.cache_marks === "cache_control");
  const messages = marks ? withCacheMarks(original, history) : history;
  const takesStop = profile.stop_sequences === false ? () => false : translated && dialect.carries.stop;
  const stops = takesStop && original.stop ? splitStops(original.stop, takesStop) : undefined;
  const named = {
    ...original,
    model: target.model,
    messages,
    stream: original.stream || profile.stream_only === true,
    ...(stops && { stop: stops.sent }),
  };
  const request = prepareSettings(prepareToolChoice(named, target, recipient), recipient);
  const searches =
    translated && keepsSearch && dialect.webSearch ? new SearchView(dialect.webSearch, clientOf(sent)) : undefined;
  return { request, dialect, tools, searches, stops: stops?.watched, dropped: [...dropped] };
}

/** The tools that we add to a client's, which have no wire form, make way where they would be too many. */
function withinToolLimit(
  { tools, wire }: ModelRequest,
  most = Infinity,
  drop: (what: string) => void,
): readonly Tool[] {
  if (tools.length <= most || !wire) return tools;
  const ours = tools.filter(isFunction).filter((tool) => !tool.wire);
  const left = new Set<Tool>(ours.slice(most - tools.length));
  for (const tool of ours) if (left.has(tool)) drop(`tool ${tool.name}`);
  return tools.filter((tool) => !left.has(tool));
}

const PREFILL = "A prefill (a last message from the assistant, for the reply to go on from)";

/** Another API's model would begin anew, and the client would join the two texts. */
function endsInPrefill(request: ModelRequest): boolean {
  const last = request.messages.at(-1);
  const part = last?.role === "assistant" ? last.parts.at(-1) : undefined;
  return clientOf(request)?.prefills === true && part?.kind === "text" && part.text !== "";
}

const loadsToolsInPlace = ({ messages }: ModelRequest) =>
  messages
    .slice(preambleLength(messages))
    .some(({ role, parts }) => role === "system" && parts.some((part) => part.kind !== "text"));

const undeferred = (tool: Tool): Tool =>
  tool.kind === "hosted" ? tool : { ...tool, deferred: undefined, ...(tool.kind === "function" && { inline: false }) };
