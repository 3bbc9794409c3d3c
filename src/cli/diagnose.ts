import { asFault, Fault, messageOf } from "../core/fault.ts";
import type { FunctionTool } from "../core/request.ts";
import { said } from "../core/transcript.ts";
import type { Engine } from "../engine/engine.ts";
import { presetNamed } from "../models/presets.ts";
import { isPriced } from "../models/prices.ts";
import { NO_LISTENER } from "../providers/model-client.ts";
import type { Provider, Target } from "../providers/provider.ts";
import type { AgentDefinition } from "../runs/agent.ts";
import { checkRisks, toolsOf } from "../runs/tools/toolset.ts";

export type Diagnosis = {
  readonly subject: string;
  /** A warning is something that works, but perhaps not as was meant. */
  readonly status: "ok" | "warning" | "problem";
  readonly detail: string;
  readonly fix?: string;
};

/** A model, and the places in the config that name it. */
type Use = { readonly target: Target; readonly places: Set<string>; needsTools: boolean };

const PATIENCE_S = 30;
/** The least that OpenAI takes. */
const FEWEST_TOKENS = 16;
const IDLE_TOOL: FunctionTool = {
  kind: "function",
  name: "wait",
  description: "Does nothing.",
  schema: { type: "object", properties: { reason: { type: "string" } } },
};

/** Tries the store, every model that a route or an agent names, and every MCP server, all at once. */
export async function diagnose(engine: Engine): Promise<Diagnosis[]> {
  const findings = await Promise.all([
    ...routeWarnings(engine),
    tryStore(engine),
    ...usesOf(engine).map((use) => tryModel(engine, use)),
    ...Object.keys(engine.config.mcp_servers).map((name) => tryServer(engine, name)),
    ...Object.keys(engine.config.agents).map((name) => riskProblems(engine.runs.agent(name))),
  ]);
  return findings.flat();
}

function routeWarnings({ routes }: Engine): Diagnosis[] {
  const warning = (subject: string, detail: string, fix: string): Diagnosis => ({
    subject,
    status: "warning",
    detail,
    fix,
  });
  if (!routes.size) return [warning("routes", "there are none", "Add one under routes, or run conferee init.")];
  return [...routes.values()]
    .filter(({ advisors, arms }) => !advisors.length && !arms)
    .map(({ name }) => warning(`route ${name}`, "it has no advisor", `Add one under routes.${name}.advisors.`));
}

async function tryStore({ store, config, dataDir }: Engine): Promise<Diagnosis> {
  try {
    // This deletes nothing, but only a store that can be written takes it.
    await store.use((db) => db.deleteFrom("budgets").where("at", "<", 0).execute());
    return { subject: "store", status: "ok", detail: config.database_url ? "PostgreSQL" : `SQLite in ${dataDir}` };
  } catch (error) {
    const fix = config.database_url
      ? "Check database_url, and that PostgreSQL is up."
      : `Make ${dataDir} a folder that you can write to, or set data_dir to one.`;
    return { subject: "store", status: "problem", detail: messageOf(error), fix };
  }
}

async function tryServer({ tools }: Engine, name: string): Promise<Diagnosis> {
  const subject = `MCP server ${name}`;
  try {
    const { length } = await tools.toolsOf([name]);
    return { subject, status: length ? "ok" : "warning", detail: `${length} tool${length === 1 ? "" : "s"}` };
  } catch (error) {
    return { subject, status: "problem", detail: messageOf(error), fix: `Its settings are under mcp_servers.${name}.` };
  }
}

/** A server that can't be used has a finding of its own. */
async function riskProblems(agent: AgentDefinition): Promise<Diagnosis[]> {
  const subject = `agent ${agent.name}`;
  try {
    return checkRisks(agent, await toolsOf(agent)).map((glob) => ({
      subject,
      status: "warning",
      detail: `The risk of ${glob} applies only to runs whose caller brings such a tool.`,
    }));
  } catch (error) {
    if (asFault(error).code !== "invalid_config") return [];
    const fix = `Correct agents.${agent.name}.risk.`;
    return [{ subject, status: "problem", detail: messageOf(error), fix }];
  }
}

function usesOf(engine: Engine): Use[] {
  const uses = new Map<string, Use>();
  const add = (targets: readonly Target[], place: string, needsTools: boolean) => {
    for (const target of targets) {
      const use = uses.get(target.id) ?? { target, places: new Set(), needsTools };
      use.places.add(place);
      use.needsTools ||= needsTools;
      uses.set(target.id, use);
    }
  };
  for (const { name, executor, executors, advisors, subagents, safeguards } of engine.routes.values()) {
    add(executors, `routes.${name}`, advisors.length > 0);
    if (subagents) add(engine.executorsOf(subagents), `routes.${name}`, true);
    if (safeguards) add(engine.executorsOf(safeguards.judge), `routes.${name}`, false);
    for (const { model, fallbacks, mcp_servers } of advisors) {
      const targets = [model ?? executor, ...(fallbacks ?? [])].map((each) => engine.catalog.get(each));
      add(targets, `routes.${name}`, Boolean(mcp_servers?.length));
    }
  }
  for (const [name, { model, planner, reviewer }] of Object.entries(engine.config.agents)) {
    for (const each of [model, planner, reviewer]) if (each) add(engine.executorsOf(each), `agents.${name}`, true);
  }
  return [...uses.values()];
}

/** Asks the model alone and outside the ledger, so that neither a fallback nor a failing store affects the result. */
async function tryModel({ models }: Engine, use: Use): Promise<Diagnosis> {
  const { target, needsTools } = use;
  const subject = target.id;
  const request = {
    model: target.id,
    messages: [said("user", "Reply with OK.")],
    tools: needsTools ? [IDLE_TOOL] : [],
    stream: false,
    maxTokens: FEWEST_TOKENS,
  };
  const began = Date.now();
  const signal = AbortSignal.timeout(PATIENCE_S * 1000);
  try {
    await models.ask([target], request, { signal, listener: NO_LISTENER, onAttempt() {} });
  } catch (error) {
    const fault = signal.aborted ? new Fault("timeout", `no reply within ${PATIENCE_S} s`) : asFault(error);
    const detail = messageOf(fault.code === "internal" ? fault.cause : fault).slice(0, 500);
    return { subject, status: "problem", detail, fix: fixFor(fault, use) };
  }
  const detail = `answered in ${Date.now() - began} ms`;
  if (isPriced(target)) return { subject, status: "ok", detail };
  const fix = `To count its cost, set models.${target.id}.price.`;
  return { subject, status: "warning", detail: `${detail}, but its price is unknown`, fix };
}

function keyOf({ provider: { name } }: Target): string {
  const preset = presetNamed(name);
  if (preset?.cloud) return `the cloud credentials for ${name}`;
  return [preset?.keyVariable, `providers.${name}.api_key`].filter(Boolean).join(" or ");
}

/** A built-in provider's, or one that ends in a version. Anthropic's SDKs take an address without it, which misleads. */
const hasUsualAddress = ({ name, baseUrl = "" }: Provider): boolean =>
  presetNamed(name) !== undefined || /\/v\d\w*\/?(?:\?|$)/.test(baseUrl);

function fixFor({ code, status }: Fault, { target, places, needsTools }: Use): string {
  const { provider } = target;
  const key = keyOf(target);
  const address = `providers.${provider.name}.base_url`;
  if (status === 401) return `Check ${key}.`;
  if (status === 403) return `Check ${key}, and that the account may use this model.`;
  if (status === 404) {
    const name = `the model's name in ${[...places].join(" and ")}`;
    if (!provider.baseUrl) return `Check ${name}.`;
    if (hasUsualAddress(provider)) return `Check ${name}, then ${address}.`;
    return `Check ${address}, which for most servers ends in /v1, then ${name}.`;
  }
  if (status === 402 || status === 429) return `Check the account's credit and rate limits at ${provider.name}.`;
  if (code === "upstream_unreachable" || code === "timeout")
    return `Check that the server is up, then ${address} and any proxy.`;
  if (code === "upstream_broken") return `Check ${address}, and that it speaks the dialect ${provider.dialect}.`;
  if (status >= 500) return `${provider.name} is failing. Try again later, or give the model fallbacks.`;
  return `Check the model's name${needsTools ? ", that it takes tools," : ""} and its profile under models.`;
}
