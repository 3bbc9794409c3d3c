import type { Agent } from "../runs/agent.ts";
import type { Runs } from "../runs/runs.ts";
import { configuredAgents, runsOf } from "./agents.ts";
import type { Config } from "./config.ts";
import { type EngineOptions, Gateway } from "./gateway.ts";

type Source = { readonly agents?: readonly Agent[]; readonly file?: string };

/** The whole product for one config: the gateway, and the runs that use it. */
export class Engine extends Gateway {
  readonly runs: Runs;

  /** `agents` are a program's own, in place of the config's. `file` is the config's real path. */
  constructor(config: Config, options: EngineOptions = {}, { agents, file }: Source = {}) {
    super(config, options);
    this.runs = runsOf(this, agents ?? configuredAgents(this, file));
  }

  override async close(): Promise<void> {
    await this.runs.workers.stop();
    await super.close();
  }
}
