import * as z from "zod";
import { invalid } from "../core/fault.ts";
import { profileSchema } from "../core/profile.ts";
import { DIALECTS } from "../core/wire.ts";
import { type Environment, PRESETS, type Preset } from "../models/presets.ts";
import { plainCarrier } from "./carrier.ts";
import { demoProvider } from "./demo.ts";
import { type Network, overHttp } from "./http.ts";
import type { Provider } from "./provider.ts";

const headerValue = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]*$/, "expected printable ASCII on one line");

export const providerSchema = z.strictObject({
  dialect: z.enum(DIALECTS).optional(),
  base_url: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }).optional(),
  api_key: headerValue.optional(),
  headers: z.record(z.string().regex(/^[\w-]+$/), headerValue).optional(),
  native_advisor: z.boolean().optional(),
  profile: profileSchema.optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

/** Shorter values are placeholders such as "none", and masking those would garble errors. */
const SHORTEST_SECRET = 8;

/** The demo provider, the built-in ones whose variables are set, and the configured ones. */
export function configureProviders(
  configured: Readonly<Record<string, ProviderConfig>>,
  env: Environment,
  network: Network,
): Provider[] {
  const found = Object.keys(PRESETS).filter(
    (name) => PRESETS[name]?.variables.some((variable) => env[variable]) && PRESETS[name].baseUrl(env),
  );
  const names = new Set([...found, ...Object.keys(configured)]);
  const presetOf = (name: string) => (Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined);
  return [
    demoProvider,
    ...[...names].map((name) => configure(name, configured[name] ?? {}, presetOf(name), env, network)),
  ];
}

function configure(
  name: string,
  config: ProviderConfig,
  preset: Preset | undefined,
  env: Environment,
  network: Network,
): Provider {
  const dialect = config.dialect ?? preset?.dialect;
  const baseUrl = (config.base_url ?? preset?.baseUrl(env))?.replace(/\/+$/, "");
  if (!dialect) throw invalid(`providers.${name}.dialect`, `required: one of ${DIALECTS.join(", ")}`);
  if (!baseUrl || !URL.canParse(baseUrl)) throw invalid(`providers.${name}.base_url`, "required: an http or https URL");
  const key = config.api_key ?? (preset?.keyless ? undefined : env[preset?.variables[0] ?? ""]?.trim());
  const keyHeader = preset?.keyHeader ?? (dialect === "messages" ? "x-api-key" : undefined);
  const headers = {
    ...(key && (keyHeader ? { [keyHeader]: key } : { authorization: `Bearer ${key}` })),
    ...config.headers,
  };
  const secrets = [key ?? "", ...Object.values(config.headers ?? {})].filter(
    (secret) => secret.length >= SHORTEST_SECRET,
  );
  return {
    name,
    dialect,
    baseUrl,
    alsoChat: !config.dialect && preset?.alsoChat,
    nativeAdvisor: dialect === "messages" && (config.native_advisor ?? preset?.nativeAdvisor),
    prices: preset?.prices,
    profile: { ...preset?.profile, ...config.profile },
    ...overHttp(name, plainCarrier(baseUrl, headers, secrets), network),
  };
}
