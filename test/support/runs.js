import { expect, vi } from "vitest";
import * as z from "zod";
import { serverToolOf } from "../../src/library/agent-tool.ts";
import { startGateway } from "./gateway.js";

export const on = (tool, table) => ({ call: tool, input: { table } });
export const replan = (plan) => ({ call: "advisor", input: plan });

/** A step that calls itself harmless. Without `table` its arguments are open. */
export const step = (tool, table, fields) => ({
  action: `Use ${tool}`,
  risk_level: "low",
  reversible: true,
  tool_required: tool,
  arguments: table && { table },
  ...fields,
});

export const planOf = (steps, fields) => ({
  task_description: "Tidy up",
  task_complexity: "simple",
  proposed_steps: steps.map((each, index) => ({ step_number: index + 1, ...each })),
  recommendation: "proceed",
  ...fields,
});

export const verdict = (fields) => [
  { call: "post_execution_review", input: { task_success: true, quality_score: 8, ...fields } },
];

/** `peek` is read-only and `put` idempotent. A call on the table `broken` fails. */
export function toolsFor(onCall) {
  const traits = { peek: { readOnly: true }, put: { idempotent: true }, copy: {}, drop: {} };
  const input = z.object({ table: z.string() });
  return Object.entries(traits).map(([name, trait]) =>
    serverToolOf(name, {
      description: `The ${name} tool.`,
      input,
      ...trait,
      async run({ table }, { signal }) {
        await onCall(`${name} ${table}`, signal);
        if (table === "broken") throw new Error("The table is broken.");
        return `${name} ${table}: ok`;
      },
    }),
  );
}

/** Gives the reply that follows those already in the prompt, so that a repeated request gets the same one. */
function following(replies) {
  const calls = replies.map((reply) => [reply].flat().filter((part) => part.call).length);
  return ({ results }) => {
    let index = 0;
    for (let answered = results.length; answered > 0; index++) answered -= calls[index];
    const reply = replies[index] ?? "Done.";
    return reply.call ? [reply] : reply;
  };
}

export const soon = (probe) => vi.waitUntil(probe, { timeout: 10_000, interval: 5 });

/**
 * A gateway with the agent `dba`, driven over HTTP. The planner submits `plan`, the executor gives `replies`, and
 * `effects` lists the calls that ran. Without a plan, the mode is `direct`.
 */
export async function startAgent({ plan, replies = [], up = "messages", agent, models, config, onCall } = {}) {
  const dba = {
    model: `${up}/doer`,
    planner: `${up}/planner`,
    reviewer: `${up}/reviewer`,
    mode: plan ? "full_advisor" : "direct",
    ...agent,
  };
  const gateway = await startGateway({
    models: { planner: () => [replan(plan)], doer: following(replies), reviewer: () => verdict(), ...models },
    config: { agents: { dba }, ...config },
  });
  const effects = [];
  const tools = toolsFor((effect, signal) => effects.push(effect) && onCall?.(effect, signal));
  const equip = (engine) => Object.assign(engine.tools, { toolsOf: async () => tools });
  equip(gateway.engine);

  const get = async ({ id }) => (await gateway.json(`/v1/runs/${id}`)).body;
  const settled = (run) =>
    soon(async () => {
      const now = await get(run);
      return !["planning", "running"].includes(now.status) && now;
    });
  const begin = async (task = "Tidy up.") => (await gateway.json("/v1/runs", { agent: "dba", task })).body;
  const rule = (run, decision, fields) =>
    gateway.admin(`/approvals/${run.approvals.at(-1).id}`, { decision, ...fields });
  const deciding = (decision) => async (run, fields) => {
    expect((await rule(run, decision, fields)).status).toBe(200);
    return settled(run);
  };
  return {
    gateway,
    effects,
    tools,
    get,
    settled,
    begin,
    rule,
    /** These four resolve when the run has ended or waits for a person. */
    run: async (task) => settled(await begin(task)),
    approve: deciding("approve"),
    deny: deciding("deny"),
    answer: (run, text) => gateway.json(`/v1/runs/${run.id}/input`, { text }).then(() => settled(run)),
    cancel: (run) => gateway.json(`/v1/runs/${run.id}/cancel`, {}),
    restart: () => gateway.restart().then(() => equip(gateway.engine)),
    asked: (model) => gateway.upstream.requestsTo(model),
    /** The results in the executor's latest prompt. */
    told: () => gateway.upstream.requestsTo("doer").at(-1).results,
  };
}

/** Moves the clock on, for the rest of the test. */
export function skip(ms, { onTestFinished }) {
  const ahead = Date.now() + ms - performance.now();
  const clock = vi.spyOn(Date, "now");
  clock.mockImplementation(() => Math.round(ahead + performance.now()));
  onTestFinished(() => clock.mockRestore());
}
