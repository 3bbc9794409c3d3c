import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import { Fault, invalid } from "../../core/fault.ts";
import { isAdvisor, type ModelRequest } from "../../core/request.ts";
import { isAdvisorBlock } from "../../core/transcript.ts";
import { ADVISOR_BETA } from "../../dialects/messages/advisor.ts";
import { howToTurnOn } from "../../providers/catalog.ts";
import type { Target, Targets } from "../../providers/provider.ts";
import { type Advisor, modelsNamedBy } from "../advisor.ts";
import { outranks } from "./ranks.ts";

export type ValidateAdvisorsOptions = {
  /** The request as the client sent it. */
  readonly request: ModelRequest;
  readonly executors: Targets;
  readonly strict: boolean;
  readonly maxAdvisors: number;
  find(model: string): Target | undefined;
  allows(model: string): boolean;
};

/** Throws a Fault if the request can't be served with these advisors. Returns what is only worth a warning. */
export function validateAdvisors(options: ValidateAdvisorsOptions, advisors: readonly Advisor[]): string[] {
  const { request, executors, strict, maxAdvisors, find, allows } = options;
  const declared = advisors.filter(({ type }) => type);
  if (strict) checkStrictly(request, declared);
  if (declared.length > maxAdvisors)
    throw invalid("tools", `at most ${maxAdvisors} advisors are allowed (limits.advisors)`);
  if (advisors.length && request.requiredFields?.includes("n"))
    throw invalid("n", "must be 1 when an advisor is in play");
  const named = modelsNamedBy(declared);
  const barred = named.find((model) => !allows(model));
  if (barred) throw new Fault("forbidden", `This key may not use the advisor model ${JSON.stringify(barred)}.`);

  const weak = advisors.flatMap(({ model, type, maxTokens = 0 }) => {
    const target = model && find(model);
    if (!target) return [];
    const cap = target.profile.max_output ?? Infinity;
    if (type === NATIVE_ADVISOR && maxTokens > cap)
      throw invalid("tools.advisor.max_tokens", `${model} writes at most ${cap} tokens`);
    if (!outranks(executors[0], target)) return [];
    const problem = `the advisor ${model} is weaker than the executor ${executors[0].name}`;
    if (strict) throw invalid("tools", problem);
    return problem;
  });
  const ignored = request.tools.filter(isAdvisor).flatMap((tool) => tool.ignored ?? []);
  return [
    ...named.filter((model) => !find(model)).map(unknownModel),
    ...ignored.map((field) => `an advisor's ${field} is ignored; only a route's advisor can be given tools`),
    ...weak,
  ];
}

/** The executor is told only that there is no advice, so this is where a person learns why. */
const unknownModel = (model: string) =>
  `Unknown advisor model ${JSON.stringify(model.slice(0, 256))}. ${howToTurnOn(model) ?? "Write provider/model, with a provider that is on."}`;

/** What Anthropic would reject in a request's use of its advisor tool, and we reject only under `advisor.strict`. */
function checkStrictly({ headers, messages }: ModelRequest, declared: readonly Advisor[]): void {
  if (declared.some(({ type }) => type === NATIVE_ADVISOR) && !headers?.["anthropic-beta"]?.includes(ADVISOR_BETA))
    throw invalid("anthropic-beta", `the ${NATIVE_ADVISOR} tool needs the beta header ${ADVISOR_BETA}`);
  const hasBlocks = messages.some(({ parts }) =>
    parts.some((part) => isAdvisorBlock(part) && part.type === NATIVE_ADVISOR),
  );
  if (hasBlocks && !declared.length)
    throw invalid("messages", "the history has advisor blocks, but tools has no advisor");
}
