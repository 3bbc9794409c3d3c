import { Fault } from "../../core/fault.ts";
import { globMatcher } from "../../core/globs.ts";
import type { AgentDefinition } from "../agent.ts";
import { PLAN_TOOL } from "../roles/prompts.ts";
import { type CallerToolDefinition, callerToolOf } from "./caller-tools.ts";
import { rate, reaches, type Tools } from "./risk.ts";

/** An agent's tools and its caller's, each with its risk. Throws a Fault if they can't be had. */
export async function toolsOf(agent: AgentDefinition, callers: readonly CallerToolDefinition[] = []): Promise<Tools> {
  const all = [...(await agent.tools()), ...callers.map(callerToolOf)];
  const tools = new Map(all.map((tool) => [tool.name, rate(tool, agent.risk)]));
  if (tools.has(PLAN_TOOL))
    throw new Fault("invalid_config", `No tool can be named ${PLAN_TOOL}, which is how a plan is submitted.`);
  return tools;
}

/** Without letter case and separators, which are what a name is most often mistyped in. */
const loosely = (name: string) => name.toLowerCase().replace(/[-_./: ]/g, "");

/** Whether a glob names a server's tool, or all but matches one of these tools, with or without its server's name. */
function seemsMeantFor(names: readonly string[], glob: string): boolean {
  const spellings = names.flatMap((name) => [name, name.replace(/^.+?__/, "")]).map(loosely);
  return !loosely(glob) || glob.includes("__") || spellings.some(globMatcher([loosely(glob)]));
}

/**
 * Throws a Fault for a mistyped glob, which would let the tool that it was meant to guard run unasked. Returns the globs
 * that are taken to be for tools that a caller may bring. One that begins with a star is for whatever tools there are.
 */
export function checkRisks({ name, risk, approve_from, takesCallerTools }: AgentDefinition, tools: Tools): string[] {
  const names = [...tools.keys()];
  const unmatched = Object.entries(risk)
    .filter(
      ([glob, level]) => reaches(level, approve_from) && !glob.startsWith("*") && !names.some(globMatcher([glob])),
    )
    .map(([glob]) => glob);
  const mistyped = unmatched.find((glob) => !takesCallerTools || seemsMeantFor(names, glob));
  if (mistyped === undefined) return unmatched;
  throw new Fault(
    "invalid_config",
    `The agent ${name} gives a risk to ${mistyped}, which matches none of its tools: ${names.join(", ") || "it has none"}.`,
  );
}
