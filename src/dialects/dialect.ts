import type { Ending, Reply, ReplyEvent } from "../core/events.ts";
import type { Fault } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { Profile } from "../core/profile.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import type { Safeguards } from "../core/safeguards.ts";
import type { Part } from "../core/transcript.ts";
import type { WebSearch, WebSearchOptions } from "../core/web-search.ts";
import type { DialectName } from "../core/wire.ts";
import type { PartStream } from "./part-stream.ts";

/** The turn that a reply answers. */
export type ReplyContext = {
  readonly id: string;
  readonly request: ModelRequest;
  /** When it began, in milliseconds since the epoch. */
  readonly at: number;
};

/** Turns events into server-sent event text. It ends with one call to `end` or `fail`. */
export type StreamWriter = {
  write(event: ReplyEvent): string;
  heartbeat(): string;
  end(reply: Reply): string;
  fail(fault: Fault): string;
};

/** Feeds a provider's server-sent events into a `PartStream`. */
export type StreamReader = {
  /** Takes one event's data. Throws a Fault if that is an error or malformed. */
  read(data: string): void;
  /** Called when the stream is over. Undefined if it stopped short. */
  end(): Ending | undefined;
};

/** Gives a function that takes a stream's bytes and calls `onData` with each event's data. */
export type Framing = (onData: (data: string) => void) => (chunk: Buffer) => void;

export type UpstreamRequest = { readonly body: JsonObject; readonly headers: Readonly<Record<string, string>> };

/** Finds what a client refers to in place of repeating it. */
export type StoredItemLookup = {
  history(responseId: string): Promise<unknown[]>;
  items(ids: readonly string[]): Promise<ReadonlyMap<unknown, JsonObject>>;
};

export type ResolvedReferences = {
  /** The request, with all of its history in it. */
  readonly body: JsonObject;
  /** What to store with the response, unless the client opted out. */
  readonly stored?: { readonly previous?: string; readonly input: readonly unknown[] };
};

/** An endpoint that shortens a history, which we serve by asking the model for a summary. */
export type CompactionEndpoint = {
  readonly path: string;
  /** The ordinary request that asks for the summary. */
  ask(body: JsonObject): JsonObject;
  /** Throws a Fault if the reply is no whole summary. */
  write(body: JsonObject, reply: Reply, context: ReplyContext): JsonObject;
};

/** A wire format that clients speak to us. Its reader throws a Fault on what it can't read. */
export type ClientDialect = {
  readonly name: DialectName;
  /** Where it is served, under `/v1`. */
  readonly path: string;
  /** Where it counts a prompt's tokens, if it does, and its answer. */
  readonly counting?: { readonly path: string; write(tokens: number): JsonObject };
  readonly compacting?: CompactionEndpoint;
  /** The reply goes on from a last assistant message. */
  readonly prefills?: boolean;
  /** It has blocks of its own for a consultation, which clients send back. */
  readonly advisorBlocks?: boolean;
  /** Its usage is the sum of a turn's rounds. Other clients take the input count for the size of their context. */
  readonly sumsRounds?: boolean;
  readonly safeguards?: Safeguards;
  /** Its clients send a reply's reasoning back with its signatures, as its providers ask. */
  readonly replaysReasoning?: boolean;

  /** The person on whose behalf the client asks, if it says. */
  userOf(request: ModelRequest): string | undefined;
  /** Whether the client asks that the reply not be stored. */
  forbidsStoring?(request: ModelRequest): boolean;
  resolveReferences?(body: JsonObject, earlier: StoredItemLookup): Promise<ResolvedReferences>;
  readRequest(body: JsonObject, headers: Headers): ModelRequest;
  writeReply(reply: Reply, context: ReplyContext): JsonObject;
  writeStream(context: ReplyContext): StreamWriter;
  writeFault(fault: Fault): JsonObject;
  /** The parts that show a search which a provider of another dialect ran. */
  showSearch?(search: WebSearch): Part[];
};

/** What a provider's API can carry. Preparing a request rewords or drops the rest. */
export type Carries = {
  readonly callId: RegExp;
  /** Whether it takes this stop sequence, at this place in the list. */
  stop(sequence: string, index: number): boolean;
  /** A flag on a tool's result that says it failed. */
  readonly errorFlag: boolean;
  /** Cache marks for every model. Without this, the model's profile decides. */
  readonly cacheMarks: boolean;
  /** A text that is only white space. */
  readonly blankText: boolean;
  /** A file given by URL. */
  readonly fileUrls: boolean;
  /** System messages in mid-conversation, for a model whose profile doesn't say. */
  readonly systemMessages: boolean;
  readonly topK: boolean;
  /** Whose subset of JSON Schema a `strict` tool must keep to. */
  readonly strictSchemas: "anthropic" | "openai" | undefined;
  /** Anthropic's advisor tool, if the provider runs it. */
  readonly advisorTool: boolean;
  /** Any JSON Schema for a tool, even for a model whose profile asks for plain ones. */
  readonly fullSchemas?: boolean;
  /** Fields of other dialects' requests that only this one has a form for. */
  readonly fields?: readonly string[];
};

/** The model that a request's settings are being fitted to. */
export type FitOptions = {
  readonly profile: Profile;
  /** Whether the client spoke another dialect. */
  readonly translated: boolean;
  /** Reports something that won't be sent. */
  drop(what: string): void;
};

export type KeepBetasResult = {
  readonly request: ModelRequest;
  /** Whether tools can still be deferred. */
  readonly canDefer: boolean;
};

/** A provider's own web search, as it is offered to clients of other dialects. */
export type UpstreamWebSearch = {
  /** Whether it can honour these options' filters. */
  takes(options: WebSearchOptions): boolean;
  /** Gives a function that takes one reply's events in order, and returns each search that they report. */
  reader(): (event: ReplyEvent) => WebSearch | undefined;
};

/** A wire format that we speak to providers. Its readers throw a Fault on what they can't read. */
export type UpstreamDialect = {
  readonly name: DialectName;
  readonly carries: Carries;
  /** The header that takes an API key. */
  readonly keyHeader: string;
  readonly framing: Framing;
  readonly webSearch?: UpstreamWebSearch;
  /** Some of its servers report a reply that the output cap cut short as complete. */
  readonly hidesTruncation?: boolean;
  /** The provider's own token counter, where the API has one. `body` is given the whole request's. */
  readonly counting?: {
    pathFor(model: string): string;
    body(whole: JsonObject): JsonObject;
    read(counted: JsonObject): number | undefined;
  };

  /** Where a request goes, under the provider's base URL. */
  pathFor(model: string, stream: boolean): string;
  /** Whether it serves this request in full. Asked where a provider has another dialect to offer. */
  serves?(request: ModelRequest, profile: Profile): boolean;
  /** Whether the request's way of thinking rules out forcing a call. */
  thinkingBarsForcing?(request: ModelRequest, profile: Profile): boolean;
  /** For a provider that takes only the `known` betas: removes the others, and the fields that need them. */
  keepBetas?(request: ModelRequest, known: readonly string[], drop: FitOptions["drop"]): KeepBetasResult;
  /** Applies the API's own rules on thinking, sampling and the output's format. */
  fitSettings?(request: ModelRequest, options: FitOptions): ModelRequest;
  /** Takes a request that has been prepared for the model. */
  writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest;
  readReply(body: JsonObject, request?: ModelRequest): Reply;
  readStream(parts: PartStream, request?: ModelRequest): StreamReader;
  /** Adds to a request what the provider needs in the round after this ending. */
  followUp?(request: ModelRequest, ending: Ending): ModelRequest;
};
