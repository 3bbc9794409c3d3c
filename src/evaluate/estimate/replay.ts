// Runs logged work through a route's own checkpoints, handover, brief and budget. The executor does what the log says,
// and the advisor approves.
import type { Advisor } from "../../advisor/advisor.ts";
import { agentsAdvisor } from "../../advisor/agents-advisor.ts";
import type { Moment } from "../../advisor/checkpoints/checkpoint.ts";
import { checkpointsInForce, reviewOf } from "../../advisor/checkpoints/firing.ts";
import { type DueCheckpoint, dueCheckpoint } from "../../advisor/checkpoints/index.ts";
import { TaskState } from "../../advisor/checkpoints/task-state.ts";
import { advisorRequest } from "../../advisor/consultation/advisor-request.ts";
import { handoverHook } from "../../advisor/hooks/handover.ts";
import { taskBegins } from "../../clients/transcript/task.ts";
import type { Route } from "../../config/routes.ts";
import { type Call, isCall, type Message } from "../../core/transcript.ts";
import { promptTokens, type Usage } from "../../core/usage.ts";
import type { RouteBudget } from "../../ledger/budget/route-budget.ts";
import type { HookContext, LoopHook } from "../../loop/hooks.ts";
import type { Catalog } from "../../providers/catalog.ts";
import type { Target } from "../../providers/provider.ts";
import { redact } from "../../redact/redact.ts";
import { BriefCache, HandoverCache } from "./prompt-cache.ts";
import type { RouteBill } from "./route-bill.ts";
import type { CountedCalls } from "./spent.ts";
import type { Stretch } from "./stretches.ts";

/** The length that each piece of advice is taken to have. */
export const ADVICE_TOKENS = 300;

const UNWATCHED: Omit<HookContext, "transcript"> = {
  shown: [],
  isLastRound: false,
  show: () => undefined,
  announce: async () => {},
};

/** A route that answers, and the bill that it adds to. `advisor` is its first, whose model is `target`. */
export type BilledRoute = {
  readonly route: Route;
  readonly bill: RouteBill;
  readonly advisor?: Advisor;
  readonly target: Target;
};

export function billedRoute(route: Route, bill: RouteBill, catalog: Catalog): BilledRoute {
  const advisor = agentsAdvisor(route.advisors);
  return { route, bill, advisor, target: catalog.get(advisor?.model ?? route.executor) };
}

/** Routes that would consult at the same points with the same briefs, which then need to be built only once. */
export type AlikeRoutes = readonly [BilledRoute, ...BilledRoute[]];

/** A focused brief fits in this, so larger windows make no difference to it. */
const AMPLE_WINDOW = 128_000;

export function groupAlike(routes: readonly BilledRoute[]): AlikeRoutes[] {
  const groups = new Map<string, AlikeRoutes>();
  routes.forEach((each, index) => {
    const { route, advisor, target } = each;
    const window = target.profile.context_window ?? target.listing.contextWindow() ?? AMPLE_WINDOW;
    const brief = [{ ...advisor, model: undefined }, advisor?.focused ? Math.min(window, AMPLE_WINDOW) : window];
    const key = JSON.stringify([
      route.checks.map(({ trigger }) => trigger),
      route.checkpoints,
      brief,
      route.handoverTo && index,
    ]);
    groups.set(key, [...(groups.get(key) ?? []), each] as unknown as AlikeRoutes);
  });
  return [...groups.values()];
}

/** One stretch of a log on routes that are alike. `fee` is for each consultation, in nanodollars. */
export class Replay {
  readonly #stretch: Stretch;
  readonly #lead: BilledRoute;
  readonly #routes: readonly (BilledRoute & { readonly budget?: RouteBudget })[];
  readonly #fee: number;
  readonly #handover?: LoopHook;
  readonly #transcript: Message[] = [];
  readonly #briefCache = new BriefCache();
  readonly #handoverCache = new HandoverCache();
  #now = 0;
  /** False while the replies are ones that another log holds too, or that are too old. */
  #isCounted = true;

  constructor(stretch: Stretch, routes: AlikeRoutes, fee: number) {
    this.#stretch = stretch;
    this.#lead = routes[0];
    this.#routes = routes.map((each) => ({ ...each, budget: each.bill.budgetFor(each.route, stretch.session) }));
    this.#fee = fee;
    const { name, handoverTo, executors } = this.#lead.route;
    if (!handoverTo || stretch.isSubagent) return;
    const request = { model: name, messages: [], tools: [], stream: false };
    const { budget } = this.#routes[0] ?? {};
    this.#handover = handoverHook({ ...handoverTo, request, executors, advisors: [], budget, warnings: [] });
  }

  async run(counted: CountedCalls): Promise<void> {
    const transcript = this.#transcript;
    this.#isCounted = [...counted.values()][0]?.length !== 0;
    this.#billExecutors(counted.get(undefined) ?? []);
    for (const message of this.#stretch.transcript.messages) {
      if (message.role !== "assistant") {
        transcript.push(message);
        continue;
      }
      const usages = counted.get(message);
      if (usages) this.#isCounted = usages.length > 0;
      this.#now = this.#stretch.times.get(message) ?? this.#now;
      await this.#round(message, usages ?? []);
    }
  }

  async #round(reply: Message, usages: readonly Usage[]): Promise<void> {
    const transcript = this.#transcript;
    if (!this.#stretch.isSubagent && taskBegins(transcript))
      for (const { budget } of this.#routes) await budget?.startTask();
    const { mark, standIns } = (await this.#handover?.chooseModel?.({ ...UNWATCHED, transcript })) ?? {};
    if (mark) transcript.push(mark);
    if (standIns) {
      const [strong] = standIns.targets;
      const costs = usages.map((usage) => this.#lead.bill.addAdvisorsCall(strong, this.#cached(strong, usage)));
      await standIns.reservation?.settle(costs.reduce((sum, cost) => sum + cost, 0));
    } else this.#billExecutors(usages);
    // A reply that only thinks is not an answer.
    if (!reply.parts.length) return;
    await this.#check("before_round");
    transcript.push(reply);
    const calls = reply.parts.filter(isCall);
    await this.#check(calls.length ? "before_calls" : "before_answer", calls);
  }

  #billExecutors(usages: readonly Usage[]): void {
    for (const { route, bill } of this.#routes)
      for (const usage of usages) bill.addCall(route.executors[0], this.#cached(route.executors[0], usage));
  }

  #cached({ id }: Target, usage: Usage): Usage {
    return this.#handover ? this.#handoverCache.send(id, usage, this.#now) : usage;
  }

  async #check(moment: Moment, calls?: readonly Call[]): Promise<void> {
    const { checks } = this.#lead.route;
    if (!checks.some((each) => each.moment === moment)) return;
    const task = new TaskState(this.#transcript);
    const due = dueCheckpoint(checkpointsInForce(checks, task), moment, task, calls);
    if (!due) return;
    if (this.#isCounted) await this.#consult(due);
    this.#transcript.push(reviewOf({ status: "ok", verdict: "approve" }, due).message);
  }

  async #consult({ checkpoint: { trigger }, question, calls }: DueCheckpoint): Promise<void> {
    const { advisor, target } = this.#lead;
    const input = { trigger, question, calls, tools: [], transcript: this.#transcript };
    const { request } = (advisor && advisorRequest({ advisor, target, input, redact })) ?? {};
    if (!request) return;
    const outputCap = request.maxTokens ?? ADVICE_TOKENS;
    const usage = { ...this.#briefCache.send(request, this.#now), output: Math.min(ADVICE_TOKENS, outputCap) };
    const purpose = trigger === "done" ? "final_review" : "consultation";
    const planned = { purpose, promptTokens: promptTokens(usage), outputCap, fee: this.#fee } as const;
    for (const { bill, budget, target } of this.#routes) {
      const reservation = await budget?.reserve({ ...planned, listing: target.listing });
      if (budget && !reservation) {
        bill.refused += 1;
        continue;
      }
      bill.consultations += 1;
      const cost = bill.addAdvisorsCall(target, usage, this.#fee);
      await reservation?.settle(cost);
    }
  }
}
