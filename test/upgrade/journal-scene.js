// One run that meets a question, an edit, a denial and a second plan. A release plays it to make the fixture.
import * as z from "zod";

const drop = (table) => [{ call: "drop", input: { table } }];

function plan(tables, fields) {
  const proposed_steps = tables.map((table, index) => ({
    step_number: index + 1,
    action: `Drop ${table}`,
    risk_level: "high",
    reversible: false,
    tool_required: "drop",
    arguments: { table },
    dependencies: index ? [index] : [],
  }));
  const input = { task_description: "Tidy up", task_complexity: "simple", recommendation: "proceed", proposed_steps };
  return [{ call: "advisor", input: { ...input, ...fields } }];
}

const ANSWER = "The old ones.";
const QUESTION = { recommendation: "clarify", missing_information: ["Which tables?"] };

export const models = {
  planner: ({ has }) => (has(ANSWER) ? plan(["a", "b"]) : plan([], QUESTION)),
  doer: ({ results }) => [drop("b"), drop("a"), drop("users"), plan(["z"]), drop("z")][results.length] ?? "Done.",
  reviewer: () => [{ call: "post_execution_review", input: { task_success: true, quality_score: 8 } }],
};

/** The tables that the whole run drops, in order. */
export const DROPPED = ["scratch", "a", "z"];

function onApproval({ kind, arguments: input }) {
  if (kind === "call" && input.table === "b") return { decision: "approve", arguments: { table: "scratch" } };
  return kind === "plan" ? { decision: "approve", note: "Go ahead." } : false;
}

/** The options for `createAgent`. */
export const agentOptions = (upstream, data_dir, onDrop) => ({
  name: "dba",
  model: "up/doer",
  planner: "up/planner",
  reviewer: "up/reviewer",
  mode: "full_advisor",
  tools: {
    drop: { description: "Drop a table.", input: z.object({ table: z.string() }), run: ({ table }) => onDrop(table) },
  },
  onApproval,
  onQuestions: () => ANSWER,
  config: { data_dir, providers: { up: upstream.config("chat") } },
});
