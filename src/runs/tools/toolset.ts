import { Fault } from "../../core/fault.ts";
import { globMatcher } from "../../core/globs.ts";
import type { AgentDefinition } from "../agent.ts";
import { PLAN_TOOL } from "../roles/prompts.ts";
import { type CallerToolDefinition, callerToolOf } from "./caller-tools.ts";
import { rate, reaches, type Tools } from "./risk.ts";

/** An agent's tools and its caller's, each with its risk. Throws a Fault if they can't be had. */
export async function toolsOf(agent: AgentDefinition, callers: readonly CallerToolDefinition[] = []): Promise<Tools> {
  const all = [...(await agent.tools()), ...(await Promise.all(callers.map(callerToolOf)))];
  const tools = new Map(all.map((tool) => [tool.name, rate(tool, agent.risk)]));
  if (tools.has(PLAN_TOOL))
    throw new Fault("invalid_config", `No tool can be named ${PLAN_TOOL}, which is how a plan is submitted.`);
  return tools;
}

/**
 * A mistyped glob would let the tool that it was meant to guard run unasked. One that begins with a star is meant for
 * whatever tools there may be, so it need not match any.
 */
export function checkRisks({ name, risk, approve_from }: AgentDefinition, tools: Tools): void {
  const names = [...tools.keys()];
  for (const [glob, level] of Object.entries(risk)) {
    if (glob.startsWith("*") || !reaches(level, approve_from) || names.some(globMatcher([glob]))) continue;
    throw new Fault(
      "invalid_config",
      `The agent ${name} gives a risk to ${glob}, which matches none of its tools: ${names.join(", ") || "it has none"}.`,
    );
  }
}
