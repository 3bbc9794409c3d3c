import * as z from "zod";
import { type ConfereeConfig, parseConfig } from "../config/config.ts";
import { checkServers } from "../config/routes.ts";
import { anObject, check } from "../core/check.ts";
import { Fault } from "../core/fault.ts";
import { digest } from "../core/ids.ts";
import type { EngineOptions } from "../engine/engine.ts";
import { Engine } from "../engine/engine.ts";
import { agentSettings, type AgentDefinition as Definition } from "../runs/agent.ts";
import type { Chooser } from "../runs/modes.ts";
import { highest, type Risk } from "../runs/risk.ts";
import type { Decision } from "../runs/runs.ts";
import type { Approval } from "../runs/state.ts";
import type { Run } from "../runs/view.ts";
import { type AgentTool, aFunction, serverToolOf } from "./agent-tool.ts";

export type AgentOptions = Omit<z.input<typeof agentSettings>, "mode"> & {
  /** Runs and lessons are stored under it. Without one, an agent is known by its tools' names. */
  readonly name?: string;
  readonly tools?: Readonly<Record<string, AgentTool>>;
  /** Servers in `config` whose tools it gets too. */
  readonly mcp_servers?: readonly string[];
  readonly mode?: z.input<typeof agentSettings>["mode"] | Chooser;
  /** Only `true`, or a decision to approve, approves. Without this callback the run pauses. */
  readonly onApproval?: (approval: Approval, run: Run) => boolean | Decision | Promise<boolean | Decision>;
  /** Without this callback a run with questions pauses. */
  readonly onQuestions?: (questions: readonly string[], run: Run) => string | Promise<string>;
  /** Providers, routes and the data folder, as `createConferee` takes them. */
  readonly config?: ConfereeConfig;
};

/** Each method that moves a run on resolves when the run has ended, or waits for a person. */
export type Agent = {
  run(task: string): Promise<Run>;
  /** Carries on with a run, in any process that defines the same agent. */
  resume(id: string): Promise<Run>;
  decide(approvalId: string, decision: boolean | Decision): Promise<Run>;
  answer(id: string, text: string): Promise<Run>;
  cancel(id: string): Promise<Run>;
  get(id: string): Promise<Run>;
  /** This agent's runs that have not ended, such as those left by a crash. */
  unfinished(): Promise<Run[]>;
  /** Finishes the step in hand, then closes MCP servers and the store. */
  close(): Promise<void>;
};

const callback = aFunction.optional();
const optionsSchema = agentSettings.extend({
  name: z.string().min(1).optional(),
  tools: z.record(z.string(), anObject, "expected tools by name, as { remove: tool(…) }").optional(),
  mcp_servers: z.array(z.string()).optional(),
  onApproval: callback,
  onQuestions: callback,
  config: anObject.optional(),
});

const asDecision = (given: boolean | Decision): Decision =>
  typeof given === "object" && given ? given : { decision: given === true ? "approve" : "deny" };

/** An agent that plans, waits for approval of what is risky, acts, and is reviewed. Throws a `Fault` for bad options. */
export function createAgent(options: AgentOptions, engineOptions?: EngineOptions): Agent {
  const choose = typeof options?.mode === "function" ? options.mode : undefined;
  const settings = check(optionsSchema, choose ? { ...options, mode: "auto" } : options, "options");
  const { name, tools = {}, mcp_servers = [], onApproval, onQuestions } = options;
  const config = parseConfig(options.config ?? {});
  checkServers(mcp_servers, config, []);
  const own = Object.entries(tools).map(([toolName, definition]) => serverToolOf(toolName, definition));
  // One agent must never run another's approved calls on its own tools, nor learn its lessons.
  const identity = [
    name === undefined && [Object.keys(tools).sort(), mcp_servers.toSorted()],
    !config.data_dir && !config.database_url && process.cwd(),
  ];
  const definition: Definition = {
    ...settings,
    risk: withDeclaredRisks(settings.risk, tools),
    name: name ?? "agent",
    id: `${name ?? "agent"}@${digest(JSON.stringify(identity), 12)}`,
    choose,
    tools: async () => [...own, ...(await engine.tools.toolsOf(mcp_servers))],
  };
  const engine: Engine = new Engine(config, engineOptions, { agents: [definition] });
  const { runs } = engine;

  async function resume(id: string): Promise<Run> {
    for (;;) {
      const run = await runs.attend(id);
      const pending = run.approvals.find(({ status }) => status === "pending");
      if (pending && onApproval)
        await runs.decide(pending.id, asDecision(await onApproval(pending, run))).catch(unlessOvertaken);
      else if (run.questions.length && onQuestions)
        await runs.answer(id, await onQuestions(run.questions, run)).catch(unlessOvertaken);
      else return run;
    }
  }

  return {
    resume,
    async run(task) {
      if (runs.workers.stopping.aborted) throw new Fault("conflict", "The agent has been closed.");
      return resume((await runs.start(definition, task)).id);
    },
    decide: async (approvalId, decision) => resume((await runs.decide(approvalId, asDecision(decision))).run),
    answer: async (id, text) => resume((await runs.answer(id, text)).id),
    cancel: (id) => runs.cancel(id),
    get: (id) => runs.get(id),
    unfinished: () => runs.list({ status: "unfinished", limit: 1000 }, { agent: definition.id }),
    close: () => engine.close(),
  };
}

/** A declared risk counts as one more glob, and the highest match wins. */
function withDeclaredRisks(globs: Record<string, Risk>, tools: Record<string, AgentTool>): Record<string, Risk> {
  const declared = Object.entries(tools).flatMap(([name, { risk }]) =>
    risk ? [[name, highest([risk, globs[name] ?? risk])]] : [],
  );
  return { ...globs, ...Object.fromEntries(declared) };
}

/** While a callback thinks, the approval can expire or be decided elsewhere. */
function unlessOvertaken(error: { code?: string }): void {
  if (error.code !== "conflict") throw error;
}
