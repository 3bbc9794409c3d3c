import { type Environment, isSet } from "../core/environment.ts";
import type { Profile } from "../core/profile.ts";
import type { DialectName } from "../core/wire.ts";

/** A built-in provider. Config under the same name overrides any of it. */
export type Preset = {
  readonly dialect: DialectName;
  /** A second dialect that it serves, which spares a client that speaks it any translation. */
  readonly alsoSpeaks?: DialectName;
  /** Models that it serves in another dialect. */
  readonly otherModels?: { readonly names: RegExp; readonly dialect: DialectName };
  /** Its imitation of another API. A configured `base_url` is taken to speak that, unless it matches `unlessAt`. */
  readonly compatible?: { readonly dialect: DialectName; readonly baseUrl: string; readonly unlessAt: RegExp };
  /** It can search the web for its models, when it is asked in its own dialect. */
  readonly webSearch?: boolean;
  /** It is on when any of these is set. */
  readonly variables: readonly string[];
  /** A variable that must be set as well. */
  readonly needs?: string;
  readonly keyVariable?: string;
  /** The header that takes the key, if not the dialect's usual one. */
  readonly keyHeader?: string;
  baseUrl(env: Environment, region?: string): string | undefined;
  /** For a cloud, which has its own addresses and credentials. */
  readonly cloud?: "bedrock" | "vertex";
  region?(env: Environment): string | undefined;
  /** Top-level request fields that it rejects, and that the answer doesn't depend on. */
  readonly omit?: readonly string[];
  /** The Messages betas that it knows, if it rejects a request for any other. */
  readonly betas?: readonly string[];
  /** Bare model names that go here. */
  readonly claims?: RegExp;
  readonly nativeAdvisor?: boolean;
  /** It cuts a prompt that is too long, where others reject it. */
  readonly cutsPrompts?: boolean;
  /** Its name in the price list. */
  readonly prices?: string;
  /** Its name in OpenTelemetry's conventions, if they have one that differs from ours. */
  readonly telemetryName?: string;
  /** What holds for every model that it serves. */
  readonly profile?: Profile;
};

/** Whether the environment switches a built-in provider on. */
export const isSwitchedOn = ({ variables, needs }: Preset, env: Environment): boolean =>
  variables.some((variable) => isSet(env[variable])) && (!needs || isSet(env[needs]));
