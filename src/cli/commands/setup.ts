import { Fault } from "../../core/fault.ts";
import { chooseRoute } from "../choose-route.ts";
import type { ConfigOption } from "../open-engine.ts";
import { routesWithoutKeys } from "../routes-without-keys.ts";

export type SetupOptions = ConfigOption & { readonly route?: string; readonly url?: string };

/** What a client must know. The sizes are in tokens, and undefined where no executor's is known. */
type Settings = { readonly url: string; readonly route: string; readonly context?: number; readonly output?: number };

const KEY_VARIABLE = "CONFEREE_API_KEY";
/** An open gateway ignores the key, but clients refuse to start without one. */
const KEY = `"\${${KEY_VARIABLE}:-unused}"`;

/** What Claude Code and opencode ask for at most, unless told less. */
const USUAL_OUTPUT = 32_000;

const json = JSON.stringify;
const quoted = (word: string) => (/^[\w.:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** One command, so that its variables don't stay in a shell that may later start the gateway. */
const command = (...words: (string | 0 | undefined)[]) => words.filter(Boolean).join(" \\\n  ");

/** Clients keep this much of the context free for the reply, so it must leave room for a prompt. */
const replyRoom = (context: number, output = USUAL_OUTPUT) => Math.min(output, USUAL_OUTPUT, Math.ceil(context / 4));

function claude({ url, route, context, output }: Settings): string {
  const reply = context ? replyRoom(context, output) : output;
  return command(
    `ANTHROPIC_BASE_URL=${quoted(url)}`,
    `ANTHROPIC_AUTH_TOKEN=${KEY}`,
    // A key for Anthropic in the user's shell would be sent as well.
    "ANTHROPIC_API_KEY=",
    // Subagents and background work ask for these by tier.
    ...["HAIKU", "SONNET", "OPUS"].map((tier) => `ANTHROPIC_DEFAULT_${tier}_MODEL=${route}`),
    // Labels housekeeping requests, so that no advice is spent on them.
    "CLAUDE_CODE_GATEWAY_HINT_HEADERS=1",
    context && `CLAUDE_CODE_MAX_CONTEXT_TOKENS=${context}`,
    reply && `CLAUDE_CODE_MAX_OUTPUT_TOKENS=${reply}`,
    `claude --model=${route}`,
  );
}

function codex({ url, route, context }: Settings): string {
  const set = (name: string, value: string | number) => `-c ${quoted(`${name}=${json(value)}`)}`;
  const provider = { name: "Conferee", base_url: `${url}/v1`, env_key: KEY_VARIABLE, wire_api: "responses" };
  return command(
    `${KEY_VARIABLE}=${KEY} codex`,
    set("model", route),
    context && set("model_context_window", context),
    set("model_provider", "conferee"),
    ...Object.entries(provider).map(([field, value]) => set(`model_providers.conferee.${field}`, value)),
  );
}

function opencode({ url, route, context, output }: Settings): string {
  const conferee = {
    npm: "@ai-sdk/openai-compatible",
    name: "Conferee",
    options: { baseURL: `${url}/v1`, apiKey: `{env:${KEY_VARIABLE}}` },
    models: { [route]: { limit: context && { context, output: replyRoom(context, output) } } },
  };
  const config = { model: `conferee/${route}`, small_model: `conferee/${route}`, provider: { conferee } };
  return command(`${KEY_VARIABLE}=${KEY}`, `OPENCODE_CONFIG_CONTENT=${quoted(json(config, null, 2))}`, "opencode");
}

const sdk = ({ url, route, context }: Settings) => `export const model = ${json(route)};
export const contextWindow = ${context};

const apiKey = process.env.${KEY_VARIABLE} ?? "unused";

// For new OpenAI(openai).
export const openai = { baseURL: ${json(`${url}/v1`)}, apiKey };

// For new Anthropic(anthropic), which adds /v1 itself.
export const anthropic = { baseURL: ${json(url)}, apiKey };

// For the Vercel AI SDK's createOpenAI(vercel) and createAnthropic(vercel).
export const vercel = openai;`;

const CLIENTS = new Map(Object.entries({ claude, codex, opencode, sdk }));

/** Prints the settings that point a client at a route: a POSIX shell command, or for `sdk` a JavaScript module. */
export async function setup(client: string, options: SetupOptions): Promise<void> {
  const write = CLIENTS.get(client);
  if (!write) throw mistake(`Unknown client ${json(client)}. Choose one of: ${[...CLIENTS.keys()].join(", ")}.`);
  const url = rootOf(options.url ?? "http://127.0.0.1:4141");
  const { name, executors } = chooseRoute(await routesWithoutKeys(options), options.route);
  // Any fallback may have to take the conversation over.
  const context = smallest(executors.map(({ profile, listing }) => profile.context_window ?? listing.contextWindow()));
  const output = smallest(executors.map(({ profile }) => profile.max_output));
  console.log(write({ url, route: name, context, output }));
  if (!context) {
    const { id } = executors[0];
    console.error(`The context size of ${id} is unknown, so the client will guess. Set models.${id}.context_window.`);
  }
}

/** The gateway's address without a trailing `/v1`, which each client wants in its own way. */
function rootOf(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
    throw mistake("--url: expected an http or https address with no query or password, such as http://127.0.0.1:4141.");
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}

function smallest(sizes: readonly (number | undefined)[]): number | undefined {
  const known = sizes.filter((size) => size !== undefined);
  return known.length ? Math.min(...known) : undefined;
}

const mistake = (message: string) => new Fault("invalid_config", message);
