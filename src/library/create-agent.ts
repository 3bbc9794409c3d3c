import * as z from "zod";
import { type ConfereeConfig, parseConfig, usesDefaultFolder } from "../config/config.ts";
import { checkServers } from "../config/routes.ts";
import { anObject, check } from "../core/check.ts";
import { parseExact, stringifyExact } from "../core/exact-json.ts";
import { digest } from "../core/ids.ts";
import type { JsonObject } from "../core/json.ts";
import type { Engine, EngineOptions } from "../engine/engine.ts";
import type { Actor } from "../runs/actor.ts";
import { agentSettings, type AgentDefinition as Definition } from "../runs/agent.ts";
import type { Decision } from "../runs/interventions.ts";
import type { Chooser } from "../runs/modes.ts";
import type { Approval } from "../runs/state/approval.ts";
import type { Entry } from "../runs/state/facts.ts";
import type { Run } from "../runs/state/view.ts";
import { highest, type Risk } from "../runs/tools/risk.ts";
import { type AgentTool, aFunction, serverToolOf } from "./agent-tool.ts";
import { checkOpen } from "./check-open.ts";
import { createEngine } from "./create-engine.ts";

/** An entry of a run's journal, with the run's id. */
export type RunEvent = Entry & { readonly run: string };

export type RunOptions = {
  /** Your own context, up to 16 KB of JSON. The run's tools, webhooks and record get it, and no model does. */
  readonly metadata?: JsonObject;
};

export type AgentOptions = Omit<z.input<typeof agentSettings>, "mode"> & {
  /** Runs and lessons are stored under it. Without one, an agent is known by its tools' names. */
  readonly name?: string;
  readonly tools?: Readonly<Record<string, AgentTool>>;
  /** Servers in `config` whose tools it gets too. */
  readonly mcp_servers?: readonly string[];
  readonly mode?: z.input<typeof agentSettings>["mode"] | Chooser;
  /** Only `true`, or a decision to approve, approves. Without this callback the run waits. */
  readonly onApproval?: (approval: Approval, run: Run) => boolean | Decision | Promise<boolean | Decision>;
  /** Without this callback a run with questions waits. */
  readonly onQuestions?: (questions: readonly string[], run: Run) => string | Promise<string>;
  /** Hears each step as this process records it. The run doesn't wait for it, and what it throws goes to `onError`. */
  readonly onEvent?: (event: RunEvent) => unknown;
  /** Providers, routes and the data folder, as `createConferee` takes them. */
  readonly config?: ConfereeConfig;
};

/**
 * Each method that moves a run on resolves when the run has ended, waits for a person, or is still paused after about a
 * minute of an outage. The runs of other agents are not found.
 */
export type Agent = {
  run(task: string, options?: RunOptions): Promise<Run>;
  /** Carries on with a run, in any process that defines the same agent. */
  resume(id: string): Promise<Run>;
  decide(approvalId: string, decision: boolean | Decision): Promise<Run>;
  /** With the run's `question_id`, an answer to a question that has been answered already is refused. */
  answer(id: string, text: string, questionId?: string | null): Promise<Run>;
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
  onEvent: callback,
  config: anObject.optional(),
});

const runOptionsSchema = z.strictObject({ metadata: z.unknown().optional() });

/** A denial is final, so `"approve"` must not be taken for one. */
const decisionArgument = z.union([z.boolean(), anObject], 'expected true, false or { decision: "approve" }');

const THIS_PROGRAM: Actor = { via: "library" };

const asDecision = (given: boolean | Decision): Decision =>
  typeof given === "object" && given ? given : { decision: given === true ? "approve" : "deny" };

/** An agent that plans, waits for approval of what is risky, acts, and is reviewed. Throws a `Fault` for bad options. */
export function createAgent(options: AgentOptions, engineOptions: EngineOptions = {}): Agent {
  const choose = typeof options?.mode === "function" ? options.mode : undefined;
  const settings = check(optionsSchema, choose ? { ...options, mode: "auto" } : options, "options");
  const { name, tools = {}, mcp_servers = [], onApproval, onQuestions, onEvent } = options;
  const config = parseConfig(options.config ?? {});
  checkServers(mcp_servers, config, []);
  const own = Object.entries(tools).map(([toolName, definition]) => serverToolOf(toolName, definition));
  // One agent must never run another's approved calls on its own tools, nor learn its lessons.
  const identity = [
    name === undefined && [Object.keys(tools).sort(), mcp_servers.toSorted()],
    usesDefaultFolder(config) && process.cwd(),
  ];
  const definition: Definition = {
    ...settings,
    risk: withDeclaredRisks(settings.risk, tools),
    name: name ?? "agent",
    id: `${name ?? "agent"}@${digest(JSON.stringify(identity), 12)}`,
    choose,
    tools: async () => [...own, ...(await engine.tools.toolsOf(mcp_servers))],
  };
  const engine: Engine = createEngine(config, engineOptions, { agents: [definition] });
  const { runs } = engine;

  const scope = { agent: definition.id };
  const decide = (id: string, decision: boolean | Decision) =>
    runs.decide(id, asDecision(decision), THIS_PROGRAM, scope);
  const answer = (id: string, text: string, question_id?: string | null) =>
    runs.answer(id, { text, question_id }, THIS_PROGRAM, scope);

  // The callback gets a copy, so that it can't change a call that has passed the gate.
  const report = async (run: string, entry: Entry) =>
    onEvent?.(parseExact(stringifyExact({ ...entry, run })) as RunEvent);
  if (onEvent) runs.observe((run, entry) => report(run, entry).catch((error) => engine.report(error)));

  /** Works on the run, and asks the callbacks for whatever it waits for. */
  async function carryOn({ id }: { id: string }): Promise<Run> {
    for (;;) {
      const run = await runs.attend(id);
      const { pending_approval: approval, questions, question_id } = run;
      if (approval && onApproval) await decide(approval.id, await onApproval(approval, run)).catch(unlessOvertaken);
      else if (question_id && onQuestions)
        await answer(id, await onQuestions(questions, run), question_id).catch(unlessOvertaken);
      else return run;
    }
  }

  return {
    async run(task, runOptions = {}) {
      checkOpen(engine);
      const { metadata } = check(runOptionsSchema, runOptions, "options");
      return carryOn(await runs.start(definition, { task, metadata }));
    },
    resume: async (id) => carryOn(await runs.resume(id, scope)),
    async decide(approvalId, decision) {
      check(decisionArgument, decision, "decision");
      return carryOn({ id: (await decide(approvalId, decision)).run });
    },
    answer: async (id, text, questionId) => carryOn(await answer(id, text, questionId)),
    cancel: async (id) => carryOn(await runs.cancel(id, THIS_PROGRAM, scope)),
    get: (id) => runs.get(id, scope),
    unfinished: () => runs.list({ status: "unfinished", limit: 1000 }, scope),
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
