// What the console shows beyond the ledger. Fields are picked one by one, so that a new secret setting stays out.

import type { Route } from "../../config/routes.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Entry } from "../../runs/state/facts.ts";
import { RunState } from "../../runs/state/state.ts";
import { shownRevision, viewOf } from "../../runs/state/view.ts";

const routeView = ({
  name,
  executor,
  fallbacks,
  advisors,
  checkpoints,
  split,
  handover,
  subagents,
  safeguards,
  budget,
}: Route) => ({
  name,
  executor,
  fallbacks,
  advisors: advisors.map((each) => ({
    name: each.name,
    model: each.model ?? executor,
    fallbacks: each.fallbacks ?? [],
    max_uses: each.max_uses,
  })),
  handover,
  subagents,
  judge: safeguards?.judge,
  split,
  checkpoints,
  budget,
});

export const setupOf = (engine: Engine) => ({
  providers: [...engine.catalog.providers.values()].map(({ name, dialect, baseUrl, nativeAdvisor }) => ({
    name,
    dialect,
    // A secret can sit in any other part of a URL.
    origin: baseUrl && new URL(baseUrl).origin,
    native_advisor: nativeAdvisor ?? false,
  })),
  routes: [...engine.routes.values()].map(routeView),
  models: engine.listedModels(),
  agents: Object.entries(engine.config.agents).map(
    ([name, { model, planner = model, mode, approve_from, mcp_servers }]) => ({
      name,
      model,
      planner,
      mode,
      approve_from,
      mcp_servers,
    }),
  ),
});
export type GatewaySetup = ReturnType<typeof setupOf>;

/** A run, its entries, and how far the steps of its `plan` have got, all as of one moment. */
export async function journalOf({ runs }: Engine, id: string) {
  const entries: Entry[] = [];
  for await (const batch of runs.follow(id, 0, AbortSignal.abort())) entries.push(...batch);
  const run = new RunState(id, entries);
  return { run: viewOf(run), entries, steps: shownRevision(run)?.steps ?? {} };
}
export type RunJournal = Awaited<ReturnType<typeof journalOf>>;
