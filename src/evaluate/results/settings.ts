// What a result depends on, besides its task's text. Only what the user configured counts: a new version of Conferee
// changes built-in profiles and defaults, and that must not make anyone pay for their results again.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { schemaAt } from "../../config/config.ts";
import { digest } from "../../core/ids.ts";
import { isObject, objectOf } from "../../core/json.ts";
import type { Engine } from "../../engine/engine.ts";
import { presetNamed } from "../../models/presets.ts";
import type { Target } from "../../providers/provider.ts";
import { type EvalArm, routesOf, targetsOf } from "../arms.ts";
import type { EvalSetup } from "../setup.ts";
import type { Task } from "../tasks/task.ts";

const SCRIPT = /\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1|bat|cmd)$/i;
const EXECUTABLE = 0o111;

/** The same digest whatever the order of the fields. */
const digestOf = (value: unknown): string =>
  digest(
    JSON.stringify(value, (_, each) =>
      isObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each,
    ),
  );

function withoutDefaults(value: unknown, defaults: unknown): unknown {
  if (!isObject(value)) return value;
  const given = Object.entries(value).filter(([name, each]) => !isDeepStrictEqual(each, objectOf(defaults)[name]));
  return Object.fromEntries(given.map(([name, each]) => [name, withoutDefaults(each, objectOf(defaults)[name])]));
}

/** A route or an agent as it was written. `least` has its required fields. */
const written = ({ config }: Engine, section: "routes" | "agents", name: string, least = {}) =>
  withoutDefaults(config[section][name], (schemaAt([section, name]) as z.ZodType).parse(least));

function targetSettings({ config }: Engine, { id, model, provider }: Target) {
  const { api_key: _key, headers: _headers, ...given } = config.providers[provider.name] ?? {};
  const preset = presetNamed(given.preset ?? provider.name);
  // An address can come from a variable too.
  const builtIn = [preset?.baseUrl({}, given.region ?? preset.region?.({})), preset?.compatible?.baseUrl];
  const address = builtIn.includes(provider.baseUrl) ? undefined : provider.baseUrl;
  return { id, provider: given, address, profiles: [config.models[model], config.models[id]] };
}

const modelSettings = (engine: Engine, model: string) => ({
  model,
  routes: [...new Set([model, ...routesOf(engine, model).map(({ name }) => name)])].map((name) =>
    written(engine, "routes", name),
  ),
  targets: targetsOf(engine, model).map((target) => targetSettings(engine, target)),
});

/** The content of each script that a command names. Other files may be its output, which changes with every trial. */
function scriptsIn(command: string, folder: string): string[] {
  const words = command.match(/"[^"]*"|'[^']*'|[^\s"';&|<>()=]+/g) ?? [];
  return words.flatMap((word) => {
    try {
      const path = resolve(folder, word.replace(/^["']|["']$/g, ""));
      const stats = statSync(path);
      const isScript = stats.isFile() && (SCRIPT.test(path) || stats.mode & EXECUTABLE);
      return isScript ? digest(readFileSync(path, "latin1")) : [];
    } catch {
      return [];
    }
  });
}

export type SettingsOptions = { readonly folder: string; workspaceDigest(task: Task): string | undefined };

/** Returns a function that gives a digest of the settings for one task on one arm. */
export function settingsDigests(engine: Engine, setup: EvalSetup, { folder, workspaceDigest }: SettingsOptions) {
  const models = setup.arms.map(({ model }) => model).concat(setup.judge ?? []);
  const digests = new Map(models.map((model) => [model, digestOf(modelSettings(engine, model))]));
  return (task: Task, arm: EvalArm): string => {
    const { agent, client, workspace, judge, command = "", setup: prepare = "" } = task;
    return digestOf({
      model: digests.get(arm.model),
      masked: setup.masks(arm.model),
      consults: setup.consults(task, arm),
      agent: agent && written(engine, "agents", agent, { model: engine.config.agents[agent]?.model ?? "-" }),
      maxTokens: agent || client ? undefined : setup.maxTokens,
      judge: judge && digests.get(setup.judge ?? ""),
      workspace: workspaceDigest(task),
      // Any other task's command is run again on the saved answer, which notices every change.
      scripts: agent || client || workspace ? scriptsIn(`${prepare}\n${command}`, folder) : undefined,
    });
  };
}
