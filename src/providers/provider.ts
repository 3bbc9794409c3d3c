import type { Ending, Sink } from "../core/events.ts";
import type { Fault } from "../core/fault.ts";
import type { Profile } from "../core/profile.ts";
import type { ModelRequest } from "../core/request.ts";
import type { DialectName } from "../core/wire.ts";
import type { UpstreamDialect } from "../dialects/dialect.ts";
import type { Preset } from "../models/preset.ts";
import type { Listing } from "../models/prices.ts";
import type { JsonWriter } from "../reuse/json-writer.ts";
import type { Strictness } from "./prepare/strip-unsupported.ts";

/** One try at one model, with a request that has been prepared for it. */
export type SendOptions = {
  readonly request: ModelRequest;
  readonly dialect: UpstreamDialect;
  readonly profile: Profile;
  readonly signal: AbortSignal;
  /** The one that wrote this conversation's last request, whose bytes it can reuse. */
  readonly writer?: JsonWriter;
  /** Told when the request has begun to reach the provider, which from then on may bill for it. */
  onSent?(): void;
  /** Whether the last event to be passed on was a delta. The next ones may then wait a moment, and come together. */
  isMidPart?(): boolean;
  /** Told of a rate limit on one of the provider's keys, before the request is sent with the next. */
  onKeyLimited?(fault: Fault): void;
};

export type Provider = {
  readonly name: string;
  readonly dialect: DialectName;
  readonly alsoSpeaks?: DialectName;
  readonly otherModels?: Preset["otherModels"];
  readonly baseUrl?: string;
  /** Whether it runs Anthropic's advisor tool itself. */
  readonly nativeAdvisor?: boolean;
  /** Its name in the price list. */
  readonly prices?: string;
  /** Its name in OpenTelemetry's conventions, if they have one that differs from ours. */
  readonly telemetryName?: string;
  readonly profile?: Profile;
  readonly strictness?: Strictness;
  /** Sends the reply's events to `sink`, whether or not the request streams. Throws a Fault on any failure. */
  send(options: SendOptions, sink: Sink): Promise<Ending>;
  /** The provider's own count of the prompt, where it offers one. */
  countTokens?(options: SendOptions): Promise<number | undefined>;
};

/** A model on a provider. */
export type Target = {
  /** The name as the client or the config wrote it. */
  readonly name: string;
  /** `provider/model` */
  readonly id: string;
  readonly model: string;
  readonly provider: Provider;
  readonly profile: Profile;
  readonly listing: Listing;
  /** Set where it shares no signed thinking with its provider's other models. */
  readonly issuer?: string;
};

/** The name under which a model's private data is kept, and to which alone that data returns. */
export const issuerOf = ({ issuer, provider }: Target): string => issuer ?? provider.name;

/** A model, then its fallbacks. */
export type Targets = readonly [Target, ...Target[]];
