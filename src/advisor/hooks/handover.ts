import { estimatePrompt } from "../../core/estimate.ts";
import type { ModelRequest } from "../../core/request.ts";
import { lastReplyIndex, type Message, sinceLastReply } from "../../core/transcript.ts";
import type { RouteBudget } from "../../ledger/budget/route-budget.ts";
import type { HookContext, LoopHook, ModelChoice } from "../../loop/hooks.ts";
import type { Targets } from "../../providers/provider.ts";
import type { Advisor } from "../advisor.ts";
import { TaskState } from "../checkpoints/task-state.ts";
import { advisorCalled } from "../consultation/consultation-request.ts";
import { handoverMark } from "../handover/notes.ts";
import { type HandoverRules, repliesByTheOther, ruleForNextRound, ruleInForce } from "../handover/rules.ts";

/** A route's handover. `strong` is its first advisor's model, and that one's fallbacks. */
export type RouteHandover = { readonly rules: HandoverRules; readonly strong: Targets };

export type HandoverOptions = RouteHandover & {
  readonly request: ModelRequest;
  readonly executors: Targets;
  readonly advisors: readonly Advisor[];
  readonly budget?: RouteBudget;
  /** The turn's, for the ledger. */
  readonly warnings: string[];
};

/** Reserved for a round's output. An agent's cap is many times what it writes, and would crowd out everything else. */
const ROUND_OUTPUT = 4096;

/** Gives rounds to the stronger model when a rule calls for it and the budget allows. */
export function handoverHook(options: HandoverOptions): LoopHook {
  const { rules, strong, request, executors, advisors, budget, warnings } = options;

  function reserveRound(budget: RouteBudget, transcript: readonly Message[], continues: boolean) {
    const promptTokens = estimatePrompt({ tools: request.tools, messages: transcript });
    const lastReply = lastReplyIndex(transcript);
    const fresh = estimatePrompt({ tools: [], messages: transcript.slice(lastReply) });
    const cachedTokens = continues && lastReply >= 0 ? promptTokens - fresh : 0;
    const outputCap = Math.min(request.maxTokens ?? Infinity, ROUND_OUTPUT);
    return budget.reserve({ purpose: "work", listing: strong[0].listing, promptTokens, cachedTokens, outputCap });
  }

  async function chooseModel({ transcript, announce }: HookContext): Promise<ModelChoice | undefined> {
    const task = new TaskState(transcript, (call) => advisorCalled(advisors, call) !== undefined);
    const [current, rule] = [ruleInForce(task.messages), ruleForNextRound(rules, task)];
    const reservation = rule && budget && (await reserveRound(budget, transcript, current !== undefined));
    if (rule && (reservation || !budget)) {
      if (rule !== current) await announce({ type: "handover", reason: rule, model: strong[0].id });
      return {
        mark: rule === current ? undefined : handoverMark(rule),
        standIns: { targets: strong, purpose: { handover: rule }, reservation },
      };
    }
    const overBudget = rule !== undefined;
    const warning = `${rule}: the route's budget has no room for a round of ${strong[0].id}`;
    if (overBudget && !warnings.includes(warning)) warnings.push(warning);
    if (current) await announce({ type: "handover", reason: "hand_back", model: executors[0].id, overBudget });
    // An earlier task may have ended in the stronger model's hands.
    return ruleInForce(transcript) && { mark: handoverMark("hand_back", !current) };
  }

  return {
    chooseModel,
    async amendRequest(round) {
      const { messages } = round;
      if (!sinceLastReply(messages).some(({ handover }) => handover)) return round;
      return { ...round, repliesByOthers: repliesByTheOther(messages) };
    },
  };
}
