import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type JsonObject, objectOf, objectsIn, parseJson } from "../../core/json.ts";
import { KEY_VARIABLE, type Launcher, type LaunchSession } from "../launch/launcher.ts";
import { pairOf, type RouteDescription } from "../launch/route-description.ts";
import { headless } from "./headless.ts";

/** The models that this Codex was built with. Rejects if it is too old to list them. */
async function listModels({ program, cwd, env }: Omit<LaunchSession, "folder">): Promise<JsonObject[]> {
  const options = { cwd, env, timeout: 10_000, maxBuffer: 64 * 1024 * 1024 };
  const listing = promisify(execFile)(program, ["debug", "models", "--bundled"], options);
  listing.child.stdin?.end();
  const { stdout } = await listing;
  return objectsIn(objectOf(parseJson(stdout)).models);
}

const listings = new Map<string, Promise<JsonObject[]>>();

function bundledModels(agent: Omit<LaunchSession, "folder">): Promise<JsonObject[]> {
  const listing = listings.get(agent.program) ?? listModels(agent).catch(() => []);
  listings.set(agent.program, listing);
  return listing;
}

/**
 * Writes a catalog that describes the route, without which Codex warns at each start. An entry must hold a system
 * prompt, so it is a copy of one of Codex's own, less what only OpenAI's service has.
 */
async function writeCatalog(route: RouteDescription, session: LaunchSession): Promise<string | undefined> {
  const models = await bundledModels(session);
  // Entries with a `tool_mode` have the model call its tools by writing JavaScript.
  const base = models.find(({ tool_mode }) => !tool_mode);
  if (!base || models.some(({ slug }) => slug === route.name)) return undefined;
  const entry = {
    ...base,
    slug: route.name,
    display_name: route.name,
    description: pairOf(route),
    visibility: "list",
    ...(route.context_window && { context_window: route.context_window, max_context_window: route.context_window }),
    default_reasoning_level: null,
    default_reasoning_summary: "auto",
    support_verbosity: false,
    supports_search_tool: false,
    web_search_tool_type: "text",
    additional_speed_tiers: [],
    service_tiers: [],
    upgrade: null,
  };
  const file = join(session.folder, "models.json");
  writeFileSync(file, JSON.stringify({ models: [entry] }));
  return file;
}

export const launcher: Launcher = {
  package: "@openai/codex",
  keyVariable: KEY_VARIABLE,
  prepare: bundledModels,
  headless,
  async command({ url, route, args, session }) {
    const provider = { name: "Conferee", base_url: `${url}/v1`, env_key: KEY_VARIABLE, wire_api: "responses" };
    const settings = {
      model: route.name,
      model_context_window: route.context_window,
      model_catalog_json: session && (await writeCatalog(route, session)),
      model_provider: "conferee",
      ...Object.fromEntries(
        Object.entries(provider).map(([name, value]) => [`model_providers.conferee.${name}`, value]),
      ),
    };
    const flags = Object.entries(settings).flatMap(([name, value]) =>
      value === undefined ? [] : ["-c", `${name}=${JSON.stringify(value)}`],
    );
    // Its shared background server would outlive the launch, and has neither our key nor our files.
    const alone = session && !args.includes("--no-daemon") ? ["--no-daemon"] : [];
    return { env: {}, args: [...flags, ...alone, ...args] };
  },
};
