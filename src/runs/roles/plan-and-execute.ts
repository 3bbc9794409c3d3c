// The planner's and the executor's turns.
import { Fault } from "../../core/fault.ts";
import type { FunctionTool } from "../../core/request.ts";
import { isCall, type Message, replyText, said } from "../../core/transcript.ts";
import { type AgentDefinition, plannerOf } from "../agent.ts";
import type { Fact } from "../state/facts.ts";
import type { RunState } from "../state/state.ts";
import type { Tools } from "../tools/risk.ts";
import { type AskModel, askFor, requireComplete, toolFrom } from "./asking.ts";
import { planSchema, readPlan } from "./plan.ts";
import { executorPrompt, PLAN_TOOL, PLAN_TOOL_ABOUT, plannerPrompt, planRequest, taskWithPlan } from "./prompts.ts";

let planTool: FunctionTool | undefined;
function thePlanTool(): FunctionTool {
  planTool ??= toolFrom(PLAN_TOOL, PLAN_TOOL_ABOUT, planSchema);
  return planTool;
}

export async function plan(
  { start, plannerDialogue }: RunState,
  agent: AgentDefinition,
  tools: Tools,
  ask: AskModel,
): Promise<Fact> {
  const messages = [
    said("system", plannerPrompt(agent.instructions, tools)),
    said("user", planRequest(start.task, plannerDialogue, start.lessons)),
  ];
  const thinking = agent.reasoning && { effort: agent.reasoning.effort, budget: agent.reasoning.max_tokens };
  const question = { model: plannerOf(agent), messages, thinking };
  return {
    type: "planned",
    plan: await askFor(ask, "planner", question, thePlanTool(), (raw) => readPlan(raw, tools)),
    model: question.model,
  };
}

/** The opening never changes, and a long plan is too dear to write out for every step. */
const openings = new WeakMap<RunState, readonly Message[]>();
function openingOf(run: RunState, { instructions }: AgentDefinition): readonly Message[] {
  const opening = openings.get(run) ?? [
    said("system", executorPrompt(instructions, run.firstPlan !== undefined)),
    said("user", taskWithPlan(run.start.task, run.plannerDialogue, run.firstPlan?.plan, run.firstPlan?.approval?.note)),
  ];
  openings.set(run, opening);
  return opening;
}

export async function execute(run: RunState, agent: AgentDefinition, tools: Tools, ask: AskModel): Promise<Fact> {
  const offered = [...tools.values()].map(
    ({ name, description, schema }): FunctionTool => ({ kind: "function", name, description, schema }),
  );
  const reply = await ask({
    model: agent.model,
    messages: openingOf(run, agent).concat(run.executor.transcript),
    tools: run.firstPlan ? [...offered, thePlanTool()] : offered,
  });
  const { parts } = requireComplete(reply, "executor");
  const [text, calls] = [
    replyText(parts),
    parts.filter(isCall).map(({ id, name, arguments: raw }) => ({ id, name, arguments: raw })),
  ];
  if (!calls.length && !text.trim())
    throw new Fault("empty_reply", "The executor stopped without saying what it had done.");
  return { type: "replied", text, calls, model: agent.model };
}
