import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { models } from "../mock/models.mjs";

const entry = join(import.meta.dirname, "../../dist/cli/main.js");

// The window is wide enough that no transcript is shortened to fit.
const modelProfile = {
  context_window: 10_000_000,
  price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 },
};

/** Runs with its default settings, plus whatever the workload has in `config`, such as routes. */
export const conferee = {
  name: "conferee",
  title: "Conferee",
  translates: true,
  consults: true,
  readyPath: "/healthz",
  helpArgs: [entry, "--help"],

  args: (settings) => [
    ...profiling(settings),
    entry,
    "serve",
    "--config",
    writeConfig(settings),
    "--port",
    String(settings.port),
  ],
};

/** The library behind the least HTTP server that lets the same clients drive it. */
export const library = {
  name: "library",
  title: "Library",
  translates: true,
  readyPath: "/healthz",
  args: (settings) => [
    ...profiling(settings),
    join(import.meta.dirname, "library-server.mjs"),
    writeConfig(settings),
    String(settings.port),
  ],
};

/** The provider `mock` speaks the workload's upstream dialect, and `mock-DIALECT` each of its `otherUpstreams`. */
function writeConfig({ home, upstream, workload }) {
  const provider = (dialect) => ({ dialect, base_url: `${upstream.origin}/v1`, api_key: "sk-mock" });
  const providers = { mock: provider(workload.upstream) };
  for (const dialect of workload.otherUpstreams ?? []) providers[`mock-${dialect}`] = provider(dialect);
  const names = Object.keys(providers).flatMap((name) => Object.keys(models).map((model) => `${name}/${model}`));
  const config = {
    data_dir: join(home, "data"),
    default_provider: "mock",
    providers,
    models: Object.fromEntries(names.map((name) => [name, modelProfile])),
    ...workload.config,
  };
  const file = join(home, "conferee.yaml");
  // JSON is YAML.
  writeFileSync(file, JSON.stringify(config, null, 2));
  return file;
}

function profiling({ profile, workload }) {
  return profile ? ["--cpu-prof", `--cpu-prof-dir=${join(profile, workload.name)}`] : [];
}
