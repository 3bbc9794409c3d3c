import * as z from "zod";
import type { Environment } from "../core/environment.ts";
import { invalid } from "../core/fault.ts";
import { profileSchema } from "../core/profile.ts";
import { DIALECTS, type DialectName } from "../core/wire.ts";
import { upstreamDialects } from "../dialects/index.ts";
import { isSwitchedOn, type Preset } from "../models/preset.ts";
import { PRESETS, presetNamed } from "../models/presets.ts";
import { secretsInUrl } from "../redact/known-secrets.ts";
import { detectCutPrompts } from "./cut-prompt.ts";
import { demoProvider } from "./demo.ts";
import type { Provider } from "./provider.ts";
import { keyRing } from "./retry/key-ring.ts";
import { bedrockTransport } from "./transport/bedrock.ts";
import { overHttp } from "./transport/http.ts";
import type { Network } from "./transport/network.ts";
import { type ProviderAddress, plainTransport, type Transport } from "./transport/transport.ts";
import { vertexTransport } from "./transport/vertex.ts";

const headerValue = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]*$/, "expected printable ASCII on one line");

export const providerSchema = z.strictObject({
  preset: z.enum(Object.keys(PRESETS)).optional(),
  dialect: z.enum(DIALECTS).optional(),
  base_url: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }).optional(),
  api_key: z.union([headerValue, z.array(headerValue).min(1)], "expected a key, or a list of keys").optional(),
  headers: z.record(z.string().regex(/^[\w-]+$/), headerValue).optional(),
  region: z
    .string()
    .regex(/^[a-z0-9-]+$/, "expected a region, such as us-east-1")
    .optional(),
  project: z
    .string()
    .regex(/^[\w.:-]+$/, "expected a Google Cloud project's id")
    .optional(),
  native_advisor: z.boolean().optional(),
  omit: z.array(z.string()).optional(),
  betas: z.array(z.string()).optional(),
  profile: profileSchema.optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

/** A provider's settings come from its config, then from its preset and the environment. */
type Sources = {
  readonly name: string;
  readonly config: ProviderConfig;
  readonly preset?: Preset;
  readonly env: Environment;
};

/** The demo provider, the built-in ones whose variables are set, and the configured ones. */
export function configureProviders(
  configured: Readonly<Record<string, ProviderConfig>>,
  env: Environment,
  network: Network,
): Provider[] {
  const found = Object.entries(PRESETS)
    .filter(([, preset]) => isSwitchedOn(preset, env))
    .map(([name]): [string, ProviderConfig] => [name, {}]);
  const providers = Object.entries({ ...Object.fromEntries(found), ...configured }).map(([name, config]) =>
    configure({ name, config, preset: presetNamed(config.preset ?? name), env }, network),
  );
  return [demoProvider, ...providers];
}

function configure(sources: Sources, network: Network): Provider {
  const { name, config, preset, env } = sources;
  const dialect = config.dialect ?? dialectAt(config.base_url, preset);
  if (!dialect) throw invalid(`providers.${name}.dialect`, `required: one of ${DIALECTS.join(", ")}`);
  const region = config.region ?? preset?.region?.(env);
  const baseUrl = config.base_url ?? baseUrlOf(sources, dialect, region);
  if (!baseUrl || !/^https?:/i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw invalid(`providers.${name}.base_url`, "required: an http or https URL");
  }
  const strictness = { omit: config.omit ?? preset?.omit, betas: config.betas ?? preset?.betas };
  const [key, ...otherKeys] = [config.api_key ?? (preset?.keyVariable && env[preset.keyVariable]?.trim())].flat();
  const senderWith = (key: string | undefined) => {
    const headers = headersOf(sources, dialect, key);
    const transport = transportOf(sources, { baseUrl, headers }, region);
    return overHttp(
      { name, transport, strictness, secrets: [...Object.values(headers), ...secretsInUrl(baseUrl)] },
      network,
    );
  };
  const { send, countTokens } = keyRing([senderWith(key), ...otherKeys.map(senderWith)]);
  return {
    name,
    dialect,
    baseUrl,
    alsoSpeaks: config.dialect ? undefined : preset?.alsoSpeaks,
    otherModels: preset?.otherModels,
    nativeAdvisor: upstreamDialects[dialect].carries.advisorTool && (config.native_advisor ?? preset?.nativeAdvisor),
    prices: preset?.prices,
    telemetryName: preset?.telemetryName,
    profile: {
      ...(preset?.webSearch && dialect === preset.dialect && { web_search: true }),
      ...preset?.profile,
      ...config.profile,
    },
    strictness,
    send: preset?.cutsPrompts ? detectCutPrompts(send) : send,
    countTokens,
  };
}

function dialectAt(baseUrl: string | undefined, preset: Preset | undefined): DialectName | undefined {
  const { compatible, dialect } = preset ?? {};
  return baseUrl && compatible && !compatible.unlessAt.test(baseUrl) ? compatible.dialect : dialect;
}

const baseUrlOf = ({ preset, env }: Sources, dialect: DialectName, region: string | undefined) =>
  preset?.compatible?.dialect === dialect ? preset.compatible.baseUrl : preset?.baseUrl(env, region);

function headersOf({ config, preset }: Sources, dialect: DialectName, key: string | undefined): Record<string, string> {
  const keyHeader = preset?.keyHeader ?? upstreamDialects[dialect].keyHeader;
  const own = Object.entries(config.headers ?? {}).map(([header, value]) => [header.toLowerCase(), value]);
  return {
    ...(key && { [keyHeader]: keyHeader === "authorization" ? `Bearer ${key}` : key }),
    ...Object.fromEntries(own),
  };
}

function transportOf({ name, config, preset, env }: Sources, endpoint: ProviderAddress, region = ""): Transport {
  const refuse = (field: keyof ProviderConfig, why: string) => {
    if (config[field]) throw invalid(`providers.${name}.${field}`, why);
  };
  if (preset?.cloud !== "vertex") refuse("project", "only vertex takes a project");
  if (!preset?.cloud) {
    refuse("region", "only bedrock and vertex take a region");
    return plainTransport(endpoint);
  }
  if (config.dialect !== preset.dialect && config.dialect !== preset.otherModels?.dialect)
    refuse("dialect", `${preset.cloud} serves Claude, on ${preset.dialect} only`);
  if (!region) throw invalid(`providers.${name}.region`, "required, unless AWS_REGION is set");
  if (preset.cloud === "bedrock") return bedrockTransport(endpoint, region, env);
  const project = config.project ?? (env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT);
  if (!project) throw invalid(`providers.${name}.project`, "required, unless ANTHROPIC_VERTEX_PROJECT_ID is set");
  return vertexTransport(endpoint, region, project, env);
}
