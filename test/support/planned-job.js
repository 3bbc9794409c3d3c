// A scripted agent's job, for tests of the library and the command line.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { workspace } from "./cli.js";
import { scratchFolder, startUpstream } from "./gateway.js";
import { toolServerConfig } from "./tool-server.js";

export const QUESTION = "Which table?";
export const ANSWER = "The old one.";

/**
 * A model that plans `planned` (pairs of tool and input), makes `calls`, says `text`, and reviews. With `asks` it has a
 * question first. `text` is also in everything else that it writes.
 */
export function jobScript({ planned, calls = planned, asks = false, text = "All done." }) {
  const proposed_steps = planned.map(([tool_required, input], index) => ({
    step_number: index + 1,
    action: `Call ${tool_required}. ${text}`,
    risk_level: "low",
    reversible: true,
    tool_required,
    arguments: input,
  }));
  const plan = { task_description: text, task_complexity: "simple", proposed_steps, potential_issues: [text] };
  const review = { task_success: true, quality_score: 9, lessons_learned: [text] };
  return ({ tools, results, has }) => {
    if (tools.includes("post_execution_review")) return [{ call: "post_execution_review", input: review }];
    if (tools.join() === "advisor") {
      const recommendation = asks && !has(ANSWER) ? "clarify" : "proceed";
      return [{ call: "advisor", input: { ...plan, recommendation, missing_information: [QUESTION] } }];
    }
    const [call, input] = calls[results.length] ?? [];
    return call ? [text, { call, input }] : text;
  };
}

export const DROP = ["db__drop", { table: "old" }];

/** A workspace whose one agent does `job` with the test tool server. `effects` lists the calls that reached it. */
export async function jobWorkspace(job, agent) {
  const upstream = await startUpstream({ job: jobScript({ planned: [DROP], ...job }) });
  const file = join(scratchFolder(), "effects");
  const space = workspace({
    providers: { up: upstream.config("chat") },
    models: { job: { price: { input: 1, output: 5 } } },
    mcp_servers: { db: toolServerConfig(file) },
    agents: { ops: { model: "up/job", mode: "full_advisor", mcp_servers: ["db"], ...agent } },
  });
  return { ...space, effects: () => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []) };
}
