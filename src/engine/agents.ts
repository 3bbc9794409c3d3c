import { usesDefaultFolder } from "../config/config.ts";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import type { ModelRequest } from "../core/request.ts";
import { HOUR_MS } from "../core/time.ts";
import { canForce } from "../providers/prepare/prepare-request.ts";
import type { AgentDefinition } from "../runs/agent.ts";
import { Runs } from "../runs/runs.ts";
import type { WorkerDeps } from "../runs/work/worker.ts";
import { homeAt } from "../store/home.ts";
import { sendWebhook } from "../webhooks/send.ts";
import type { Engine } from "./engine.ts";
import type { TurnOptions } from "./turn/prepare-turn.ts";
import { Turn } from "./turn/turn.ts";

export function runsOf(
  engine: Engine,
  agents: readonly AgentDefinition[] = configuredAgents(engine),
  overrides?: Partial<WorkerDeps>,
): Runs {
  return new Runs(engine.store, agents, { ...workerDepsOf(engine), ...overrides });
}

/** `file` is the config's real path, if it has one. */
export function configuredAgents({ config, tools }: Engine, file?: string): AgentDefinition[] {
  // Configs share the default data folder, and one must never run another's approved calls on its own tools.
  const home = file && usesDefaultFolder(config) ? `@${homeAt(file)}` : "";
  return Object.entries(config.agents).map(([name, { mcp_servers, ...settings }]) => {
    return { ...settings, name, id: name + home, takesCallerTools: true, tools: () => tools.toolsOf(mcp_servers) };
  });
}

/** A run's model calls are ordinary turns, so they get routes, hidden rounds, retries and the ledger. */
export function workerDepsOf(engine: Engine, { evaluation }: Pick<TurnOptions, "evaluation"> = {}): WorkerDeps {
  const { expire_hours, webhook } = engine.config.approvals;
  return {
    redact: engine.models.redact,
    approvalMs: expire_hours * HOUR_MS,
    report: (error) => engine.report(error),
    announce:
      webhook &&
      (async (event, signal) => {
        const delivered = await sendWebhook(webhook, await engine.network.dispatcher(), event, signal);
        if (!delivered)
          engine.options.onError?.(
            new Fault("upstream_unreachable", `The webhook did not accept ${event.type} (${event.id}).`),
          );
        return delivered;
      }),
    async ask({ forceTool, ...question }, { run, owner, signal, masked, onTurn }) {
      const free: ModelRequest = {
        ...question,
        stream: false,
        imagesOptional: true,
        cachePrompt: forceTool === undefined,
      };
      const forces =
        forceTool !== undefined && engine.executorsOf(free.model).every((target) => canForce(free, target));
      const request: ModelRequest = forces ? { ...free, toolChoice: { mode: "tool", name: forceTool } } : free;
      const caller = await engine.keys.callerOf(owner);
      return engine.caches.using(owner, `${run} ${forceTool}`, (cache) => {
        const options = { id: newId("turn"), caller, signal, conversation: run, masked, evaluation, cache };
        const turn = new Turn(engine, request, options);
        return turn.run(() => undefined).finally(() => onTurn(turn.tally));
      });
    },
  };
}
