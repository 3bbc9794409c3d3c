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

  args({ port, home, upstream, workload, profile }) {
    const config = {
      data_dir: join(home, "data"),
      default_provider: "mock",
      providers: { mock: { dialect: workload.upstream, base_url: `${upstream.origin}/v1`, api_key: "sk-mock" } },
      models: Object.fromEntries(Object.keys(models).map((name) => [`mock/${name}`, modelProfile])),
      ...workload.config,
    };
    const file = join(home, "conferee.yaml");
    // JSON is YAML.
    writeFileSync(file, JSON.stringify(config, null, 2));
    const profiling = profile ? ["--cpu-prof", `--cpu-prof-dir=${join(profile, workload.name)}`] : [];
    return [...profiling, entry, "serve", "--config", file, "--port", String(port)];
  },
};
