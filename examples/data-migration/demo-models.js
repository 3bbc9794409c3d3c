// Scripts that stand in for a model, so that the example runs without a key. The tools and the gate are real.
import { startScriptedProvider } from "conferee/testing";

const SCRIPT = "[demo script, not a model]";
const change = { source: "analytics_old", target: "analytics_v2", timestamp_column: "created_at" };

const STEPS = [
  ["Look at the tables", "low", "list_database_tables", {}],
  ["Back up analytics_old", "medium", "backup_table", { table: "analytics_old" }],
  ["Move and convert the rows", "high", "migrate_data", change],
  ["Compare with the backup", "low", "verify_migration", { ...change, source: "analytics_old_backup" }],
].map(([action, risk_level, tool_required, input], index) => ({
  step_number: index + 1,
  action,
  risk_level,
  reversible: risk_level !== "high",
  tool_required,
  arguments: input,
  dependencies: index ? [index] : [],
}));

const PLAN = {
  task_description: `${SCRIPT} Move analytics_old to analytics_v2.`,
  task_complexity: "complex",
  proposed_steps: STEPS,
  potential_issues: ["Step 3 drops analytics_old."],
  recommendation: "proceed",
};

function script({ tools, results, has }) {
  if (tools.includes("post_execution_review")) {
    const verified = has('"failed":false') && !has('"failed":true');
    const lessons_learned = [`${SCRIPT} Verify against the backup.`];
    const input = { task_success: verified, quality_score: verified ? 10 : 1, lessons_learned };
    return [{ call: "post_execution_review", input }];
  }
  if (!tools.includes("migrate_data")) return [{ call: "advisor", input: PLAN }];
  const step = STEPS[results.length];
  return step ? [{ call: step.tool_required, input: step.arguments }] : `${SCRIPT} Last result: ${results.at(-1)}`;
}

/** Serves the model `script` on a loopback port. */
export const startDemoModels = () => startScriptedProvider({ script });
