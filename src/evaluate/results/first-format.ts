// A result from 0.1.0 says what it depends on only through its key, a digest that took in that version's built-in
// profiles. Making the same digest from today's config shows whether the user has changed anything since.
import type { Engine } from "../../engine/engine.ts";
import { builtInProfile } from "../../models/profiles.ts";
import type { Target } from "../../providers/provider.ts";
import { type EvalArm, targetsOf } from "../arms.ts";
import type { EvalSetup } from "../setup.ts";
import type { Task } from "../tasks/task.ts";
import { FIRST_MODEL_PROFILES, FIRST_PROVIDER_PROFILES } from "./first-format-profiles.ts";

const FIRST_GEMINI = { baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai", dialect: "chat" };

function targetThen({ config }: Engine, { id, model, provider }: Target) {
  const given = config.providers[provider.name] ?? {};
  const preset = given.preset ?? provider.name;
  const usual = preset === "gemini" ? FIRST_GEMINI : provider;
  const profile = {
    ...builtInProfile(model, FIRST_MODEL_PROFILES),
    ...(provider.name === "demo" ? provider.profile : FIRST_PROVIDER_PROFILES[preset]),
    ...given.profile,
    ...config.models[model],
    ...config.models[id],
  };
  return [given.base_url ?? usual.baseUrl, given.dialect ?? usual.dialect, profile];
}

/** The settings as 0.1.0 spelled them. Undefined for a trial that it could not have run. */
export function firstFormatSettings(engine: Engine, setup: EvalSetup, task: Task, arm: EvalArm): unknown {
  if (!setup.route || task.client || task.workspace || setup.consults(task, arm)) return undefined;
  const { routes, agents } = engine.config;
  const described = (model: string) => [
    model,
    routes[model],
    targetsOf(engine, model).map((target) => targetThen(engine, target)),
  ];
  return [
    described(arm.model),
    task.agent ? agents[task.agent] : setup.maxTokens,
    task.judge && described(setup.judge ?? ""),
  ];
}
