import * as z from "zod";
import { describeIssue } from "../../core/check.ts";
import { parseJson } from "../../core/json.ts";
import { holdsMask } from "../../redact/redact.ts";
import { highest, RISKS, type Risk, type Tools } from "../tools/risk.ts";

const MAX_STEPS = 1000;
const MAX_PROBLEMS = 20;

const step = z.object({
  step_number: z.int(),
  action: z.string().min(1).describe("What the step does, for the person who will approve it."),
  risk_level: z.enum(RISKS),
  reversible: z.boolean(),
  tool_required: z.string().nullish().describe("The one tool that the step calls, if any."),
  arguments: z.record(z.string(), z.unknown()).nullish().describe("The tool's exact input, if it is already known."),
  dependencies: z.array(z.int()).nullish().describe("The steps that must succeed first."),
});

export const planSchema = z.object({
  task_description: z.string().min(1).describe("The task in your own words."),
  task_complexity: z.enum(["simple", "moderate", "complex", "critical"]),
  proposed_steps: z.array(step).max(MAX_STEPS),
  missing_information: z.array(z.string()).nullish().describe("With clarify: the questions to ask."),
  potential_issues: z.array(z.string()).nullish(),
  recommendation: z.enum(["proceed", "clarify", "reject"]),
  rejection_reason: z.string().nullish(),
});

type Proposed = z.infer<typeof planSchema>;
/** `risk` is ours: the tool's risk, raised by what the step says of itself. */
export type Step = z.infer<typeof step> & { readonly risk: Risk };
export type Plan = Omit<Proposed, "proposed_steps"> & { readonly proposed_steps: readonly Step[] };

export type ReadResult<T> = { readonly value: T; readonly problems?: undefined } | { readonly problems: string };

/** A function call's arguments, or what to tell the model is wrong with them. */
export function readArguments<T>(schema: z.ZodType<T>, raw: string): ReadResult<T> {
  const result = schema.safeParse(parseJson(raw));
  if (result.success) return { value: result.data };
  return listed(result.error.issues.map((issue) => `${issue.path.join(".") || "arguments"}: ${describeIssue(issue)}`));
}

const listed = (problems: readonly string[]) => ({ problems: problems.slice(0, MAX_PROBLEMS).join("\n") });

export async function readPlan(raw: string, tools: Tools): Promise<ReadResult<Plan>> {
  const read = readArguments(planSchema, raw);
  if (read.problems !== undefined) return read;
  const problems: string[] = [];
  for await (const problem of problemsOf(read.value, tools)) problems.push(problem);
  if (problems.length) return listed(problems);
  const proposed_steps = read.value.proposed_steps.map((each) => ({
    ...each,
    risk: highest([
      each.risk_level,
      each.reversible ? "low" : "high",
      tools.get(each.tool_required ?? "")?.risk ?? "low",
    ]),
  }));
  return { value: { ...read.value, proposed_steps } };
}

async function* problemsOf(plan: Proposed, tools: Tools): AsyncGenerator<string> {
  const steps = plan.proposed_steps;
  const numbers = new Set(steps.map((each) => each.step_number));
  if (plan.recommendation === "proceed" && !steps.length)
    yield "proposed_steps: a plan to proceed needs at least one step";
  if (plan.recommendation === "clarify" && !plan.missing_information?.length)
    yield "missing_information: list the questions to ask";
  if (numbers.size < steps.length) yield "proposed_steps: each step_number must be unique";
  for (const { step_number, tool_required, dependencies, arguments: input } of steps) {
    const tool = tools.get(tool_required ?? "");
    if (tool_required && !tool) yield `step ${step_number}: there is no tool named ${tool_required}`;
    if (input && holdsMask(JSON.stringify(input)))
      yield `step ${step_number}: the arguments hold a credential that is hidden from you; leave them out, and the executor will fill them in`;
    const wrong = input && (await tool?.check(input));
    if (wrong)
      yield `step ${step_number}: the arguments don't fit ${tool_required} (${wrong}); leave them out if they aren't all known yet`;
    for (const number of dependencies ?? [])
      if (!numbers.has(number)) yield `step ${step_number}: it depends on step ${number}, which doesn't exist`;
  }
  if (hasCycle(steps)) yield "proposed_steps: the dependencies form a cycle";
}

function hasCycle(steps: Proposed["proposed_steps"]): boolean {
  const needs = new Map(steps.map((each) => [each.step_number, each.dependencies ?? []]));
  const visits = new Map<number, "open" | "done">();
  function loops(number: number): boolean {
    if (visits.has(number)) return visits.get(number) === "open";
    visits.set(number, "open");
    if (needs.get(number)?.some(loops)) return true;
    visits.set(number, "done");
    return false;
  }
  return [...needs.keys()].some(loops);
}
