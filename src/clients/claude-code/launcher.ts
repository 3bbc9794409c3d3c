import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import shellQuote from "shell-quote";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { CommandOptions, Launcher, LaunchSession } from "../launch/launcher.ts";
import { pairOf, type RouteDescription, replyRoom } from "../launch/route-description.ts";
import { headless } from "./headless.ts";
import { ownStatusLine, takeSettings } from "./settings.ts";
import type { StatusLineSetup } from "./status-line.ts";

/** Each would send requests, or a credential of the person's, somewhere else. */
const BLANKED = ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY"]
  .map((provider) => `CLAUDE_CODE_USE_${provider}`)
  .concat(
    "CLAUDE_CODE_OAUTH_TOKEN",
    "ANTHROPIC_UNIX_SOCKET",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
  );

function variables({ url, route, args, session }: CommandOptions): Record<string, string> {
  const reply = replyRoom(route);
  const inherited = BLANKED.filter((name) => session?.env[name]);
  return {
    ANTHROPIC_BASE_URL: url,
    ...Object.fromEntries(["ANTHROPIC_API_KEY", ...inherited].map((name) => [name, ""])),
    // Makes it ignore the addresses, keys and models in its settings files, which otherwise beat these variables.
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
    // Subagents and background work ask for these by tier.
    ...Object.fromEntries(
      ["HAIKU", "SONNET", "OPUS", "FABLE"].map((tier) => [`ANTHROPIC_DEFAULT_${tier}_MODEL`, route.name]),
    ),
    // Otherwise "Default" in /model is the route with `[1m]`, whose context is taken to be a million tokens.
    ANTHROPIC_DEFAULT_MODEL: route.name,
    // Labels housekeeping requests, so that no advice is spent on them.
    CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1",
    ...(route.context_window && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(route.context_window) }),
    // Without it, that option silently does nothing.
    ...(args.some((arg) => /^--advisor(=|$)/.test(arg)) && { CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL: "1" }),
    ...(reply && { CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(reply) }),
  };
}

/** For `/cost`, which prices a name that it doesn't know as Opus. It takes prices only from whoever starts it. */
function pricing({ prices }: RouteDescription): JsonObject {
  const rows = Object.entries(prices).map(([model, { input, output, cache_read, cache_write, cache_write_1h }]) => [
    model,
    { input, output, cacheRead: cache_read, cacheWrite: cache_write, cacheWrite1h: cache_write_1h },
  ]);
  return { modelPricing: { overrides: Object.fromEntries(rows) } };
}

function statusLine({ url, route }: CommandOptions, session: LaunchSession, own: JsonObject): JsonObject {
  const setup: StatusLineSetup = { url, route: route.name, own };
  const file = join(session.folder, "status-line.json");
  writeFileSync(file, JSON.stringify(setup));
  const script = fileURLToPath(new URL("status-line.js", import.meta.url));
  // Only an interval makes it run during a request, which is when consultations happen.
  return { ...own, type: "command", command: shellQuote.quote([process.execPath, script, file]), refreshInterval: 1 };
}

export const launcher: Launcher = {
  package: "@anthropic-ai/claude-code",
  keyVariable: "ANTHROPIC_AUTH_TOKEN",
  headless,
  async command(options) {
    const { route, session } = options;
    const env = variables(options);
    const model = `--model=${route.name}`;
    if (!session) return { env, args: [model, ...options.args] };

    // Only the last --settings counts, so the person's are merged with ours. They may hold secrets, hence the file.
    const { given, args } = takeSettings(options.args, session.cwd);
    const settings = {
      modelPicker: { replaceBuiltInOptions: true, options: [{ model: route.name, description: pairOf(route) }] },
      ...given,
      env: { ...objectOf(given.env), ...env },
      statusLine: statusLine(options, session, ownStatusLine(given, args, session)),
    };
    const file = join(session.folder, "settings.json");
    writeFileSync(file, JSON.stringify(settings));
    return { env, args: [model, "--settings", file, "--managed-settings", JSON.stringify(pricing(route)), ...args] };
  },
};
